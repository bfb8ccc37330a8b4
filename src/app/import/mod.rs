//! Importing: records are checked and compressed on all cores, then sealed in batches, each one durable commit.

mod arrival;
mod batch;
mod report;
mod seal;

use std::{
    mem,
    ops::AddAssign,
    panic::resume_unwind,
    path::Path,
    thread::{self, ScopedJoinHandle},
};

use anyhow::{Error, Result};
use arrival::Arrival;
pub(super) use batch::Batch;
pub use report::ImportReport;
use serde::Serialize;

use super::Workspace;
use crate::{
    input::{Found, Place, Sink, Unreadable},
    keys::Verdict,
    pack::is_pack,
    parallel::{Feed, pipeline},
    record::Problem,
};

/// Each record that was read is new or a duplicate. Either way it may also be unconfirmed or failed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, utoipa::ToSchema)]
pub struct ImportCounts {
    pub new: u64,
    pub duplicate: u64,
    pub unconfirmed: u64,
    pub failed: u64,
    pub unreadable: u64,
    /// New records that have other content than an earlier one with their id.
    pub conflicts: u64,
    /// Files of other types, in folders and ZIPs.
    pub skipped: u64,
}

pub enum ImportEvent<'a> {
    Failed(&'a Place, &'a Problem),
    Unreadable(&'a Place, &'a Unreadable),
    /// These are durable.
    Sealed(&'a ImportCounts),
}

impl Workspace {
    /// Imports whatever `read` finds. If it fails, what was sealed so far stays, and repeating it adds only the rest.
    pub fn import(
        &self,
        read: impl FnOnce(&mut dyn Sink<Error>) -> Result<()>,
        report: &mut dyn FnMut(ImportEvent<'_>),
    ) -> Result<ImportCounts> {
        let (trust, workspace) = (&self.ledger.trust()?, self.genesis());
        let (mut counts, mut batch, mut batch_bytes) = (ImportCounts::default(), Vec::new(), 0);
        thread::scope(|scope| {
            // One batch is sealed while the next is checked, so that no core waits for the disk.
            let mut sealing: Option<ScopedJoinHandle<'_, Result<Vec<seal::Sealed>>>> = None;
            let mut seal = |batch: Vec<_>, counts: &mut ImportCounts, report: &mut dyn FnMut(ImportEvent<'_>)| {
                if let Some(earlier) = sealing.take() {
                    for sealed in earlier.join().unwrap_or_else(|panic| resume_unwind(panic))? {
                        counts.add(&sealed);
                        sealed.problem.inspect(|problem| report(ImportEvent::Failed(&sealed.place, problem)));
                    }
                    report(ImportEvent::Sealed(counts));
                }
                sealing = (!batch.is_empty()).then(|| scope.spawn(move || seal::batch(self, batch, trust)));
                anyhow::Ok(())
            };
            pipeline(
                |feed| read(&mut Intake(feed)),
                |found: Found| found.examine(|json, record| Arrival::new(json, record, &trust.list, workspace)),
                |(place, arrival)| {
                    match arrival {
                        Ok(arrival) => {
                            let arrival = arrival?;
                            batch_bytes += arrival.memory();
                            batch.push((place, arrival));
                        }
                        Err(cause) => {
                            let is_skipped = matches!(cause, Unreadable::OtherFile);
                            *(if is_skipped { &mut counts.skipped } else { &mut counts.unreadable }) += 1;
                            report(ImportEvent::Unreadable(&place, &cause));
                        }
                    }
                    if batch_bytes >= BATCH_BYTES {
                        batch_bytes = 0;
                        seal(mem::take(&mut batch), &mut counts, report)?;
                    }
                    anyhow::Ok(())
                },
            )?;
            [batch, Vec::new()].into_iter().try_for_each(|batch| seal(batch, &mut counts, report))
        })?;
        Ok(counts)
    }
}

impl ImportCounts {
    fn add(&mut self, sealed: &seal::Sealed) {
        *(if sealed.fate == seal::Fate::Duplicate { &mut self.duplicate } else { &mut self.new }) += 1;
        self.conflicts += u64::from(sealed.fate == seal::Fate::Conflict);
        self.unconfirmed += u64::from(sealed.verdict == Verdict::Unverified);
        self.failed += u64::from(sealed.verdict == Verdict::Invalid);
    }
}

impl AddAssign for ImportCounts {
    fn add_assign(&mut self, Self { new, duplicate, unconfirmed, failed, unreadable, conflicts, skipped }: Self) {
        self.new += new;
        self.duplicate += duplicate;
        self.unconfirmed += unconfirmed;
        self.failed += failed;
        self.unreadable += unreadable;
        self.conflicts += conflicts;
        self.skipped += skipped;
    }
}

struct Intake<'a>(Feed<'a, Found, Error>);

impl Sink<Error> for Intake<'_> {
    fn take(&mut self, found: Found) -> Result<()> {
        let size = found.size();
        (self.0)(found, size)
    }

    fn take_whole(&mut self, name: &str, path: &Path) -> Result<bool> {
        match is_pack(path) {
            true => self.take(Found { place: Place::whole(name), content: Err(Unreadable::Pack) }).map(|()| true),
            false => Ok(false),
        }
    }
}

/// Large enough that syncing and rewriting the indexes are a small share of the time, and small enough to hold the lock
/// for under a second.
const BATCH_BYTES: usize = 28 << 20;
