//! Draws a report as one HTML page that runs no script and loads nothing.
//!
//! Each view escapes its own text, so the template that holds it marks it `safe`. askama's `HtmlSafe` would not do:
//! it holds only for askama's own escaper.

use std::borrow::{Borrow, Cow};

use askama::Template;

use super::document::{Align, Block, Cell, Chart, Document, Tone, reads_right_to_left};
use crate::text::visible;

pub fn render(document: &Document) -> Result<String, askama::Error> {
    Page { document }.render()
}

/// One chart, for a page that brings its own style sheet.
pub fn chart(chart: &Chart) -> Result<String, askama::Error> {
    ChartView { chart }.render()
}

#[derive(Template)]
#[template(path = "report/page.html")]
struct Page<'a> {
    document: &'a Document,
}

#[derive(Template)]
#[template(path = "report/block.html")]
struct BlockView<'a> {
    block: &'a Block,
}

#[derive(Template)]
#[template(path = "report/cell.html")]
struct CellView<'a> {
    cell: &'a Cell,
}

#[derive(Template)]
#[template(path = "report/chart.html")]
struct ChartView<'a> {
    chart: &'a Chart,
}

impl ChartView<'_> {
    /// The class of each set of x labels, with its room in characters. The style sheet shows one set.
    const LABEL_SETS: [(&'static str, usize); 2] = [("wide", 90), ("narrow", 44)];

    /// The class that leaves room for the y axis's labels. The portal's security policy allows no inline style.
    fn gutter(&self) -> &'static str {
        match self.chart.ticks().iter().map(|tick| tick.label.len()).max().unwrap_or(0) {
            ..=3 => "hundreds",
            4..=7 => "thousands",
            _ => "millions",
        }
    }
}

/// Text with its hidden characters spelled out, running in the same direction as in the PDF.
#[derive(Template)]
#[template(
    ext = "html",
    source = "{% if self::reads_right_to_left(text) %}<bdi>{{ text }}</bdi>{% else %}{{ text }}{% endif %}"
)]
struct Shown<'a> {
    text: Cow<'a, str>,
}

fn shown(text: &str) -> Shown<'_> {
    Shown { text: visible(text) }
}

/// A link that stays relative whatever the path holds: it can name no scheme, host, query or fragment.
fn relative_link(path: &str) -> String {
    let encode = |byte: u8| match byte {
        b'/' | b'-' | b'.' | b'_' => char::from(byte).to_string(),
        _ if byte.is_ascii_alphanumeric() => char::from(byte).to_string(),
        _ => format!("%{byte:02X}"),
    };
    format!("./{}", path.trim_start_matches('/').bytes().map(encode).collect::<String>())
}

fn percent(fraction: impl Borrow<f32>) -> String {
    format!("{:.2}%", fraction.borrow() * 100.0)
}

impl Tone {
    fn class(self) -> &'static str {
        match self {
            Self::Neutral => "neutral",
            Self::Good => "good",
            Self::Caution => "caution",
            Self::Bad => "bad",
        }
    }
}

impl Align {
    fn class(self) -> &'static str {
        match self {
            Self::Start => "start",
            Self::End => "end",
        }
    }
}

#[cfg(test)]
mod tests {
    use chrono::DateTime;

    use super::super::document::{Bar, Column, Figure, Section, Table};
    use super::*;

    /// A page with `text` in every place that takes text.
    fn page_of(text: &str) -> String {
        let text = || text.to_owned();
        let cells = [Cell::Text(text()), Cell::Code(text()), Cell::Badge(Tone::Bad, text()), Cell::File(text())];
        let columns = (0..4).map(|_| Column { title: text(), weight: 1, align: Align::End }).collect();
        let blocks = vec![
            Block::Heading(Cell::Text(text())),
            Block::Paragraph(text()),
            Block::Note(text()),
            Block::Bullets(vec![text()]),
            Block::Callout { tone: Tone::Caution, title: text(), points: vec![text()] },
            Block::Figures(vec![Figure { label: text(), value: text(), tone: Tone::Good }]),
            Block::Table(Table { columns, rows: vec![cells.into()] }),
            Block::Chart(Chart { caption: text(), bars: vec![Bar { label: text(), count: 3 }] }),
            Block::Commands(vec![text()]),
        ];
        let document = Document {
            title: text(),
            subtitle: text(),
            mark: Some(text()),
            footer: text(),
            created: DateTime::UNIX_EPOCH,
            cover: vec![Block::Fields(vec![(text(), Cell::Text(text()))])],
            sections: vec![Section { title: text(), blocks }],
        };
        render(&document).unwrap()
    }

    #[test]
    fn text_is_escaped_and_made_visible_everywhere() {
        let page = page_of("<script>\"\u{202E}");
        assert!(!page.contains("<script") && !page.contains('\u{202E}'));
        let everywhere = page_of("plaintext").matches("plaintext").count();
        // All but the link's address, which is percent-encoded.
        assert_eq!(page.matches("&#60;script&#62;&#34;[U+202E]").count(), everywhere - 1);
    }

    #[test]
    fn the_page_loads_nothing() {
        let page = page_of("text");
        assert!(page.contains("default-src 'none'"));
        for remote in ["://", "src=", "url(", "@import", "<link"] {
            assert!(!page.contains(remote), "{remote}");
        }
    }

    #[test]
    fn the_contents_link_to_the_sections() {
        let page = page_of("text");
        assert!(page.contains(r##"href="#section-1""##) && page.contains(r#"id="section-1""#));
    }

    #[test]
    fn a_file_link_is_always_relative() {
        assert!(page_of("data/a b.csv").contains(r#"href="./data/a%20b.csv""#));
        assert_eq!(relative_link("javascript:x#ż"), "./javascript%3Ax%23%C5%BC");
        assert_eq!(relative_link("//example.invalid/a"), "./example.invalid/a");
    }

    #[test]
    fn right_to_left_text_is_isolated() {
        assert_eq!(shown("مرحبا.").to_string(), "<bdi>مرحبا.</bdi>");
        assert_eq!(shown("مرحبا failed").to_string(), "مرحبا failed");
    }
}
