//! Events from Runback's SDKs. They are staged until their run is complete or idle, and then signed as one record.
//!
//! A run's record only ever grows: late events go after the sealed ones, so the new record extends the old. An event
//! that differs from an earlier one with its span goes in a second record, which the ledger lists as a conflict.

mod events;
mod sealing;

use std::collections::HashSet;

use anyhow::Result;
use chrono::TimeDelta;
pub use events::Events;
use serde::Serialize;

use super::{Workspace, import::Batch};
use crate::{
    canonical::MAX_BYTES,
    store::{Append, RunProgress, StagedEvent},
};

/// What became of a request's events.
#[derive(Default, Serialize, utoipa::ToSchema)]
pub struct Ingested {
    /// Newly stored, including those that differ.
    pub ingested: u64,
    /// Already stored, exactly as sent.
    pub duplicate: u64,
    /// With the span of an earlier event and other content. They are sealed as a conflict.
    pub differing: u64,
    /// Not stored.
    pub refused: u64,
    /// The first causes of refusal.
    pub problems: Vec<String>,
}

impl Ingested {
    fn refuse(&mut self, events: usize, cause: String) {
        const PROBLEMS_LISTED: usize = 20;
        self.refused += events as u64;
        self.problems.extend((self.problems.len() < PROBLEMS_LISTED).then_some(cause));
    }
}

impl RunProgress {
    fn is_complete(&self) -> bool {
        self.end.is_some_and(|end| self.events > end)
    }
}

impl Workspace {
    /// Stages the events. The records of runs that they complete are added to `completed`, for the caller to seal
    /// in the same transaction.
    pub(super) fn stage_events(
        &self,
        append: &mut Append<'_>,
        Events { runs, mut outcome }: Events,
        idle: TimeDelta,
        completed: &mut Batch,
    ) -> Result<Ingested> {
        let now = self.now();
        for (run, sent) in runs {
            let mut state = append.sdk_run(run)?;
            let was_complete = state.progress.is_complete();
            let has_staged = state.progress.staged > 0;
            let mut known: HashSet<_> = state.marks.iter().copied().collect();
            if has_staged {
                known.extend(append.staged_marks(run, sent.events.iter().map(|event| event.mark.span))?);
            }
            let mut spans: HashSet<_> = known.iter().map(|mark| mark.span).collect();

            let (count, progress, mut fresh) = (sent.events.len(), &mut state.progress, Vec::new());
            for event in sent.events.into_iter().filter(|event| known.insert(event.mark)) {
                let differs = !spans.insert(event.mark.span);
                progress.bytes += event.cost;
                progress.events += u64::from(!differs);
                progress.end = progress.end.or((event.is_end && !differs).then_some(event.seq));
                fresh.push(StagedEvent { mark: event.mark, seq: event.seq, differs, text: event.text });
            }
            outcome.duplicate += (count - fresh.len()) as u64;
            if fresh.is_empty() {
                continue;
            }
            if progress.bytes > MOST_RUN_BYTES {
                let limit = MAX_BYTES >> 20;
                outcome
                    .refuse(fresh.len(), format!("run {} would pass the limit of {limit} MiB for one record", sent.id));
                continue;
            }
            progress.staged += fresh.len();
            outcome.ingested += fresh.len() as u64;
            outcome.differing += fresh.iter().filter(|event| event.differs).count() as u64;

            let has_completed = progress.is_complete() && !was_complete;
            let mut due = now.plus(idle).min(progress.waiting_since.get_or_insert(now).plus(LONGEST_WAIT));
            // Whatever could fail is left to the background, away from the requests that share this commit.
            if has_completed && progress.sealed.is_some() {
                due = now;
            } else if has_completed {
                if has_staged {
                    fresh.extend(append.take_staged(run)?);
                }
                if sealing::is_intact(progress, &fresh) && sealing::skipped(fresh.iter().map(|event| event.seq)) == 0 {
                    self.sign_run(append, &mut state, fresh, completed)?;
                    append.save_sdk_run(run, &state, None)?;
                    continue;
                }
            }
            append.stage(run, fresh)?;
            append.save_sdk_run(run, &state, Some(due))?;
        }
        Ok(outcome)
    }
}

/// Leaves room for the manifest.
const MOST_RUN_BYTES: usize = MAX_BYTES - 4096;
/// A run that is never idle is still sealed this often.
const LONGEST_WAIT: TimeDelta = TimeDelta::days(1);
