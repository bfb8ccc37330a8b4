//! Tables as people really save them, and workbooks for people to open. `docs/spreadsheets.md` lists what is read.

mod delimited;
mod gather;
mod moment;
mod number;
mod spreadsheet;
mod write;

pub use moment::{DateOrder, Moment, MomentError, moment};
pub use number::{NumberError, decimal};
pub use write::{Cell, Column, Worksheet, csv_cell, workbook};

use crate::text::visible;

/// The heading, and then every row below it that is not empty.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Table {
    pub rows: Vec<Row>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Row {
    /// As a spreadsheet numbers it.
    pub number: u64,
    /// Trimmed, from column A on, and at least as many as the heading has.
    pub cells: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum SheetError {
    #[error("no row has the expected column headings")]
    NoHeading,
    #[error("it is past the limit of {0}")]
    TooLarge(&'static str),
    #[error("it is not CSV text or a workbook; save it as CSV UTF-8 or as XLSX")]
    NotATable,
    #[error("it cannot be opened as an XLSX, XLS or ODS workbook: {}", visible(.0))]
    Unreadable(String),
    #[error("row {row} opens a quotation mark that it does not close; remove it, or double it inside a quoted cell")]
    OpenQuote { row: u64 },
    #[error("row {row} has more cells than the heading; put a cell that holds {separator:?} in double quotes")]
    TooManyCells { row: u64, separator: char },
    #[error("cell {cell} holds the error {}; correct it or clear it", visible(.shown))]
    ErrorCell { cell: String, shown: String },
    #[error(
        "cell {cell} holds a number of over 15 digits, which a spreadsheet rounds; format the column as text and \
         enter it again"
    )]
    RoundedNumber { cell: String },
    #[error("the worksheets {first:?} and {second:?} have the same heading; put all the rows on one of them")]
    SplitTable { first: String, second: String },
    #[error("row {row} looks like a total; remove it, or if it is data, move it above another row")]
    TotalRow { row: u64 },
    #[error("the workbook cannot be written: {0}")]
    Unwritable(String),
}

/// Reads CSV, XLSX, XLS or ODS. The table starts at the first row that `is_heading` accepts, which also picks the
/// separator and the worksheet.
pub fn read(bytes: &[u8], is_heading: impl Fn(&[String]) -> bool) -> Result<Table, SheetError> {
    let Reading { table, flaws } = read_with_flaws(bytes, &is_heading)?;
    flaws.into_iter().next().map_or(Ok(table), |(_, flaw)| Err(flaw))
}

/// For a caller that needs only some columns, and so can ignore a bad cell in the others.
pub(crate) fn read_with_flaws(bytes: &[u8], is_heading: IsHeading<'_>) -> Result<Reading, SheetError> {
    match bytes {
        _ if bytes.len() as u64 > MAX_FILE_BYTES => Err(SheetError::TooLarge("128 MiB for a table's file")),
        [b'P', b'K', 3, 4, ..] => spreadsheet::read_zipped(bytes, is_heading),
        [0xD0, 0xCF, 0x11, 0xE0, ..] => spreadsheet::read_binary(bytes, is_heading),
        _ => delimited::read(bytes, is_heading),
    }
}

pub(crate) struct Reading {
    pub table: Table,
    /// The first cell of each column whose value is lost, with that column's index.
    pub flaws: Vec<(usize, SheetError)>,
}

type IsHeading<'a> = &'a dyn Fn(&[String]) -> bool;

/// A heading or choice reduced for comparison, so that `Run ID`, `run_id` and `RUN-ID:` are equal.
pub fn plain(text: &str) -> String {
    text.chars().flat_map(char::to_lowercase).filter(|character| character.is_alphanumeric()).collect()
}

pub const MAX_FILE_BYTES: u64 = 128 << 20;
