//! One workspace, and whoever is acting in it.

use std::path::PathBuf;

use anyhow::Result;

use super::{Clock, ClockJump};
use crate::{
    keys::PublicKey,
    ledger::{Action, Activity, Actor, Checkpoint, Entry, Genesis},
    store::{Append, Ledger, Session},
    timestamp::Timestamp,
};

/// It works for as long as its [`super::Deployment`] is kept.
#[derive(Clone)]
pub struct Workspace {
    pub(super) ledger: Ledger,
    pub(super) clock: Clock,
    clock_jump: ClockJump,
    pub(super) actor: Actor,
}

impl Workspace {
    pub(super) fn new(ledger: Ledger, clock: Clock, clock_jump: ClockJump) -> Self {
        Self { ledger, clock, clock_jump, actor: Actor::CommandLine }
    }

    /// The same workspace, with what is done through it recorded in this name.
    pub fn acting_as(&self, actor: Actor) -> Self {
        Self { actor, ..self.clone() }
    }

    pub fn now(&self) -> Timestamp {
        (self.clock)()
    }

    pub fn genesis(&self) -> &Genesis {
        &self.ledger.genesis
    }

    pub fn public_key(&self) -> PublicKey {
        self.ledger.key.public()
    }

    /// Where the signing key is, if it is in the data folder.
    pub fn key_file(&self) -> Option<PathBuf> {
        Some(self.ledger.files.key_path(self.genesis().id)).filter(|path| path.exists())
    }

    /// Keeps the current head, so that every later pack lists it.
    pub fn checkpoint(&self) -> Result<Checkpoint> {
        self.begin()?.commit_keeping_checkpoint()
    }

    /// Records that a backup was restored. Returns the head that was lost and the new one, if anything was lost.
    pub fn accept_restore(&self) -> Result<Option<[Checkpoint; 2]>> {
        self.ledger.accept_restore(&*self.clock, self.clock_jump)
    }

    /// Keeps a checkpoint because a person asked for one.
    pub fn seal_now(&self) -> Result<Checkpoint> {
        let mut append = self.begin()?;
        self.log(&mut append, Action::Sealed);
        append.commit_keeping_checkpoint()
    }

    /// Makes a change and records it, in one transaction. Nothing is kept if `change` fails.
    pub(super) fn change(&self, change: impl FnOnce(&mut Session) -> Result<Action>) -> Result<()> {
        let mut append = self.begin()?;
        let action = change(append.session())?;
        self.log(&mut append, action);
        append.commit().map(drop)
    }

    /// Records something that changed nothing else.
    pub fn record(&self, action: Action) -> Result<()> {
        self.change(|_| Ok(action))
    }

    pub(super) fn log(&self, append: &mut Append<'_>, action: Action) {
        append.push(Entry::Activity(Activity { actor: self.actor.clone(), action }).draft(self.genesis().id));
    }

    pub(super) fn begin(&self) -> Result<Append<'_>> {
        self.ledger.begin(&*self.clock, self.clock_jump)
    }
}
