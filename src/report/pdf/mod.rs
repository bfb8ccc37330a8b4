//! Draws a report as an A4 PDF/A-2b file.
//!
//! Blocks are cut into strips that cannot break, the strips are poured into pages, and the pages get their headers
//! and footers. Only then does `file` meet the PDF library, which does no layout of its own.

mod blocks;
mod chart;
mod commands;
mod drawing;
mod embedding;
mod file;
mod flow;
mod fonts;
mod furniture;
mod shaping;
mod table;
mod text;
mod theme;

use super::document::Document;
use drawing::Drawing;
use flow::Flow;

/// Why a report could not be written as a PDF. Nothing in a report's text causes these.
#[derive(Debug, thiserror::Error)]
pub enum PdfError {
    #[error("cannot subset the font {font}")]
    Subset { font: &'static str, source: subsetter::Error },
    #[error("cannot read the subset of the font {font}")]
    UnreadableSubset { font: &'static str },
    #[error("cannot date the PDF: {0}")]
    Date(&'static str),
    #[error("cannot write the PDF: {0}")]
    Write(String),
}

pub fn render(document: &Document) -> Result<Vec<u8>, PdfError> {
    file::write(document, &Layout::of(document))
}

struct Layout {
    pages: Vec<Drawing>,
    bookmarks: Vec<Bookmark>,
}

struct Bookmark {
    title: String,
    /// Counted from 1.
    page: usize,
}

impl Layout {
    fn of(document: &Document) -> Self {
        let mut flow = Flow::default();
        flow.pour(furniture::masthead(document).into_iter().chain(blocks::strips(&document.cover)).collect());
        if !document.sections.is_empty() {
            flow.turn_page();
        }

        let mut bookmarks = Vec::new();
        for (number, section) in (1..).zip(&document.sections) {
            let mut strips = blocks::section_title(number, &section.title);
            strips.extend(blocks::strips(&section.blocks));
            bookmarks.push(Bookmark { title: format!("{number}. {}", section.title), page: flow.pour(strips) });
        }

        let mut pages = flow.into_pages();
        furniture::add_margins(document, &mut pages);
        Self { pages, bookmarks }
    }
}

#[cfg(test)]
mod tests;
