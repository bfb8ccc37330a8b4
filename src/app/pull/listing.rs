//! Lists a window of runs without missing one.
//!
//! Runback's list has no cursor, and its offsets shift as runs come and go. So each page asks for the runs up to
//! the oldest start on the page before, and offsets are used only among runs that share one instant.

use std::collections::HashMap;

use anyhow::{Context, Result, bail, ensure};
use chrono::{SubsecRound, TimeDelta};

use super::PullRequest;
use crate::{
    app::Workspace,
    remote::runback::{ListedRun, Runback},
    store::Listing,
    timestamp::Timestamp,
};

impl Workspace {
    pub(super) fn list_runs(&self, PullRequest { source, since, overlap }: &PullRequest<'_>) -> Result<()> {
        let last = self.ledger.database.session()?.listing(self.pull_source(source.address()))?;
        if let Some(cut_off) = last.filter(|last| last.remaining.is_some()) {
            self.list_window(source, cut_off)?;
        }
        // Runback keeps microseconds. The end is fixed now, so that new runs cannot keep the window open.
        let to = Timestamp::new(self.now().utc().trunc_subsecs(6)).context("the clock is out of range")?;
        let (earliest, from) = match last {
            None => (*since, *since),
            Some(last) => {
                let next = Some(last.to.min(to).plus(-*overlap)).max(last.earliest);
                // A later `since` must not skip what lies between it and the last window.
                since.map_or((last.earliest, next), |since| (last.earliest.min(Some(since)), next.min(Some(since))))
            }
        };
        self.list_window(source, Listing { earliest, from, to, remaining: Some(to) })
    }

    fn list_window(&self, source: &Runback, mut listing: Listing) -> Result<()> {
        while let Some(to) = listing.remaining {
            let (runs, remaining) = next_page(source, listing.from, to).context("cannot list the runs")?;
            listing.remaining = remaining.filter(|remaining| listing.from <= Some(*remaining));
            let runs = runs.iter().map(|run| (run.id.as_str(), run.started, run.summary));
            self.ledger.database.session()?.save_listed(self.pull_source(source.address()), runs, &listing)?;
        }
        Ok(())
    }
}

/// Some of the newest runs within the bounds, and the end of what is left to list.
fn next_page(source: &Runback, from: Option<Timestamp>, to: Timestamp) -> Result<(Vec<ListedRun>, Option<Timestamp>)> {
    let page = source.list(from, to, 0)?;
    let Some(oldest) = page.runs.iter().map(|run| run.started).min().filter(|_| page.is_full) else {
        return Ok((page.runs, None));
    };
    ensure!(oldest <= to, "the server listed runs that started after the time asked for");
    match oldest < to {
        true => Ok((page.runs, Some(oldest))),
        false => Ok((all_at(source, to)?, Some(to.plus(-TimeDelta::microseconds(1))))),
    }
}

/// Every run that started at this instant. Their order may change between requests, but the last page shows how many
/// there are, so the pages are read again until that many were seen.
fn all_at(source: &Runback, instant: Timestamp) -> Result<Vec<ListedRun>> {
    const PASSES: usize = 50;
    let mut seen = HashMap::new();
    for _ in 0..PASSES {
        let (mut count, mut is_full) = (0, true);
        while is_full {
            let page = source.list(Some(instant), instant, count)?;
            (count, is_full) = (count + page.runs.len(), page.is_full);
            seen.extend(page.runs.into_iter().map(|run| (run.id.clone(), run)));
            ensure!(count <= seen.len() * PASSES, "the server gives the same page whatever the offset");
        }
        // A whole page of them was just listed, so an empty answer is not believed.
        if count > 0 && seen.len() >= count {
            return Ok(seen.into_values().collect());
        }
    }
    bail!("too many runs started at {instant} for the server's unordered pages to show them all")
}
