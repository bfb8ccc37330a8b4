//! Tables for people to open in a spreadsheet, in which text from a record stays text.

use std::borrow::Cow;

use rust_xlsxwriter::{
    DataValidation, DocProperties, ExcelDateTime, Format, FormatAlign, Formula, Workbook, XlsxError,
    utility::cell_range_absolute,
};

use super::SheetError;
use crate::text::{shortened, with_commas};

pub struct Worksheet<'a> {
    pub name: String,
    pub columns: Vec<Column>,
    /// Made as they are written.
    pub rows: Box<dyn Iterator<Item = Vec<Cell>> + 'a>,
}

impl<'a> Worksheet<'a> {
    /// Each column is its title and width.
    pub fn new(name: &str, columns: &[(&str, u16)], rows: impl IntoIterator<Item = Vec<Cell>, IntoIter: 'a>) -> Self {
        let column = |&(title, width): &(&str, u16)| Column { title: title.into(), width, choices: Vec::new() };
        Self { name: name.into(), columns: columns.iter().map(column).collect(), rows: Box::new(rows.into_iter()) }
    }
}

#[derive(Clone, Debug)]
pub struct Column {
    pub title: String,
    /// In characters.
    pub width: u16,
    /// A drop-down, if not empty.
    pub choices: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Cell {
    Text(String),
    Number(u64),
}

/// An XLSX file. Rows past a worksheet's limit go on in `Name (2)`, and a cell past its limit says that it was cut.
pub fn workbook<'a>(sheets: impl IntoIterator<Item = Worksheet<'a>>) -> Result<Vec<u8>, SheetError> {
    build(sheets, ROWS_IN_A_PART).map_err(|error| SheetError::Unwritable(error.to_string()))
}

/// Text from a record. The bytes are part of the pack format, so the quoting is spelled out here (RFC 4180).
/// An apostrophe keeps a spreadsheet from running it as a formula.
pub fn csv_cell(text: &str) -> Cow<'_, str> {
    let is_formula = text.starts_with(['\t', '\r', '\n']) || text.trim_start().starts_with(['=', '+', '-', '@']);
    let guard = if is_formula { "'" } else { "" };
    // Where the list separator is a semicolon, Excel splits on that.
    match is_formula || text.contains([',', ';', '"', '\t', '\r', '\n']) {
        true => format!("\"{guard}{}\"", text.replace('"', "\"\"")).into(),
        false => text.into(),
    }
}

fn build<'a>(sheets: impl IntoIterator<Item = Worksheet<'a>>, rows_in_a_part: usize) -> Result<Vec<u8>, XlsxError> {
    let (mut book, mut lists) = (Workbook::new(), Lists::default());
    // With a fixed date, the same tables give the same bytes.
    book.set_properties(&DocProperties::new().set_creation_datetime(&ExcelDateTime::from_ymd(2000, 1, 1)?));
    for sheet in sheets {
        let drop_downs: Vec<_> = sheet.columns.iter().map(|column| lists.add(&column.choices)).collect();
        let mut rows = sheet.rows.peekable();
        for number in 1.. {
            let name =
                if number == 1 { sheet.name.clone() } else { format!("{} ({number})", shortened(&sheet.name, 24)) };
            // A cell takes hundreds of bytes in memory, so a long sheet goes through a temporary file.
            let is_long = rows.size_hint().0 > 20_000;
            let page = if is_long { book.add_worksheet_with_constant_memory()? } else { book.add_worksheet() };
            fill(page.set_name(name)?, &sheet.columns, &drop_downs, rows.by_ref().take(rows_in_a_part))?;
            if rows.peek().is_none() {
                break;
            }
        }
    }
    if !lists.0.is_empty() {
        book.add_worksheet().set_name(LISTS)?.set_hidden(true).write_column(0, 0, lists.0)?;
    }
    book.save_to_buffer()
}

/// Every drop-down's choices, for a hidden worksheet. A list given in place holds 255 characters and no comma.
#[derive(Default)]
struct Lists(Vec<String>);

impl Lists {
    fn add(&mut self, choices: &[String]) -> Option<DataValidation> {
        let (first, more) = (self.0.len(), choices.len().checked_sub(1)?);
        self.0.extend_from_slice(choices);
        let range = cell_range_absolute(first as u32, 0, (first + more) as u32, 0);
        Some(DataValidation::new().allow_list_formula(Formula::new(format!("={LISTS}!{range}"))))
    }
}

