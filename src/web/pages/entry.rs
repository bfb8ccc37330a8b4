//! One ledger entry, with its inclusion proof.

use anyhow::Result;
use askama::Template;
use serde_json::json;

use super::audit_log::EntryRow;
use crate::{
    app::portal::{ProvenEntry, Viewer},
    digest::Digest,
    ledger::{leaf, tree::sibling_sides},
    web::{frame::Frame, reply::Reply, request::Request},
};

#[derive(Template)]
#[template(path = "portal/entry.html")]
struct Page<'a> {
    frame: Frame<'a>,
    row: EntryRow,
    entry: &'a ProvenEntry,
    leaf: Digest,
    path: Vec<(&'static str, Digest)>,
}

pub fn show(request: &Request, viewer: &Viewer) -> Result<Reply> {
    let seq = request.segment("seq")?;
    let entry = viewer.prove(seq)?;
    viewer.note_opened("entry", None, Some(seq))?;
    let frame = Frame::new(request, "/audit-log", format!("Entry {seq}"));
    let row = EntryRow::new(&entry.proven.header, &entry.proven.entry, frame.zone());
    Reply::page(&Page {
        frame,
        row,
        leaf: leaf(entry.proven.header_text.as_bytes()),
        path: path(&entry),
        entry: &entry,
    })
}

pub fn download_proof(request: &Request, viewer: &Viewer) -> Result<Reply> {
    let seq: u64 = request.segment("seq")?;
    let entry = viewer.download_proof(seq)?;
    let path: Vec<_> = path(&entry).into_iter().map(|(side, hash)| json!({"side": side, "hash": hash})).collect();
    let (header, facts) = (&entry.proven.header_text, &entry.proven.facts_text);
    let proof = json!({"header": header, "facts": facts, "path": path, "checkpoint": entry.checkpoint});
    Ok(Reply::json(&proof)?.saved_as(&format!("proof-{seq}"), "json"))
}

/// Each sibling, with the side that it is on.
fn path(ProvenEntry { proven, checkpoint, .. }: &ProvenEntry) -> Vec<(&'static str, Digest)> {
    let sides =
        sibling_sides(proven.header.seq, checkpoint.size).map(|is_right| if is_right { "right" } else { "left" });
    sides.zip(proven.path.iter().copied()).collect()
}
