//! The files of a pack that are for people, made from the pack's own data alone.

mod content;
mod document;
mod html;
mod pdf;
mod readme;

use crate::pack::{Documents, Manifest, Summary};

/// The report's chart of records by day, as HTML with inline SVG.
pub fn daily_chart(manifest: &Manifest) -> Result<String, askama::Error> {
    html::chart(&content::daily(manifest))
}

pub fn render(summary: &Summary) -> anyhow::Result<Documents> {
    let document = content::document(summary);
    Ok(Documents { readme: readme::render(summary)?, pdf: pdf::render(&document)?, html: html::render(&document)? })
}