fn fill(
    page: &mut rust_xlsxwriter::Worksheet,
    columns: &[Column],
    drop_downs: &[Option<DataValidation>],
    rows: impl Iterator<Item = Vec<Cell>>,
) -> Result<(), XlsxError> {
    let wrapped = Format::new().set_text_wrap().set_align(FormatAlign::Top);
    // "@" keeps a cell as text even after someone edits it.
    let text = wrapped.clone().set_num_format("@");
    let (heading, number) =
        (text.clone().set_bold().set_background_color(0xE8ECF1), wrapped.clone().set_num_format("0"));
    for (index, (column, drop_down)) in (0..).zip(columns.iter().zip(drop_downs)) {
        page.set_column_width(index, column.width)?.set_column_format(index, &wrapped)?;
        page.write_string_with_format(0, index, fitted(&column.title), &heading)?;
        if let Some(drop_down) = drop_down {
            page.add_data_validation(1, index, LAST_ROW, index, drop_down)?;
        }
    }
    let mut row = 0;
    for cells in rows {
        row += 1;
        for (column, cell) in (0..).zip(&cells) {
            match cell {
                Cell::Text(value) if value.is_empty() => continue,
                Cell::Text(value) => page.write_string_with_format(row, column, fitted(value), &text)?,
                Cell::Number(exact @ ..FIRST_ROUNDED) => {
                    page.write_number_with_format(row, column, *exact as f64, &number)?
                }
                Cell::Number(long) => page.write_string_with_format(row, column, long.to_string(), &text)?,
            };
        }
    }
    page.set_freeze_panes(1, 0)?.autofilter(0, 0, row, columns.len().saturating_sub(1) as u16).map(drop)
}

/// Refusing would let one long name in a record block a whole export.
fn fitted(text: &str) -> Cow<'_, str> {
    if text.encode_utf16().nth(MAX_CELL_UNITS).is_none() {
        return text.into();
    }
    let note = format!("… [cut from {} characters]", with_commas(text.chars().count() as u64));
    format!("{}{note}", &text[..text.floor_char_boundary(MAX_CELL_UNITS - note.len())]).into()
}

const FIRST_ROUNDED: u64 = 1_000_000_000_000_000;
const LAST_ROW: u32 = 1_048_575;
const LISTS: &str = "DropDowns";
const MAX_CELL_UNITS: usize = 32_767;
const ROWS_IN_A_PART: usize = 1_000_000;

#[cfg(test)]
mod tests {
    use std::io::Cursor;

    use calamine::{Reader, Xlsx};

    use super::*;

    #[test]
    fn a_long_sheet_holds_the_same_text_as_a_short_one() {
        let texts = ["=1+1", "<r>x</r>", "<r><t>x</t></r>", "_x0041_", "a\u{1}b", " a & b ", "007"];
        let [short, long] = [1, 3000].map(|times| {
            let rows = texts.repeat(times).into_iter().map(|text| vec![Cell::Text(text.into())]);
            let bytes = workbook([Worksheet::new("Ids", &[("id", 5)], rows)]).unwrap();
            let range = Xlsx::new(Cursor::new(bytes)).unwrap().worksheet_range("Ids").unwrap();
            range.cells().skip(1).map(|(.., cell)| cell.to_string()).collect::<Vec<_>>()
        });
        assert_eq!(short, texts);
        assert_eq!((long.len(), &long[long.len() - texts.len()..]), (21_000, &short[..]));
    }

    #[test]
    fn rows_past_the_limit_go_on_in_further_worksheets() {
        let sheet = Worksheet::new("Runs", &[("n", 5)], (1..=5).map(|n| vec![Cell::Number(n)]));
        let mut book = Xlsx::new(Cursor::new(build([sheet], 2).unwrap())).unwrap();
        let parts = book.worksheets().into_iter().map(|(name, range)| {
            format!("{name}: {}", range.cells().map(|(.., cell)| cell.to_string()).collect::<String>())
        });
        assert_eq!(parts.collect::<Vec<_>>(), ["Runs: n12", "Runs (2): n34", "Runs (3): n5"]);
    }
}
