//! The form that sets someone's role and grant, for an invitation or a change.

use anyhow::Result;
use askama::Template;
use chrono::TimeDelta;

use super::people;
use crate::{
    app::{Access, Email, GrantRequest, NotFound, Refused, portal::Viewer},
    ledger::Content,
    web::{
        frame::{Choice, Frame},
        pages::{packs::chosen_agents, problem::show_again},
        reply::Reply,
        request::{Fields, Request},
    },
};

#[derive(Template)]
#[template(path = "portal/access.html")]
struct Page<'a> {
    frame: Frame<'a>,
    is_invitation: bool,
    fields: &'a Fields,
    periods: Vec<Choice>,
    agents: Vec<Choice>,
}

pub fn invite_form(request: &Request, viewer: &Viewer) -> Result<Reply> {
    let grant = GrantRequest {
        periods: vec![viewer.period(None)?.name],
        agents: Vec::new(),
        content: Content::Withheld,
        until: None,
    };
    render(request, viewer, &fields(viewer, "", &Access::Auditor(viewer.as_admin()?.grant(grant)?)), None)
}

pub fn change_form(request: &Request, viewer: &Viewer) -> Result<Reply> {
    let member = viewer.as_admin()?.member(&request.query.parsed("email").ok_or(NotFound)?)?;
    render(request, viewer, &fields(viewer, &member.email, &member.access), None)
}

pub fn invite(request: &Request, viewer: &Viewer) -> Result<Reply> {
    submit(request, viewer, |email, access| {
        let is_new = !viewer.as_admin()?.members()?.iter().any(|member| member.email == email.as_str());
        Refused::unless(
            is_new,
            "they already have access; choose Edit beside their name to change it, or to give them a new link",
        )?;
        people::invite(request, viewer, email, access)
    })
}

pub fn change(request: &Request, viewer: &Viewer) -> Result<Reply> {
    submit(request, viewer, |email, access| {
        viewer.as_admin()?.change_access(email, access)?;
        Ok(Reply::redirect("/settings/people?done=changed"))
    })
}

fn submit(request: &Request, viewer: &Viewer, act: impl FnOnce(&Email, &Access) -> Result<Reply>) -> Result<Reply> {
    let attempt = || act(&request.form().text("email").parse()?, &access(request, viewer)?);
    attempt().or_else(|error| show_again(error, |message| render(request, viewer, request.form(), Some(message))))
}

fn access(request: &Request, viewer: &Viewer) -> Result<Access> {
    let form = request.form();
    match form.text("role") {
        "admin" => return Ok(Access::Admin),
        "member" => return Ok(Access::Member),
        role => Refused::unless(role == "auditor", "choose a role")?,
    }
    let typed = form.text("other-periods").split([',', ' ']).filter(|name| !name.is_empty());
    let until = form
        .filled("until")
        .map(str::parse)
        .transpose()
        .map_err(|_| Refused("write the last day as 2027-03-31".into()))?;
    Ok(Access::Auditor(viewer.as_admin()?.grant(GrantRequest {
        periods: form.all("period").chain(typed).map(String::from).collect(),
        agents: chosen_agents(request, viewer)?,
        content: if form.text("content") == "full" { Content::Full } else { Content::Withheld },
        until,
    })?))
}

/// The form as it would be sent for this access.
fn fields(viewer: &Viewer, email: &str, access: &Access) -> Fields {
    let (mut fields, genesis) = (Fields::default(), viewer.genesis());
    let mut add = |name: &str, value: String| fields.push(name.into(), value);
    add("email", email.into());
    add("role", access.role().into());
    if let Some(grant) = access.grant() {
        grant.periods.iter().for_each(|period| add("period", period.name.clone()));
        grant.agents.iter().for_each(|name| add("agent", genesis.id.agent(name).to_string()));
        add("content", if grant.content == Content::Full { "full" } else { "withheld" }.into());
        add("until", genesis.calendar.day_of(grant.expires.plus(TimeDelta::seconds(-1))).to_string());
    }
    fields
}

fn render(request: &Request, viewer: &Viewer, fields: &Fields, problem: Option<&str>) -> Result<Reply> {
    let is_invitation = request.path.ends_with("/invite");
    let frame = Frame::new(request, "/settings", if is_invitation { "Invite someone" } else { "Edit access" });
    let chosen: Vec<_> = fields.all("period").filter_map(|name| viewer.period(Some(name)).ok()).collect();
    Reply::page(&Page {
        frame: frame.with_problem(problem),
        is_invitation,
        fields,
        periods: Choice::periods(viewer.periods()?, &chosen),
        agents: Choice::agents(viewer, |_, value| fields.all("agent").any(|chosen| chosen == value))?,
    })
}
