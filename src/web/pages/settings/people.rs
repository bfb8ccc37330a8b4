//! Who has access, and who is invited.

use anyhow::Result;
use askama::Template;

use crate::{
    app::{Access, Email, Invitation, Member, NotFound, portal::Viewer},
    text::capitalised,
    web::{
        describe,
        frame::{Badge, Frame},
        reply::{Reply, link},
        request::Request,
    },
};

#[derive(Template)]
#[template(path = "portal/people.html")]
struct Page<'a> {
    frame: Frame<'a>,
    people: Vec<Person>,
    invitations: Vec<(Invitation, Badge, String)>,
    /// Whom a link was just made for, and the link. It is shown this once.
    new_link: Option<(&'a Email, String)>,
}

struct Person {
    email: String,
    role: Badge,
    scope: String,
    is_auditor: bool,
    is_self: bool,
    edit_link: String,
}

pub fn list(request: &Request, viewer: &Viewer) -> Result<Reply> {
    render(request, viewer, None)
}

/// Invites the person, and shows the list with their link.
pub fn invite(request: &Request, viewer: &Viewer, email: &Email, access: &Access) -> Result<Reply> {
    let token = viewer.as_admin()?.invite(Some(email), access)?;
    render(request, viewer, Some((email, request.site.settings.public_url.invitation(&token))))
}

pub fn new_link(request: &Request, viewer: &Viewer) -> Result<Reply> {
    let email = chosen(request)?;
    invite(request, viewer, &email, &viewer.as_admin()?.member(&email)?.access)
}

pub fn revoke(request: &Request, viewer: &Viewer) -> Result<Reply> {
    viewer.as_admin()?.revoke(&chosen(request)?)?;
    Ok(Reply::redirect("/settings/people?done=revoked"))
}

pub fn cancel_invitation(request: &Request, viewer: &Viewer) -> Result<Reply> {
    viewer.as_admin()?.cancel_invitation(request.form().parsed("id").ok_or(NotFound)?)?;
    Ok(Reply::redirect("/settings/people?done=cancelled"))
}

pub fn preview(request: &Request, viewer: &Viewer) -> Result<Reply> {
    viewer.preview_as(&chosen(request)?)?;
    Ok(Reply::redirect("/evidence"))
}

pub fn end_preview(_: &Request, viewer: &Viewer) -> Result<Reply> {
    viewer.end_preview()?;
    Ok(Reply::redirect(if viewer.previewing.is_some() { "/settings/people" } else { "/evidence" }))
}

fn chosen(request: &Request) -> Result<Email, NotFound> {
    request.form().parsed("email").ok_or(NotFound)
}

fn render(request: &Request, viewer: &Viewer, new_link: Option<(&Email, String)>) -> Result<Reply> {
    let (workspace, frame) = (viewer.as_admin()?, Frame::new(request, "/settings", "People"));
    let role = |access: &Access| match access.is_live(viewer.now()) {
        true => Badge::new("plain", capitalised(access.role())),
        false => Badge::new("caution", "Expired"),
    };
    let scope = |access: &Access| match access {
        Access::Admin => "Everything, with people, keys and settings".into(),
        Access::Member => "Reads everything, uploads records, issues packs".into(),
        Access::Auditor(grant) => describe::grant(grant, frame.zone()),
    };
    let person = |Member { email, access }| Person {
        role: role(&access),
        scope: scope(&access),
        is_auditor: access.grant().is_some(),
        is_self: email == viewer.email,
        edit_link: link("/settings/people/access", [("email", email.as_str())]),
        email,
    };
    let invitation = |invitation: Invitation| {
        let (role, scope) = (role(&invitation.access), scope(&invitation.access));
        (invitation, role, scope)
    };
    let people = workspace.members()?.into_iter().map(person).collect();
    let invitations = workspace.invitations()?.into_iter().map(invitation).collect();
    Reply::page(&Page { frame, people, invitations, new_link })
}
