//! API tokens.

use anyhow::Result;
use sqlx::{Row, any::AnyRow};

use super::{Session, time_at};
use crate::{digest::Digest, ledger::TokenScope, timestamp::Timestamp};

#[derive(Clone)]
pub struct TokenRow {
    /// The hash of the token.
    pub id: Digest,
    pub name: String,
    pub scopes: Vec<TokenScope>,
    pub created: Timestamp,
    pub expires: Timestamp,
}

impl Session {
    pub fn add_token(&mut self, workspace: i64, token: TokenRow) -> Result<()> {
        let TokenRow { id, name, scopes, created, expires } = token;
        let sql =
            "INSERT INTO api_tokens (id, workspace, name, scopes, created, expires) VALUES ($1, $2, $3, $4, $5, $6)";
        let scopes = serde_json::to_string(&scopes)?;
        self.execute(sql, [id.into(), workspace.into(), name.into(), scopes.into(), created.into(), expires.into()])
    }

    pub fn tokens(&mut self, workspace: i64) -> Result<Vec<TokenRow>> {
        let sql =
            "SELECT id, name, scopes, created, expires FROM api_tokens WHERE workspace = $1 ORDER BY created DESC";
        self.rows(sql, [workspace.into()])?.iter().map(token).collect()
    }

    /// Returns it, if it was there.
    pub fn remove_token(&mut self, workspace: i64, id: Digest) -> Result<Option<TokenRow>> {
        let sql =
            "DELETE FROM api_tokens WHERE workspace = $1 AND id = $2 RETURNING id, name, scopes, created, expires";
        self.rows(sql, [workspace.into(), id.into()])?.first().map(token).transpose()
    }

    /// A token that has not expired, with the workspace that it opens.
    pub fn live_token(&mut self, id: Digest, now: Timestamp) -> Result<Option<(i64, TokenRow)>> {
        let sql = "SELECT id, name, scopes, created, expires, workspace FROM api_tokens WHERE id = $1 AND expires > $2";
        self.rows(sql, [id.into(), now.into()])?.first().map(|row| Ok((row.try_get(5)?, token(row)?))).transpose()
    }
}

fn token(row: &AnyRow) -> Result<TokenRow> {
    Ok(TokenRow {
        id: row.try_get::<String, _>(0)?.parse()?,
        name: row.try_get(1)?,
        scopes: serde_json::from_str(&row.try_get::<String, _>(2)?)?,
        created: time_at(row, 3)?,
        expires: time_at(row, 4)?,
    })
}
