//! `/signals`: the period's queue of failures, blocks and unapproved models that nobody has decided on.

use std::collections::HashSet;

use anyhow::Result;
use askama::Template;

use super::{period_view::PeriodView, problem::show_again, registers::new_row_link, runs::RecordRow};
use crate::{
    app::{
        Refused, Ruling,
        portal::{ModelUse, RecordPage, Signals, Viewer},
    },
    controls::Reason,
    pack::Summary,
    register::{Register, Version},
    text::shortened,
    web::{
        frame::{Choice, Frame},
        reply::{Reply, link},
        request::{Fields, Request},
    },
};

#[derive(Template)]
#[template(path = "portal/signals.html")]
struct Page<'a> {
    frame: Frame<'a>,
    view: &'a PeriodView,
    /// Each filter's field, label, word for no choice, and choices.
    filters: [(&'static str, &'static str, &'static str, Vec<Choice>); 2],
    is_filtered: bool,
    /// This page with its filters, which the form is sent to.
    address: String,
    matches: u64,
    models: Vec<ModelUse>,
    records: Vec<Line>,
    /// Each agent that is not registered, with the form that would register it.
    unregistered: Vec<(&'a str, String)>,
    incidents: Vec<Choice>,
    form: &'a Fields,
    first: Option<String>,
    next: Option<String>,
}

struct Line {
    record: RecordRow,
    kinds: String,
    is_overdue: bool,
}

impl Page<'_> {
    fn is_ticked(&self, value: impl ToString) -> bool {
        let value = value.to_string();
        self.form.all("signal").any(|ticked| ticked == value)
    }
}

pub fn list(request: &Request, viewer: &Viewer) -> Result<Reply> {
    render(request, viewer, None)
}

pub fn decide(request: &Request, viewer: &Viewer) -> Result<Reply> {
    let (workspace, form) = (viewer.as_member()?, request.form());
    let attempt = || {
        let results = viewer.results(&viewer.period(request.query.filled("period"))?)?;
        let results = results.ok_or_else(|| Refused("the results are still being worked out; try again".into()))?;
        let Signals { records, mut models, .. } = matching(request, viewer, &results.summary)?;
        let mut records: Vec<_> = records.iter().collect();
        if let Some(shown) = form.parsed::<u64>("all-before") {
            // Nobody has seen what arrived after the page was shown, so it stays in the queue.
            records.retain(|seq| *seq < shown);
            records.truncate(MOST_AT_ONCE as usize);
            models.retain(|used| form.all("shown-model").any(|id| id == used.id().to_string()));
        } else {
            let ticked: HashSet<_> = form.all("signal").collect();
            Refused::unless(!ticked.is_empty(), "tick at least one signal")?;
            records.retain(|seq| ticked.contains(seq.to_string().as_str()));
            models.retain(|used| ticked.contains(used.id().to_string().as_str()));
        }
        Refused::unless(records.len() + models.len() > 0, "those signals are already decided")?;

        let incident = form.filled("incident").map(String::from);
        let ruling = Ruling { incident, reason: form.text("reason").into() };
        if !records.is_empty() {
            workspace.decide_signals(&records, &ruling)?;
        }
        if !models.is_empty() {
            let uses: Vec<_> = models.into_iter().map(|used| (used.agent, used.model)).collect();
            workspace.review_models(&uses, &ruling)?;
        }
        Ok(Reply::redirect(&match (form.filled("from-record"), records.first()) {
            (Some(_), Some(seq)) => format!("/runs/{seq}?done=decided"),
            _ => address(request, [("done", "decided")]),
        }))
    };
    attempt().or_else(|error| show_again(error, |message| render(request, viewer, Some(message))))
}

/// The incidents that a signal can be linked to, latest first. There are none for those who cannot decide.
pub fn incidents(viewer: &Viewer, chosen: &str) -> Result<Vec<Choice>> {
    let Ok(workspace) = viewer.as_member() else { return Ok(Vec::new()) };
    let book = workspace.book(&[Register::Incident])?;
    let mut incidents: Vec<_> = book.current(Register::Incident).collect();
    incidents.sort_by_cached_key(|incident| incident.row.claimed_at(viewer.genesis().calendar));
    let choice = |Version { row, .. }: &Version| {
        let id = row.key().concat();
        let label = shortened(&format!("{id}: {}", row.text("title").unwrap_or_default()), 80);
        Choice { is_chosen: id == chosen, value: id, label }
    };
    Ok(incidents.into_iter().rev().map(choice).collect())
}

fn matching(request: &Request, viewer: &Viewer, summary: &Summary) -> Result<Signals> {
    // A filter that was passed over would turn a decision on some into a decision on all.
    let unknown = || Refused("that filter is not one of this page's".into());
    let kind = |name: &str| KINDS.into_iter().map(|(kind, _)| kind).find(|kind| kind.to_string() == name);
    let kind = request.query.filled("kind").map(|name| kind(name).ok_or_else(unknown)).transpose()?;
    let agent = request.query.filled("agent").map(|hash| hash.parse().map_err(|_| unknown())).transpose()?;
    let mut signals = viewer.signals(summary)?;
    kind.into_iter().for_each(|kind| signals.keep_kind(kind));
    agent.into_iter().for_each(|agent| signals.keep_agent(agent, summary));
    Ok(signals)
}

fn address<'a>(request: &'a Request, more: impl IntoIterator<Item = (&'a str, &'a str)>) -> String {
    link("/signals", ["period", "kind", "agent"].map(|name| (name, request.query.text(name))).into_iter().chain(more))
}

