//! What the pages that show one period share: choosing it, and its results.

use std::sync::Arc;

use anyhow::Result;
use askama::Template;

use crate::{
    app::portal::{Results, Viewer},
    pack::{Summary, Totals},
    period::Period,
    web::{
        describe,
        frame::{Choice, Frame},
        reply::{Reply, link},
        request::Request,
    },
};

pub struct PeriodView {
    pub period: Period,
    pub choices: Vec<Choice>,
    pub summary: Arc<Summary>,
    pub is_behind: bool,
}

#[derive(Template)]
#[template(path = "portal/calculating.html")]
struct Calculating<'a> {
    frame: Frame<'a>,
    period: String,
}

impl PeriodView {
    /// Shows `page` with the period that the request names, or a holding page while its first results are folded.
    pub fn show<'a>(
        request: &Request,
        viewer: &Viewer,
        frame: Frame<'a>,
        page: impl FnOnce(Frame<'a>, Self) -> Result<Reply>,
    ) -> Result<Reply> {
        if let (Some(first), Some(last)) = (request.query.filled("from"), request.query.filled("to")) {
            return Ok(Reply::redirect(&link(&request.path, [("period", format!("{first}..{last}").as_str())])));
        }
        let period = viewer.period(request.query.filled("period"))?;
        let Some(Results { summary, is_behind }) = viewer.results(&period)? else {
            return Self::calculating(frame, &period);
        };
        let choices = Choice::periods(viewer.periods()?, std::slice::from_ref(&period));
        page(frame, Self { period, choices, summary, is_behind })
    }

    pub fn calculating(frame: Frame<'_>, period: &Period) -> Result<Reply> {
        Ok(Reply::page(&Calculating { frame, period: describe::period(period) })?.refreshing_if(true))
    }

    pub fn totals(&self) -> &Totals {
        &self.summary.manifest.totals
    }

    pub fn label(&self) -> String {
        describe::period(&self.period)
    }

    pub fn days(&self) -> String {
        describe::days(&self.period)
    }

    /// An address for this period, with one more filter if `name` is not empty.
    pub fn link(&self, path: &str, name: &str, value: &str) -> String {
        link(path, [("period", self.period.name.as_str()), (name, value)])
    }

    pub fn control_link(&self, id: &str, reason: &str) -> String {
        self.link(&format!("/frameworks/{id}"), "reason", reason)
    }
}
