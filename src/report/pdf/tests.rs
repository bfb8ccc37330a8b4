//! Whole documents, checked by where their text lands.

use chrono::DateTime;
use printpdf::{PdfDocument, PdfParseOptions};

use super::theme::{BODY_WIDTH, PAGE_HEIGHT, SIDE_MARGIN};
use super::*;
use crate::report::document::{Align, Bar, Block, Cell, Chart, Column, Figure, Section, Table, Tone};

fn document(blocks: Vec<Block>) -> Document {
    Document {
        title: "Evidence report".into(),
        subtitle: "Claims agent".into(),
        mark: Some("SAMPLE".into()),
        footer: "Pack 7".into(),
        created: DateTime::from_timestamp(1_798_761_600, 0).unwrap(),
        cover: Vec::new(),
        sections: vec![Section { title: "Records".into(), blocks }],
    }
}

fn table(rows: impl IntoIterator<Item = String>) -> Block {
    let columns = ["Record", "Result"].map(|title| Column { title: title.into(), weight: 1, align: Align::Start });
    let rows = rows.into_iter().map(|text| vec![Cell::Text(text), Cell::Badge(Tone::Good, "Pass".into())]);
    Block::Table(Table { columns: columns.into(), rows: rows.collect() })
}

/// The lines of each page, after checking that none strays into a side margin or off the page.
fn pages(document: &Document) -> Vec<Vec<String>> {
    let text = |line: &drawing::Placed<text::Line>| {
        let text: String = line.item.left_to_right().map(|cluster| cluster.text.as_str()).collect();
        assert!(line.x > SIDE_MARGIN - 0.1 && line.x + line.item.width() < SIDE_MARGIN + BODY_WIDTH + 0.1, "{text}");
        assert!(line.y > 0.0 && line.y < PAGE_HEIGHT - 20.0, "{text}");
        text
    };
    Layout::of(document).pages.iter().map(|page| page.lines.iter().map(text).collect()).collect()
}

fn has(page: &[String], text: &str) -> bool {
    page.iter().any(|line| line == text)
}

#[test]
fn a_full_cover_fits_one_page() {
    let fingerprint = "0123456789abcdef".repeat(4);
    let field = |_| ("Signing key".into(), Cell::Code(fingerprint.clone()));
    let figure =
        |_| Figure { label: "Records sealed within the period".into(), value: "1,204".into(), tone: Tone::Good };
    let cover = vec![
        Block::Fields((0..8).map(field).collect()),
        Block::Figures((0..4).map(figure).collect()),
        Block::Callout { tone: Tone::Caution, title: "Limits".into(), points: vec!["two lines ".repeat(18); 5] },
    ];
    let pages = pages(&Document { cover, sections: Vec::new(), ..document(Vec::new()) });
    assert_eq!(pages.len(), 1);
    assert!(has(&pages[0], &fingerprint));
}

#[test]
fn a_long_table_repeats_its_header_and_every_page_is_marked() {
    let pages = pages(&document(vec![table((0..100).map(|row| format!("row {row}")))]));
    assert_eq!(pages.len(), 5);
    for (number, page) in (1..).zip(&pages) {
        assert!(has(page, "SAMPLE") && has(page, "Claims agent") && has(page, "Pack 7"));
        assert!(has(page, &format!("Page {number} of 5")));
        assert_eq!(has(page, "Record"), number > 1);
    }
    assert_eq!(pages.concat().iter().filter(|line| line.starts_with("row ")).count(), 100);
}

#[test]
fn a_row_taller_than_a_page_continues_under_the_header() {
    let pages = pages(&document(vec![table(["z".repeat(8000)])]));
    assert_eq!(pages.len(), 4);
    assert!(pages[1..].iter().all(|page| has(page, "Record")));
    assert_eq!(pages.concat().concat().matches('z').count(), 8000);
}

#[test]
fn headings_introductions_and_notes_stay_with_what_they_are_about() {
    for filler in 15..35 {
        let mut document = document(Vec::new());
        let heading = || Block::Heading(Cell::Text("Heading".into()));
        let (introduction, note) = (Block::Paragraph("Introduction".into()), Block::Note("Note".into()));
        let filler = (0..filler).map(|_| Block::Paragraph("filler".into())).collect();
        document.sections.extend([
            Section { title: "Filler".into(), blocks: filler },
            Section { title: "Title".into(), blocks: vec![introduction, heading(), table(["first".into()]), note] },
        ]);
        for page in pages(&document) {
            let found = ["Title", "Introduction", "Heading", "first", "Note"].map(|text| has(&page, text));
            assert_eq!(found, [found[0]; 5]);
        }
    }
}

#[test]
fn bookmarks_point_at_their_sections() {
    let mut document = document(vec![table((0..40).map(|row| row.to_string()))]);
    document.sections.push(Section { title: "Limits".into(), blocks: Vec::new() });
    let bookmarks = Layout::of(&document).bookmarks;
    let found: Vec<_> = bookmarks.iter().map(|bookmark| (bookmark.title.as_str(), bookmark.page)).collect();
    assert_eq!(found, [("1. Records", 2), ("2. Limits", 4)]);
    assert!(["1. Records", "2", "2. Limits", "4"].iter().all(|text| has(&pages(&document)[0], text)));
}

#[test]
fn empty_and_oversized_text_stays_on_the_page() {
    for (text, count) in [(String::new(), 0), (String::new(), 1), ("W".repeat(300), 5), ("中 ".repeat(200), 1)] {
        let figure = |_| Figure { label: text.clone(), value: text.clone(), tone: Tone::Bad };
        let bar = |_| Bar { label: text.clone(), count: u64::MAX };
        let blocks = vec![
            Block::Heading(Cell::Badge(Tone::Bad, text.clone())),
            Block::Bullets(vec![text.clone(); count]),
            Block::Callout { tone: Tone::Bad, title: text.clone(), points: vec![text.clone(); count] },
            Block::Fields((0..count).map(|_| (text.clone(), Cell::File(text.clone()))).collect()),
            Block::Figures((0..count).map(figure).collect()),
            Block::Chart(Chart { caption: text.clone(), bars: (0..count).map(bar).collect() }),
            Block::Commands(vec![text.clone(); count]),
            table(vec![text.clone(); count]),
        ];
        let (title, subtitle, footer) = (text.clone(), text.clone(), text.clone());
        let document = Document { title, subtitle, footer, mark: Some(text), ..document(blocks) };
        assert!(pages(&document).len() >= 2);
        assert!(render(&document).unwrap().starts_with(b"%PDF-1.7"));
    }
}

#[test]
fn the_file_gives_back_its_text_and_metadata() {
    let bytes = render(&document(vec![Block::Paragraph("Zażółć – Ωμέγα, Жук 中".into())])).unwrap();
    assert!(bytes.len() < 60_000, "the fonts are subset");
    let pdf = PdfDocument::parse(&bytes, &PdfParseOptions::default(), &mut Vec::new()).unwrap();
    assert_eq!(pdf.metadata.info.document_title, "Evidence report");
    assert_eq!(pdf.metadata.info.creation_date.unix_timestamp(), 1_798_761_600);
    let text = pdf.pages[1].extract_text(&pdf.resources);
    assert!(has(&text, "Zażółć – Ωμέγα, Жук [U+4E2D]"), "{text:?}");
}
