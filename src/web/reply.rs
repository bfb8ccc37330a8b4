//! What a handler answers. It owns its data, so that it can be made on another thread.

use std::fs::File;

use actix_files::NamedFile;
use actix_web::{
    HttpRequest, HttpResponse,
    cookie::Cookie,
    http::{
        StatusCode,
        header::{HeaderName, HeaderValue},
    },
};
use anyhow::Result;
use askama::Template;

pub struct Reply {
    status: StatusCode,
    content_type: &'static str,
    headers: Vec<(&'static str, String)>,
    content: Content,
}

enum Content {
    Bytes(Vec<u8>),
    File(File),
}

impl Reply {
    pub(super) fn new(content_type: &'static str, bytes: impl Into<Vec<u8>>) -> Self {
        Self { status: StatusCode::OK, content_type, headers: Vec::new(), content: Content::Bytes(bytes.into()) }
    }

    pub(super) fn page(template: &impl Template) -> Result<Self> {
        Ok(Self::new(HTML, template.render()?))
    }

    pub(super) fn json(value: &impl serde::Serialize) -> Result<Self> {
        Ok(Self::new(JSON, serde_json::to_string_pretty(value)? + "\n"))
    }

    pub(super) fn file(content_type: &'static str, file: File) -> Self {
        Self { content: Content::File(file), ..Self::new(content_type, "") }
    }

    pub(super) fn redirect(to: &str) -> Self {
        Self::new(TEXT, "").with_status(StatusCode::SEE_OTHER).with_header("Location", to)
    }

    pub(super) fn with_status(self, status: StatusCode) -> Self {
        Self { status, ..self }
    }

    pub(super) fn with_header(mut self, name: &'static str, value: impl Into<String>) -> Self {
        self.headers.push((name, value.into()));
        self
    }

    pub(super) fn with_cookie(self, cookie: Cookie<'static>) -> Self {
        self.with_header("Set-Cookie", cookie.to_string())
    }

    /// Asks the browser to load the page again, which is how progress shows without a script.
    pub(super) fn refreshing_if(self, is_working: bool) -> Self {
        if is_working { self.with_header("Refresh", "2") } else { self }
    }

    /// The name may come from a record, so only what is safe in a header and in every file system is kept.
    pub(super) fn saved_as(self, stem: &str, extension: &str) -> Self {
        let safe = |c: char| if c.is_ascii_alphanumeric() || matches!(c, '-' | '.') { c } else { '_' };
        let stem: String = stem.chars().take(160).map(safe).collect();
        self.with_header("Content-Disposition", format!("attachment; filename=\"{stem}.{extension}\""))
    }

    pub(super) fn is_page(&self) -> bool {
        self.content_type == HTML
    }

    pub(super) fn into_response(self, http: &HttpRequest) -> HttpResponse {
        let mut response = match self.content {
            Content::Bytes(bytes) => HttpResponse::build(self.status).body(bytes),
            Content::File(file) => match NamedFile::from_file(file, "download") {
                Ok(file) => file.disable_content_disposition().into_response(http),
                Err(_) => return HttpResponse::InternalServerError().finish(),
            },
        };
        response
            .headers_mut()
            .insert(HeaderName::from_static("content-type"), HeaderValue::from_static(self.content_type));
        for (name, value) in self.headers {
            match (HeaderName::try_from(name), HeaderValue::try_from(value)) {
                (Ok(name), Ok(value)) => response.headers_mut().append(name, value),
                _ => return HttpResponse::InternalServerError().finish(),
            }
        }
        response
    }
}

/// A refusal that has an HTTP status of its own. The message is fit to show.
#[derive(Debug, thiserror::Error)]
#[error("{message}")]
pub struct Rejection {
    pub status: StatusCode,
    message: String,
    /// In seconds.
    pub retry_after: Option<u64>,
}

impl Rejection {
    pub fn new(status: StatusCode, message: impl Into<String>) -> Self {
        Self { status, message: message.into(), retry_after: None }
    }

    pub fn too_many(seconds: u64) -> Self {
        let wait =
            if seconds > 90 { format!("{} minutes", seconds.div_ceil(60)) } else { format!("{seconds} seconds") };
        Self {
            retry_after: Some(seconds),
            ..Self::new(StatusCode::TOO_MANY_REQUESTS, format!("Too many attempts. Try again in {wait}"))
        }
    }
}

/// A path with a query. Empty values are left out.
pub fn link<'a>(path: &str, pairs: impl IntoIterator<Item = (&'a str, &'a str)>) -> String {
    let pairs = pairs.into_iter().filter(|(_, value)| !value.is_empty());
    match form_urlencoded::Serializer::new(String::new()).extend_pairs(pairs).finish() {
        query if query.is_empty() => path.into(),
        query => format!("{path}?{query}"),
    }
}

const HTML: &str = "text/html; charset=utf-8";
pub const JSON: &str = "application/json";
pub const XLSX: &str = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet";
pub const TEXT: &str = "text/plain; charset=utf-8";
