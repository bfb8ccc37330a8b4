//! Work that no request waits for: building packs, sealing idle runs, and hourly checkpoints.

use std::{
    sync::{
        Arc, Condvar, Mutex, PoisonError,
        atomic::{AtomicU64, Ordering},
        mpsc::{self, RecvTimeoutError},
    },
    thread,
    time::Duration,
};

use anyhow::{Error, Result, bail};
use chrono::{TimeDelta, Timelike};

use super::{Portal, locked, packs::JobRequest};
use crate::{app::Refused, ledger::audit::Fault, store::JobRow};

/// Wakes the worker when a job is added.
#[derive(Default)]
pub(super) struct Bell(Mutex<bool>, Condvar);

impl Bell {
    pub fn ring(&self) {
        *locked(&self.0) = true;
        self.1.notify_all();
    }

    fn wait(&self, at_most: Duration) {
        let waited = self.1.wait_timeout_while(locked(&self.0), at_most, |has_rung| !*has_rung);
        *waited.unwrap_or_else(PoisonError::into_inner).0 = false;
    }
}

impl Portal {
    /// Starts the workers, which run until [`Portal::wind_down`]. `complain` is told of each failure.
    pub fn start_workers(self: &Arc<Self>, complain: fn(&Error)) {
        let builder = self.clone();
        thread::spawn(move || {
            while let Some(had_job) = builder.shift.work(|| builder.run_next_job(complain)) {
                if !had_job.inspect_err(complain).unwrap_or(false) {
                    builder.jobs.wait(HEARTBEAT);
                }
            }
        });
        let sweeper = self.clone();
        thread::spawn(move || {
            while let Some(had_runs) = sweeper.shift.work(|| sweeper.seal_idle_runs(complain)) {
                if !had_runs.inspect_err(complain).unwrap_or(false) {
                    thread::sleep(HEARTBEAT);
                }
            }
        });
        let sealer = self.clone();
        thread::spawn(move || {
            let hour = || sealer.now().utc().timestamp().div_euclid(3600);
            let mut sealed = None;
            loop {
                if sealed.replace(hour()) != sealed {
                    sealer.shift.work(|| sealer.keep_checkpoints(complain));
                }
                thread::sleep(HEARTBEAT);
            }
        });
    }

    /// A workspace with nothing new keeps the checkpoint that it has. Expired texts go once a day, since
    /// that rewrites the database.
    fn keep_checkpoints(&self, complain: fn(&Error)) {
        for workspace in self.all_workspaces().inspect_err(complain).unwrap_or_default() {
            if workspace.now().utc().hour() == 0 {
                workspace.erase_expired().inspect_err(complain).ok();
            }
            workspace.checkpoint().inspect_err(complain).ok();
        }
    }

    /// Returns whether there was a job.
    fn run_next_job(&self, complain: fn(&Error)) -> Result<bool> {
        let session = || self.deployment.database.session();
        let Some(job) = session()?.claim_job(self.now(), self.now().plus(LEASE))? else { return Ok(false) };
        let (percent, (done, is_done)) = (AtomicU64::new(0), mpsc::channel::<()>());
        let built = thread::scope(|scope| {
            let builder = scope.spawn(|| {
                let _signals_when_dropped = done;
                self.build(&job, &percent)
            });
            while is_done.recv_timeout(HEARTBEAT) == Err(RecvTimeoutError::Timeout) {
                let renew = || session()?.renew_job(&job.id, percent.load(Ordering::Relaxed), self.now().plus(LEASE));
                renew().inspect_err(complain).ok();
            }
            builder.join().unwrap_or_else(|_| bail!("building a pack panicked"))
        });
        if let Ok(pack) = built {
            tracing::info!(pack, attempt = job.attempts, "pack built");
        }
        let told = |error: Error| match (error.downcast_ref::<Fault>(), error.downcast_ref::<Refused>()) {
            (Some(fault), _) => format!("the ledger failed a check ({fault})"),
            (_, Some(refused)) => refused.to_string(),
            _ => "the server could not finish it; its log has the cause".into(),
        };
        session()?.finish_job(&job.id, built.inspect_err(complain).map_err(told)).map(|()| true)
    }

    /// A job that was cut off starts again from a new closing entry.
    fn build(&self, job: &JobRow, percent: &AtomicU64) -> Result<u64> {
        Refused::unless(job.attempts <= 3, "the server stopped three times while building it")?;
        let JobRequest { actor, order } = serde_json::from_str(&job.request)?;
        // Writing the entries is most of the work; the rest is deriving the results.
        let report = |done: u64, all: u64| percent.store(done * 80 / all, Ordering::Relaxed);
        Ok(self.workspace(job.workspace)?.acting_as(actor).issue_pack(order.request(), None, &report)?.closing)
    }
}

const HEARTBEAT: Duration = Duration::from_secs(1);
/// How long after its last heartbeat a job is given to another worker, or to this one after a restart.
const LEASE: TimeDelta = TimeDelta::seconds(10);
