//! One run or receipt. It is checked again from its text each time that it is opened.

use std::sync::Arc;

use anyhow::Result;
use askama::Template;

use super::{
    audit_log::EntryRow,
    checks::Checks,
    control_lines::ControlLine,
    decision::Decisions,
    erased,
    timeline::{self, Event, Member},
};
use crate::{
    app::portal::{OpenedRecord, Viewer},
    canonical::Json,
    keys::Verdict,
    ledger::{Header, audit::Standing},
    pack::Summary,
    record::{Facts, Format, Record},
    text::{capitalised, with_commas},
    web::{
        frame::{Badge, Frame},
        reply::{JSON, Reply, link},
        request::Request,
    },
};

#[derive(Template)]
#[template(path = "portal/run.html")]
struct Page<'a> {
    frame: Frame<'a>,
    record: &'a OpenedRecord,
    noun: String,
    ending: Badge,
    checks: Checks,
    /// Nothing vouches for what it says.
    is_claim: bool,
    details: Vec<(&'static str, String)>,
    standing: Option<&'static str>,
    /// `None` while the period's results are behind this record.
    controls: Option<Vec<ControlLine>>,
    decisions: Decisions,
    events: Vec<Event>,
    earlier_events: Option<String>,
    later_events: Option<String>,
    members: Vec<Member>,
    related: Vec<EntryRow>,
}

pub fn show(request: &Request, viewer: &Viewer) -> Result<Reply> {
    let seq = request.segment("seq")?;
    if let Some(record) = viewer.erased_record(seq)? {
        return erased::show(request, viewer, &record);
    }
    let record = viewer.open_record(seq)?;
    viewer.note_opened("record", None, Some(seq))?;
    let (facts, results) = (&record.entry.facts, results_with(viewer, &record.header)?);
    let summary = results.as_deref();

    // Unless another is asked for, the page starts where the chain broke.
    let broken_at = record.finding.problems.iter().find_map(|problem| problem.place).unwrap_or(0) as usize;
    let first = request.query.parsed("event").unwrap_or(broken_at - broken_at % EVENTS_SHOWN).min(facts.links as usize);
    let (mut events, mut members) = (Vec::new(), Vec::new());
    if let Some(json) = record.text.as_deref().map(Json::parse).transpose()? {
        match Record::read(&json)? {
            Record::Run(_) => events = timeline::events(json.root(), &record.finding, first, EVENTS_SHOWN),
            Record::Receipt(receipt) => members = timeline::receipt_members(&receipt),
        }
    }
    let events_from =
        |first: usize| format!("{}#timeline", link(&request.path, [("event", first.to_string().as_str())]));
    let frame = frame(request, seq, facts);
    Reply::page(&Page {
        noun: capitalised(facts.noun()),
        ending: Badge::ending(facts),
        checks: Checks::new(&record.finding, &record.trust),
        is_claim: record.finding.verdict != Verdict::Valid,
        details: details(&record.header, facts, &frame),
        standing: summary.and_then(|summary| standing(summary.standing(seq))),
        controls: summary.map(|summary| ControlLine::of_record(summary, seq, record.finding.verdict)),
        decisions: Decisions::of(viewer, (seq, facts), &record.related, summary)?,
        earlier_events: (first > 0).then(|| events_from(first.saturating_sub(EVENTS_SHOWN))),
        later_events: (first + EVENTS_SHOWN < facts.links as usize).then(|| events_from(first + EVENTS_SHOWN)),
        events,
        members,
        related: record.related.iter().map(|(header, entry)| EntryRow::new(header, entry, frame.zone())).collect(),
        record: &record,
        frame,
    })
}

pub fn download(request: &Request, viewer: &Viewer) -> Result<Reply> {
    let seq: u64 = request.segment("seq")?;
    let (entry, text) = viewer.download_record(seq)?;
    let prefix = if entry.facts.run().is_some() { "runback-audit" } else { "clas-receipt" };
    let id = entry.facts.display_id().map_or_else(|| format!("entry-{seq}"), String::from);
    Ok(Reply::new(JSON, text).saved_as(&format!("{prefix}-{id}"), "json"))
}

/// The results of the record's period, once they take it in.
pub(super) fn results_with(viewer: &Viewer, header: &Header) -> Result<Option<Arc<Summary>>> {
    let summary = viewer.results(&viewer.period_of(header)?)?.map(|results| results.summary);
    Ok(summary.filter(|summary| summary.manifest.closing_checkpoint().size > header.seq))
}

pub(super) fn frame<'a>(request: &'a Request, seq: u64, facts: &Facts) -> Frame<'a> {
    Frame::new(request, "/runs", facts.display_id().map_or_else(|| format!("Entry {seq}"), String::from))
}

pub(super) fn details(header: &Header, facts: &Facts, frame: &Frame<'_>) -> Vec<(&'static str, String)> {
    let mut details = vec![
        ("Agent", facts.agent.clone()),
        (
            "Started",
            Some(
                facts
                    .started_at
                    .map_or_else(|| "No signed time, so placed by its arrival".into(), |time| frame.exact_time(&time)),
            ),
        ),
        ("Ended", facts.ended_at.map(|time| frame.exact_time(&time))),
    ];
    match &facts.format {
        Format::Runback(run) => details.extend([
            ("Id, unsigned", run.claimed_id.clone()),
            ("Started by", run.actor.as_ref().map(|kind| capitalised(&kind.replace("api_key", "API key")))),
            (
                "Models",
                Some(
                    run.models.iter().take(20).map(|model| model.id.as_str()).collect::<Vec<_>>().join(", ")
                        + if run.models.len() > 20 { ", and more" } else { "" },
                ),
            ),
            ("Calls", Some(format!("{} to models, {} to tools", with_commas(run.steps), with_commas(run.tool_calls)))),
            ("Tokens", (run.tokens > 0).then(|| with_commas(run.tokens))),
            ("Blocked by", Some(run.blocks.iter().map(|block| block.rule.as_str()).collect::<Vec<_>>().join(", "))),
        ]),
        Format::Clas(receipt) => {
            details.extend([
                ("Verb", receipt.verb.clone()),
                ("Run", receipt.run_id.clone()),
                ("Settlement", receipt.settlement.clone()),
            ]);
        }
    }
    details.push(("Sealed", Some(frame.exact_time(&header.recorded_at))));
    details.into_iter().filter_map(|(label, value)| Some((label, value.filter(|value| !value.is_empty())?))).collect()
}

fn standing(standing: Standing) -> Option<&'static str> {
    match standing {
        Standing::Counted | Standing::Unusable => None,
        Standing::Copy => {
            Some("This is a shorter or repeated download. Another entry holds all of it, and is the one that counts.")
        }
        Standing::Contested | Standing::Conflict => {
            Some("Different content exists under this id. Both are kept, and both are tested.")
        }
    }
}

const EVENTS_SHOWN: usize = 100;
