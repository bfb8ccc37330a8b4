//! The sources that are expected to keep sending.

use anyhow::Result;
use sqlx::{Row, any::AnyRow};

use super::{Session, optional_time_at, session::Param, time_at};
use crate::timestamp::Timestamp;

pub struct FeedRow {
    pub name: String,
    pub created: Timestamp,
    /// When it last brought something new.
    pub heard: Option<Timestamp>,
    pub quiet_hours: u32,
    /// Why its latest delivery went wrong.
    pub problem: Option<String>,
}

/// What one delivery tells of its feed's health.
#[derive(Default)]
pub struct Delivery {
    pub is_new: bool,
    pub problem: Option<String>,
}

impl Session {
    /// Adds the feed if it is not known.
    pub fn note_delivery(&mut self, workspace: i64, name: &str, delivery: &Delivery, now: Timestamp) -> Result<()> {
        let sql = "INSERT INTO feeds (workspace, name, created, heard, quiet_hours, problem)
                   VALUES ($1, $2, $3, $4, $5, $6) ON CONFLICT (workspace, name)
                   DO UPDATE SET heard = COALESCE(excluded.heard, feeds.heard), problem = excluded.problem";
        let heard = if delivery.is_new { now.into() } else { Param::Int(None) };
        // The problem may quote its sender, and PostgreSQL refuses NUL in text.
        let problem = delivery.problem.as_deref().unwrap_or_default().replace('\0', "\u{fffd}");
        self.execute(sql, [workspace.into(), name.into(), now.into(), heard, QUIET_HOURS.into(), problem.into()])
    }

    pub fn feeds(&mut self, workspace: i64) -> Result<Vec<FeedRow>> {
        let sql = "SELECT name, created, heard, quiet_hours, problem FROM feeds WHERE workspace = $1";
        let read = |row: &AnyRow| {
            Ok(FeedRow {
                name: row.try_get(0)?,
                created: time_at(row, 1)?,
                heard: optional_time_at(row, 2)?,
                quiet_hours: row.try_get::<i64, _>(3)?.try_into()?,
                problem: Some(row.try_get::<String, _>(4)?).filter(|problem| !problem.is_empty()),
            })
        };
        self.rows(sql, [workspace.into()])?.iter().map(read).collect()
    }

    /// Returns whether the feed is known.
    pub fn set_quiet_hours(&mut self, workspace: i64, name: &str, hours: u32) -> Result<bool> {
        let sql = "UPDATE feeds SET quiet_hours = $3 WHERE workspace = $1 AND name = $2 RETURNING name";
        Ok(!self.rows(sql, [workspace.into(), name.into(), i64::from(hours).into()])?.is_empty())
    }

    /// Returns whether the feed was known.
    pub fn remove_feed(&mut self, workspace: i64, name: &str) -> Result<bool> {
        let sql = "DELETE FROM feeds WHERE workspace = $1 AND name = $2 RETURNING name";
        Ok(!self.rows(sql, [workspace.into(), name.into()])?.is_empty())
    }
}

/// Longer than a weekend, and short enough to be noticed within the week.
const QUIET_HOURS: i64 = 72;
