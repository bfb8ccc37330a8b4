//! Events from SDKs, kept until their run is sealed. Every change is made under the workspace's lock.

use anyhow::Result;
use serde::{Deserialize, Serialize};
use sqlx::{Row, any::AnyRow};

use super::{Append, RecordKey, Session, session::Param};
use crate::{digest::Digest, timestamp::Timestamp};

/// What is known of a run, from all of its events so far.
#[derive(Default)]
pub struct SdkRun {
    pub progress: RunProgress,
    /// Of the events that are already sealed.
    pub marks: Vec<Mark>,
}

#[derive(Default, Serialize, Deserialize)]
pub struct RunProgress {
    /// Without those that differ from an earlier one.
    pub events: u64,
    /// The `seq` of its end event.
    pub end: Option<u64>,
    /// At most this much of a record is taken by its events.
    pub bytes: usize,
    /// How many are staged.
    pub staged: usize,
    /// When the oldest of its staged events came.
    pub waiting_since: Option<Timestamp>,
    /// The identity of its latest record, which the next one extends.
    pub sealed: Option<RecordKey>,
}

/// Enough to recognise an event when it is sent again, changed or not.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Mark {
    pub span: i64,
    pub digest: Digest,
}

pub struct StagedEvent {
    pub mark: Mark,
    pub seq: u64,
    /// An earlier event has the same span and other content.
    pub differs: bool,
    pub text: Vec<u8>,
}

impl Session {
    /// The runs that are due to be sealed, in any workspace, longest due first.
    pub fn due_runs(&mut self, now: Timestamp) -> Result<Vec<(i64, Digest)>> {
        let sql = "SELECT workspace, run FROM sdk_runs WHERE due IS NOT NULL AND due <= $1 ORDER BY due LIMIT 100";
        let read = |row: &AnyRow| Ok((row.try_get(0)?, row.try_get::<String, _>(1)?.parse()?));
        self.rows(sql, [now.into()])?.iter().map(read).collect()
    }

    pub fn postpone_run(&mut self, workspace: i64, run: Digest, due: Timestamp) -> Result<()> {
        let sql = "UPDATE sdk_runs SET due = $3 WHERE workspace = $1 AND run = $2 AND due IS NOT NULL";
        self.execute(sql, [workspace.into(), run.into(), due.into()])
    }

    /// How many runs have staged events.
    pub fn waiting_runs(&mut self, workspace: i64) -> Result<u64> {
        // Filtering in the sum keeps SQLite on the small index, and off the workspace's every run.
        let sql = "SELECT COUNT(CASE WHEN workspace = $1 THEN 1 END) FROM sdk_runs WHERE due IS NOT NULL";
        Ok(self.rows(sql, [workspace.into()])?[0].try_get::<i64, _>(0)? as u64)
    }
}

impl Append<'_> {
    pub fn sdk_run(&mut self, run: Digest) -> Result<SdkRun> {
        let sql = "SELECT progress, marks FROM sdk_runs WHERE workspace = $1 AND run = $2";
        let Some(row) = self.session.rows(sql, [self.ledger.number.into(), run.into()])?.pop() else {
            return Ok(SdkRun::default());
        };
        let mark = |bytes: &[u8]| {
            let (span, digest) = bytes.split_at(8);
            Ok(Mark { span: i64::from_be_bytes(span.try_into()?), digest: Digest(digest.try_into()?) })
        };
        Ok(SdkRun {
            progress: serde_json::from_str(&row.try_get::<String, _>(0)?)?,
            marks: row.try_get::<Vec<u8>, _>(1)?.chunks_exact(40).map(mark).collect::<Result<_>>()?,
        })
    }

    pub fn save_sdk_run(&mut self, run: Digest, state: &SdkRun, due: Option<Timestamp>) -> Result<()> {
        let sql = "INSERT INTO sdk_runs (workspace, run, progress, marks, due) VALUES ($1, $2, $3, $4, $5)
                   ON CONFLICT (workspace, run)
                   DO UPDATE SET progress = excluded.progress, marks = excluded.marks, due = excluded.due";
        let marks = state.marks.iter().flat_map(|mark| mark.span.to_be_bytes().into_iter().chain(mark.digest.0));
        let (progress, due) = (serde_json::to_string(&state.progress)?, due.map_or(Param::Int(None), Param::from));
        let params = [self.ledger.number.into(), run.into(), progress.into(), Param::Bytes(marks.collect()), due];
        self.session.execute(sql, params)
    }

    /// The marks of the run's staged events that have one of these spans.
    pub fn staged_marks(&mut self, run: Digest, spans: impl Iterator<Item = i64>) -> Result<Vec<Mark>> {
        let spans = spans.map(|span| span.to_string()).collect::<Vec<_>>().join(",");
        let sql =
            format!("SELECT span, digest FROM staged_events WHERE workspace = $1 AND run = $2 AND span IN ({spans})");
        self.session.rows_built(sql, [self.ledger.number.into(), run.into()])?.iter().map(mark).collect()
    }

    pub fn stage(&mut self, run: Digest, events: Vec<StagedEvent>) -> Result<()> {
        let row = |StagedEvent { mark, seq, differs, text }| {
            let (workspace, differs) = (self.ledger.number.into(), i64::from(differs).into());
            [workspace, run.into(), mark.span.into(), mark.digest.into(), seq.into(), differs, Param::Bytes(text)]
        };
        let rows = events.into_iter().map(row).collect();
        self.session.insert("staged_events (workspace, run, span, digest, seq, differs, body)", rows)
    }

    /// Removes the run's staged events, and returns them in no particular order.
    pub fn take_staged(&mut self, run: Digest) -> Result<Vec<StagedEvent>> {
        let sql =
            "DELETE FROM staged_events WHERE workspace = $1 AND run = $2 RETURNING span, digest, seq, differs, body";
        let read = |row: AnyRow| {
            let (seq, differs) = (row.try_get::<i64, _>(2)? as u64, row.try_get::<i64, _>(3)? != 0);
            Ok(StagedEvent { mark: mark(&row)?, seq, differs, text: row.try_get(4)? })
        };
        self.session.rows(sql, [self.ledger.number.into(), run.into()])?.into_iter().map(read).collect()
    }
}

fn mark(row: &AnyRow) -> Result<Mark> {
    Ok(Mark { span: row.try_get(0)?, digest: row.try_get::<String, _>(1)?.parse()? })
}
