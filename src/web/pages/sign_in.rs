//! Signing in and out, and moving between workspaces.

use anyhow::{Error, Result};
use askama::Template;

use super::problem::show_again;
use crate::{
    app::{NotFound, Refused, Token, portal::Viewer},
    web::{
        cookies::Jar,
        frame::Frame,
        oidc::Attempt,
        reply::{Reply, link},
        request::{Fields, Request},
    },
};

#[derive(Template)]
#[template(path = "portal/sign_in.html")]
struct Page<'a> {
    frame: Frame<'a>,
    email: &'a str,
    next: &'a str,
    provider_link: Option<String>,
}

pub fn form(request: &Request) -> Result<Reply> {
    match request.viewer {
        Some(_) => Ok(Reply::redirect(next(&request.query))),
        None => render(request, &request.query, None),
    }
}

pub fn with_password(request: &Request) -> Result<Reply> {
    let (form, limits) = (request.form(), &request.site.limits);
    let email = form.text("email").trim().to_ascii_lowercase();
    let attempt = || {
        limits.sign_ins_by_client.admit(&request.client)?;
        limits.sign_ins_by_email.admit(&email)?;
        let token = request.portal().sign_in_with_password(&email, form.text("password"), form.text("code"))?;
        limits.sign_ins_by_client.forgive(&request.client);
        limits.sign_ins_by_email.forgive(&email);
        Ok(signed_in(request, &token, next(form)))
    };
    attempt().or_else(|error| show_again(error, |message| render(request, form, Some(message))))
}

pub fn to_provider(request: &Request) -> Result<Reply> {
    let settings = &request.site.settings;
    let provider = settings.provider.as_ref().ok_or(NotFound)?;
    let attempt = || {
        request.site.limits.sign_ins_by_client.admit(&request.client)?;
        let (url, Attempt { state, nonce, verifier }) = provider.begin(&settings.public_url)?;
        let kept =
            link("", [("state", &*state), ("nonce", &nonce), ("verifier", &verifier), ("next", next(&request.query))]);
        // Hex keeps the cookie free of anything that would be decoded on the way back.
        Ok(Reply::redirect(&url).with_cookie(request.cookies.set(Jar::Provider, &const_hex::encode(&kept[1..]))))
    };
    attempt().or_else(|error| provider_failed(request, error))
}

pub fn from_provider(request: &Request) -> Result<Reply> {
    let (settings, limit, query) = (&request.site.settings, &request.site.limits.sign_ins_by_client, &request.query);
    let provider = settings.provider.as_ref().ok_or(NotFound)?;
    let kept =
        Fields::parse(&const_hex::decode(request.cookies.get(Jar::Provider).unwrap_or_default()).unwrap_or_default());
    let attempt = || {
        limit.admit(&request.client)?;
        Refused::unless(kept.filled("state").is_some(), "this sign-in has expired; try again")?;
        Refused::unless(query.filled("code").is_some(), "the identity provider did not sign you in")?;
        let [state, nonce, verifier] = ["state", "nonce", "verifier"].map(|name| kept.text(name).to_owned());
        let identity = provider.finish(
            &settings.public_url,
            Attempt { state, nonce, verifier },
            query.text("state"),
            query.text("code"),
        )?;
        let token = request.portal().sign_in_with_provider(identity)?;
        // Once for going to the provider, and once for coming back.
        (0..2).for_each(|_| limit.forgive(&request.client));
        Ok(signed_in(request, &token, next(&kept)))
    };
    Ok(attempt().or_else(|error| provider_failed(request, error))?.with_cookie(request.cookies.clear(Jar::Provider)))
}

pub fn out(request: &Request, viewer: &Viewer) -> Result<Reply> {
    viewer.sign_out()?;
    Ok(Reply::redirect("/sign-in?done=signed-out").with_cookie(request.cookies.clear(Jar::SignIn)))
}

pub fn switch(request: &Request, viewer: &Viewer) -> Result<Reply> {
    let chosen = viewer.other_workspaces.iter().find(|other| other.id.to_string() == request.form().text("workspace"));
    viewer.switch_to(chosen.ok_or(NotFound)?.id)?;
    Ok(Reply::redirect("/evidence"))
}

pub fn signed_in(request: &Request, token: &Token, next: &str) -> Reply {
    Reply::redirect(next).with_cookie(request.cookies.set(Jar::SignIn, token.reveal()))
}

fn render(request: &Request, fields: &Fields, problem: Option<&str>) -> Result<Reply> {
    let frame = Frame::new(request, "/sign-in", "Sign in").with_problem(problem);
    let provider_link = request.site.settings.provider.as_ref().map(|_| link("/sign-in/sso", [("next", next(fields))]));
    Reply::page(&Page { frame, email: fields.text("email"), next: next(fields), provider_link })
}

fn provider_failed(request: &Request, error: Error) -> Result<Reply> {
    let nothing = Fields::default();
    show_again(error, |message| render(request, &nothing, Some(message))).or_else(|error| {
        (request.site.settings.complain)(&error);
        let page = render(request, &nothing, Some("single sign-on failed; the server's log has the cause"))?;
        Ok(page.with_status(actix_web::http::StatusCode::BAD_GATEWAY))
    })
}

/// Where to go afterwards. Only a path on this site, so that a crafted link cannot send someone elsewhere.
fn next(fields: &Fields) -> &str {
    let next = fields.text("next");
    let is_plain = next.len() < 1000 && next.bytes().all(|byte| byte.is_ascii_graphic() && byte != b'\\');
    if is_plain && next.starts_with('/') && !next.starts_with("//") { next } else { "/evidence" }
}
