//! The source keys that the workspace trusts.

use anyhow::{Context, Result};
use askama::Template;

use crate::{
    app::{Refused, TrustRequest, portal::Viewer},
    input,
    keys::{PublicKey, Secret, TrustedKey, parse_trust_file},
    text::counted,
    web::{frame::Frame, pages::problem::show_again, reply::Reply, request::Request},
};

#[derive(Template)]
#[template(path = "portal/keys.html")]
struct Page<'a> {
    frame: Frame<'a>,
    keys: Vec<TrustedKey>,
}

pub fn list(request: &Request, viewer: &Viewer) -> Result<Reply> {
    render(viewer, frame(request))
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
        render(viewer, frame(request).telling(if trusted.refuted > 0 { "caution" } else { "good" }, &outcome))
    };
    attempt().or_else(|error| show_again(error, |message| render(viewer, frame(request).telling("bad", message))))
}

fn submitted(request: &Request) -> Result<TrustRequest> {
    let (form, mut submitted) = (request.form(), TrustRequest::default());
    let mut texts = Vec::from_iter(form.filled("text").map(|text| ("the pasted text", text.to_owned())));
    for file in &request.body.files {
        texts.push((
            &file.name,
            input::read_text(&file.path).with_context(|| Refused(format!("{} is not a text file", file.name)))?,
        ));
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

fn render(viewer: &Viewer, frame: Frame<'_>) -> Result<Reply> {
    Reply::page(&Page { frame, keys: viewer.as_admin()?.trusted()?.list.keys().to_vec() })
}

fn frame(request: &Request) -> Frame<'_> {
    Frame::new(request, "/settings", "Trusted keys")
}
