//! API tokens.

use anyhow::Result;
use askama::Template;

use crate::{
    app::{NotFound, Token, TokenRow, portal::Viewer},
    ledger::TokenScope,
    timestamp::Timestamp,
    web::{PublicUrl, frame::Frame, pages::problem::show_again, reply::Reply, request::Request},
};

#[derive(Template)]
#[template(path = "portal/tokens.html")]
struct Page<'a> {
    frame: Frame<'a>,
    tokens: Vec<TokenRow>,
    /// Shown this once.
    created: Option<Token>,
    site: &'a PublicUrl,
    now: Timestamp,
}

pub fn list(request: &Request, viewer: &Viewer) -> Result<Reply> {
    render(request, viewer, None, None)
}

pub fn create(request: &Request, viewer: &Viewer) -> Result<Reply> {
    let form = request.form();
    let scopes: Vec<_> = form.all("scope").flat_map(str::parse).collect();
    match viewer.as_admin()?.create_api_token(form.text("name"), &scopes, form.parsed("days").unwrap_or_default()) {
        Ok(token) => render(request, viewer, Some(token), None),
        Err(error) => show_again(error, |message| render(request, viewer, None, Some(message))),
    }
}

pub fn revoke(request: &Request, viewer: &Viewer) -> Result<Reply> {
    viewer.as_admin()?.revoke_api_token(request.form().parsed("id").ok_or(NotFound)?)?;
    Ok(Reply::redirect("/settings/tokens?done=token-revoked"))
}

fn render(request: &Request, viewer: &Viewer, created: Option<Token>, problem: Option<&str>) -> Result<Reply> {
    let (frame, site) =
        (Frame::new(request, "/settings", "API tokens").with_problem(problem), &request.site.settings.public_url);
    Reply::page(&Page { frame, tokens: viewer.as_admin()?.api_tokens()?, created, site, now: viewer.now() })
}
