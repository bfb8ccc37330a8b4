//! API tokens.

use anyhow::Result;
use sqlx::Row;

use super::{Session, time_at};
use crate::{digest::Digest, timestamp::Timestamp};

pub struct TokenRow {
    /// The hash of the token.
    pub id: Digest,
    pub name: String,
    pub created: Timestamp,
    pub expires: Timestamp,
}

impl Session {
    pub fn add_token(&mut self, workspace: i64, TokenRow { id, name, created, expires }: TokenRow) -> Result<()> {
        let sql = "INSERT INTO api_tokens (id, workspace, name, created, expires) VALUES ($1, $2, $3, $4, $5)";
        self.execute(sql, [id.into(), workspace.into(), name.into(), created.into(), expires.into()])
    }

    pub fn tokens(&mut self, workspace: i64) -> Result<Vec<TokenRow>> {
        let sql = "SELECT id, name, created, expires FROM api_tokens WHERE workspace = $1 ORDER BY created DESC";
        let read = |row: sqlx::any::AnyRow| {
            let id = row.try_get::<String, _>(0)?.parse()?;
            Ok(TokenRow { id, name: row.try_get(1)?, created: time_at(&row, 2)?, expires: time_at(&row, 3)? })
        };
        self.rows(sql, [workspace.into()])?.into_iter().map(read).collect()
    }

    /// Returns its name, if it was there.
    pub fn remove_token(&mut self, workspace: i64, id: Digest) -> Result<Option<String>> {
        let sql = "DELETE FROM api_tokens WHERE workspace = $1 AND id = $2 RETURNING name";
        Ok(self.rows(sql, [workspace.into(), id.into()])?.first().map(|row| row.try_get(0)).transpose()?)
    }

    /// The workspace that a live token opens.
    pub fn token_workspace(&mut self, id: Digest, now: Timestamp) -> Result<Option<i64>> {
        let rows =
            self.rows("SELECT workspace FROM api_tokens WHERE id = $1 AND expires > $2", [id.into(), now.into()])?;
        Ok(rows.first().map(|row| row.try_get(0)).transpose()?)
    }
}
