//! Gathers an import's records into batches. One is sealed while the next fills, so that no core waits for the disk.

use std::{
    mem,
    panic::resume_unwind,
    thread::{Scope, ScopedJoinHandle},
};

use anyhow::Result;

use super::{
    arrival::Arrival,
    seal::{self, Sealed},
};
use crate::{app::Workspace, input::Place, store::Trust};

pub struct Sealer<'scope, 'env> {
    scope: &'scope Scope<'scope, 'env>,
    workspace: &'env Workspace,
    checked_under: &'env Trust,
    filling: Vec<(Place, Arrival)>,
    bytes: usize,
    sealing: Option<ScopedJoinHandle<'scope, Result<Vec<Sealed>>>>,
}

impl<'scope, 'env> Sealer<'scope, 'env> {
    pub fn new(scope: &'scope Scope<'scope, 'env>, workspace: &'env Workspace, checked_under: &'env Trust) -> Self {
        Self { scope, workspace, checked_under, filling: Vec::new(), bytes: 0, sealing: None }
    }

    /// Returns the earlier records that are now known to be durable, which is mostly none.
    pub fn add(&mut self, place: Place, arrival: Arrival) -> Result<Vec<Sealed>> {
        self.bytes += arrival.memory();
        self.filling.push((place, arrival));
        if self.bytes < BATCH_BYTES { Ok(Vec::new()) } else { self.start_next() }
    }

    /// Hands over the last two batches in turn, so that the first is reported even if the second fails.
    pub fn finish(mut self, mut take: impl FnMut(Vec<Sealed>)) -> Result<()> {
        take(self.start_next()?);
        self.start_next().map(take)
    }

    /// Waits for the batch that is being sealed, and returns it.
    fn start_next(&mut self) -> Result<Vec<Sealed>> {
        let join = |thread: ScopedJoinHandle<'_, _>| thread.join().unwrap_or_else(|panic| resume_unwind(panic));
        let sealed = self.sealing.take().map_or(Ok(Vec::new()), join)?;
        let (workspace, trust, batch) = (self.workspace, self.checked_under, mem::take(&mut self.filling));
        self.sealing = (!batch.is_empty()).then(|| self.scope.spawn(move || seal::batch(workspace, batch, trust)));
        self.bytes = 0;
        Ok(sealed)
    }
}

/// Large enough that syncing and rewriting the indexes are a small share of the time, and small enough to hold the lock
/// for under a second.
const BATCH_BYTES: usize = 28 << 20;
