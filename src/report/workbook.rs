//! `workbook.xlsx`: the results and the registers, for an auditor's own working papers. `population.csv` has the records.

use super::content::period_in_words;
use crate::{
    controls::ControlResult,
    pack::{AgentTotals, Summary},
    register::{Register, Version},
    sheet::{self, Cell, SheetError, Worksheet},
    text::visible,
};

pub fn render(summary: &Summary) -> Result<Vec<u8>, SheetError> {
    let mut sheets =
        vec![about(summary), controls(summary), exceptions(summary), clocks(summary), agents(summary), days(summary)];
    let is_used = |register: &Register| summary.book.histories(*register).next().is_some();
    sheets.extend(Register::ALL.into_iter().filter(is_used).map(|register| rows(register, summary)));
    sheet::workbook(sheets)
}

fn about(summary: &Summary) -> Worksheet<'_> {
    let manifest = &summary.manifest;
    let sample = if manifest.workspace.sample { " (SAMPLE)" } else { "" };
    let mut rows = vec![
        ("Workspace", format!("{}{sample}", manifest.workspace.name)),
        ("Period", period_in_words(manifest)),
        ("Scope", manifest.scope_in_words()),
        ("As at", manifest.as_at.brief()),
        ("Key fingerprint", manifest.signer.fingerprint().to_string()),
        ("Records", manifest.totals.records.to_string()),
        ("Checking", "This workbook is signed with the pack, but tickmark verify does not recompute it.".into()),
    ];
    rows.extend(summary.cautions().into_iter().map(|caution| ("Caution", caution)));
    Worksheet::new(
        "About",
        &[("Item", 18), ("Value", 100)],
        rows.into_iter().map(|(item, value)| vec![text(item), text(value)]),
    )
}

fn controls(summary: &Summary) -> Worksheet<'_> {
    let row = move |result: &ControlResult| {
        let words = [
            result.id.as_str(),
            &result.title,
            result.citation.as_deref().unwrap_or_default(),
            result.label(),
            if result.readiness { "Yes" } else { "No" },
            result.document.map_or("", |state| state.label()),
            result.why.map_or("", |why| why.description()),
        ];
        let counts =
            [result.population, result.passed, result.failed, result.open, result.unconfirmed, result.asserted];
        words
            .map(text)
            .into_iter()
            .chain(counts.map(Cell::Number))
            .chain([text(result.control.description())])
            .collect()
    };
    let columns = [
        ("Id", 22),
        ("Control", 44),
        ("Citation", 28),
        ("Result", 18),
        ("Readiness", 11),
        ("Document", 20),
        ("Why", 30),
        ("Tested", 10),
        ("Passed", 10),
        ("Failing", 10),
        ("Open", 10),
        ("Unconfirmed", 13),
        ("Asserted", 10),
        ("Rule", 100),
    ];
    Worksheet::new("Controls", &columns, summary.controls.iter().map(row))
}

fn exceptions(summary: &Summary) -> Worksheet<'_> {
    let rows = summary.controls.iter().flat_map(|result| {
        let lists = [("Exception", &result.exceptions), ("Open", &result.open_items)];
        lists.into_iter().flat_map(move |(kind, lists)| {
            lists.iter().map(move |(reason, listed)| {
                vec![
                    text(&result.id),
                    text(kind),
                    text(reason.description()),
                    Cell::Number(listed.count),
                    text(listed.entries.to_string()),
                ]
            })
        })
    });
    Worksheet::new(
        "Exceptions",
        &[("Control", 22), ("Kind", 11), ("Finding", 70), ("Count", 10), ("Entries", 60)],
        rows,
    )
}

fn clocks(summary: &Summary) -> Worksheet<'_> {
    let calendar = summary.manifest.workspace.calendar;
    let rows = ControlResult::clocks_of(&summary.controls).map(move |(result, clock)| {
        let done = clock.done.map(|done| done.local(calendar)).unwrap_or_default();
        let words = [
            result.id.as_str(),
            &clock.subject,
            clock.duty.label,
            &clock.from.local(calendar),
            &clock.due_in_words(calendar),
            &done,
            clock.state.label(),
        ];
        [Cell::Number(clock.entry)].into_iter().chain(words.map(text)).collect()
    });
    let columns = [
        ("Entry", 9),
        ("Control", 22),
        ("Row", 18),
        ("Duty", 28),
        ("Clock started", 18),
        ("Due", 36),
        ("Done", 18),
        ("Result", 13),
    ];
    Worksheet::new("Deadlines", &columns, rows)
}

fn agents(summary: &Summary) -> Worksheet<'_> {
    let rows = summary.manifest.totals.agents.iter().map(|(name, agent)| {
        let counts = agent.counts().map(|(_, count)| Cell::Number(count));
        let models = agent.models.keys().map(String::as_str).collect::<Vec<_>>().join("; ");
        [text(name)].into_iter().chain(counts).chain([text(models)]).collect()
    });
    let counts = AgentTotals::default().counts().map(|(title, _)| (title, 12));
    let columns = [&[("Agent", 32)], &counts[..], &[("Models", 50)]].concat();
    Worksheet::new("Agents", &columns, rows)
}

fn days(summary: &Summary) -> Worksheet<'_> {
    let manifest = &summary.manifest;
    let begun =
        manifest.terms.period.days().take_while(move |day| *day <= manifest.workspace.calendar.day_of(manifest.as_at));
    let row = move |day: chrono::NaiveDate| {
        vec![text(day.to_string()), Cell::Number(manifest.totals.days.get(&day).copied().unwrap_or_default())]
    };
    Worksheet::new("Days", &[("Day", 13), ("Records", 11)], begun.map(row))
}

fn rows(register: Register, summary: &Summary) -> Worksheet<'_> {
    let calendar = summary.manifest.workspace.calendar;
    let row = move |(version, is_latest): (&Version, bool)| {
        let state = match &version.row.withdrawn {
            Some(why) => format!("Withdrawn: {why}"),
            None => if is_latest { "Latest" } else { "Earlier version" }.into(),
        };
        let own = [Cell::Number(version.seq), text(version.recorded_at.brief()), text(&version.author), text(state)];
        own.into_iter().chain(register.columns().map(|field| Cell::Text(version.row.shown(field, calendar)))).collect()
    };
    let versions = summary
        .book
        .histories(register)
        .flat_map(|history| (1..).zip(history).map(move |(n, version)| (version, n == history.len())));
    let own = [("Entry", 9), ("Recorded", 24), ("Recorded by", 24), ("Version", 16)];
    let columns: Vec<_> = own.into_iter().chain(register.columns().map(|field| (field.label, 22))).collect();
    Worksheet::new(register.schema().title, &columns, versions.map(row))
}

fn text(text: impl AsRef<str>) -> Cell {
    Cell::Text(visible(text.as_ref()).into())
}
