//! CSV, with whichever separator and encoding the person's spreadsheet chose.

use std::{borrow::Cow, cmp::Reverse, iter};

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use csv::{ReaderBuilder, StringRecord};
use encoding_rs::Encoding;

use super::{
    IsHeading, Reading, Row, SheetError,
    gather::{Gatherer, trimmed},
};

pub fn read(bytes: &[u8], is_heading: IsHeading<'_>) -> Result<Reading, SheetError> {
    let text = decode(bytes)?;
    let (text, separator) = match declared_separator(&text) {
        Some(declared) => declared,
        None => (&*text, likeliest_separator(&text, is_heading)?),
    };

    let (mut gatherer, mut heading_width) = (Gatherer::new(is_heading), 0);
    for row in rows(text, separator) {
        let row = row?;
        if !gatherer.has_heading() {
            heading_width = row.cells.len();
        } else if row.cells.iter().skip(heading_width).any(|cell| !cell.is_empty()) {
            // An unquoted separator has moved every later cell into the wrong column.
            return Err(SheetError::TooManyCells { row: row.number, separator: separator.into() });
        }
        if gatherer.add(row, Vec::new())?.is_break() {
            break;
        }
    }
    gatherer.finish().ok_or(SheetError::NoHeading)
}

fn decode(bytes: &[u8]) -> Result<Cow<'_, str>, SheetError> {
    // The detector is slow, and learns nothing from ASCII.
    let sample = &bytes[..bytes.len().min(Encoding::ascii_valid_up_to(bytes) + (1 << 20))];
    let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
    detector.feed(sample, sample.len() == bytes.len());
    let (text, _, is_malformed) = detector.guess(None, Utf8Detection::Allow).decode(bytes);
    if is_malformed || text.contains('\0') { Err(SheetError::NotATable) } else { Ok(text) }
}

/// Excel obeys a first line such as `sep=;`, and does not count it as a row.
fn declared_separator(text: &str) -> Option<(&str, u8)> {
    let (line, rest) = text.split_once('\n')?;
    match line.trim_end_matches('\r').trim_matches('"').to_ascii_lowercase().as_bytes() {
        [b's', b'e', b'p', b'=', separator] => Some((rest, *separator)),
        _ => None,
    }
}

/// The one that gives the widest heading.
fn likeliest_separator(text: &str, is_heading: IsHeading<'_>) -> Result<u8, SheetError> {
    let heading_width = |separator| {
        let mut gatherer = Gatherer::new(is_heading);
        for row in rows(text, separator).map_while(Result::ok) {
            let width = row.cells.len();
            if gatherer.add(row, Vec::new()).ok()?.is_break() {
                break;
            }
            if gatherer.has_heading() {
                return Some(width);
            }
        }
        None
    };
    let widths = b",;\t|".iter().filter_map(|&separator| Some((separator, heading_width(separator)?)));
    widths.min_by_key(|(_, width)| Reverse(*width)).map(|(separator, _)| separator).ok_or(SheetError::NoHeading)
}

fn rows(text: &str, separator: u8) -> impl Iterator<Item = Result<Row, SheetError>> {
    let mut reader =
        ReaderBuilder::new().delimiter(separator).has_headers(false).flexible(true).from_reader(text.as_bytes());
    let (mut record, mut number, mut end) = (StringRecord::new(), 0, 0);
    iter::from_fn(move || {
        match reader.read_record(&mut record) {
            Ok(true) => {}
            Ok(false) => return None,
            Err(_) => return Some(Err(SheetError::NotATable)),
        }
        let start = end;
        end = reader.position().byte() as usize;
        number += 1 + blank_lines_at(text.as_bytes(), start);
        if record.len() > MAX_COLUMNS {
            return Some(Err(SheetError::TooLarge("16,384 columns")));
        }
        // The reader never complains of a stray quote: it takes the rows that follow into the cell.
        let is_quoted = |cell: &str| text[start..end].contains(&format!("\"{}\"", cell.replace('"', "\"\"")));
        if record.iter().any(|cell| cell.contains(['\r', '\n']) && !is_quoted(cell)) {
            return Some(Err(SheetError::OpenQuote { row: number }));
        }
        Some(Ok(Row { number, cells: record.iter().map(cell_text).collect() }))
    })
}

/// The reader skips blank lines, which a spreadsheet counts. It also leaves the LF of a CRLF to the next record.
fn blank_lines_at(text: &[u8], start: usize) -> u64 {
    let breaks = (start..text.len()).take_while(|&index| matches!(text[index], b'\r' | b'\n'));
    breaks.filter(|&index| !text[..=index].ends_with(b"\r\n")).count() as u64
}

/// Systems export an id as `="007"` to keep a spreadsheet from taking it for a number.
fn cell_text(cell: &str) -> String {
    let cell = trimmed(cell);
    let guarded = cell.strip_prefix("=\"").and_then(|rest| rest.strip_suffix('"')).filter(|id| !id.contains('"'));
    guarded.map_or(cell, trimmed).replace("\r\n", "\n")
}

const MAX_COLUMNS: usize = 16_384;
