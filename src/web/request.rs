//! What a handler knows of a request. It owns its data, so that the handler can run on another thread.

use std::{net::IpAddr, str::FromStr, sync::Arc};

use actix_web::{
    HttpRequest,
    http::{Method, header},
};
use anyhow::Result;

use super::{
    Site,
    body::Body,
    cookies::{Cookies, Jar},
    reply::Reply,
};
use crate::{
    app::{
        NotFound, Token,
        portal::{Portal, Viewer},
    },
    digest::Digest,
};

pub struct Request {
    pub(super) site: Arc<Site>,
    pub(super) viewer: Option<Viewer>,
    pub(super) path: String,
    pub(super) query: Fields,
    pub(super) body: Body,
    pub(super) cookies: Cookies,
    pub(super) bearer: Option<String>,
    /// Its route needs an API token, so it reaches no workspace without a live one.
    pub(super) is_from_program: bool,
    /// What limits are counted against.
    pub(super) client: String,
    segments: Fields,
    /// The path and query, if the request can be repeated after signing in.
    return_address: Option<String>,
    /// Ties a form to the browser that was shown it.
    browser: Token,
}

impl Request {
    pub(super) fn new(site: Arc<Site>, http: &HttpRequest) -> Self {
        let text = |name: &str| http.headers().get(name).and_then(|value| value.to_str().ok());
        // Believing a forged header would only make the forger's own cookies stricter.
        let is_https = site.settings.public_url.is_https() || text("x-forwarded-proto") == Some("https");
        let cookies = Cookies::of(http, is_https);
        Self {
            viewer: None,
            path: http.path().into(),
            query: Fields::parse(http.query_string().as_bytes()),
            body: Body::default(),
            bearer: text(header::AUTHORIZATION.as_str())
                .and_then(|value| value.split_once(' ').filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer")))
                .map(|(_, token)| token.trim().into()),
            is_from_program: false,
            client: site.settings.proxies.client(http).map(client).unwrap_or_default(),
            segments: Fields(http.match_info().iter().map(|(name, value)| (name.into(), value.into())).collect()),
            return_address: http
                .uri()
                .path_and_query()
                .filter(|_| http.method() == Method::GET)
                .map(ToString::to_string),
            browser: cookies.get(Jar::Browser).map_or_else(Token::generate, Token::presented),
            cookies,
            site,
        }
    }

    pub(super) fn load_viewer(&mut self) -> Result<()> {
        // The style sheet must load even when the database cannot.
        let token = self.cookies.get(Jar::SignIn).filter(|_| !self.path.starts_with("/static/")).map(Token::presented);
        self.viewer = token.map(|token| self.portal().viewer(&token)).transpose()?.flatten();
        Ok(())
    }

    pub(super) fn portal(&self) -> &Arc<Portal> {
        &self.site.portal
    }

    pub(super) fn form(&self) -> &Fields {
        &self.body.fields
    }

    /// A part of the path. One that does not parse names nothing.
    pub(super) fn segment<T: FromStr>(&self, name: &str) -> Result<T, NotFound> {
        self.segments.parsed(name).ok_or(NotFound)
    }

    pub(super) fn return_address(&self) -> Option<&str> {
        self.return_address.as_deref()
    }

    /// Another site can read neither cookie, and so cannot make this. It also names the workspace, so that a form
    /// left open in one tab cannot act on a workspace that was chosen in another.
    pub(super) fn csrf_token(&self) -> String {
        let workspace = self.viewer.as_ref().map(|viewer| viewer.genesis().id.to_string()).unwrap_or_default();
        let sign_in = self.cookies.get(Jar::SignIn).filter(|_| self.viewer.is_some()).unwrap_or_default();
        Digest::of(format!("csrf:{}:{sign_in}:{workspace}", self.browser.reveal())).to_string()
    }

    /// Adds what every page's reply needs.
    pub(super) fn finish(&self, mut reply: Reply) -> Reply {
        if reply.is_page() && self.cookies.get(Jar::Browser).is_none() {
            reply = reply.with_cookie(self.cookies.set(Jar::Browser, self.browser.reveal()));
        }
        match self.site.settings.public_url.is_https() {
            true => reply.with_header("Strict-Transport-Security", "max-age=31536000"),
            false => reply,
        }
    }
}

/// One subscriber has a whole /64 of IPv6 addresses.
fn client(address: IpAddr) -> String {
    match address.to_canonical() {
        IpAddr::V4(address) => address.to_string(),
        IpAddr::V6(address) => format!("{:x}", address.to_bits() >> 64),
    }
}

/// The names and values of a query or a form.
#[derive(Clone, Default)]
pub struct Fields(Vec<(String, String)>);

impl Fields {
    pub fn parse(encoded: &[u8]) -> Self {
        Self(form_urlencoded::parse(encoded).into_owned().collect())
    }

    pub fn push(&mut self, name: String, value: String) {
        self.0.push((name, value));
    }

    /// Exactly as sent, or empty.
    pub fn text(&self, name: &str) -> &str {
        self.all(name).next().unwrap_or_default()
    }

    /// Trimmed, unless that leaves nothing.
    pub fn filled(&self, name: &str) -> Option<&str> {
        Some(self.text(name).trim()).filter(|text| !text.is_empty())
    }

    pub fn parsed<T: FromStr>(&self, name: &str) -> Option<T> {
        self.filled(name)?.parse().ok()
    }

    pub fn all<'a>(&'a self, name: &str) -> impl Iterator<Item = &'a str> {
        self.pairs().filter(move |(known, _)| *known == name).map(|(_, value)| value)
    }

    pub fn pairs(&self) -> impl Iterator<Item = (&str, &str)> {
        self.0.iter().map(|(name, value)| (name.as_str(), value.as_str()))
    }
}
