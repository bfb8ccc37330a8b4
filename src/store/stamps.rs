//! Time-stamp tokens, by the size of the checkpoint that each covers.

use anyhow::Result;
use sqlx::Row;

use super::{Append, Ledger, session::Param};

impl Append<'_> {
    /// The first token is kept, since it shows the earliest time.
    pub fn save_stamp(&mut self, size: u64, token: &[u8]) -> Result<()> {
        let sql =
            "INSERT INTO stamps (workspace, size, token) VALUES ($1, $2, $3) ON CONFLICT DO NOTHING RETURNING size";
        let kept = self.session.rows(sql, [self.ledger.number.into(), size.into(), Param::Bytes(token.into())])?;
        self.counts.stamps += kept.len() as u64;
        Ok(())
    }
}

impl Ledger {
    pub fn stamp(&self, size: u64) -> Result<Option<Vec<u8>>> {
        let sql = "SELECT token FROM stamps WHERE workspace = $1 AND size = $2";
        let row = self.database.session()?.rows(sql, [self.number.into(), size.into()])?.pop();
        Ok(row.map(|row| row.try_get(0)).transpose()?)
    }
}
