//! The queue of packs to build. It is in the database, so a job outlives the process that took it.

use anyhow::Result;
use sqlx::{Row, any::AnyRow};

use super::Session;
use crate::timestamp::Timestamp;

pub struct JobRow {
    pub id: String,
    pub workspace: i64,
    pub request: String,
    pub attempts: i64,
    pub state: JobState,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum JobState {
    Waiting,
    Building {
        percent: u64,
    },
    /// With the pack's closing entry.
    Done(u64),
    Failed(String),
}

macro_rules! columns {
    () => {
        "id, workspace, request, attempts, percent, pack, error"
    };
}

impl Session {
    pub fn add_job(&mut self, id: &str, workspace: i64, request: String, now: Timestamp) -> Result<()> {
        let sql = "INSERT INTO pack_jobs (id, workspace, request, created, lease, attempts, percent) VALUES ($1, $2, $3, $4, 0, 0, 0)";
        self.execute(sql, [id.into(), workspace.into(), request.into(), now.into()])
    }

    pub fn job(&mut self, workspace: i64, id: &str) -> Result<Option<JobRow>> {
        let sql = concat!("SELECT ", columns!(), " FROM pack_jobs WHERE workspace = $1 AND id = $2");
        self.rows(sql, [workspace.into(), id.into()])?.first().map(job).transpose()
    }

    pub fn unfinished_jobs(&mut self, workspace: i64) -> Result<Vec<JobRow>> {
        let sql = concat!(
            "SELECT ",
            columns!(),
            " FROM pack_jobs WHERE workspace = $1 AND pack IS NULL AND error IS NULL ORDER BY created"
        );
        self.rows(sql, [workspace.into()])?.iter().map(job).collect()
    }

    /// Takes the oldest job that no live worker holds.
    pub fn claim_job(&mut self, now: Timestamp, lease: Timestamp) -> Result<Option<JobRow>> {
        // Looking first keeps an idle worker from taking SQLite's write lock.
        let sql =
            "SELECT id FROM pack_jobs WHERE pack IS NULL AND error IS NULL AND lease < $1 ORDER BY created LIMIT 1";
        let Some(row) = self.rows(sql, [now.into()])?.pop() else { return Ok(None) };
        let sql = concat!(
            "UPDATE pack_jobs SET lease = $3, attempts = attempts + 1, percent = 0
             WHERE id = $1 AND lease < $2 AND pack IS NULL AND error IS NULL RETURNING ",
            columns!()
        );
        self.rows(sql, [row.try_get::<String, _>(0)?.into(), now.into(), lease.into()])?.first().map(job).transpose()
    }

    pub fn renew_job(&mut self, id: &str, percent: u64, lease: Timestamp) -> Result<()> {
        self.execute(
            "UPDATE pack_jobs SET percent = $2, lease = $3 WHERE id = $1",
            [id.into(), percent.into(), lease.into()],
        )
    }

    pub fn finish_job(&mut self, id: &str, outcome: Result<u64, String>) -> Result<()> {
        match outcome {
            Ok(pack) => self.execute("UPDATE pack_jobs SET pack = $2 WHERE id = $1", [id.into(), pack.into()]),
            Err(error) => self.execute("UPDATE pack_jobs SET error = $2 WHERE id = $1", [id.into(), error.into()]),
        }
    }
}

fn job(row: &AnyRow) -> Result<JobRow> {
    let attempts = row.try_get(3)?;
    let state = match (row.try_get::<Option<i64>, _>(5)?, row.try_get(6)?) {
        (Some(pack), _) => JobState::Done(pack as u64),
        (None, Some(error)) => JobState::Failed(error),
        (None, None) if attempts == 0 => JobState::Waiting,
        (None, None) => JobState::Building { percent: row.try_get::<i64, _>(4)? as u64 },
    };
    Ok(JobRow { id: row.try_get(0)?, workspace: row.try_get(1)?, request: row.try_get(2)?, attempts, state })
}
