//! `README.txt`: what the pack is, and how to check it.

use askama::Template;

use super::content::{LIMITS, period_in_words};
use crate::{pack::Summary, text::visible};

pub fn render(summary: &Summary) -> Result<String, askama::Error> {
    let manifest = &summary.manifest;
    let readme = Readme {
        is_sample: manifest.workspace.sample,
        workspace: visible(&manifest.workspace.name).into(),
        period: period_in_words(manifest),
        scope: visible(&manifest.scope_in_words()).into(),
        as_at: manifest.as_at.brief(),
        fingerprint: manifest.signer.fingerprint().to_string(),
        limits: &LIMITS,
    };
    // Notepad on older Windows needs both characters.
    Ok(readme.render()?.lines().flat_map(|line| [line, "\r\n"]).collect())
}

#[derive(Template)]
#[template(path = "report/README.txt")]
struct Readme {
    is_sample: bool,
    workspace: String,
    period: String,
    scope: String,
    as_at: String,
    fingerprint: String,
    limits: &'static [&'static str],
}
