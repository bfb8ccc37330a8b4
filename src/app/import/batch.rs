//! Records that were checked in memory, for callers that seal them in a transaction of their own.

use std::{path::Path, sync::Arc};

use anyhow::{Error, Result};

use super::{ImportEvent, ImportReport, arrival::Arrival, seal};
use crate::{
    app::{Refused, Workspace},
    input::{self, Found, Place, Sink},
    ledger::Genesis,
    store::{Append, RecordKey, Trust},
};

pub struct Batch {
    workspace: Genesis,
    trust: Arc<Trust>,
    arrivals: Vec<(Place, Arrival)>,
    /// So far, only what was unreadable.
    report: ImportReport,
}

impl Batch {
    /// `trust` may be out of date. Sealing notices that, and checks the records again.
    pub fn new(workspace: &Workspace, trust: Arc<Trust>) -> Self {
        Self { workspace: workspace.genesis().clone(), trust, arrivals: Vec::new(), report: ImportReport::default() }
    }

    /// Adds one record, JSON Lines or an array, which must hold something.
    pub fn read(&mut self, name: &str, text: &[u8]) -> Result<()> {
        input::read_json(name, text, self)?;
        let is_empty = self.arrivals.is_empty() && self.report.counts.unreadable == 0;
        Ok(Refused::unless(!is_empty, "found no records to import")?)
    }

    /// Adds one record, and returns its identity unless it is unreadable.
    pub fn add(&mut self, found: Found) -> Result<Option<RecordKey>> {
        match found.examine(|json, record| Arrival::new(json, record, &self.trust.list, &self.workspace)) {
            (place, Ok(arrival)) => {
                let arrival = arrival?;
                let identity = RecordKey::identity(&arrival.entry);
                self.arrivals.push((place, arrival));
                Ok(Some(identity))
            }
            (place, Err(cause)) => {
                self.report.counts.unreadable += 1;
                self.report.list(&ImportEvent::Unreadable(&place, &cause));
                Ok(None)
            }
        }
    }
}

impl Sink<Error> for Batch {
    fn take(&mut self, found: Found) -> Result<()> {
        self.add(found).map(drop)
    }

    fn take_whole(&mut self, _: &str, _: &Path) -> Result<bool> {
        Ok(false)
    }
}

impl Workspace {
    /// Pushes the batches' records in order, and returns a report for each. They are durable once `append` commits.
    pub(in crate::app) fn seal_batches(
        &self,
        append: &mut Append<'_>,
        mut batches: Vec<Batch>,
    ) -> Result<Vec<ImportReport>> {
        // Sealing costs a few queries however many records it takes, so batches share it where they can.
        for alike in batches.chunk_by_mut(|a, b| a.trust.revision == b.trust.revision) {
            let sizes: Vec<_> = alike.iter().map(|batch| batch.arrivals.len()).collect();
            let arrivals: Vec<_> = alike.iter_mut().flat_map(|batch| batch.arrivals.drain(..)).collect();
            if arrivals.is_empty() {
                continue;
            }
            append.flush()?;
            let mut outcomes = seal::within(self, append, arrivals, &alike[0].trust)?.into_iter();
            for (Batch { report, .. }, size) in alike.iter_mut().zip(sizes) {
                for sealed in outcomes.by_ref().take(size) {
                    report.counts.add(&sealed);
                    sealed.problem.inspect(|problem| report.list(&ImportEvent::Failed(&sealed.place, problem)));
                }
            }
        }
        Ok(batches.into_iter().map(|batch| batch.report).collect())
    }
}
