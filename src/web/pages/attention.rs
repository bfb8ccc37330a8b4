//! What the Evidence page asks people to act on: clocks, documents and signals.

use anyhow::Result;

use super::{clocks::ClockLine, control::document_link, period_view::PeriodView, registers::row_link};
use crate::{
    app::portal::Viewer,
    controls::{ClockState, ControlResult, Documented, Reason, Status},
};

pub struct Attention {
    pub clocks: Vec<ClockLine>,
    pub more_clocks: u64,
    pub documents: Vec<Lacking>,
    pub more_documents: u64,
    pub signals: u64,
    pub overdue_signals: u64,
}

pub struct Lacking {
    pub control: String,
    pub href: String,
    pub state: &'static str,
    pub add: String,
}

impl Attention {
    pub fn new(viewer: &Viewer, view: &PeriodView) -> Result<Self> {
        let mut clocks = clocks(viewer, view)?;
        let mut results: Vec<_> = view.summary.controls.iter().collect();
        // Those whose result waits on the document alone come first.
        results.sort_by_key(|result| result.result != Status::NeedsDocument);
        let mut documents: Vec<_> = results.into_iter().filter_map(|result| lacking(result, view)).collect();
        let signals = viewer.signals(&view.summary)?;
        Ok(Self {
            more_clocks: cut(&mut clocks, 20),
            clocks,
            more_documents: cut(&mut documents, 4),
            documents,
            signals: signals.count(),
            overdue_signals: signals.records.iter().filter(|seq| signals.is_overdue(*seq)).count() as u64,
        })
    }
}

/// A deadline does not wait for its period to be chosen, so a member sees every one that is unmet.
fn clocks(viewer: &Viewer, view: &PeriodView) -> Result<Vec<ClockLine>> {
    if let Ok(workspace) = viewer.as_member() {
        let unmet = workspace.unmet_clocks()?.into_iter();
        return Ok(unmet
            .map(|(title, clock)| ClockLine::new(&title, &clock, viewer, row_link(clock.entry, "")))
            .collect());
    }
    let mut all = Vec::from_iter(ControlResult::clocks_of(&view.summary.controls));
    all.sort_by_key(|(_, clock)| (clock.state == ClockState::Met, clock.due.latest(viewer.genesis().calendar)));
    let href = |entry| row_link(entry, &view.period.name);
    Ok(all.into_iter().map(|(result, clock)| ClockLine::new(&result.title, clock, viewer, href(clock.entry))).collect())
}

fn lacking(result: &ControlResult, view: &PeriodView) -> Option<Lacking> {
    let (state, add) = match result.document.filter(|state| *state != Documented::Supplied) {
        Some(state) => (state.label(), document_link(result, view, "")),
        // Each such row needs its own, and the control's page has a link for each.
        None if result.open_items.contains_key(&Reason::NoDocument) => {
            (Documented::Missing.label(), view.control_link(&result.id, &format!("open-{}", Reason::NoDocument)))
        }
        None => return None,
    };
    Some(Lacking { control: result.title.clone(), href: view.control_link(&result.id, ""), state, add })
}

/// Returns how many were left off.
fn cut<T>(list: &mut Vec<T>, most: usize) -> u64 {
    list.drain(most.min(list.len())..).count() as u64
}
