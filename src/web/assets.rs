//! The style sheet and icon, which are part of the binary.

use std::sync::LazyLock;

use anyhow::Result;

use super::{reply::Reply, request::Request};
use crate::{app::NotFound, digest::Digest};

/// Goes in the files' addresses, so that they can be cached for good and still change with a release.
pub static VERSION: LazyLock<String> =
    LazyLock::new(|| format!("{:.12}", Digest::of([STYLE, ICON].concat()).to_string()));

pub fn file(request: &Request) -> Result<Reply> {
    let reply = match request.segment::<String>("name")?.as_str() {
        "portal.css" => Reply::new("text/css; charset=utf-8", STYLE),
        "icon.svg" => Reply::new("image/svg+xml", ICON),
        _ => return Err(NotFound.into()),
    };
    Ok(reply.with_header("Cache-Control", "public, max-age=31536000, immutable"))
}

const STYLE: &str = include_str!("../../static/portal.css");
const ICON: &str = include_str!("../../static/icon.svg");
