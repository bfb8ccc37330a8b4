//! Reading entries, checkpoints and issued packs for pages.

use anyhow::Result;
use sqlx::Row;

use super::{Ledger, index::actor_code, records::stored_entry, search::within};
use crate::{
    ledger::{Actor, Checkpoint, Closing, Entry, Header, Issued, Kind},
    period::Period,
    timestamp::Timestamp,
};

#[derive(Default)]
pub struct ActivityFilter {
    /// Only what this actor did.
    pub by: Option<Actor>,
    /// Only what falls in these periods, or what this actor did.
    pub limited_to: Option<(Vec<Period>, Actor)>,
}

#[derive(Clone)]
pub struct StoredPack {
    /// The position of its closing entry, which names it.
    pub closing: u64,
    pub as_at: Timestamp,
    pub terms: Closing,
    pub issued: Issued,
}

impl Ledger {
    /// Those of these entries that exist, newest first.
    pub fn entries_at(&self, seqs: &[u64]) -> Result<Vec<(Header, Entry)>> {
        let sql = "SELECT seq, header, facts FROM entries WHERE workspace = $1 AND seq IN ({list}) ORDER BY seq DESC";
        let rows = self.database.session()?.rows_in(sql, [self.number], seqs.iter().map(|seq| *seq as i64))?;
        rows.iter().map(stored_entry).collect()
    }

    /// The latest `limit` entries before `before` of one kind that is not a record or a recheck.
    pub fn latest_of(&self, kind: Kind, before: u64, limit: usize) -> Result<Vec<u64>> {
        self.latest_where(&format!("kind = '{kind}'"), before, limit)
    }

    pub fn latest_activity(&self, filter: &ActivityFilter, before: u64, limit: usize) -> Result<Vec<u64>> {
        let mut condition = "kind = 'activity'".to_owned();
        if let Some(actor) = &filter.by {
            condition += &format!(" AND actor = {}", actor_code(actor));
        }
        if let Some((periods, actor)) = &filter.limited_to {
            condition += &format!(" AND (actor = {} OR {})", actor_code(actor), within("at", periods));
        }
        self.latest_where(&condition, before, limit)
    }

    /// The latest `limit` entries that are about this one.
    pub fn entries_about(&self, seq: u64, limit: usize) -> Result<Vec<u64>> {
        let sql =
            format!("SELECT seq FROM entries WHERE workspace = $1 AND about = $2 ORDER BY +seq DESC LIMIT {limit}");
        self.positions(sql, vec![self.number.into(), seq.into()])
    }

    /// The last entry that could change a pack's records or results.
    pub fn last_evidence(&self) -> Result<u64> {
        let sql = "SELECT seq FROM entries WHERE workspace = $1 AND kind NOT IN ('activity', 'pack', 'issued') ORDER BY seq DESC LIMIT 1";
        Ok(self.positions(sql.into(), vec![self.number.into()])?.pop().unwrap_or_default())
    }

    /// Newest first.
    pub fn packs(&self) -> Result<Vec<StoredPack>> {
        let issues = self.entries_at(&self.latest_of(Kind::Issued, u64::MAX, usize::MAX)?)?;
        let closings = self.entries_at(&issues.iter().filter_map(|(header, _)| header.about).collect::<Vec<_>>())?;
        let pair = |(closing, terms): (Header, Entry)| match (
            terms,
            &issues.iter().find(|(header, _)| header.about == Some(closing.seq))?.1,
        ) {
            (Entry::Pack(terms), Entry::Issued(issued)) => {
                Some(StoredPack { closing: closing.seq, as_at: closing.recorded_at, terms, issued: issued.clone() })
            }
            _ => None,
        };
        Ok(closings.into_iter().filter_map(pair).collect())
    }

    /// The latest `limit` kept checkpoints that are smaller than `below`, each with the time of its last entry.
    pub fn latest_checkpoints(&self, below: u64, limit: u64) -> Result<Vec<(Checkpoint, Timestamp)>> {
        let sql = "SELECT c.checkpoint, e.header FROM checkpoints c CROSS JOIN entries e
                   WHERE e.workspace = c.workspace AND e.seq = c.size - 1 AND c.workspace = $1 AND c.size < $2
                   ORDER BY c.size DESC LIMIT $3";
        let read = |row: sqlx::any::AnyRow| {
            let last = Header::parse_again(row.try_get::<String, _>(1)?.as_bytes())?;
            Ok((serde_json::from_str(&row.try_get::<String, _>(0)?)?, last.recorded_at))
        };
        self.database
            .session()?
            .rows(sql, [self.number.into(), below.into(), limit.into()])?
            .into_iter()
            .map(read)
            .collect()
    }

    /// The first kept checkpoint that signs the entry.
    pub fn checkpoint_over(&self, seq: u64) -> Result<Option<Checkpoint>> {
        let sql = "SELECT checkpoint FROM checkpoints WHERE workspace = $1 AND size > $2 ORDER BY size LIMIT 1";
        let row = self.database.session()?.rows(sql, [self.number.into(), seq.into()])?.pop();
        row.map(|row| Ok(serde_json::from_str(&row.try_get::<String, _>(0)?)?)).transpose()
    }

    fn latest_where(&self, condition: &str, before: u64, limit: usize) -> Result<Vec<u64>> {
        let sql = format!(
            "SELECT seq FROM entries WHERE workspace = $1 AND seq < $2 AND {condition} AND {} ORDER BY seq DESC LIMIT $3",
            rare_kinds!()
        );
        self.positions(sql, vec![self.number.into(), before.into(), (limit as u64).into()])
    }
}
