//! The workspace's own key: its history, its rotation, and the trust sheet.

use anyhow::Result;
use askama::Template;

use crate::{
    app::{Refused, portal::Viewer},
    keys::PublicKey,
    ledger::{Signer, WorkspaceId},
    web::{frame::Frame, pages::problem::show_again, reply::Reply, request::Request},
};

#[derive(Template)]
#[template(path = "portal/signing_key.html")]
struct Page<'a> {
    frame: Frame<'a>,
    workspace: WorkspaceId,
    current: PublicKey,
    /// Newest first.
    signers: Vec<Signer>,
}

pub fn show(request: &Request, viewer: &Viewer) -> Result<Reply> {
    render(request, viewer, None)
}

pub fn rotate(request: &Request, viewer: &Viewer) -> Result<Reply> {
    let attempt = || {
        // The box names the key that it retires, so a form that is sent twice rotates once.
        let is_confirmed = request.form().parsed("retire") == Some(viewer.public_key()?.fingerprint());
        Refused::unless(is_confirmed, "tick the box to retire the current key")?;
        viewer.as_admin()?.rotate_key(None)?;
        Ok(Reply::redirect("/settings/signing-key?done=rotated"))
    };
    attempt().or_else(|error| show_again(error, |message| render(request, viewer, Some(message))))
}

pub fn trust_sheet(_: &Request, viewer: &Viewer) -> Result<Reply> {
    Ok(Reply::new("application/pdf", viewer.as_admin()?.trust_sheet()?).saved_as("trust-sheet", "pdf"))
}

fn render(request: &Request, viewer: &Viewer, problem: Option<&str>) -> Result<Reply> {
    let lineage = viewer.signers()?;
    Reply::page(&Page {
        frame: Frame::new(request, "/settings", "Signing key").with_problem(problem),
        workspace: viewer.genesis().id,
        current: lineage.current(),
        signers: lineage.all().iter().rev().copied().collect(),
    })
}
