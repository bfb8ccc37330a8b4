//! Makes a table of the rows that a file gives: finds the heading, drops empty rows and keeps to the limits.

use std::ops::ControlFlow;

use super::{IsHeading, Reading, Row, SheetError, Table, plain};

pub struct Gatherer<'a> {
    is_heading: IsHeading<'a>,
    rows: Vec<Row>,
    flaws: Vec<(usize, SheetError)>,
    title_rows: usize,
    cells: usize,
    text_bytes: usize,
}

impl<'a> Gatherer<'a> {
    pub fn new(is_heading: IsHeading<'a>) -> Self {
        Self { is_heading, rows: Vec::new(), flaws: Vec::new(), title_rows: 0, cells: 0, text_bytes: 0 }
    }

    pub fn has_heading(&self) -> bool {
        !self.rows.is_empty()
    }

    /// `flaws` are those of this row's cells. Breaks when it is no longer worth looking for a heading.
    pub fn add(&mut self, mut row: Row, flaws: Vec<(usize, SheetError)>) -> Result<ControlFlow<()>, SheetError> {
        // A table that was pasted from a chat ends in a code fence.
        let Some(last) =
            row.cells.iter().rposition(|cell| !cell.is_empty()).filter(|last| row.cells[..=*last] != ["```"])
        else {
            return Ok(ControlFlow::Continue(()));
        };
        row.cells.truncate(last + 1);
        match self.rows.first() {
            Some(heading) => row.cells.resize(heading.cells.len().max(last + 1), String::new()),
            None if (self.is_heading)(&row.cells) => {}
            None => {
                self.title_rows += 1;
                let gives_up = self.title_rows > MAX_TITLE_ROWS;
                return Ok(if gives_up { ControlFlow::Break(()) } else { ControlFlow::Continue(()) });
            }
        }

        self.cells += row.cells.len();
        self.text_bytes += row.cells.iter().map(String::len).sum::<usize>();
        if self.rows.len() > MAX_ROWS {
            return Err(SheetError::TooLarge("2,000,000 rows"));
        }
        if self.cells > MAX_CELLS {
            return Err(SheetError::TooLarge("20,000,000 cells"));
        }
        // A workbook stores a repeated text once, so its size does not bound this.
        if self.text_bytes > MAX_TEXT_BYTES {
            return Err(SheetError::TooLarge("256 MiB of text in a table"));
        }
        for (column, flaw) in flaws {
            if self.flaws.iter().all(|(flawed, _)| *flawed != column) {
                self.flaws.push((column, flaw));
            }
        }
        row.cells.shrink_to_fit();
        self.rows.push(row);
        Ok(ControlFlow::Continue(()))
    }

    pub fn finish(mut self) -> Option<Reading> {
        if let [_, _, .., last] = &self.rows[..]
            && let Some(column) = last.cells.iter().position(|cell| !cell.is_empty())
            && ["total", "totals", "grandtotal"].contains(&plain(&last.cells[column]).as_str())
        {
            self.flaws.push((column, SheetError::TotalRow { row: last.number }));
        }
        self.has_heading().then_some(Reading { table: Table { rows: self.rows }, flaws: self.flaws })
    }
}

/// Also without the unseen characters that come along when text is pasted from a web page.
pub fn trimmed(text: &str) -> &str {
    text.trim_matches(|character: char| {
        character.is_whitespace() || matches!(character, '\u{200B}' | '\u{200E}' | '\u{200F}' | '\u{FEFF}')
    })
}

pub const MAX_CELLS: usize = 20_000_000;
const MAX_ROWS: usize = 2_000_000;
const MAX_TEXT_BYTES: usize = 256 << 20;
const MAX_TITLE_ROWS: usize = 1000;