fn render(request: &Request, viewer: &Viewer, problem: Option<&str>) -> Result<Reply> {
    let frame = Frame::new(request, "/signals", "Signals").with_problem(problem);
    PeriodView::show(request, viewer, frame, |frame, view| {
        viewer.note_opened("Signals", Some(&view.period), None)?;
        let (query, signals) = (&request.query, matching(request, viewer, &view.summary)?);
        let from = query.parsed("from-entry").unwrap_or(0);
        let mut seqs: Vec<_> =
            signals.records.iter().skip_while(|seq| *seq < from).take(RecordPage::SIZE + 1).collect();
        let rest = seqs.split_off(seqs.len().min(RecordPage::SIZE)).pop().map(|seq| seq.to_string());
        let line = |record: RecordRow| {
            let kinds =
                KINDS.into_iter().filter(|(kind, _)| signals.has_reason(record.seq, *kind)).map(|(_, label)| label);
            Line { kinds: Vec::from_iter(kinds).join(", "), is_overdue: signals.is_overdue(record.seq), record }
        };
        let records = viewer.records_at(&seqs)?.into_iter().map(RecordRow::new).map(line).collect();
        let kind = |(kind, label): (Reason, &str)| Choice {
            value: kind.to_string(),
            label: label.into(),
            is_chosen: kind.to_string() == query.text("kind"),
        };
        let (period, agent) = (view.period.name.as_str(), query.text("agent"));
        let address = |from: &str| {
            link("/signals", [("period", period), ("kind", query.text("kind")), ("agent", agent), ("from-entry", from)])
        };
        let is_unregistered = |agent: &&String| {
            !agent.is_empty() && view.summary.book.history(Register::System, std::slice::from_ref(*agent)).is_empty()
        };
        let with_models = view.totals().agents.iter().filter(|(_, totals)| !totals.models.is_empty());
        let unregistered = with_models.map(|(agent, _)| agent).filter(is_unregistered);
        let registration = |agent| new_row_link(Register::System, [("period", period), ("agent", agent)]);
        Reply::page(&Page {
            frame,
            view: &view,
            filters: [
                ("kind", "Kind", "Any kind", KINDS.map(kind).into()),
                ("agent", "Agent", "Any agent", Choice::agents(viewer, |_, value| value == agent)?),
            ],
            is_filtered: query.filled("kind").or(query.filled("agent")).is_some(),
            address: address(""),
            matches: signals.count(),
            records,
            models: signals.models,
            unregistered: unregistered.map(|agent| (agent.as_str(), registration(agent.as_str()))).collect(),
            incidents: incidents(viewer, request.form().text("incident"))?,
            form: request.form(),
            first: (from > 0).then(|| address("")),
            next: rest.map(|seq| address(&seq)),
        })
    })
}

const KINDS: [(Reason, &str); 4] = [
    (Reason::FailedRun, "Failed run"),
    (Reason::PolicyBlock, "Policy block"),
    (Reason::ToolError, "Tool error"),
    (Reason::UnapprovedModel, "Unapproved model"),
];
/// Each decision is an entry, and the ledger is locked while they are written.
const MOST_AT_ONCE: u64 = 10_000;
