//! The files of a pack that are for people, made from the pack's own data alone.

mod content;
mod document;
mod html;
mod oscal;
mod pdf;
mod readme;
mod trust_sheet;
mod workbook;

pub use content::silent_days;
pub use trust_sheet::render as trust_sheet;

use crate::pack::{Documents, Manifest, Summary};

/// The report's chart of records by day, as HTML with inline SVG.
pub fn daily_chart(manifest: &Manifest) -> Result<String, askama::Error> {
    html::chart(&content::daily(manifest))
}

pub fn render(summary: &Summary) -> anyhow::Result<Documents> {
    let document = content::document(summary);
    Ok(Documents {
        readme: readme::render(summary)?,
        pdf: pdf::render(&document)?,
        html: html::render(&document)?,
        workbook: workbook::render(summary)?,
        oscal: serde_json::to_vec_pretty(&oscal::results(summary))?,
        oscal_plan: serde_json::to_vec_pretty(&oscal::plan(summary))?,
    })
}
