//! A record whose text was erased. Its facts and proof stand, so this is no alarm.

use anyhow::Result;
use askama::Template;

use super::{audit_log::EntryRow, control_lines::ControlLine, decision::Decisions, run};
use crate::{
    app::portal::{ErasedRecord, Viewer},
    ledger::Ground,
    text::capitalised,
    web::{
        frame::{Badge, Frame},
        reply::Reply,
        request::Request,
    },
};

#[derive(Template)]
#[template(path = "portal/erased.html")]
struct Page<'a> {
    frame: Frame<'a>,
    record: &'a ErasedRecord,
    noun: String,
    ground: &'a str,
    verdict: Badge,
    ending: Badge,
    details: Vec<(&'static str, String)>,
    controls: Option<Vec<ControlLine>>,
    decisions: Decisions,
    related: Vec<EntryRow>,
}

pub fn show(request: &Request, viewer: &Viewer, record: &ErasedRecord) -> Result<Reply> {
    let (seq, facts) = (record.header.seq, &record.entry.facts);
    viewer.note_opened("record", None, Some(seq))?;
    let (summary, frame) = (run::results_with(viewer, &record.header)?, run::frame(request, seq, facts));
    Reply::page(&Page {
        record,
        noun: capitalised(facts.noun()),
        ground: if let Ground::Legal(law) = &record.erasure.ground { law } else { "The retention period ran out" },
        verdict: Badge::verdict(record.verdict),
        ending: Badge::ending(facts),
        details: run::details(&record.header, facts, &frame),
        controls: summary.as_deref().map(|summary| ControlLine::of_record(summary, seq, record.verdict)),
        decisions: Decisions::of(viewer, (seq, facts), &record.related, summary.as_deref())?,
        related: record.related.iter().map(|(header, entry)| EntryRow::new(header, entry, frame.zone())).collect(),
        frame,
    })
}
