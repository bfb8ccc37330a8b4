//! The use cases of a running server. Everything that a signed-in person reads goes through a [`Viewer`], which
//! applies their grant.

mod background;
mod checking;
mod credentials;
mod fieldwork;
mod group;
mod idle_runs;
mod inbox;
mod joining;
mod ledger;
mod lifecycle;
mod packs;
mod programs;
mod records;
mod results;
mod rows;
mod sign_in;
mod signals;
mod submitter;
mod viewer;

use std::{
    collections::HashMap,
    sync::{Arc, Mutex, MutexGuard},
};

use anyhow::Result;
pub use checking::CheckState;
pub use credentials::{Authenticator, NewPassword};
pub use fieldwork::Tested;
pub use inbox::{Busy, Submitted, Ticket};
pub use joining::OpenInvitation;
pub use ledger::{EntryPage, ProvenEntry};
pub use lifecycle::Vitals;
pub use packs::{Job, PackOrder, Requested};
pub use programs::{Program, TokenRefused};
pub use records::{ErasedRecord, OpenedRecord, RecordPage, RecordQuery};
pub use results::Results;
pub use sign_in::ProviderIdentity;
pub use signals::{ModelUse, Signals};
pub use submitter::Submitter;
pub use viewer::{Permission, Viewer};

use super::{Deployment, NotFound, Workspace};
pub use crate::store::{Cursor, JobState, ListedRecord, StoredPack};
use crate::{
    keys::{PublicKey, TrustList},
    ledger::WorkspaceId,
    timestamp::Timestamp,
};

/// What anyone may know of a workspace.
pub struct Published {
    pub id: WorkspaceId,
    /// The one that signs now.
    pub key: PublicKey,
}

pub struct Portal {
    deployment: Deployment,
    workspaces: Mutex<HashMap<i64, Workspace>>,
    results: results::Cache,
    checks: Mutex<HashMap<i64, CheckState>>,
    openings: viewer::Openings,
    workbooks: fieldwork::Workbooks,
    jobs: background::Bell,
    shift: lifecycle::Shift,
    submitters: submitter::Recent,
    inboxes: Mutex<HashMap<i64, Arc<inbox::Inbox>>>,
}

impl Portal {
    pub fn new(deployment: Deployment) -> Arc<Self> {
        let (workspaces, results, checks, openings, workbooks, jobs, shift, submitters, inboxes) = Default::default();
        Arc::new(Self {
            deployment,
            workspaces,
            results,
            checks,
            openings,
            workbooks,
            jobs,
            shift,
            submitters,
            inboxes,
        })
    }

    /// The command line may add a workspace, or rotate a key, at any time.
    pub fn directory(&self) -> Result<Vec<Published>> {
        let publish =
            |workspace: &Workspace| Some(Published { id: workspace.genesis().id, key: workspace.public_key().ok()? });
        Ok(self.all_workspaces()?.iter().filter_map(publish).collect())
    }

    /// Who vouches for a stranger's run when they give no key: Runback, and this server's workspaces' current keys.
    /// Keys that a workspace trusts are left out, or any admin could have their own records called VALID.
    pub fn public_trust(&self) -> Result<TrustList> {
        let mut trust = TrustList::default();
        trust.add_for_runs(PublicKey::RUNBACK);
        self.directory()?.into_iter().for_each(|workspace| trust.add_for_runs(workspace.key));
        Ok(trust)
    }

    pub fn now(&self) -> Timestamp {
        (self.deployment.config.clock)()
    }

    /// Those that open. One that does not must not take the others down.
    fn all_workspaces(&self) -> Result<Vec<Workspace>> {
        Ok(self.deployment.database.workspaces()?.iter().filter_map(|row| self.workspace(row.number).ok()).collect())
    }

    fn workspace(&self, number: i64) -> Result<Workspace> {
        if let Some(workspace) = locked(&self.workspaces).get(&number) {
            return Ok(workspace.clone());
        }
        let row = self.deployment.database.workspaces()?.into_iter().find(|row| row.number == number);
        let workspace = self.deployment.open_row(row.ok_or(NotFound)?)?;
        locked(&self.workspaces).insert(number, workspace.clone());
        Ok(workspace)
    }
}

/// What these locks guard is whole between statements, so a panic elsewhere leaves it usable.
fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(std::sync::PoisonError::into_inner)
}
