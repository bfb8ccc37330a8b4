//! Finds the ids in a business system's export.

use serde::Serialize;

use crate::{
    sheet::{self, Reading, Row, SheetError, plain},
    text::shortened,
};

pub struct IdList {
    /// The heading that they were found under.
    pub heading: Option<Listed>,
    /// Rows that hold something, but no id.
    pub blank_rows: Vec<u64>,
    pub(super) ids: Vec<Listed>,
    is_heading_guessed: bool,
}

#[derive(Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(transparent)]
pub struct Listed {
    #[serde(skip)]
    pub id: String,
    pub row: u64,
}

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum ListError {
    #[error(transparent)]
    Sheet(#[from] SheetError),
    #[error("no column is headed {0:?}")]
    NoSuchColumn(String),
    #[error("it has several columns, and none is headed {0:?}; name the one with the ids with --column")]
    SeveralColumns(String),
    #[error("two columns are headed {0:?}; rename one")]
    RepeatedColumn(String),
    #[error("row {row} holds {id}, which is an id that a spreadsheet has rounded; export the ids again as text")]
    Rounded { row: u64, id: String },
    #[error("it holds no ids")]
    Empty,
}

impl IdList {
    /// Reads the column headed `column`; without that, the one named after `field` or the run id, or the only one.
    pub fn read(bytes: &[u8], column: Option<&str>, field: Option<&str>) -> Result<Self, ListError> {
        let name = column.or(field).unwrap_or("run id");
        let wanted = plain(name);
        let is_wanted = |cell: &String| if wanted.is_empty() { cell == name } else { plain(cell) == wanted };
        let reading = match sheet::read_with_flaws(bytes, &|cells| cells.iter().any(is_wanted)) {
            Err(SheetError::NoHeading) if column.is_some() => return Err(ListError::NoSuchColumn(name.into())),
            Err(SheetError::NoHeading) => return Self::read_only_column(bytes, name),
            reading => reading?,
        };
        let heading = &reading.table.rows[0].cells;
        match *Vec::from_iter((0..heading.len()).filter(|index| is_wanted(&heading[*index]))) {
            [index] => Self::of_column(reading, index, Some(0)),
            _ => Err(ListError::RepeatedColumn(name.into())),
        }
    }

    fn read_only_column(bytes: &[u8], name: &str) -> Result<Self, ListError> {
        let reading = sheet::read_with_flaws(bytes, &|_| true).map_err(|error| match error {
            SheetError::NoHeading => ListError::Empty,
            SheetError::TooManyCells { .. } => ListError::SeveralColumns(name.into()),
            error => error.into(),
        })?;
        let rows = &reading.table.rows;
        let index = rows[0].cells.len() - 1;
        let is_alone = |row: &Row| row.cells.len() == index + 1 && row.cells[..index].iter().all(String::is_empty);
        if !rows.iter().all(is_alone) {
            return Err(ListError::SeveralColumns(name.into()));
        }
        let heading = likely_heading(&Vec::from_iter(rows.iter().map(|row| row.cells[index].as_str())));
        Ok(Self { is_heading_guessed: true, ..Self::of_column(reading, index, heading)? })
    }

    fn of_column(Reading { table, flaws }: Reading, index: usize, heading: Option<usize>) -> Result<Self, ListError> {
        if let Some((_, flaw)) = flaws.into_iter().find(|(column, _)| *column == index) {
            return Err(flaw.into());
        }
        let mut cells =
            table.rows.into_iter().map(|mut row| Listed { id: row.cells.swap_remove(index), row: row.number });
        let heading = heading.and_then(|position| cells.nth(position));
        let mut list = Self { heading, blank_rows: Vec::new(), ids: Vec::new(), is_heading_guessed: false };
        for Listed { id, row } in cells {
            match id.as_str() {
                "" => list.blank_rows.push(row),
                // A paged export repeats its heading.
                _ if list.heading.as_ref().is_some_and(|heading| heading.id == id) => {}
                _ if is_rounded(&id) => return Err(ListError::Rounded { row, id: shortened(&id, 60) }),
                _ => list.ids.push(Listed { id: unguarded(id), row }),
            }
        }
        if list.ids.is_empty() { Err(ListError::Empty) } else { Ok(list) }
    }

    /// Sorts the ids. What was only guessed to be a heading is an id after all if the pack has it.
    pub(super) fn settle(&mut self, is_in_pack: impl Fn(&str) -> bool) {
        self.ids.extend(self.heading.take_if(|heading| self.is_heading_guessed && is_in_pack(&heading.id)));
        self.ids.sort_unstable();
    }
}

/// Taking an id for a heading would hide a missing run, so a doubtful first row stays an id. A heading has no digit,
/// and either ends in a word such as "id" or stands above ids that all have one. Only phrases may stand above it,
/// and only if the ids are not phrases too.
fn likely_heading(cells: &[&str]) -> Option<usize> {
    const ENDINGS: [&str; 8] = ["id", "ids", "identifier", "key", "no", "number", "ref", "reference"];
    let has_digit = |cell: &str| cell.contains(|character: char| character.is_ascii_digit());
    let last_without_digit = cells.iter().rposition(|cell| !has_digit(cell));
    let is_phrase = |cell: &&str| cell.contains(char::is_whitespace);
    let phrases = cells.iter().copied().take_while(is_phrase).count();
    let titles = if cells[phrases..].iter().any(is_phrase) || phrases == cells.len() { 0 } else { phrases };
    let is_named = |cell: &str| {
        let last_word = cell.rsplit(|character: char| !character.is_alphabetic()).find(|word| !word.is_empty());
        !has_digit(cell) && last_word.is_some_and(|word| ENDINGS.contains(&word.to_lowercase().as_str()))
    };
    let candidates = &cells[..(titles + 1).min(cells.len() - 1)];
    let named = candidates.iter().rposition(|cell| is_named(cell));
    named.or(last_without_digit.filter(|position| *position < candidates.len()))
}

/// As in `1.23457E+15`.
fn is_rounded(id: &str) -> bool {
    id.contains("E+") && id.replace(',', ".").parse::<f64>().is_ok()
}

/// Exports such as `population.csv` put an apostrophe before what could run as a formula.
fn unguarded(id: String) -> String {
    id.strip_prefix('\'').filter(|rest| rest.starts_with(['=', '+', '-', '@'])).map(String::from).unwrap_or(id)
}
