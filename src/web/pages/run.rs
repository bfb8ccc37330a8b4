//! One run or receipt. It is checked again from its text each time that it is opened.

use anyhow::Result;
use askama::Template;

use super::{
    audit_log::EntryRow,
    checks::Checks,
    timeline::{self, Event, Member},
};
use crate::{
    app::portal::{OpenedRecord, Viewer},
    canonical::Json,
    controls::Status,
    keys::Verdict,
    ledger::audit::Standing,
    pack::Summary,
    period::Period,
    record::{Format, Record},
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
    events: Vec<Event>,
    earlier_events: Option<String>,
    later_events: Option<String>,
    members: Vec<Member>,
    related: Vec<EntryRow>,
}

struct ControlLine {
    title: String,
    href: String,
    badge: Badge,
    reasons: String,
}

pub fn show(request: &Request, viewer: &Viewer) -> Result<Reply> {
    let seq = request.segment("seq")?;
    let record = viewer.open_record(seq)?;
    viewer.note_opened("record", None, Some(seq))?;
    let (facts, period) = (&record.entry.facts, viewer.period_of(&record.header)?);
    let results = viewer.results(&period)?.filter(|results| results.summary.manifest.closing_checkpoint().size > seq);
    let summary = results.as_ref().map(|results| &*results.summary);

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
    let frame = Frame::new(request, "/runs", facts.display_id().map_or_else(|| format!("Entry {seq}"), String::from));
    Reply::page(&Page {
        noun: capitalised(facts.noun()),
        ending: Badge::ending(facts),
        checks: Checks::new(&record.finding, &record.trust),
        is_claim: record.finding.verdict != Verdict::Valid,
        details: details(&record, &frame),
        standing: summary.and_then(|summary| standing(summary.standing(seq))),
        controls: summary.map(|summary| controls(summary, seq, &period, record.finding.verdict)),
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

fn details(record: &OpenedRecord, frame: &Frame<'_>) -> Vec<(&'static str, String)> {
    let facts = &record.entry.facts;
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
    details.push(("Sealed", Some(frame.exact_time(&record.header.recorded_at))));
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

fn controls(summary: &Summary, seq: u64, period: &Period, verdict: Verdict) -> Vec<ControlLine> {
    let tested = summary.controls.iter().filter(|result| result.tested.contains(seq));
    let line = |result: &crate::controls::ControlResult| {
        let [failed, open] = [&result.exceptions, &result.open_items].map(|lists| {
            let reasons = lists.iter().filter(|(_, listed)| listed.entries.contains(seq));
            reasons.map(|(reason, _)| reason.description()).collect::<Vec<_>>()
        });
        let badge = match (failed.is_empty(), open.is_empty(), result.is_met_under(verdict)) {
            (false, ..) => Badge::status(Status::Exception),
            (true, false, _) => Badge::status(Status::Open),
            (true, true, false) => Badge::new("caution", "Unconfirmed"),
            (true, true, true) => Badge::status(Status::Pass),
        };
        let href = link(&format!("/frameworks/{}", result.id), [("period", period.name.as_str())]);
        ControlLine { title: result.title.clone(), href, badge, reasons: [failed, open].concat().join(". ") }
    };
    tested.map(line).collect()
}

const EVENTS_SHOWN: usize = 100;
