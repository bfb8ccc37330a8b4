//! `/evidence`: one period at a glance, and the way to its pack.

use std::{cmp::Reverse, collections::BTreeMap};

use anyhow::Result;
use askama::Template;

use super::{attention::Attention, feeds, packs::PackRow, period_view::PeriodView};
use crate::{
    app::{
        FeedHealth, daily_chart,
        portal::{Job, Viewer},
        silent_days,
    },
    controls::{ControlResult, Reason},
    pack::{AgentTotals, Summary},
    web::{
        frame::{Badge, Choice, Frame},
        reply::Reply,
        request::Request,
    },
};

#[derive(Template)]
#[template(path = "portal/evidence.html")]
struct Page<'a> {
    frame: Frame<'a>,
    view: &'a PeriodView,
    attention: Attention,
    /// Download report would take the place of an earlier pack.
    would_supersede: bool,
    /// Markup from the report's own template.
    chart: String,
    silent_days: Vec<String>,
    silent_day_count: u64,
    exceptions: Vec<Exception>,
    statuses: Vec<Share>,
    agents: Vec<(&'a str, String, &'a AgentTotals)>,
    agent_choices: Vec<Choice>,
    may_include_content: bool,
    packs: Vec<PackRow>,
    jobs: Vec<Job>,
    feeds: Option<FeedHealth>,
}

struct Exception {
    description: String,
    control: String,
    href: String,
    count: u64,
}

/// The controls that have one result, as a part of a ring whose length is the number of controls.
struct Share {
    badge: Badge,
    start: usize,
    count: usize,
}

impl Share {
    /// Leaves a gap before the next part.
    fn arc(&self) -> String {
        format!("{:.2}", self.count as f32 - 0.08)
    }
}

pub fn show(request: &Request, viewer: &Viewer) -> Result<Reply> {
    PeriodView::show(request, viewer, Frame::new(request, "/evidence", "Evidence"), |frame, view| {
        viewer.note_opened("Evidence", Some(&view.period), None)?;
        let summary = &*view.summary;
        let (silent_day_count, silent_days) = silent_days(&summary.manifest);
        let mut agents: Vec<_> = summary.manifest.totals.agents.iter().collect();
        agents.sort_by_key(|(_, totals)| Reverse(totals.records.total));
        let runs_of = |name| view.link("/runs", "agent", &viewer.genesis().id.agent(name).to_string());
        let mut packs = viewer.packs()?;
        packs.retain(|pack| pack.terms.period == view.period);
        Reply::page(&Page {
            frame,
            view: &view,
            attention: Attention::new(viewer, &view)?,
            would_supersede: packs.iter().any(|pack| pack.terms.has_scope_of(&summary.manifest.terms)),
            chart: daily_chart(&summary.manifest)?,
            silent_day_count,
            silent_days,
            exceptions: exceptions(&view),
            statuses: statuses(summary),
            agents: agents
                .into_iter()
                .take(AGENTS_SHOWN)
                .map(|(name, totals)| (name.as_str(), runs_of(name), totals))
                .collect(),
            agent_choices: Choice::agents(viewer, |_, _| false)?,
            feeds: feeds::health(viewer)?,
            may_include_content: viewer.sees_content(),
            packs: packs.into_iter().map(PackRow::new).collect(),
            jobs: viewer.jobs()?.into_iter().filter(|job| job.order.period == view.period).collect(),
        })
    })
}

/// One row for each reason, under the first control that has it.
fn exceptions(view: &PeriodView) -> Vec<Exception> {
    let mut by_reason = BTreeMap::<Reason, Exception>::new();
    for result in &view.summary.controls {
        for (reason, listed) in &result.exceptions {
            let (control, href) = (result.title.clone(), view.control_link(&result.id, &reason.to_string()));
            by_reason.entry(*reason).or_insert(Exception {
                description: reason.description(),
                control,
                href,
                count: listed.count,
            });
        }
    }
    by_reason.into_values().collect()
}

fn statuses(summary: &Summary) -> Vec<Share> {
    let share = |end: &mut usize, (status, label, count)| {
        let start = std::mem::replace(end, *end + count);
        Some(Share { badge: Badge::labelled(status, label), start, count })
    };
    let counts = ControlResult::count_by_label(&summary.controls);
    counts.into_iter().scan(0, share).filter(|share| share.count > 0).collect()
}

const AGENTS_SHOWN: usize = 20;
