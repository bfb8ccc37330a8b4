//! Removing records' texts. Their entries stay, so every proof still holds.

use anyhow::Result;
use sqlx::Row;

use super::{
    Append, Ledger, Session, StoredRecord,
    records::{stored_entry, stored_record},
    session::Param,
};
use crate::{
    ledger::{Entry, Erasure, Header},
    timestamp::Timestamp,
};

#[derive(Clone, Copy)]
pub enum Erasable<'a> {
    /// Every version, under exactly this id.
    Named(&'a str),
    DatedBefore(Timestamp),
}

impl Append<'_> {
    /// The next records from `from` that still have their text. Empty at the end.
    pub fn erasable(&mut self, which: Erasable<'_>, from: u64) -> Result<Vec<StoredRecord>> {
        // The plus signs choose the index: that of ids, or the primary key.
        let (condition, value) = match which {
            Erasable::Named(id) => ("+r.workspace = $1 AND r.name = $3", Param::Bytes(id.into())),
            Erasable::DatedBefore(time) => ("r.workspace = $1 AND +r.at < $3", time.into()),
        };
        let sql = format!(
            "SELECT e.seq, e.header, e.facts FROM records r CROSS JOIN entries e
             WHERE e.workspace = r.workspace AND e.seq = r.seq AND r.seq >= $2 AND r.bytes > 0
             AND {condition} ORDER BY r.seq LIMIT 2000"
        );
        self.session
            .rows_built(sql, [self.ledger.number.into(), from.into(), value])?
            .iter()
            .map(stored_record)
            .collect()
    }

    pub fn push_erasure(&mut self, seq: u64, erasure: Erasure) -> Result<()> {
        let place = || [self.ledger.number.into(), seq.into()];
        self.session.execute("DELETE FROM texts WHERE workspace = $1 AND seq = $2", place())?;
        self.session
            .execute("UPDATE records SET depends_on = 0, bytes = 0 WHERE workspace = $1 AND seq = $2", place())?;
        self.push(Entry::Erasure(erasure).draft(&self.ledger.genesis).about(seq));
        Ok(())
    }
}

impl Session {
    pub fn erasure_of(&mut self, workspace: i64, seq: u64) -> Result<Option<(Header, Erasure)>> {
        let sql =
            "SELECT seq, header, facts FROM entries WHERE workspace = $1 AND about = $2 AND kind || '' = 'erasure'";
        Ok(match self.rows(sql, [workspace.into(), seq.into()])?.first().map(stored_entry).transpose()? {
            Some((header, Entry::Erasure(erasure))) => Some((header, erasure)),
            _ => None,
        })
    }
}

impl Ledger {
    /// The records that the first `size` entries erase.
    pub(super) fn erased_records(&self, size: u64) -> Result<Vec<u64>> {
        let sql = concat!(
            "SELECT about FROM entries WHERE workspace = $1 AND kind = 'erasure' AND seq < $2 AND ",
            rare_kinds!()
        );
        let rows = self.database.session()?.rows(sql, [self.number.into(), size.into()])?;
        rows.iter().map(|row| Ok(row.try_get::<i64, _>(0)?.clamp(0, size as i64) as u64)).collect()
    }
}
