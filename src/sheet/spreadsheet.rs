//! XLSX, XLS and ODS workbooks, with each cell as the text that a person would type.

use std::{fmt::Display, io::Cursor, iter, mem};

use calamine::{Data, DataType, Ods, Range, Reader, SheetType, SheetVisible, Xls, XlsOptions, Xlsx, XlsxError};
use chrono::{NaiveTime, SubsecRound, TimeDelta};
use zip::ZipArchive;

use super::{
    IsHeading, Reading, Row, SheetError,
    gather::{Gatherer, MAX_CELLS, trimmed},
};

pub fn read_zipped(bytes: &[u8], is_heading: IsHeading<'_>) -> Result<Reading, SheetError> {
    let mut archive = ZipArchive::new(Cursor::new(bytes)).map_err(unreadable)?;
    // The zip crate fails a member that expands past its declared size.
    let sizes = (0..archive.len()).filter_map(|index| Some(archive.by_index_raw(index).ok()?.size()));
    if sizes.fold(0, u64::saturating_add) > MAX_UNPACKED_BYTES {
        return Err(SheetError::TooLarge("512 MiB for a workbook once unpacked"));
    }
    if archive.index_for_name("content.xml").is_some() {
        let mut book = Ods::new(Cursor::new(bytes)).map_err(unreadable)?;
        return pick(shown_worksheets(&book), |name| gather_range(book.worksheet_range(name), is_heading));
    }
    let mut book = Xlsx::new(Cursor::new(bytes)).map_err(unreadable)?;
    pick(shown_worksheets(&book), |name| {
        // Cell by cell, since a range would fill in the whole rectangle up to one stray cell.
        let mut reader = book.worksheet_cells_reader(name).map_err(unreadable)?;
        let cells = iter::from_fn(|| reader.next_cell().map_err(unreadable).transpose());
        gather(cells.map(|cell| cell.map(|cell| (cell.get_position(), cell.get_value().clone().into()))), is_heading)
    })
}

pub fn read_binary(bytes: &[u8], is_heading: IsHeading<'_>) -> Result<Reading, SheetError> {
    // An encrypted XLSX comes in the same wrapper as an XLS.
    if let Err(locked @ XlsxError::Password) = Xlsx::new(Cursor::new(bytes)) {
        return Err(unreadable(locked));
    }
    let mut options = XlsOptions::default();
    options.max_cells = MAX_CELLS;
    let mut book = Xls::new_with_options(Cursor::new(bytes), options).map_err(unreadable)?;
    pick(shown_worksheets(&book), |name| gather_range(book.worksheet_range(name), is_heading))
}

fn shown_worksheets<'a>(book: &impl Reader<Cursor<&'a [u8]>>) -> Vec<String> {
    let sheets = book.sheets_metadata().iter();
    let shown = sheets.filter(|sheet| sheet.typ == SheetType::WorkSheet && sheet.visible == SheetVisible::Visible);
    shown.map(|sheet| sheet.name.clone()).collect()
}

/// The first worksheet with a heading. If the table goes on in another, reading just one would lose rows unseen.
fn pick(
    names: Vec<String>,
    mut read: impl FnMut(&str) -> Result<Option<Reading>, SheetError>,
) -> Result<Reading, SheetError> {
    let mut picked: Option<(String, Reading)> = None;
    for name in names {
        let Some(reading) = read(&name)? else { continue };
        let rows = &reading.table.rows;
        match picked {
            None => picked = Some((name, reading)),
            Some((first, earlier)) if rows.len() > 1 && rows[0].cells == earlier.table.rows[0].cells => {
                return Err(SheetError::SplitTable { first, second: name });
            }
            Some(_) => {}
        }
    }
    picked.map(|(_, reading)| reading).ok_or(SheetError::NoHeading)
}

