//! The source keys that the workspace trusts.

use anyhow::Result;
use askama::Template;

use crate::{
    app::{Refused, TrustRequest, portal::Viewer},
    keys::{PublicKey, Secret, TrustList, TrustedKey, parse_trust_file},
    text::counted,
    web::{
        frame::Frame,
        pages::problem::show_again,
        reply::Reply,
        request::{Fields, Request},
    },
};

#[derive(Template)]
#[template(path = "portal/keys.html")]
struct Page<'a> {
    frame: Frame<'a>,
    trust: TrustList,
    form: &'a Fields,
}

pub fn list(request: &Request, viewer: &Viewer) -> Result<Reply> {
    render(request, viewer, frame(request))
}

pub fn add(request: &Request, viewer: &Viewer) -> Result<Reply> {
    let attempt = || {
        let trusted = viewer.as_admin()?.trust(submitted(request)?)?;
        let mut outcome = match trusted.added.len() {
            0 => "that was already trusted".into(),
            added => {
                format!("trusted {}. Records that were uploaded earlier count too", counted(added as u64, "new key"))
            }
        };
        if trusted.refuted > 0 {
            outcome += &format!(". {} failed under it", counted(trusted.refuted, "earlier record"));
        }
        render(request, viewer, frame(request).telling(if trusted.refuted > 0 { "caution" } else { "good" }, &outcome))
    };
    attempt()
        .or_else(|error| show_again(error, |message| render(request, viewer, frame(request).telling("bad", message))))
}

pub fn limit(request: &Request, viewer: &Viewer) -> Result<Reply> {
    let (workspace, form) = (viewer.as_admin()?, request.form());
    let attempt = || {
        let trust = workspace.trusted()?.list;
        let key = trust.keys().iter().find(|key| form.parsed("fingerprint") == Some(key.fingerprint()));
        let key = key.ok_or_else(|| Refused("choose one of the trusted keys".into()))?;
        let day = |name| {
            form.filled(name).map(str::parse).transpose().map_err(|_| Refused("write a day as 2027-03-31".into()))
        };
        let days = [day("first")?, day("last")?, day("revoked")?];
        let is_confirmed = days[2].is_none() || form.text("confirmed") == "yes";
        Refused::unless(is_confirmed, "a revocation is never lifted, so tick the box to confirm it")?;
        workspace.trust(TrustRequest::limiting(key.fingerprint(), days, viewer.genesis().calendar)?)?;
        Ok(Reply::redirect("/settings/keys?done=saved"))
    };
    attempt()
        .or_else(|error| show_again(error, |message| render(request, viewer, frame(request).telling("bad", message))))
}

fn submitted(request: &Request) -> Result<TrustRequest> {
    let (form, mut submitted) = (request.form(), TrustRequest::default());
    let mut texts = Vec::from_iter(form.filled("text").map(|text| ("the pasted text", text.to_owned())));
    for file in &request.body.files {
        texts.push((&file.name, file.text()?));
    }
    for (source, text) in texts {
        submitted
            .keys
            .extend(parse_trust_file(&text).map_err(|error| Refused(format!("could not read {source}: {error}")))?);
    }
    submitted.keys.extend(form.filled("runback").map(|_| TrustedKey::Key(PublicKey::RUNBACK)));
    submitted.secrets.extend(form.filled("secret").map(|_| Secret::new(form.text("secret").into())));
    Refused::unless(submitted.keys.len() + submitted.secrets.len() > 0, "choose a key file, or paste a key")?;
    Ok(submitted)
}

fn render(request: &Request, viewer: &Viewer, frame: Frame<'_>) -> Result<Reply> {
    Reply::page(&Page { frame, trust: viewer.as_admin()?.trusted()?.list, form: request.form() })
}

fn frame(request: &Request) -> Frame<'_> {
    Frame::new(request, "/settings", "Trusted keys")
}
