//! The sections on what people recorded: incidents with their clocks, and the other registers.

use super::{Block, Cell, Tone, cut_note, field, table, text, when};
use crate::{
    controls::{Clock, ClockState, ControlResult},
    pack::Summary,
    register::{Register, Row, Version},
    text::shortened,
};

pub fn incidents(summary: &Summary) -> Vec<Block> {
    const SHOWN: usize = 20;
    let calendar = summary.manifest.workspace.calendar;
    let mut blocks = vec![Block::Paragraph(format!(
        "Times are in {}. A named person decides what is an incident, and whether it is material or serious. Meeting \
         an outer deadline does not show that a notice went as soon as possible.",
        calendar.zone
    ))];
    let all_clocks = || ControlResult::clocks_of(&summary.controls);
    let has_clock = |version: &Version| all_clocks().any(|(_, clock)| clock.entry == version.seq);
    let belongs =
        |version: &&Version| version.row.belongs_to(&summary.manifest.terms.period, calendar) || has_clock(version);
    let mut incidents: Vec<_> = summary.book.current(Register::Incident).filter(belongs).collect();
    incidents.sort_by_cached_key(|version| (!has_clock(version), version.row.claimed_at(calendar)));
    if incidents.is_empty() {
        blocks.push(Block::Paragraph("No incident or near miss is recorded for this scope.".into()));
    }
    for version in incidents.iter().take(SHOWN) {
        let title = format!("{}: {}", version.row.title(calendar), version.row.text("title").unwrap_or_default());
        blocks.extend([Block::Heading(text(shortened(&title, 120))), Block::Fields(incident(version, summary))]);
        blocks.extend(clock_table(
            all_clocks().filter(|(_, clock)| clock.entry == version.seq).collect(),
            false,
            summary,
        ));
    }
    blocks.extend(cut_note(SHOWN, incidents.len() as u64, "first", "The workbook has them all."));

    let mut others: Vec<_> =
        all_clocks().filter(|(_, clock)| incidents.iter().all(|incident| incident.seq != clock.entry)).collect();
    others.sort_by_key(|(_, clock)| clock.state == ClockState::Met);
    let count = others.len() as u64;
    others.truncate(SHOWN);
    blocks.extend(
        (count > 0)
            .then(|| Block::Heading(text("Other deadlines")))
            .into_iter()
            .chain(clock_table(others, true, summary)),
    );
    blocks.extend(cut_note(SHOWN, count, "first", "The workbook has them all."));
    blocks
}

fn incident(version: &Version, summary: &Summary) -> Vec<(String, Cell)> {
    let (row, calendar) = (&version.row, summary.manifest.workspace.calendar);
    let said = |names: &[&str]| {
        let given =
            names.iter().filter_map(|name| row.register.field(name)).filter(|field| row.text(field.name).is_some());
        given
            .map(|field| format!("{}: {}", field.label, shortened(&row.shown(field, calendar), 200)))
            .collect::<Vec<_>>()
            .join(". ")
    };
    let corrected = if version.is_correction { ", as a correction" } else { "" };
    let fields = [
        ("What", said(&["type", "agent", "runs"])),
        ("Claimed", said(&["occurred_at", "aware_at"])),
        (
            "Recorded",
            format!("{} by {}{corrected} (entry {})", when(version.recorded_at, summary), version.author, version.seq),
        ),
        ("Judgement", said(&["material", "serious", "harm", "decided_by"])),
        (
            "Disruption",
            said(&[
                "operation",
                "disrupted_at",
                "restored_at",
                "data_loss_hours",
                "service_level",
                "board_reported_on",
            ]),
        ),
        ("Response", said(&["owner", "action"])),
    ];
    fields.into_iter().filter(|(_, value)| !value.is_empty()).map(|(label, value)| field(label, value)).collect()
}

fn clock_table(clocks: Vec<(&ControlResult, &Clock)>, names_rows: bool, summary: &Summary) -> Option<Block> {
    let calendar = summary.manifest.workspace.calendar;
    let row = |(result, clock): &(&ControlResult, &Clock)| {
        let tone = match clock.state {
            ClockState::Met => Tone::Good,
            ClockState::Late | ClockState::Overdue => Tone::Bad,
            ClockState::Running | ClockState::InGap | ClockState::Unclear => Tone::Caution,
        };
        let subject = if names_rows { format!("{}: ", shortened(&clock.subject, 40)) } else { String::new() };
        vec![
            text(format!("{subject}{} ({})", clock.duty.label, result.id)),
            text(clock.from.local(calendar)),
            text(clock.due_in_words(calendar)),
            text(clock.done.map_or("Not yet".into(), |done| done.local(calendar))),
            Cell::Badge(tone, clock.state.label().into()),
        ]
    };
    (!clocks.is_empty()).then(|| {
        table(&[("Duty", 9), ("Clock started", 7), ("Due", 8), ("Done", 7), ("Result", 5)], clocks.iter().map(row))
    })
}

pub fn others(summary: &Summary) -> Vec<Block> {
    const SHOWN: usize = 15;
    let calendar = summary.manifest.workspace.calendar;
    let mut blocks = vec![Block::Paragraph(
        "Register rows and documents are management's assertions. The ledger shows who recorded each and when, and \
         that it has not changed since. The workbook has every row, with its history."
            .into(),
    )];
    for register in [
        Register::System,
        Register::Operation,
        Register::Provider,
        Register::Agreement,
        Register::Document,
        Register::Holiday,
    ] {
        let (schema, rows) = (register.schema(), summary.rows(register).collect::<Vec<_>>());
        let fields: Vec<_> = schema.key.iter().chain(schema.listed).filter_map(|name| register.field(name)).collect();
        let is_long = |name| ["title", "controls", "agent"].contains(&name);
        let mut columns: Vec<_> =
            fields.iter().map(|field| (field.label, if is_long(field.name) { 7 } else { 5 })).collect();
        columns.push(("Recorded", 5));
        let cells = |version: &&Version| {
            let file = |row: &Row| Summary::file_of(row).map(|path| Cell::Link(row.title(calendar), path));
            let mut cells: Vec<_> =
                fields.iter().map(|field| text(shortened(&version.row.shown(field, calendar), 120))).collect();
            file(&version.row).into_iter().for_each(|link| cells[0] = link);
            cells.into_iter().chain([text(calendar.day_of(version.recorded_at).to_string())]).collect()
        };
        if !rows.is_empty() {
            blocks.extend([Block::Heading(text(schema.title)), table(&columns, rows.iter().take(SHOWN).map(cells))]);
            blocks.extend(cut_note(SHOWN, rows.len() as u64, "first", "The workbook has them all."));
        }
    }
    let latest =
        Register::ALL.into_iter().flat_map(|register| summary.book.histories(register)).filter_map(<[_]>::last);
    let withdrawn: Vec<_> = latest.filter_map(|version| Some((version, version.row.withdrawn.as_ref()?))).collect();
    if !withdrawn.is_empty() {
        let row = |(version, why): &(&Version, &String)| {
            let what =
                format!("{} {}", version.row.register.schema().noun, shortened(&version.row.title(calendar), 60));
            vec![text(what), text(shortened(why, 200)), text(&version.author), text(when(version.recorded_at, summary))]
        };
        let columns = [("Row", 6), ("Reason", 9), ("By", 6), ("Recorded", 5)];
        blocks.extend([
            Block::Heading(text("Rows that were withdrawn")),
            table(&columns, withdrawn.iter().take(SHOWN).map(row)),
        ]);
        blocks.extend(cut_note(SHOWN, withdrawn.len() as u64, "first", "The workbook has them all."));
    }
    blocks
}
