//! One row: what it says now, its history, and the controls that it bears on.

use std::io::{Seek, Write};

use anyhow::Result;
use askama::Template;

use super::{keeper, path, row_link};
use crate::{
    app::{NotFound, Refused, portal::Viewer},
    controls::ControlResult,
    keys::Verdict,
    pack::Summary,
    period::{Calendar, Period},
    register::{Field, FieldKind, Need, Register, Row, Version},
    web::{
        describe,
        frame::Frame,
        pages::{clocks::ClockLine, control_lines::ControlLine, period_view::PeriodView, problem::show_again},
        reply::{Reply, link},
        request::Request,
    },
};

#[derive(Template)]
#[template(path = "portal/row.html")]
struct Page<'a> {
    frame: Frame<'a>,
    register: Register,
    list: String,
    latest: &'a Version,
    /// `None` where a person has yet to decide.
    facts: Vec<(&'static str, Option<String>)>,
    file: Option<String>,
    /// The addresses that correct it and withdraw it, for those who may.
    changes: Option<(String, String)>,
    typed_reason: &'a str,
    period: String,
    /// `None` while the period's results are behind this row.
    controls: Option<Vec<ControlLine>>,
    clocks: Vec<ClockLine>,
    /// Newest first.
    history: Vec<Step<'a>>,
}

