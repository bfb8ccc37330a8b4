//! Seals the SDK runs that have waited long enough for more events.

use anyhow::{Error, Result};
use chrono::TimeDelta;

use super::Portal;

impl Portal {
    /// Returns whether there were any. One that fails stays staged, and is put off so that it holds up no other.
    pub(super) fn seal_idle_runs(&self, complain: fn(&Error)) -> Result<bool> {
        let session = || self.deployment.database.session();
        let due = session()?.due_runs(self.now())?;
        for &(number, run) in &due {
            if let Err(error) = self.workspace(number).and_then(|workspace| workspace.seal_staged(run)) {
                complain(&error.context("cannot seal a run from an SDK; its events are kept"));
                session()?.postpone_run(number, run, self.now().plus(TimeDelta::minutes(5)))?;
            }
        }
        Ok(!due.is_empty())
    }
}
