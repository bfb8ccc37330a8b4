//! A program that is sending evidence.

use std::{
    collections::HashMap,
    sync::{Arc, Mutex},
    time::{Duration, Instant},
};

use anyhow::{Error, Result};
use chrono::TimeDelta;

use super::{
    Portal, Program, Submitted, Ticket, TokenRefused,
    group::{Staging, Work},
    inbox::Inbox,
    locked,
};
use crate::{
    app::{ImportReport, Ingested, NotFound, Token, import::Batch, sdk::Events},
    digest::Digest,
    input::Sink,
    ledger::TokenScope,
    store::Trust,
};

/// It is kept between requests, which spares each its own look-ups. That is safe only because the token and the
/// trusted keys are read again under the lock, before anything is kept.
pub struct Submitter {
    program: Arc<Program>,
    trust: Arc<Trust>,
    inbox: Arc<Inbox>,
}

/// By the token's hash, each with when it was last looked up.
#[derive(Default)]
pub(super) struct Recent(Mutex<HashMap<Digest, (Instant, Arc<Submitter>)>>);

impl Portal {
    pub fn submitter(&self, program: Program) -> Result<Arc<Submitter>> {
        program.may(TokenScope::Submit).then_some(()).ok_or(NotFound)?;
        let (workspace, id) = (&program.workspace, program.token.id);
        let trust = Arc::new(workspace.ledger.trust()?);
        let start = || Inbox::start(workspace.clone());
        let inbox = locked(&self.inboxes).entry(workspace.ledger.number).or_insert_with(start).clone();
        let submitter = Arc::new(Submitter { program: Arc::new(program), trust, inbox });
        locked(&self.submitters.0).insert(id, (Instant::now(), submitter.clone()));
        Ok(submitter)
    }

    /// It never blocks. Once a second it sends one caller to look the token up again, while the others carry on.
    pub fn recent_submitter(&self, token: &Token) -> Option<Arc<Submitter>> {
        let mut recent = locked(&self.submitters.0);
        let (read, submitter) = recent.get_mut(&token.hash())?;
        if read.elapsed() < Duration::from_secs(1) {
            return Some(submitter.clone());
        }
        *read = Instant::now();
        None
    }

    pub(super) fn forget_submitter(&self, token: &Token) {
        locked(&self.submitters.0).remove(&token.hash());
    }
}

impl Submitter {
    /// Takes one record, JSON Lines or an array. It uses the processor, but never waits.
    pub fn submit_records(&self, text: &[u8]) -> Result<Ticket<ImportReport>> {
        self.inbox.post(&self.program, text.len(), |answer| {
            let mut batch = self.batch();
            batch.read("request", text).map(|()| Work::Records(batch, answer))
        })
    }

    /// Takes an SDK's body of `size` bytes, which is read only if there is room. A run that then stays `idle` for that
    /// long is sealed as it is.
    pub fn submit_events(
        &self,
        (size, read): (usize, impl FnOnce() -> Result<Vec<u8>>),
        idle: TimeDelta,
    ) -> Result<Ticket<Ingested>> {
        self.inbox.post(&self.program, size, |answer| {
            Ok(Work::Events(Staging { events: Events::read(&read()?)?, idle, completed: self.batch() }, answer))
        })
    }

    /// Imports more than is held in memory, in commits of its own.
    pub fn import(&self, read: impl FnOnce(&mut dyn Sink<Error>) -> Result<()>) -> Result<Submitted<ImportReport>> {
        let Program { workspace, token } = &*self.program;
        workspace.ledger.database.session()?.live_token(token.id, workspace.now())?.ok_or(TokenRefused)?;
        let outcome = workspace.import_reporting(read, &mut |_| {})?;
        workspace.note_import(&token.name, &outcome)?;
        Ok(Submitted { outcome, head: workspace.ledger.head()? })
    }

    fn batch(&self) -> Batch {
        Batch::new(&self.program.workspace, self.trust.clone())
    }
}
