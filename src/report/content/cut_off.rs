//! The section on cut-off and completeness: where the period's edges lie, and that every entry is accounted for.

use chrono::NaiveDate;

use super::{Block, field, number, table, text};
use crate::{
    pack::Manifest,
    text::{counted, with_commas},
    timestamp::Timestamp,
};

pub fn blocks(manifest: &Manifest) -> Vec<Block> {
    vec![
        Block::Paragraph(
            "A record belongs to the period in which it started. The start is in the period, and the end is not."
                .into(),
        ),
        Block::Fields(schedule(manifest)),
        Block::Heading(text("Completeness")),
        Block::Paragraph(
            "The pack holds the header of every ledger entry. The headers alone decide which entries it must open, so \
             none can be left out unseen. This does not show that every run was sent to the ledger."
                .into(),
        ),
        arithmetic(manifest),
    ]
}

fn schedule(manifest: &Manifest) -> Vec<(String, super::Cell)> {
    const RANGES_SHOWN: usize = 30;
    let (period, totals, calendar) = (&manifest.terms.period, &manifest.totals, manifest.workspace.calendar);
    let both = |time: Timestamp| {
        format!("{}, which is {}", time.utc().with_timezone(&calendar.zone).format("%Y-%m-%d %H:%M %:z"), time.brief())
    };
    let (silent, ranges) = silent_days(manifest);
    let listed = match ranges.len() {
        0 => "None".into(),
        1..=RANGES_SHOWN => format!("{}: {}", with_commas(silent), ranges.join(", ")),
        _ => format!(
            "{}, starting with {}. The workbook has them all.",
            with_commas(silent),
            ranges[..RANGES_SHOWN].join(", ")
        ),
    };
    vec![
        field("Time zone", calendar.zone.name()),
        field("Start", both(period.start)),
        field("End", both(period.end)),
        field(
            "Straddling",
            format!("{} started in the period and ended after it", counted(totals.straddling, "record")),
        ),
        field(
            "Late arrivals",
            format!("{} reached the ledger after the period ended", counted(totals.late_arrivals, "record")),
        ),
        field(
            "Placed by arrival",
            format!("{} with no time, or one in the future", counted(totals.undated + totals.future_dated, "record")),
        ),
        field("Silent days", listed),
    ]
}

/// How many days have no record, and their ranges in words.
pub fn silent_days(manifest: &Manifest) -> (u64, Vec<String>) {
    let today = manifest.workspace.calendar.day_of(manifest.as_at);
    let days: Vec<_> = manifest.totals.silent_days(&manifest.terms.period, today).collect();
    (days.len() as u64, days.chunk_by(|day, next| day.succ_opt() == Some(*next)).map(day_range).collect())
}

fn day_range(days: &[NaiveDate]) -> String {
    match days {
        [first, .., last] => format!("{} to {}", first.format("%-d %b"), last.format("%-d %b")),
        days => days.iter().map(|day| day.format("%a %-d %b").to_string()).collect(),
    }
}

fn arithmetic(manifest: &Manifest) -> Block {
    let (totals, size) = (&manifest.totals, manifest.closing_checkpoint().size);
    let in_scope = totals.records.total;
    let rows = [
        ("", "Ledger entries under the closing checkpoint", size),
        ("less", "Entries that are not records: registers, keys, activity", size - in_scope - totals.records_outside),
        ("less", "Records of other periods or agents", totals.records_outside),
        ("gives", "Records in scope, one to a row of population.csv", in_scope),
        ("less", "Copies: shorter or repeated downloads", totals.copies),
        ("less", "Conflicts: other content under the same id", totals.conflicts),
        ("less", "Unusable: failed their checks, or hold nothing signed", totals.unusable),
        ("gives", "Runs and receipts, each counted once", totals.runs + totals.receipts),
    ];
    table(
        &[("Step", 2), ("What", 13), ("#Count", 3)],
        rows.map(|(step, what, count)| vec![text(step), text(what), number(count)]),
    )
}
