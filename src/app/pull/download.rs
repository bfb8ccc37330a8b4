//! Downloads the runs that are due. Each group's records are sealed in the transaction that marks them as copied.

use std::{sync::Arc, thread};

use anyhow::{Result, anyhow, ensure};
use chrono::TimeDelta;

use super::PullReport;
use crate::{
    app::{Workspace, import::Batch},
    input::{Found, Place},
    ledger::Action,
    remote::runback::{Download, KeyRefused, Runback},
    store::{Loss, PulledRun},
    text::shortened,
    timestamp::Timestamp,
};

impl Workspace {
    pub(super) fn download_runs(
        &self,
        runback: &Runback,
        report: &mut PullReport,
        warn: &mut dyn FnMut(&str),
    ) -> Result<()> {
        let (source, began) = (self.pull_source(runback.address()), self.now());
        let trust = Arc::new(self.ledger.trust()?);
        let mut failures_in_a_row = 0;
        loop {
            let mut runs = self.ledger.database.session()?.runs_to_pull(source, began, GROUP)?;
            if runs.is_empty() {
                return Ok(());
            }
            let (mut batch, mut lost, mut bytes, mut tried) = (Batch::new(self, trust.clone()), 0, 0, 0);
            for some in runs.chunks_mut(AT_ONCE) {
                if bytes >= GROUP_BYTES || failures_in_a_row >= MOST_FAILURES {
                    break;
                }
                tried += some.len();
                for (download, run) in download_all(runback, some).into_iter().zip(some) {
                    let (name, was_lost) = (format!("run {}", shortened(&run.id, 80)), run.loss.is_some());
                    // Being due at `began` or later keeps a run out of the rest of this pull.
                    let now = self.now().max(began);
                    failures_in_a_row = if download.is_err() { failures_in_a_row + 1 } else { 0 };
                    match download {
                        Err(error) if error.is::<KeyRefused>() => return Err(error),
                        Err(error) => {
                            warn(&format!("{name}: not copied: {error:#}"));
                            (run.due, report.postponed) = (Some(now), report.postponed + 1);
                        }
                        Ok(download) => {
                            run.advance(&download, now);
                            report.running += u64::from(run.due.is_some());
                            if let Download::Record { text, .. } = download {
                                bytes += text.len();
                                batch.add(Found { place: Place::whole(&name), content: Ok(text) })?;
                            }
                        }
                    }
                    if let Some(loss) = run.loss.filter(|_| !was_lost) {
                        warn(&format!("{name}: {} before it could be copied", loss.name()));
                        lost += 1;
                    }
                }
            }

            let mut append = self.begin()?;
            let sealed = self.seal_batches(&mut append, vec![batch])?.remove(0);
            runs[..tried].iter().try_for_each(|run| append.session().save_pulled(source, run))?;
            // An eventless record vouches for nothing and is not kept, but the ledger says that evidence was lost.
            if lost > 0 {
                self.log(&mut append, Action::FoundRunsLost { runs: lost });
            }
            append.commit()?;
            sealed.problems.iter().for_each(|problem| warn(problem));
            report.counts += sealed.counts;
            report.lost += lost;
            ensure!(failures_in_a_row < MOST_FAILURES, "stopped after {failures_in_a_row} downloads in a row failed");
        }
    }
}

impl PulledRun {
    fn advance(&mut self, download: &Download, now: Timestamp) {
        (self.due, self.loss) = match download {
            Download::Record { has_ended, has_gaps, .. } => {
                // A crashed agent's run never ends, so the longer it has been running the less often it is asked for.
                let watched = now.utc() - self.copied.get_or_insert(now).utc();
                let may_grow = !has_ended || (*has_gaps && watched < TimeDelta::days(1));
                (may_grow.then(|| now.plus((watched / 4).max(TimeDelta::zero()))), None)
            }
            _ if self.copied.is_some() => (None, None),
            // No plan prunes this soon, so its first events are still on their way.
            Download::NoEvents if now < self.started.plus(TimeDelta::days(1)) => (Some(now), None),
            Download::NoEvents => (None, Some(Loss::Pruned)),
            Download::Deleted => (None, Some(Loss::Deleted)),
        };
    }
}

fn download_all(runback: &Runback, runs: &[PulledRun]) -> Vec<Result<Download>> {
    thread::scope(|scope| {
        let threads: Vec<_> = runs.iter().map(|run| scope.spawn(|| runback.download(&run.id))).collect();
        threads
            .into_iter()
            .map(|thread| thread.join().unwrap_or_else(|_| Err(anyhow!("a download panicked"))))
            .collect()
    })
}

const AT_ONCE: usize = 4;
/// Runs in one commit.
const GROUP: u64 = 100;
const GROUP_BYTES: usize = 16 << 20;
/// By then it is the server that is broken, and not the runs.
const MOST_FAILURES: usize = 12;