fn gather_range(
    range: Result<Range<Data>, impl Display>,
    is_heading: IsHeading<'_>,
) -> Result<Option<Reading>, SheetError> {
    let range = range.map_err(unreadable)?;
    let (top, left) = range.start().unwrap_or_default();
    let cells = range.used_cells().map(|(row, column, data)| ((top + row as u32, left + column as u32), data.clone()));
    gather(cells.map(Ok), is_heading)
}

/// The cells come row by row, each with its row and column counted from 0.
fn gather(
    cells: impl Iterator<Item = Result<((u32, u32), Data), SheetError>>,
    is_heading: IsHeading<'_>,
) -> Result<Option<Reading>, SheetError> {
    let mut gatherer = Gatherer::new(is_heading);
    let (mut row, mut flaws) = (Row { number: 0, cells: Vec::new() }, Vec::new());
    for cell in cells {
        let ((row_index, column), data) = cell?;
        if data.is_empty() {
            continue;
        }
        let number = u64::from(row_index) + 1;
        let column = u16::try_from(column).ok().filter(|column| *column < MAX_COLUMNS);
        let column = column.ok_or(SheetError::TooLarge("16,384 columns"))?;
        if number != row.number {
            let finished = mem::replace(&mut row, Row { number, cells: Vec::new() });
            if gatherer.add(finished, mem::take(&mut flaws))?.is_break() {
                return Ok(None);
            }
        }
        let index = usize::from(column);
        let name = || format!("{}{number}", rust_xlsxwriter::utility::column_number_to_name(column));
        flaws.extend(flaw(&data, name).map(|flaw| (index, flaw)));
        row.cells.resize(row.cells.len().max(index + 1), String::new());
        row.cells[index] = typed(&data);
    }
    let _ = gatherer.add(row, flaws)?;
    Ok(gatherer.finish())
}

fn flaw(data: &Data, name: impl Fn() -> String) -> Option<SheetError> {
    match data {
        Data::Error(error) => Some(SheetError::ErrorCell { cell: name(), shown: error.to_string() }),
        Data::Float(number) if number.abs() >= 1e15 => Some(SheetError::RoundedNumber { cell: name() }),
        _ => None,
    }
}

fn typed(data: &Data) -> String {
    match data {
        Data::Empty => String::new(),
        Data::String(text) => trimmed(text).replace("\r\n", "\n"),
        Data::Bool(value) => value.to_string().to_uppercase(),
        Data::Int(number) => number.to_string(),
        // A spreadsheet shows 15 digits, which hides the noise in a sum such as 0.1 + 0.2.
        Data::Float(number) => format!("{number:.14e}").parse().unwrap_or(*number).to_string(),
        Data::Error(error) => error.to_string(),
        Data::DateTime(serial) if !(0.0..DAYS_TO_YEAR_10000).contains(&serial.as_f64()) => serial.as_f64().to_string(),
        Data::DateTime(serial) if serial.is_duration() || serial.as_f64() < 1.0 => typed_duration(data),
        Data::DurationIso(_) => typed_duration(data),
        Data::DateTime(_) | Data::DateTimeIso(_) => match data.as_datetime().map(|time| time.round_subsecs(0)) {
            Some(time) if time.time() == NaiveTime::MIN => time.date().to_string(),
            Some(time) => time.to_string(),
            None => data.to_string(),
        },
    }
}

fn typed_duration(data: &Data) -> String {
    let Some(duration) = data.as_duration().filter(|duration| *duration >= TimeDelta::zero()) else {
        return data.to_string();
    };
    let seconds = duration.num_milliseconds().saturating_add(500) / 1000;
    format!("{:02}:{:02}:{:02}", seconds / 3600, seconds / 60 % 60, seconds % 60)
}

fn unreadable(cause: impl Display) -> SheetError {
    SheetError::Unreadable(cause.to_string())
}

const DAYS_TO_YEAR_10000: f64 = 2_958_466.0;
const MAX_COLUMNS: u16 = 16_384;
const MAX_UNPACKED_BYTES: u64 = 512 << 20;
