//! Accounts, and their live sign-ins.

use anyhow::Result;
use sqlx::Row;

use super::{Session, session::Param};
use crate::{digest::Digest, timestamp::Timestamp};

pub struct Credentials {
    pub account: String,
    /// An argon2 hash in PHC form.
    pub password: String,
    pub totp: Vec<u8>,
}

pub struct SignInRow {
    pub account: String,
    pub workspace: i64,
    pub preview: Option<String>,
}

impl Session {
    /// `step` is that of the code with which the authenticator was set up.
    pub fn add_password_account(&mut self, email: &str, credentials: Credentials, step: u64) -> Result<()> {
        let Credentials { account, password, totp } = credentials;
        let sql = "INSERT INTO accounts (id, email, password, totp, totp_step) VALUES ($1, $2, $3, $4, $5)";
        self.execute(sql, [account.into(), email.into(), password.into(), Param::Bytes(totp), step.into()])
    }

    pub fn add_provider_account(&mut self, account: &str, email: &str, issuer: &str, subject: &str) -> Result<()> {
        let sql = "INSERT INTO accounts (id, email, issuer, subject) VALUES ($1, $2, $3, $4) ON CONFLICT DO NOTHING";
        self.execute(sql, [account, email, issuer, subject].map(Param::from))
    }

    pub fn provider_account(&mut self, issuer: &str, subject: &str) -> Result<Option<String>> {
        let rows =
            self.rows("SELECT id FROM accounts WHERE issuer = $1 AND subject = $2", [issuer.into(), subject.into()])?;
        Ok(rows.first().map(|row| row.try_get(0)).transpose()?)
    }

    pub fn credentials(&mut self, email: &str) -> Result<Vec<Credentials>> {
        let sql = "SELECT id, password, totp FROM accounts WHERE email = $1 AND password IS NOT NULL ORDER BY id";
        let rows = self.rows(sql, [email.into()])?;
        rows.iter()
            .map(|row| Ok(Credentials { account: row.try_get(0)?, password: row.try_get(1)?, totp: row.try_get(2)? }))
            .collect()
    }

    /// Returns whether the step is later than any that the account has used.
    pub fn use_totp_step(&mut self, account: &str, step: u64) -> Result<bool> {
        let sql = "UPDATE accounts SET totp_step = $2 WHERE id = $1 AND totp_step < $2 RETURNING id";
        Ok(!self.rows(sql, [account.into(), step.into()])?.is_empty())
    }

    /// Ends the account's sign-ins to a workspace, and deletes the account if it opens no other.
    pub fn retire(&mut self, account: &str, workspace: i64) -> Result<()> {
        self.execute("DELETE FROM sign_ins WHERE account = $1 AND workspace = $2", [account.into(), workspace.into()])?;
        let sql = "DELETE FROM accounts WHERE id = $1 AND NOT EXISTS (SELECT 1 FROM members WHERE account = $1)";
        self.execute(sql, [account.into()])
    }

    pub fn add_sign_in(
        &mut self,
        id: Digest,
        account: &str,
        workspace: i64,
        now: Timestamp,
        expires: Timestamp,
    ) -> Result<()> {
        self.execute("DELETE FROM sign_ins WHERE expires <= $1", [now.into()])?;
        let sql = "INSERT INTO sign_ins (id, account, workspace, preview, expires) VALUES ($1, $2, $3, '', $4)";
        self.execute(sql, [id.into(), account.into(), workspace.into(), expires.into()])
    }

    pub fn sign_in(&mut self, id: Digest, now: Timestamp) -> Result<Option<SignInRow>> {
        let sql = "SELECT account, workspace, NULLIF(preview, '') FROM sign_ins WHERE id = $1 AND expires > $2";
        let Some(row) = self.rows(sql, [id.into(), now.into()])?.pop() else { return Ok(None) };
        Ok(Some(SignInRow { account: row.try_get(0)?, workspace: row.try_get(1)?, preview: row.try_get(2)? }))
    }

    pub fn move_sign_in(&mut self, id: Digest, workspace: i64, preview: Option<&str>) -> Result<()> {
        let sql = "UPDATE sign_ins SET workspace = $2, preview = $3 WHERE id = $1";
        self.execute(sql, [id.into(), workspace.into(), preview.unwrap_or_default().into()])
    }

    pub fn end_sign_in(&mut self, id: Digest) -> Result<()> {
        self.execute("DELETE FROM sign_ins WHERE id = $1", [id.into()])
    }
}
