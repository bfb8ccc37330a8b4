//! What the report says. Its length does not grow with the number of records, and every cut list says so.

mod controls;
mod cut_off;
mod ledger;
mod overview;
mod registers;
mod totals;

pub use cut_off::silent_days;
pub use ledger::keys;
pub use totals::daily;

use super::document::{Align, Block, Cell, Column, Document, Figure, Section, Table, Tone};
use crate::{
    controls::Status,
    ledger::Content,
    pack::{Manifest, Summary},
    text::{counted, shortened, with_commas},
    timestamp::Timestamp,
};

pub fn document(summary: &Summary) -> Document {
    let manifest = &summary.manifest;
    let section = |title: &str, blocks| Section { title: title.into(), blocks };
    let marks = [(manifest.workspace.sample, "SAMPLE"), (manifest.interim, "INTERIM")];
    let marks: Vec<_> = marks.into_iter().filter_map(|(applies, mark)| applies.then_some(mark)).collect();
    Document {
        title: "AI agent evidence report".into(),
        subtitle: format!("{} · {}", manifest.workspace.name, manifest.terms.period.name),
        mark: (!marks.is_empty()).then(|| marks.join(", ")),
        footer: format!("As at {}. Check this pack with tickmark verify before relying on it.", manifest.as_at.brief()),
        created: manifest.as_at.utc(),
        cover: cover(summary),
        sections: vec![
            section("Summary", overview::blocks(summary)),
            section("Activity", totals::blocks(summary)),
            section("Cut-off and completeness", cut_off::blocks(manifest)),
            section("Control results", controls::results(summary)),
            section("Incidents and deadlines", registers::incidents(summary)),
            section("Each control", controls::details(summary)),
            section("Registers and documents", registers::others(summary)),
            section("Related frameworks", controls::references(summary)),
            section("Checkpoints and keys", ledger::checkpoints_and_keys(summary)),
            section("How to verify", ledger::how_to_verify(summary)),
        ],
    }
}

pub fn period_in_words(manifest: &Manifest) -> String {
    let period = &manifest.terms.period;
    let [first, last] = [period.first_day, period.last_day].map(|day| day.format("%-d %B %Y"));
    format!("{first} to {last}, {}", manifest.workspace.calendar.zone)
}

pub const LIMITS: [&str; 4] = [
    "That every run was sent to the ledger. Only a comparison with another system's list can show that.",
    "That a record was true when it was written. A signature shows who made a record, and that it is unchanged.",
    "That the ledger was never rebuilt, unless you compare it with a checkpoint or pack that you kept.",
    "That the company meets its legal duties. The results are tests of evidence, not legal advice.",
];

fn cover(summary: &Summary) -> Vec<Block> {
    let Manifest { workspace, terms, totals, .. } = &summary.manifest;
    let as_at = summary.manifest.as_at.brief();
    let content = match terms.content {
        Content::Full => "Every record in full",
        Content::Withheld => "Withheld. The records cannot be rechecked, and rest on the operator's word.",
    };
    let sample = if workspace.sample { " (a sample: the company and its records are made up)" } else { "" };
    let mut fields = vec![
        field("Workspace", format!("{}{sample}", workspace.name)),
        field("Period", period_in_words(&summary.manifest)),
        field("Bounds", format!("From {}, and before {}", terms.period.start.brief(), terms.period.end.brief())),
        field("Scope", cover_scope(&summary.manifest)),
        field("Content", content),
        field(
            "As at",
            if summary.manifest.interim { format!("{as_at}. Interim: the period had not ended.") } else { as_at },
        ),
        ("Key fingerprint".into(), Cell::Code(summary.manifest.signer.fingerprint().to_string())),
    ];
    fields.extend(terms.challenge.iter().map(|challenge| field("Auditor's challenge", shortened(challenge, 160))));
    fields.extend(summary.manifest.supersession_in_words().map(|words| field("Supersedes", shortened(&words, 500))));

    let failing = summary.controls.iter().filter(|control| control.result == Status::Exception).count() as u64;
    vec![
        Block::Fields(fields),
        Block::Figures(vec![
            figure("Records in scope", totals.records.total, Tone::Neutral),
            figure("Valid", totals.records.valid, Tone::Good),
            figure("Unverified", totals.records.unverified, Tone::Caution),
            figure("Invalid", totals.records.invalid, Tone::Bad),
            figure("Controls with exceptions", failing, Tone::Bad),
        ]),
        Block::Callout {
            tone: Tone::Neutral,
            title: "What this pack does not prove".into(),
            points: LIMITS.map(String::from).into(),
        },
    ]
}

fn cover_scope(manifest: &Manifest) -> String {
    match manifest.scope_in_words() {
        words if words.chars().count() <= 200 => words,
        _ => format!("Only {}, named in manifest.json", counted(manifest.terms.agents.len() as u64, "agent")),
    }
}

fn figure(label: &str, value: u64, tone: Tone) -> Figure {
    Figure { label: label.into(), value: with_commas(value), tone: if value > 0 { tone } else { Tone::Neutral } }
}

/// To the minute, in the workspace's zone.
fn when(time: Timestamp, summary: &Summary) -> String {
    time.utc().with_timezone(&summary.manifest.workspace.calendar.zone).format("%Y-%m-%d %H:%M").to_string()
}

fn field(label: &str, text: impl Into<String>) -> (String, Cell) {
    (label.into(), Cell::Text(text.into()))
}

fn text(text: impl Into<String>) -> Cell {
    Cell::Text(text.into())
}

fn number(number: u64) -> Cell {
    Cell::Text(with_commas(number))
}

/// Each column is its title and weight. A title that starts with `#` is for numbers, which align at the end.
fn table(columns: &[(&str, u8)], rows: impl IntoIterator<Item = Vec<Cell>>) -> Block {
    let column = |&(title, weight): &(&str, u8)| match title.strip_prefix('#') {
        Some(title) => Column { title: title.into(), weight, align: Align::End },
        None => Column { title: title.into(), weight, align: Align::Start },
    };
    Block::Table(Table { columns: columns.iter().map(column).collect(), rows: rows.into_iter().collect() })
}

/// Says that a list was cut, if it was.
fn cut_note(shown: usize, total: u64, which: &str, whole_list: &str) -> Option<Block> {
    ((shown as u64) < total)
        .then(|| Block::Note(format!("Showing the {which} {shown} of {}. {whole_list}", with_commas(total))))
}