struct Step<'a> {
    version: &'a Version,
    what: &'static str,
    /// The field that dates the row, and what this version claims for it.
    claimed: Option<(&'static str, String)>,
    /// Each field's label, and its value before and after.
    changes: Vec<(&'static str, String, String)>,
    file: Option<String>,
}

pub fn show(request: &Request, viewer: &Viewer) -> Result<Reply> {
    render(request, viewer, None)
}

pub fn withdraw(request: &Request, viewer: &Viewer) -> Result<Reply> {
    let seq = request.segment("row")?;
    let row = viewer.row_at(seq)?;
    let workspace = keeper(viewer, row.register)?;
    let attempt = || {
        let reason = request.form().filled("reason").filter(|reason| reason.chars().count() <= 2000);
        Refused::unless(reason.is_some(), "give the reason for withdrawing it, in up to 2,000 characters")?;
        Refused::unless(row.withdrawn.is_none(), "it is already withdrawn")?;
        let seq = workspace.save_row(Row { withdrawn: reason.map(String::from), ..row }, Some(seq))?;
        let query = [("period", request.query.text("period")), ("done", "saved")];
        Ok(Reply::redirect(&link(&format!("/rows/{seq}"), query)))
    };
    attempt().or_else(|error| show_again(error, |message| render(request, viewer, Some(message))))
}

/// Whatever the file claims to be, a browser is told only to save it.
pub fn file(request: &Request, viewer: &Viewer) -> Result<Reply> {
    let seq = request.segment("row")?;
    let (name, bytes) = viewer.download_document(seq, &period(request, viewer, seq)?)?;
    // A slow download would otherwise hold all of it in memory.
    let mut file = tempfile::tempfile()?;
    file.write_all(&bytes)?;
    file.rewind()?;
    let is_plain =
        |ending: &str| (1..=8).contains(&ending.len()) && ending.bytes().all(|byte| byte.is_ascii_alphanumeric());
    let (stem, ending) = name.rsplit_once('.').filter(|(_, ending)| is_plain(ending)).unwrap_or((&name, "bin"));
    Ok(Reply::file("application/octet-stream", file).saved_as(stem, ending))
}

fn period(request: &Request, viewer: &Viewer, seq: u64) -> Result<Period> {
    request.query.filled("period").map_or_else(|| viewer.period_of_row(seq), |name| viewer.period(Some(name)))
}

fn render(request: &Request, viewer: &Viewer, problem: Option<&str>) -> Result<Reply> {
    let (seq, calendar) = (request.segment("row")?, viewer.genesis().calendar);
    let (named, period) = (viewer.row_at(seq)?, period(request, viewer, seq)?);
    let (register, results) = (named.register, viewer.results(&period)?);
    let frame = Frame::new(request, "/registers", named.title(calendar)).with_problem(problem);
    let summary = results.as_ref().map(|results| &*results.summary);
    let holding = |seq| summary.filter(|summary| summary.manifest.closing_checkpoint().size > seq);
    let whole = viewer.as_member().ok().map(|workspace| workspace.book(&[register])).transpose()?;
    let Some(book) = whole.as_ref().or(holding(seq).map(|summary| &summary.book)) else {
        return PeriodView::calculating(frame, &period);
    };
    let history = book.history(register, &named.key());
    let latest = history.last().ok_or(NotFound)?;
    viewer.note_opened("the row of entry", Some(&period), Some(seq))?;

    let address = |seq: u64, action: &str| link(&format!("/rows/{seq}/{action}"), [("period", period.name.as_str())]);
    let file = |version: &Version| viewer.sees_file(&version.row, summary).then(|| address(version.seq, "file"));
    let fact = |field: &Field| match latest.row.shown(field, calendar) {
        shown if shown.is_empty() => (field.need == Need::Decision).then_some((field.label, None)),
        shown => Some((field.label, Some(shown))),
    };
    let step = |index: usize| {
        let (version, earlier) = (&history[index], history[..index].last());
        let is_replaced = version.row.file() != latest.row.file();
        Step { file: file(version).filter(|_| is_replaced), ..Step::new(version, earlier, calendar) }
    };
    let clocks = summary.into_iter().flat_map(|summary| ControlResult::clocks_of(&summary.controls));
    let own_clocks = clocks.filter(|(_, clock)| history.iter().any(|version| version.seq == clock.entry));
    Reply::page(&Page {
        frame,
        register,
        list: link(&path(register), [("period", period.name.as_str())]),
        latest,
        facts: register.columns().filter_map(fact).collect(),
        file: file(latest),
        changes: viewer
            .as_keeper(register)
            .ok()
            .map(|_| (address(latest.seq, "correct"), address(latest.seq, "withdraw"))),
        typed_reason: request.form().text("reason"),
        period: describe::period(&period),
        controls: holding(latest.seq).map(|summary| controls(summary, history)),
        clocks: own_clocks
            .map(|(result, clock)| ClockLine::new(&result.title, clock, viewer, row_link(clock.entry, &period.name)))
            .collect(),
        history: (0..history.len()).rev().map(step).collect(),
    })
}

/// Those that test the row, and those that it is tied to as a document or a response.
fn controls(summary: &Summary, history: &[Version]) -> Vec<ControlLine> {
    let period = &summary.manifest.terms.period;
    let line = |result: &ControlResult| {
        let mut seqs = history.iter().rev().map(|version| version.seq);
        match seqs.clone().find(|seq| result.tested.contains(*seq)) {
            Some(seq) => Some(ControlLine::testing(result, seq, period, Verdict::Valid)),
            None => seqs
                .any(|seq| result.documents.contains(seq) || result.responses.contains(seq))
                .then(|| ControlLine::whole(result, period)),
        }
    };
    summary.controls.iter().filter_map(line).collect()
}

impl<'a> Step<'a> {
    fn new(version: &'a Version, earlier: Option<&Version>, calendar: Calendar) -> Self {
        let row = &version.row;
        let what = match earlier {
            _ if row.withdrawn.is_some() => "Withdrawn",
            Some(earlier) if earlier.row.withdrawn.is_some() => "Reinstated",
            _ if version.is_correction => "Corrected",
            _ => "Added",
        };
        let change = |field: &Field| {
            let (before, after) = (earlier?.row.shown(field, calendar), row.shown(field, calendar));
            (before != after).then_some((field.label, before, after))
        };
        let dated_by = row.register.schema().dated_by();
        // A row that holds from the start may still say when something was done.
        let done = row.register.columns().filter(|field| matches!(field.kind, FieldKind::Past));
        let dating = row.register.field(dated_by).into_iter().chain(done).find(|field| row.text(field.name).is_some());
        let claimed = dating.map(|field| (field.label, row.shown(field, calendar)));
        let changes = row.register.columns().filter_map(change).collect();
        Self { version, what, claimed, changes, file: None }
    }
}
