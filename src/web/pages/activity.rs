//! `/activity`: what people did.

use anyhow::Result;
use askama::Template;

use crate::{
    app::portal::{EntryPage, Viewer},
    ledger::{Actor, Entry},
    timestamp::Timestamp,
    web::{
        describe,
        frame::Frame,
        reply::{Reply, link},
        request::Request,
    },
};

#[derive(Template)]
#[template(path = "portal/activity.html")]
struct Page<'a> {
    frame: Frame<'a>,
    by: &'a str,
    rows: Vec<Row>,
    first: Option<String>,
    next: Option<String>,
}

struct Row {
    seq: u64,
    time: Timestamp,
    who: String,
    who_link: String,
    what: String,
}

pub fn list(request: &Request, viewer: &Viewer) -> Result<Reply> {
    viewer.note_opened("Activity", None, None)?;
    let (frame, before) = (Frame::new(request, "/activity", "Activity"), request.query.parsed("before"));
    let by = request.query.filled("by").unwrap_or_default();
    let EntryPage { entries, older } = viewer.activity(Some(Actor::named(by)).filter(|_| !by.is_empty()), before)?;
    let rows = entries.into_iter().filter_map(|(header, entry)| {
        let Entry::Activity(activity) = entry else { return None };
        let (who, what) = (activity.actor.name(), describe::action(&activity.action, frame.zone()));
        Some(Row {
            seq: header.seq,
            time: header.recorded_at,
            who_link: link("/activity", [("by", who.as_str())]),
            who,
            what,
        })
    });
    let first = before.map(|_| link("/activity", [("by", by)]));
    let next = older.map(|seq| link("/activity", [("by", by), ("before", &seq.to_string())]));
    Reply::page(&Page { rows: rows.collect(), frame, by, first, next })
}
