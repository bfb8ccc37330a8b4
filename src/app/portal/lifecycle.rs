//! Whether the server can do its work, and ending that work cleanly.

use std::{
    sync::{Condvar, Mutex, PoisonError},
    time::Duration,
};

use anyhow::Result;

use super::{Portal, locked};
use crate::{
    ledger::{WorkspaceId, audit::Fault},
    store::WorkspaceRow,
};

pub struct Vitals {
    pub workspace: WorkspaceId,
    /// `None` if the head fails its check, or the workspace does not open.
    pub entries: Option<u64>,
    pub packs_waiting: usize,
}

impl Portal {
    /// Fails if the database or the file store does not answer. A damaged workspace is only reported, since it must
    /// not take the others down.
    pub fn vitals(&self) -> Result<Vec<Vitals>> {
        let database = &self.deployment.database;
        let of = |row: WorkspaceRow| {
            let entries = match self.workspace(row.number).map(|workspace| workspace.ledger.head()) {
                Ok(Ok(head)) => Some(head.size),
                Ok(Err(error)) if !error.is::<Fault>() => return Err(error),
                _ => None,
            };
            let packs_waiting = database.session()?.unfinished_jobs(row.number)?.len();
            Ok(Vitals { workspace: row.genesis.id, entries, packs_waiting })
        };
        database.workspaces()?.into_iter().map(of).collect()
    }

    /// The workers start nothing more.
    pub fn wind_down(&self) {
        locked(&self.shift.state).is_over = true;
    }

    /// Waits for the workers, and returns whether they finished. A job that did not is taken up again later.
    pub fn close(&self, patience: Duration) -> bool {
        let waited = self.shift.changed.wait_timeout_while(locked(&self.shift.state), patience, |state| state.busy > 0);
        let is_idle = waited.unwrap_or_else(PoisonError::into_inner).0.busy == 0;
        if is_idle {
            self.deployment.database.close();
        }
        is_idle
    }
}

/// Knows which background workers are in the middle of something.
#[derive(Default)]
pub(super) struct Shift {
    state: Mutex<ShiftState>,
    changed: Condvar,
}

#[derive(Default)]
struct ShiftState {
    is_over: bool,
    busy: usize,
}

impl Shift {
    /// `None` once the server is stopping.
    pub fn work<T>(&self, task: impl FnOnce() -> T) -> Option<T> {
        Some(locked(&self.state)).filter(|state| !state.is_over)?.busy += 1;
        let outcome = task();
        locked(&self.state).busy -= 1;
        self.changed.notify_all();
        Some(outcome)
    }
}
