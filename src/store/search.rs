//! Finding records through their index.

use std::collections::HashMap;

use anyhow::Result;
use sqlx::{Row, any::AnyRow};

use super::{Ledger, StoredRecord, records::stored_record, session::Param, time_at};
use crate::{digest::Digest, keys::Verdict, period::Period, record::Ending, timestamp::Timestamp};

#[derive(Clone, Default)]
pub struct RecordFilter {
    /// Empty for any time.
    pub periods: Vec<Period>,
    /// Empty for every agent.
    pub agents: Vec<Digest>,
    pub ending: Option<Ending>,
    pub verdict: Option<Verdict>,
    /// What the id starts with.
    pub id: Option<String>,
}

/// A place in the list, which runs from the newest record to the oldest.
#[derive(Clone, Copy)]
pub struct Cursor {
    pub at_micros: i64,
    pub seq: i64,
}

pub struct ListedRecord {
    pub record: StoredRecord,
    /// As the index has it.
    pub verdict: Verdict,
}

impl Ledger {
    /// The positions of the next `limit` matches after `after`.
    pub fn search(&self, filter: &RecordFilter, after: Option<Cursor>, limit: usize) -> Result<Vec<u64>> {
        let (mut condition, params) = filter.condition(self.number);
        if let Some(Cursor { at_micros, seq }) = after {
            condition += &format!(" AND at <= {at_micros} AND (at < {at_micros} OR seq < {seq})");
        }
        self.positions(
            format!("SELECT seq FROM records WHERE {condition} ORDER BY at DESC, seq DESC LIMIT {limit}"),
            params,
        )
    }

    /// The latest `limit` matches in ledger order, before the entry `before`.
    pub fn records_before(&self, filter: &RecordFilter, before: u64, limit: usize) -> Result<Vec<u64>> {
        let (condition, params) = filter.condition(self.number);
        self.positions(
            format!("SELECT seq FROM records WHERE {condition} AND seq < {before} ORDER BY seq DESC LIMIT {limit}"),
            params,
        )
    }

    /// The latest `limit` records under exactly this id.
    pub fn records_named(&self, id: &str, limit: usize) -> Result<Vec<u64>> {
        let sql =
            format!("SELECT seq FROM records WHERE workspace = $1 AND name = $2 ORDER BY +seq DESC LIMIT {limit}");
        self.positions(sql, vec![self.number.into(), Param::Bytes(id.into())])
    }

    /// Stops counting at `limit`.
    pub fn count(&self, filter: &RecordFilter, limit: u64) -> Result<u64> {
        let (condition, params) = filter.condition(self.number);
        let sql = format!("SELECT COUNT(*) FROM (SELECT 1 FROM records WHERE {condition} LIMIT {limit}) matches");
        Ok(self.positions(sql, params)?[0])
    }

    /// Those of these entries that are records, in the order given.
    pub fn listed_records(&self, seqs: &[u64]) -> Result<Vec<ListedRecord>> {
        let sql = "SELECT e.seq, e.header, e.facts, r.verdict FROM records r CROSS JOIN entries e
                   WHERE e.workspace = r.workspace AND e.seq = r.seq AND r.workspace = $1 AND r.seq IN ({list})";
        let read = |row: &AnyRow| {
            let code: i64 = row.try_get(3)?;
            let verdict = [Verdict::Valid, Verdict::Unverified].into_iter().find(|verdict| *verdict as i64 == code);
            Ok(ListedRecord { record: stored_record(row)?, verdict: verdict.unwrap_or(Verdict::Invalid) })
        };
        let rows = self.database.session()?.rows_in(sql, [self.number], seqs.iter().map(|seq| *seq as i64))?;
        let mut records = rows.iter().map(read).collect::<Result<Vec<_>>>()?;
        let places: HashMap<_, _> = seqs.iter().zip(0..).collect();
        records.sort_by_key(|listed| places.get(&listed.record.header.seq));
        Ok(records)
    }

    /// Every agent that a record names, in order.
    pub fn agents(&self) -> Result<Vec<String>> {
        let rows = self
            .database
            .session()?
            .rows("SELECT name FROM agents WHERE workspace = $1 ORDER BY name", [self.number.into()])?;
        rows.iter().map(|row| Ok(String::from_utf8_lossy(&row.try_get::<Vec<u8>, _>(0)?).into())).collect()
    }

    /// The times of the oldest and the newest record.
    pub fn time_span(&self) -> Result<Option<(Timestamp, Timestamp)>> {
        let sql = "SELECT (SELECT MIN(at) FROM records WHERE workspace = $1), (SELECT MAX(at) FROM records WHERE workspace = $1)";
        let row = &self.database.session()?.rows(sql, [self.number.into()])?[0];
        row.try_get::<Option<i64>, _>(0)?.map(|_| Ok((time_at(row, 0)?, time_at(row, 1)?))).transpose()
    }

    pub(super) fn positions(&self, sql: String, params: Vec<Param>) -> Result<Vec<u64>> {
        let rows = self.database.session()?.rows_built(sql, params)?;
        rows.iter().map(|row| Ok(row.try_get::<i64, _>(0)? as u64)).collect()
    }
}

impl RecordFilter {
    /// Numbers go into the text, so that the planner can see which partial index fits. The id is a parameter.
    fn condition(&self, workspace: i64) -> (String, Vec<Param>) {
        // An id narrows the most. The plus sign keeps the planner off every other index.
        let only_by_id = if self.id.is_some() { "+" } else { "" };
        let (mut terms, mut params) = (vec![format!("{only_by_id}workspace = {workspace}")], Vec::new());
        if !self.periods.is_empty() {
            terms.push(within("at", &self.periods));
        }
        if !self.agents.is_empty() {
            let agents: Vec<_> = self.agents.iter().map(|agent| agent.prefix().to_string()).collect();
            terms.push(format!("agent IN ({})", agents.join(",")));
        }
        let equals = |column, code: i64, usual: i64| match code == usual {
            true => format!("{column} = {code}"),
            false => format!("{column} <> {usual} AND {column} = {code}"),
        };
        terms.extend(self.ending.map(|ending| equals("status", ending as i64, Ending::Succeeded as i64)));
        terms.extend(self.verdict.map(|verdict| equals("verdict", verdict as i64, Verdict::Valid as i64)));
        if let Some(id) = &self.id {
            // No UTF-8 text holds the byte 0xff.
            terms.push("name >= $1 AND name < $2".into());
            params.extend([Param::Bytes(id.clone().into()), Param::Bytes([id.as_bytes(), &[0xff]].concat())]);
        }
        (terms.join(" AND "), params)
    }
}

pub(super) fn within(column: &str, periods: &[Period]) -> String {
    let micros = |time: Timestamp| time.utc().timestamp_micros();
    let range = |period: &Period| format!("{column} >= {} AND {column} < {}", micros(period.start), micros(period.end));
    format!("({})", periods.iter().map(range).collect::<Vec<_>>().join(" OR "))
}
