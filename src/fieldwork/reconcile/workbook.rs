//! A reconciliation as a workbook, with every id.

use super::{Line, Reconciliation};
use crate::{
    fieldwork::cover::{Subject, cover, text},
    sheet::{self, Cell, SheetError, Worksheet},
    text::with_commas,
};

/// `list` names the file that the ids came from.
pub fn workbook(subject: Subject<'_>, list: &str, found: &Reconciliation) -> Result<Vec<u8>, SheetError> {
    let counts = found.counts();
    let mut facts = vec![
        ("List", list.into()),
        ("Column", found.list.heading.as_ref().map_or("The only one, with no heading".into(), |cell| cell.id.clone())),
        (
            "Compared with",
            found.field.as_ref().map_or("The run id".into(), |name| format!("The metadata field {name}")),
        ),
        ("Different ids listed", with_commas(counts.listed)),
        ("Matched", with_commas(counts.matched)),
        ("Matched, but not confirmed by a key", with_commas(counts.unconfirmed)),
        ("Missing from the pack", with_commas(counts.missing)),
        ("Extra in the pack", with_commas(counts.extra)),
        ("Repeated on either side", with_commas(counts.repeated)),
    ];
    facts.extend(found.cautions().into_iter().map(|caution| ("Caution", caution)));
    sheet::workbook([cover(subject, facts), ids(found), not_compared(found)])
}

fn ids(found: &Reconciliation) -> Worksheet<'_> {
    let mut lines: Vec<_> = found.lines().collect();
    lines.sort_by_key(|line| (line.result, !line.is_repeated()));
    let row = |line: Line<'_>| {
        let rows = numbers(line.rows.iter().map(|listed| listed.row).collect());
        let entries = numbers(line.records.iter().map(|record| record.seq).collect());
        vec![text(line.id), text(line.result), rows, entries, Cell::Text(line.notes().join("; "))]
    };
    let titles =
        [("Id", 40), ("Result", 11), ("Rows of the list", 18), ("Entries", 18), ("Notes", 50), ("Explanation", 50)];
    Worksheet::new("Ids", &titles, lines.into_iter().map(row))
}

fn not_compared(found: &Reconciliation) -> Worksheet<'_> {
    let kinds = [
        ("Row of the list", &found.list.blank_rows, "It has no id"),
        ("Entry", &found.without_id, "It has no id"),
        ("Entry", &found.without_text, "Its text is not in the pack"),
    ];
    let rows = kinds.into_iter().flat_map(|(noun, places, cause)| {
        places.iter().map(move |place| vec![text(noun), Cell::Number(*place), text(cause)])
    });
    let titles = [("Where", 18), ("Number", 12), ("Cause", 32), ("Explanation", 50)];
    Worksheet::new("Not compared", &titles, rows)
}

fn numbers(numbers: Vec<u64>) -> Cell {
    match *numbers {
        [only] => Cell::Number(only),
        _ => Cell::Text(Vec::from_iter(numbers.iter().map(u64::to_string)).join(", ")),
    }
}
