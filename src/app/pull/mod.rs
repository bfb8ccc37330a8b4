//! Copies runs from a Runback deployment. Listing notes each run as wanted, and downloading works through those.
//! Both keep their place in the database, and neither keeps the key.

mod download;
mod listing;

use anyhow::Result;
use chrono::TimeDelta;
use serde::Serialize;

use super::{ImportCounts, Workspace};
use crate::{
    remote::runback::{KeyRefused, Runback},
    store::{Delivery, PullSource, PulledRun},
    text::{counted, shortened},
    timestamp::Timestamp,
};

pub struct PullRequest<'a> {
    pub source: &'a Runback,
    /// Lists from here, whatever was listed before. Without it, the first pull lists everything.
    pub since: Option<Timestamp>,
    /// How far each window reaches back into the one before, for runs that are reported long after they start.
    pub overlap: TimeDelta,
}

#[derive(Default, Serialize)]
pub struct PullReport {
    #[serde(flatten)]
    pub counts: ImportCounts,
    /// Runs that have not ended, or lack events. A later pull returns to them.
    pub running: u64,
    /// Runs found to be pruned or deleted before they could be copied.
    pub lost: u64,
    /// Runs that could not be downloaded. The next pull tries them again.
    pub postponed: u64,
}

impl Workspace {
    /// `warn` is told of each run that failed its checks, was lost or was postponed.
    pub fn pull(&self, request: &PullRequest<'_>, warn: &mut dyn FnMut(&str)) -> Result<PullReport> {
        let (mut report, source) = (PullReport::default(), self.pull_source(request.source.address()));
        // What is already known to be wanted is fetched even if the list fails, since retention does not wait.
        let pulled = match self.list_runs(request) {
            Err(error) if error.is::<KeyRefused>() => Err(error),
            listed => self.download_runs(request.source, &mut report, warn).and(listed),
        };
        let problem = match &pulled {
            Err(error) => Some(shortened(&format!("{error:#}"), 200)),
            Ok(()) => {
                (report.postponed > 0).then(|| format!("{} could not be copied", counted(report.postponed, "run")))
            }
        };
        let delivery = Delivery { is_new: report.counts.new > 0, problem };
        let noted = (self.ledger.database.session())
            .and_then(|mut session| session.note_delivery(source.workspace, source.address, &delivery, self.now()));
        pulled.and(noted).map(|()| report)
    }

    /// The runs whose events were gone before they could be copied, oldest first.
    pub fn lost_runs(&self, address: &str) -> Result<Vec<PulledRun>> {
        let (mut session, source) = (self.ledger.database.session()?, self.pull_source(address));
        anyhow::ensure!(session.listing(source)?.is_some(), "nothing was ever pulled from {address}");
        session.lost_runs(source)
    }

    fn pull_source<'a>(&self, address: &'a str) -> PullSource<'a> {
        PullSource { workspace: self.ledger.number, address }
    }
}
