//! The workspace's identity, and the intervals that its controls apply.

use anyhow::Result;
use askama::Template;
use chrono::Month;

use crate::{
    app::{Refused, portal::Viewer},
    controls::Control,
    digest::Digest,
    ledger::Genesis,
    web::{frame::Frame, pages::problem::show_again, reply::Reply, request::Request},
};

#[derive(Template)]
#[template(path = "portal/workspace.html")]
struct Page<'a> {
    frame: Frame<'a>,
    genesis: &'a Genesis,
    fingerprint: Digest,
    fiscal_year: Option<&'static str>,
    /// Each control that has an interval, its default, and the hours that apply.
    intervals: Vec<(Control, u32, u32)>,
    has_provider: bool,
}

pub fn show(request: &Request, viewer: &Viewer) -> Result<Reply> {
    render(request, viewer, None)
}

pub fn change(request: &Request, viewer: &Viewer) -> Result<Reply> {
    let attempt = || {
        let mut intervals = std::collections::BTreeMap::new();
        for (control, default) in timed_controls(viewer)? {
            let hours = request.form().parsed(&control.id).filter(|hours| *hours > 0);
            let hours = hours.ok_or_else(|| Refused(format!("{}: give a whole number of hours", control.title)))?;
            intervals.extend((hours != default).then_some((control.id, hours)));
        }
        viewer.as_admin()?.change_settings(|settings| settings.intervals = intervals)?;
        Ok(Reply::redirect("/settings/workspace?done=saved"))
    };
    attempt().or_else(|error| show_again(error, |message| render(request, viewer, Some(message))))
}

fn render(request: &Request, viewer: &Viewer, problem: Option<&str>) -> Result<Reply> {
    let (genesis, settings) = (viewer.genesis(), viewer.as_admin()?.settings()?);
    let interval = |(control, default): (Control, u32)| {
        let hours = settings.intervals.get(&control.id).copied().unwrap_or(default);
        (control, default, hours)
    };
    Reply::page(&Page {
        frame: Frame::new(request, "/settings", "Workspace").with_problem(problem),
        genesis,
        fingerprint: viewer.public_key()?.fingerprint(),
        fiscal_year: genesis
            .calendar
            .fiscal_year_start
            .and_then(|month| Month::try_from(month as u8).ok())
            .map(|month| month.name()),
        intervals: timed_controls(viewer)?.map(interval).collect(),
        has_provider: request.site.settings.provider.is_some(),
    })
}

fn timed_controls(viewer: &Viewer) -> Result<impl Iterator<Item = (Control, u32)>> {
    let controls = viewer.as_admin()?.frameworks()?.into_iter().flat_map(|framework| framework.controls);
    Ok(controls.filter_map(|control| control.within_hours.map(|hours| (control, hours))))
}
