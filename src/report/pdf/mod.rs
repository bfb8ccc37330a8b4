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

use super::document::{Align, Block, Cell, Column, Document, Table};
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
        // The contents take the same room whatever their page numbers, so a second pass gets those right.
        Self::with_contents(document, &Self::with_contents(document, &[]).bookmarks)
    }

    fn with_contents(document: &Document, known: &[Bookmark]) -> Self {
        let mut flow = Flow::default();
        flow.pour(furniture::masthead(document).into_iter().chain(blocks::strips(&document.cover)).collect());
        if !document.sections.is_empty() {
            flow.pour(blocks::strips(&contents(document, known)));
        }

        let mut bookmarks = Vec::new();
        for (number, section) in (1..).zip(&document.sections) {
            // The first section is the summary, which has a page to itself.
            if number <= 2 {
                flow.turn_page();
            }
            let mut strips = blocks::section_title(number, &section.title);
            strips.extend(blocks::strips(&section.blocks));
            bookmarks.push(Bookmark { title: format!("{number}. {}", section.title), page: flow.pour(strips) });
        }

        let mut pages = flow.into_pages();
        furniture::add_margins(document, &mut pages);
        Self { pages, bookmarks }
    }
}

/// In two columns, so that they fit under the cover.
fn contents(document: &Document, known: &[Bookmark]) -> [Block; 1] {
    let entry = |index: usize| match document.sections.get(index) {
        Some(section) => {
            [format!("{}. {}", index + 1, section.title), known.get(index).map_or(0, |known| known.page).to_string()]
        }
        None => Default::default(),
    };
    let half = document.sections.len().div_ceil(2);
    let rows =
        (0..half).map(|index| entry(index).into_iter().chain(entry(index + half)).map(Cell::Text).collect()).collect();
    let column = |(title, weight, align): (&str, u8, Align)| Column { title: title.into(), weight, align };
    let columns =
        [("Contents", 7, Align::Start), ("Page", 2, Align::Start), ("", 7, Align::Start), ("Page", 2, Align::Start)];
    [Block::Table(Table { columns: columns.map(column).into(), rows })]
}

#[cfg(test)]
mod tests;
