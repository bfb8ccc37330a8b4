//! Importing: records are checked and compressed on all cores, then sealed in batches, each one durable commit.

mod arrival;
mod batch;
mod report;
mod seal;
mod sealer;

use std::{ops::AddAssign, path::Path, thread};

use anyhow::{Error, Result};
use arrival::Arrival;
pub(super) use batch::Batch;
pub use report::ImportReport;
use sealer::Sealer;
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
        let (trust, workspace, mut counts) = (&self.ledger.trust()?, self.genesis(), ImportCounts::default());
        thread::scope(|scope| {
            let mut sealer = Sealer::new(scope, self, trust);
            pipeline(
                |feed| read(&mut Intake(feed)),
                |found: Found| found.examine(|json, record| Arrival::new(json, record, &trust.list, workspace)),
                |(place, arrival)| {
                    match arrival {
                        Ok(arrival) => counts.announce(sealer.add(place, arrival?)?, report),
                        Err(cause) => {
                            let is_skipped = matches!(cause, Unreadable::OtherFile);
                            *(if is_skipped { &mut counts.skipped } else { &mut counts.unreadable }) += 1;
                            report(ImportEvent::Unreadable(&place, &cause));
                        }
                    }
                    anyhow::Ok(())
                },
            )?;
            sealer.finish(|durable| counts.announce(durable, report))?;
            Ok(counts)
        })
    }
}

impl ImportCounts {
    fn announce(&mut self, durable: Vec<seal::Sealed>, report: &mut dyn FnMut(ImportEvent<'_>)) {
        for sealed in &durable {
            self.add(sealed);
            sealed.problem.iter().for_each(|problem| report(ImportEvent::Failed(&sealed.place, problem)));
        }
        if !durable.is_empty() {
            report(ImportEvent::Sealed(self));
        }
    }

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
