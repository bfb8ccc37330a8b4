//! One workspace, and whoever is acting in it.

use std::{path::PathBuf, sync::Arc};

use anyhow::Result;

use super::{Config, Refused};
use crate::{
    keys::{PublicKey, SigningKey},
    ledger::{Action, Activity, Actor, Checkpoint, Entry, Genesis},
    store::{Append, Ledger, Session},
    timestamp::Timestamp,
};

/// It works for as long as its [`super::Deployment`] is kept.
#[derive(Clone)]
pub struct Workspace {
    pub(super) ledger: Ledger,
    pub(super) config: Arc<Config>,
    pub(super) actor: Actor,
}

impl Workspace {
    pub(super) fn new(ledger: Ledger, config: Config) -> Self {
        Self { ledger, config: Arc::new(config), actor: Actor::CommandLine }
    }

    /// The same workspace, with what is done through it recorded in this name.
    pub fn acting_as(&self, actor: Actor) -> Self {
        Self { actor, ..self.clone() }
    }

    pub fn now(&self) -> Timestamp {
        (self.config.clock)()
    }

    pub fn genesis(&self) -> &Genesis {
        &self.ledger.genesis
    }

    pub fn public_key(&self) -> Result<PublicKey> {
        Ok(self.ledger.signing_key()?.public())
    }

    /// Where the signing key is, if it is in the data folder.
    pub fn key_file(&self, key: PublicKey) -> Option<PathBuf> {
        Some(self.ledger.files.key_path(self.genesis().id, key)).filter(|path| path.exists())
    }

    /// Every agent that a record names, in order.
    pub fn agents(&self) -> Result<Vec<String>> {
        self.ledger.agents()
    }

    /// The times of the oldest and the newest record.
    pub fn time_span(&self) -> Result<Option<(Timestamp, Timestamp)>> {
        self.ledger.time_span()
    }

    /// A PDF.
    pub fn trust_sheet(&self) -> Result<Vec<u8>> {
        let trust = self.ledger.trust()?;
        crate::report::trust_sheet(self.genesis(), &trust.signers, &trust.list, self.now())
    }

    /// Hands over to `given`, or to a new key that is kept in the data folder. Returns the old key and the new.
    pub fn rotate_key(&self, given: Option<SigningKey>) -> Result<(PublicKey, PublicKey)> {
        let (mut append, key) = (self.begin()?, given.clone().unwrap_or_else(SigningKey::generate));
        let (old, new, files) = (append.signing_key().public(), key.public(), &self.ledger.files);
        Refused::unless(!append.trust()?.list.is_own(&key.public()), "the workspace has already had that key")?;
        // The key is on disk before anything is signed with it, unless the operator keeps keys elsewhere.
        if given.is_none() || self.config.signing_key.is_none() {
            files.save_key(self.genesis().id, &key)?;
        }
        self.log(&mut append, Action::RotatedKey { fingerprint: key.public().fingerprint() });
        append.push_rotation(key);
        self.keep_checkpoint(append)?;
        files.retire_key(self.genesis().id, old).map(|()| (old, new))
    }

    /// Keeps the current head, so that every later pack lists it.
    pub fn checkpoint(&self) -> Result<Checkpoint> {
        self.keep_checkpoint(self.begin()?)
    }

    /// Records that a backup was restored. Returns the head that was lost and the new one, if anything was lost.
    pub fn accept_restore(&self) -> Result<Option<[Checkpoint; 2]>> {
        self.ledger.accept_restore(&*self.config.clock, self.config.clock_jump)
    }

    /// Keeps a checkpoint because a person asked for one.
    pub fn seal_now(&self) -> Result<Checkpoint> {
        let mut append = self.begin()?;
        self.log(&mut append, Action::Sealed);
        self.keep_checkpoint(append)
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
        append.push(Entry::Activity(Activity { actor: self.actor.clone(), action }).draft(self.genesis()));
    }

    pub(super) fn begin(&self) -> Result<Append<'_>> {
        self.ledger.begin(&*self.config.clock, self.config.clock_jump)
    }
}
