//! Signs of life during long work, on standard error.

use std::{
    sync::{Arc, Mutex, PoisonError, mpsc},
    thread,
    time::{Duration, Instant},
};

use indicatif::ProgressBar;

use super::output::warn;
use crate::text::{counted, with_commas};

/// A live line on a terminal. In a log, a line every ten seconds. It goes on through work that reports nothing.
pub struct Progress {
    line: Arc<Line>,
    /// Dropping it ends the log's thread.
    _running: mpsc::Sender<()>,
}

impl Progress {
    pub fn new(doing: &'static str) -> Self {
        let (spinner, (running, ended)) = (ProgressBar::new_spinner().with_message(doing), mpsc::channel());
        if spinner.is_hidden() {
            let spinner = spinner.clone();
            let log = move || {
                while ended.recv_timeout(LOG_EVERY) == Err(mpsc::RecvTimeoutError::Timeout) && !spinner.is_finished() {
                    warn(format_args!("{} ({} s)", spinner.message(), spinner.elapsed().as_secs()));
                }
            };
            // The work matters more than news of it.
            thread::Builder::new().spawn(log).ok();
        } else {
            spinner.enable_steady_tick(DRAW_EVERY);
        }
        Self { line: Arc::new(Line { spinner, updated: Mutex::new(Instant::now()) }), _running: running }
    }

    /// For as long as `work` runs.
    #[cfg(feature = "operator")]
    pub fn during<T>(doing: &'static str, work: impl FnOnce(&Self) -> T) -> T {
        work(&Self::new(doing))
    }

    pub fn update(&self, message: impl FnOnce() -> String) {
        self.line.update(message);
    }

    /// Takes the ledger entries done, and their number.
    pub fn counter(&self, verb: &'static str) -> impl Fn(u64, u64) + Send + Sync + use<> {
        let line = self.line.clone();
        move |done, all| line.update(|| format!("{verb} {} of {}", with_commas(done), counted(all, "entry")))
    }

    /// Takes the live line away while `write` runs.
    pub fn pause<T>(&self, write: impl FnOnce() -> T) -> T {
        self.line.spinner.suspend(write)
    }

    pub fn finish(&self) {
        self.line.spinner.finish_and_clear();
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        self.finish();
    }
}

struct Line {
    spinner: ProgressBar,
    updated: Mutex<Instant>,
}

impl Line {
    fn update(&self, message: impl FnOnce() -> String) {
        let mut updated = self.updated.lock().unwrap_or_else(PoisonError::into_inner);
        if updated.elapsed() >= DRAW_EVERY {
            *updated = Instant::now();
            self.spinner.set_message(message());
        }
    }
}

const DRAW_EVERY: Duration = Duration::from_millis(100);
const LOG_EVERY: Duration = Duration::from_secs(10);
