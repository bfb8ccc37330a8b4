//! `/audit-log`: the ledger's entries, and the checkpoints that sign them.

use anyhow::Result;
use askama::Template;
use chrono_tz::Tz;

use crate::{
    app::portal::{CheckState, EntryPage, Viewer},
    ledger::{Checkpoint, Entry, Header, Kind, Lineage},
    timestamp::Timestamp,
    web::{
        describe,
        frame::{Badge, Frame},
        reply::Reply,
        request::Request,
    },
};

#[derive(Template)]
#[template(path = "portal/audit_log.html")]
struct Page<'a> {
    frame: Frame<'a>,
    head: Checkpoint,
    latest: Option<(Checkpoint, Timestamp)>,
    check: Option<CheckState>,
    /// Each with the checkpoint that was kept just after it, if any.
    entries: Vec<(EntryRow, Option<Checkpoint>)>,
    first: Option<String>,
    next: Option<String>,
}

#[derive(Template)]
#[template(path = "portal/checkpoints.html")]
struct Checkpoints<'a> {
    frame: Frame<'a>,
    signers: Lineage,
    checkpoints: Vec<(Checkpoint, Timestamp)>,
    first: Option<String>,
    next: Option<String>,
}

impl Checkpoints<'_> {
    fn signature(&self, checkpoint: &Checkpoint) -> Badge {
        let holds = checkpoint.is_signed_by(&self.signers.at_size(checkpoint.size));
        if holds { Badge::new("good", "Holds") } else { Badge::new("bad", "Fails") }
    }
}

pub struct EntryRow {
    pub seq: u64,
    pub kind: Badge,
    pub description: String,
    pub recorded_at: Timestamp,
    pub is_record: bool,
    pub is_row: bool,
}

impl EntryRow {
    pub fn new(header: &Header, entry: &Entry, zone: Tz) -> Self {
        let tone = if matches!(header.kind, Kind::Failed | Kind::Refuted | Kind::Gap) { "bad" } else { "plain" };
        Self {
            seq: header.seq,
            kind: Badge::new(tone, describe::kind(header.kind)),
            description: describe::entry(entry, header.about, zone),
            recorded_at: header.recorded_at,
            is_record: header.kind.is_record(),
            is_row: matches!(header.kind, Kind::Row(_)),
        }
    }
}

pub fn list(request: &Request, viewer: &Viewer) -> Result<Reply> {
    viewer.note_opened("the audit log", None, None)?;
    let (frame, before) = (Frame::new(request, "/audit-log", "Audit log"), request.query.parsed("before"));
    let EntryPage { entries, older } = viewer.entries(before)?;
    let kept = viewer.checkpoints(entries.first().map(|(header, _)| header.seq + 2), PAGE)?;
    let row = |(header, entry): &(Header, Entry)| {
        let checkpoint = kept.iter().find(|(checkpoint, _)| checkpoint.size == header.seq + 1);
        (EntryRow::new(header, entry, frame.zone()), checkpoint.map(|(checkpoint, _)| checkpoint.clone()))
    };
    let (entries, check) = (entries.iter().map(row).collect(), viewer.check_state());
    let is_checking = matches!(check, Some(CheckState::Running { .. }));
    let (head, latest) = (viewer.head()?, viewer.checkpoints(None, 1)?.pop());
    let (first, next) = pages(request, before, older);
    Ok(Reply::page(&Page { frame, head, latest, check, entries, first, next })?.refreshing_if(is_checking))
}

pub fn checkpoints(request: &Request, viewer: &Viewer) -> Result<Reply> {
    viewer.note_opened("the checkpoints", None, None)?;
    let before = request.query.parsed("before");
    let mut checkpoints = viewer.checkpoints(before, PAGE + 1)?;
    let older = checkpoints.split_off(checkpoints.len().min(PAGE as usize)).pop().map(|(next, _)| next.size + 1);
    let frame = Frame::new(request, "/audit-log", "Checkpoints");
    let (first, next) = pages(request, before, older);
    Reply::page(&Checkpoints { frame, signers: viewer.signers()?, checkpoints, first, next })
}

pub fn download_head(_: &Request, viewer: &Viewer) -> Result<Reply> {
    let head = viewer.download_head()?;
    Ok(Reply::json(&head)?.saved_as(&format!("checkpoint-{}", head.size), "json"))
}

pub fn seal(_: &Request, viewer: &Viewer) -> Result<Reply> {
    viewer.as_member()?.seal_now()?;
    Ok(Reply::redirect("/audit-log?done=sealed"))
}

pub fn verify(request: &Request, viewer: &Viewer) -> Result<Reply> {
    viewer.start_check(request.site.settings.complain)?;
    Ok(Reply::redirect("/audit-log"))
}

/// The links to the first page and the next.
fn pages(request: &Request, before: Option<u64>, older: Option<u64>) -> (Option<String>, Option<String>) {
    (before.map(|_| request.path.clone()), older.map(|older| format!("{}?before={older}", request.path)))
}

const PAGE: u64 = 50;
