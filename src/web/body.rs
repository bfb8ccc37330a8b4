//! Reads a request's body, within its route's limit. Files go to disk, and are deleted with the request.

use std::io::Write;

use actix_multipart::Multipart;
use actix_web::{
    HttpRequest,
    http::{StatusCode, header},
    web::{Bytes, Payload},
};
use anyhow::{Context, Result};
use futures_util::{Stream, StreamExt};
use tempfile::{NamedTempFile, TempPath};

use super::{content::Content, reply::Rejection, request::Fields};
use crate::{app::Refused, digest::Digest, input};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Accepts {
    Nothing,
    Form,
    /// A multipart form. Its CSRF token must come first.
    Files {
        mib: usize,
    },
    /// The body is one file.
    Raw {
        mib: usize,
    },
    /// The body of an API request, which may be gzipped.
    Content {
        mib: usize,
    },
}

#[derive(Default)]
pub struct Body {
    pub fields: Fields,
    pub files: Vec<Upload>,
    pub content: Content,
}

pub struct Upload {
    /// The form field that it came in.
    field: String,
    pub name: String,
    pub path: TempPath,
}

impl Body {
    pub fn files_in(&self, field: &'static str) -> impl Iterator<Item = &Upload> {
        self.files.iter().filter(move |file| file.field == field)
    }
}

impl Upload {
    pub fn text(&self) -> Result<String> {
        input::read_text(&self.path).with_context(|| Refused(format!("{} is not a text file", self.name)))
    }
}

/// Fails unless the body carries `csrf_token`, if one is given.
pub async fn read(accepts: Accepts, csrf_token: Option<String>, http: &HttpRequest, payload: Payload) -> Result<Body> {
    let mut body = Body::default();
    let mut budget = Budget::of(accepts);
    let declared = http.headers().get(header::CONTENT_LENGTH).and_then(|length| length.to_str().ok()?.parse().ok());
    budget.clone().spend(declared.filter(|_| accepts != Accepts::Nothing).unwrap_or(0))?;
    match accepts {
        Accepts::Nothing => {}
        Accepts::Form => body.fields = Fields::parse(&budget.copy(payload, Vec::new()).await?),
        Accepts::Raw { .. } => {
            let path = budget.copy(payload, NamedTempFile::new()?).await?.into_temp_path();
            body.files.push(Upload { field: String::new(), name: "request".into(), path });
        }
        Accepts::Content { mib } => {
            let encoding = http.headers().get(header::CONTENT_ENCODING);
            if encoding.is_some_and(|name| {
                !["gzip", "identity"].iter().any(|known| name.as_bytes().eq_ignore_ascii_case(known.as_bytes()))
            }) {
                let message = "The only Content-Encoding that is read is gzip";
                return Err(Rejection::new(StatusCode::UNSUPPORTED_MEDIA_TYPE, message).into());
            }
            body.content = budget.copy(payload, Content::within(mib)).await?;
        }
        Accepts::Files { .. } => {
            let mut parts = Multipart::new(http.headers(), payload);
            while let Some(part) = parts.next().await {
                let part = part.map_err(|_| malformed())?;
                budget.spend(PART_COST)?;
                let field = part.name().unwrap_or_default().to_owned();
                match part.content_disposition().and_then(|disposition| disposition.get_filename()).map(String::from) {
                    // A file input that was left empty.
                    Some(name) if name.is_empty() => drop(budget.copy(part, std::io::sink()).await?),
                    Some(name) => {
                        check_token(&body, csrf_token.as_deref())?;
                        let path = budget.copy(part, NamedTempFile::new()?).await?.into_temp_path();
                        body.files.push(Upload { field, name, path });
                    }
                    None => {
                        let text =
                            Budget { left: budget.left.min(LONGEST_FIELD), mib: budget.mib.min(LONGEST_FIELD >> 20) }
                                .copy(part, Vec::new())
                                .await?;
                        budget.spend(text.len())?;
                        body.fields.push(field, String::from_utf8_lossy(&text).into());
                    }
                }
            }
        }
    }
    check_token(&body, csrf_token.as_deref())?;
    Ok(body)
}

/// Comparing hashes takes the same time wherever the texts differ.
fn check_token(body: &Body, expected: Option<&str>) -> Result<(), Rejection> {
    match expected.is_none_or(|expected| Digest::of(expected) == Digest::of(body.fields.text("csrf"))) {
        true => Ok(()),
        false => {
            Err(Rejection::new(StatusCode::FORBIDDEN, "This form has expired. Go back, reload the page and try again"))
        }
    }
}

#[derive(Clone)]
struct Budget {
    left: usize,
    mib: usize,
}

impl Budget {
    fn of(accepts: Accepts) -> Self {
        let mib = match accepts {
            Accepts::Files { mib } | Accepts::Raw { mib } | Accepts::Content { mib } => mib,
            Accepts::Nothing | Accepts::Form => 1,
        };
        Self { left: mib << 20, mib }
    }

    fn spend(&mut self, bytes: usize) -> Result<(), Rejection> {
        let too_large =
            || Rejection::new(StatusCode::PAYLOAD_TOO_LARGE, format!("Larger than the limit of {} MiB", self.mib));
        self.left = self.left.checked_sub(bytes).ok_or_else(too_large)?;
        Ok(())
    }

    async fn copy<W: Write, E>(
        &mut self,
        mut from: impl Stream<Item = Result<Bytes, E>> + Unpin,
        mut to: W,
    ) -> Result<W> {
        while let Some(chunk) = from.next().await {
            let chunk = chunk.map_err(|_| malformed())?;
            self.spend(chunk.len())?;
            to.write_all(&chunk)?;
        }
        Ok(to)
    }
}

fn malformed() -> Rejection {
    Rejection::new(StatusCode::BAD_REQUEST, "The request was cut short or malformed")
}

/// What even an empty part costs, so that their number is bounded too.
const PART_COST: usize = 4096;
/// Text fields are held in memory.
const LONGEST_FIELD: usize = 8 << 20;
