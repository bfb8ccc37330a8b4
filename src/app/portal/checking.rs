//! "Verify now": re-deriving the whole store while the portal goes on serving.

use std::thread;

use anyhow::{Error, Result};

use super::{Permission, Viewer, locked};
use crate::{
    app::NotFound,
    ledger::{Action, audit::Fault},
    timestamp::Timestamp,
};

/// The latest check since the server started.
#[derive(Clone)]
pub enum CheckState {
    Running { percent: u64 },
    Intact { entries: u64, at: Timestamp },
    Broken { fault: Fault, at: Timestamp },
    CouldNotRun,
}

impl Viewer {
    /// Starts re-deriving the whole store, unless that is already under way.
    pub fn start_check(&self, complain: fn(&Error)) -> Result<()> {
        self.may(Permission::Request).then_some(()).ok_or(NotFound)?;
        let (portal, workspace) = (self.portal.clone(), self.workspace.clone());
        let number = workspace.ledger.number;
        let mut checks = locked(&self.portal.checks);
        if matches!(checks.get(&number), Some(CheckState::Running { .. })) {
            return Ok(());
        }
        checks.insert(number, CheckState::Running { percent: 0 });
        thread::spawn(move || {
            let set = |state| drop(locked(&portal.checks).insert(number, state));
            let outcome = workspace.check(&|done, all| set(CheckState::Running { percent: done * 100 / all }));
            let state = match outcome.inspect_err(complain).map_err(Error::downcast::<Fault>) {
                Ok(checked) => CheckState::Intact { entries: checked.head.size, at: workspace.now() },
                Err(Ok(fault)) => CheckState::Broken { fault, at: workspace.now() },
                Err(Err(_)) => return set(CheckState::CouldNotRun),
            };
            let intact = matches!(state, CheckState::Intact { .. });
            workspace.record(Action::Verified { intact }).inspect_err(complain).ok();
            set(state);
        });
        Ok(())
    }

    pub fn check_state(&self) -> Option<CheckState> {
        locked(&self.portal.checks).get(&self.workspace.ledger.number).cloned()
    }
}
