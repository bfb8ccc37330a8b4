//! Signed heads that are kept outside the database, and so show when it has been rolled back.
//!
//! A data folder gets the head of every commit. A bucket gets that of every checkpoint, and in between each process
//! remembers its own last commit.

use std::{
    collections::HashMap,
    sync::{Mutex, MutexGuard, PoisonError},
    time::{Duration, Instant},
};

use anyhow::{Context, Result};

use super::{Files, Pending, files::private_file};
use crate::ledger::{
    Checkpoint, WorkspaceId,
    audit::{Fault, Stage},
};

#[derive(Default)]
pub(super) struct Remembered(Mutex<HashMap<WorkspaceId, Heads>>);

#[derive(Clone, Default)]
struct Heads {
    committed: Option<Checkpoint>,
    /// What the bucket held, and when.
    fetched: Option<(Instant, Option<Checkpoint>)>,
}

impl Files {
    /// An honest database continues each of these, if it is read afterwards.
    pub(super) fn heads(&self, workspace: WorkspaceId) -> Result<Vec<Checkpoint>> {
        if self.bucket.is_none() {
            return Ok(self.stored_head(workspace)?.into_iter().collect());
        }
        let Heads { committed, fetched } = self.remembered().entry(workspace).or_default().clone();
        let stored = match fetched.filter(|(when, _)| when.elapsed() < FRESH_FOR) {
            Some((_, head)) => head,
            None => self.stored_head(workspace)?,
        };
        let older = stored.filter(|stored| Some(stored) != committed.as_ref());
        Ok(committed.into_iter().chain(older).collect())
    }

    /// Read afresh.
    pub(super) fn stored_head(&self, workspace: WorkspaceId) -> Result<Option<Checkpoint>> {
        let name = head_name(workspace);
        let Some(bucket) = &self.bucket else {
            return self.read(&name)?.map(|text| self.parse_head(&name, &text)).transpose();
        };
        let text = bucket.read(&name).with_context(|| format!("cannot read {}", self.place(&name)))?;
        let head = text.map(|(text, _)| self.parse_head(&name, &text)).transpose()?;
        self.remembered().entry(workspace).or_default().fetched = Some((Instant::now(), head.clone()));
        Ok(head)
    }

    /// Never moves the head back, though writers reach here in any order.
    pub(super) fn advance_head(&self, head: &Checkpoint, is_checkpoint: bool) -> Result<()> {
        let is_earlier = |known: &Checkpoint| known.size < head.size;
        if self.bucket.is_some() {
            let mut remembered = self.remembered();
            let committed = &mut remembered.entry(head.workspace).or_default().committed;
            if committed.as_ref().is_none_or(is_earlier) {
                *committed = Some(head.clone());
            }
        }
        if self.bucket.is_none() || is_checkpoint { self.replace_head(head, is_earlier) } else { Ok(()) }
    }

    /// Replaces the stored head if there is none, or if `may_replace` accepts the one that is there.
    pub(super) fn replace_head(&self, head: &Checkpoint, may_replace: impl Fn(&Checkpoint) -> bool) -> Result<()> {
        let (name, text) = (head_name(head.workspace), serde_json::to_vec(head)?);
        if let Some(bucket) = &self.bucket {
            let replaced = bucket.replace(&name, &text, |known| Ok(may_replace(&self.parse_head(&name, known)?)));
            self.remembered().entry(head.workspace).or_default().fetched = None;
            return replaced.with_context(|| format!("cannot write {}", self.place(&name)));
        }
        let lock = private_file().open(self.folder("heads")?.join("lock"))?;
        lock.lock()?;
        match self.stored_head(head.workspace)?.is_none_or(|known| may_replace(&known)) {
            // A power cut that undoes this is like one just before it, so the folder need not be synced.
            true => Pending::holding(&self.root().join(name), &text)?.rename(),
            false => Ok(()),
        }
    }

    fn parse_head(&self, name: &str, text: &[u8]) -> Result<Checkpoint> {
        Ok(serde_json::from_slice(text).map_err(|error| Fault::new(Stage::History, self.place(name), error))?)
    }

    fn remembered(&self) -> MutexGuard<'_, HashMap<WorkspaceId, Heads>> {
        self.remembered.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

fn head_name(workspace: WorkspaceId) -> String {
    format!("heads/{workspace}.json")
}

/// Asking the bucket at every append would make each as slow as a request to it.
const FRESH_FOR: Duration = Duration::from_secs(2);
