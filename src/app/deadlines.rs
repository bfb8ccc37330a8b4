//! The regulatory clocks that are still running, whatever period they belong to.

use std::collections::HashMap;

use anyhow::Result;
use chrono::Days;

use super::{PackRequest, Workspace};
use crate::controls::{Clock, ClockState, Context, Fold, Framework};

impl Workspace {
    /// The deadlines of the last year that are not yet met, each with its control's title, soonest first.
    pub fn unmet_clocks(&self) -> Result<Vec<(String, Clock)>> {
        let (workspace, as_at, settings) = (self.genesis(), self.now(), [self.settings()?]);
        let today = workspace.calendar.day_of(as_at);
        let (terms, frameworks) = self.terms(&PackRequest::of(format!("{}..{today}", today - Days::new(366))))?;
        let book = &self.book(&Vec::from_iter(Framework::clock_inputs(&frameworks)))?;
        let (trust, first_runs) = (&Default::default(), &HashMap::new());
        let context = Context {
            workspace,
            created_at: as_at,
            terms: &terms,
            as_at,
            book,
            settings: &settings,
            trust,
            first_runs,
        };
        let mut clocks = Vec::new();
        for result in Fold::new(&frameworks, context).finish() {
            let unmet = result
                .clocks
                .into_iter()
                .filter(|clock| matches!(clock.state, ClockState::Running | ClockState::Overdue));
            clocks.extend(unmet.map(|clock| (result.title.clone(), clock)));
        }
        clocks.sort_by_key(|(_, clock)| clock.due.latest(workspace.calendar));
        Ok(clocks)
    }
}
