//! What `pull` has listed and copied. It is all in the database, so a pull that was cut off carries on.

use anyhow::Result;
use serde::{Deserialize, Serialize};
use sqlx::{Row, any::AnyRow};

use super::{Session, optional_time_at, session::Param, time_at};
use crate::{digest::Digest, timestamp::Timestamp};

/// One Runback deployment, as one workspace knows it.
#[derive(Clone, Copy)]
pub struct PullSource<'a> {
    pub workspace: i64,
    pub address: &'a str,
}

/// A window of start times, which is listed from its end backwards.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Listing {
    /// Nothing before this was asked for, so no overlap reaches behind it.
    pub earliest: Option<Timestamp>,
    pub from: Option<Timestamp>,
    pub to: Timestamp,
    /// The end of the part that is still to be listed.
    pub remaining: Option<Timestamp>,
}

pub struct PulledRun {
    pub id: String,
    pub started: Timestamp,
    /// When it was first copied.
    pub copied: Option<Timestamp>,
    /// When to download it next.
    pub due: Option<Timestamp>,
    pub loss: Option<Loss>,
}

/// Why a run could never be copied.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Loss {
    /// It is still listed, but has no events.
    Pruned,
    Deleted,
}

impl Loss {
    pub fn name(self) -> &'static str {
        match self {
            Self::Pruned => "pruned",
            Self::Deleted => "deleted",
        }
    }
}

impl Session {
    pub fn listing(&mut self, source: PullSource<'_>) -> Result<Option<Listing>> {
        let row = self.rows("SELECT listing FROM pull_sources WHERE workspace = $1 AND source = $2", source.key())?;
        row.first().map(|row| Ok(serde_json::from_str(&row.try_get::<String, _>(0)?)?)).transpose()
    }

    /// Keeps a page of runs, each an id, a start and a summary's hash, together with the place that was reached.
    pub fn save_listed<'a>(
        &mut self,
        source: PullSource<'_>,
        runs: impl Iterator<Item = (&'a str, Timestamp, Digest)>,
        listing: &Listing,
    ) -> Result<()> {
        self.lock(source.workspace)?;
        for (id, started, summary) in runs {
            let sql = "INSERT INTO pulled_runs (workspace, source, run, id, started, summary, due, loss)
                       VALUES ($1, $2, $3, $4, $5, $6, 0, '') ON CONFLICT (workspace, source, run)
                       DO UPDATE SET started = excluded.started, summary = excluded.summary, due = 0
                       WHERE pulled_runs.summary <> excluded.summary";
            let run = [Digest::of(id).into(), Param::Bytes(id.into()), started.into(), summary.prefix().into()];
            self.execute(sql, source.key().chain(run))?;
        }
        let sql = "INSERT INTO pull_sources (workspace, source, listing) VALUES ($1, $2, $3)
                   ON CONFLICT (workspace, source) DO UPDATE SET listing = excluded.listing";
        self.execute(sql, source.key().chain([serde_json::to_string(listing)?.into()]))?;
        self.commit()
    }

    /// Those never tried come first, and among them the oldest, which retention will take first.
    pub fn runs_to_pull(&mut self, source: PullSource<'_>, before: Timestamp, limit: u64) -> Result<Vec<PulledRun>> {
        let sql = "SELECT id, started, copied, due, loss FROM pulled_runs
                   WHERE workspace = $1 AND source = $2 AND due IS NOT NULL AND due < $3 ORDER BY due, started LIMIT $4";
        self.rows(sql, source.key().chain([before.into(), limit.into()]))?.iter().map(pulled_run).collect()
    }

    pub fn save_pulled(&mut self, source: PullSource<'_>, run: &PulledRun) -> Result<()> {
        let sql = "UPDATE pulled_runs SET copied = $4, due = $5, loss = $6
                   WHERE workspace = $1 AND source = $2 AND run = $3";
        let [copied, due] = [run.copied, run.due].map(|time| time.map_or(Param::Int(None), Param::from));
        let loss = run.loss.map_or("", Loss::name).into();
        self.execute(sql, source.key().chain([Digest::of(&run.id).into(), copied, due, loss]))
    }

    /// Oldest first.
    pub fn lost_runs(&mut self, source: PullSource<'_>) -> Result<Vec<PulledRun>> {
        let sql = "SELECT id, started, copied, due, loss FROM pulled_runs
                   WHERE workspace = $1 AND source = $2 AND loss <> '' ORDER BY started";
        self.rows(sql, source.key())?.iter().map(pulled_run).collect()
    }

    pub fn count_lost_runs(&mut self, source: PullSource<'_>) -> Result<u64> {
        let sql = "SELECT COUNT(*) FROM pulled_runs WHERE workspace = $1 AND source = $2 AND loss <> ''";
        Ok(self.rows(sql, source.key())?[0].try_get::<i64, _>(0)? as u64)
    }
}

impl PullSource<'_> {
    fn key(self) -> impl Iterator<Item = Param> {
        [self.workspace.into(), self.address.into()].into_iter()
    }
}

fn pulled_run(row: &AnyRow) -> Result<PulledRun> {
    let loss: String = row.try_get(4)?;
    Ok(PulledRun {
        id: String::from_utf8(row.try_get(0)?)?,
        started: time_at(row, 1)?,
        copied: optional_time_at(row, 2)?,
        due: optional_time_at(row, 3)?,
        loss: [Loss::Pruned, Loss::Deleted].into_iter().find(|known| known.name() == loss),
    })
}
