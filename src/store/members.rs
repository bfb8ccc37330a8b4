//! Who belongs to which workspace, and who is invited. Their access is JSON that the use cases define.

use anyhow::Result;
use sqlx::{Row, any::AnyRow};

use super::{Session, time_at};
use crate::{digest::Digest, timestamp::Timestamp};

pub struct MemberRow {
    pub workspace: i64,
    pub email: String,
    pub account: String,
    pub access: String,
}

pub struct InvitationRow {
    pub id: Digest,
    pub workspace: i64,
    pub email: Option<String>,
    pub access: String,
    pub expires: Timestamp,
}

impl Session {
    pub fn members(&mut self, workspace: i64) -> Result<Vec<MemberRow>> {
        let sql = "SELECT workspace, email, account, access FROM members WHERE workspace = $1 ORDER BY email";
        self.rows(sql, [workspace.into()])?.iter().map(member).collect()
    }

    pub fn member(&mut self, workspace: i64, email: &str) -> Result<Option<MemberRow>> {
        let sql = "SELECT workspace, email, account, access FROM members WHERE workspace = $1 AND email = $2";
        self.rows(sql, [workspace.into(), email.into()])?.first().map(member).transpose()
    }

    pub fn memberships(&mut self, account: &str) -> Result<Vec<MemberRow>> {
        let sql = "SELECT workspace, email, account, access FROM members WHERE account = $1 ORDER BY workspace, email";
        self.rows(sql, [account.into()])?.iter().map(member).collect()
    }

    pub fn put_member(&mut self, MemberRow { workspace, email, account, access }: MemberRow) -> Result<()> {
        let sql = "INSERT INTO members (workspace, email, account, access) VALUES ($1, $2, $3, $4)
                   ON CONFLICT (workspace, email) DO UPDATE SET account = excluded.account, access = excluded.access";
        self.execute(sql, [workspace.into(), email.into(), account.into(), access.into()])
    }

    pub fn remove_member(&mut self, workspace: i64, email: &str) -> Result<()> {
        self.execute("DELETE FROM members WHERE workspace = $1 AND email = $2", [workspace.into(), email.into()])
    }

    /// Replaces any earlier invitation to the same address.
    pub fn put_invitation(&mut self, invitation: InvitationRow, invited_by: &str) -> Result<()> {
        let InvitationRow { id, workspace, email, access, expires } = invitation;
        let email = email.unwrap_or_default();
        self.execute(
            "DELETE FROM invitations WHERE workspace = $1 AND email = $2",
            [workspace.into(), email.clone().into()],
        )?;
        let sql = "INSERT INTO invitations (id, workspace, email, access, invited_by, expires) VALUES ($1, $2, $3, $4, $5, $6)";
        self.execute(sql, [id.into(), workspace.into(), email.into(), access.into(), invited_by.into(), expires.into()])
    }

    /// Those of every workspace that have not expired. They are few.
    pub fn invitations(&mut self, now: Timestamp) -> Result<Vec<InvitationRow>> {
        let sql = "SELECT id, workspace, NULLIF(email, ''), access, expires FROM invitations WHERE expires > $1 ORDER BY email";
        self.rows(sql, [now.into()])?.iter().map(invitation).collect()
    }

    /// Deletes it, so that of two who race for one link, one gets `None`.
    pub fn take_invitation(&mut self, workspace: i64, id: Digest) -> Result<Option<InvitationRow>> {
        let sql = "DELETE FROM invitations WHERE workspace = $1 AND id = $2 RETURNING id, workspace, NULLIF(email, ''), access, expires";
        self.rows(sql, [workspace.into(), id.into()])?.first().map(invitation).transpose()
    }

    /// Those to the address, and those that it made: either would let it back in.
    pub fn cancel_invitations_of(&mut self, workspace: i64, email: &str) -> Result<()> {
        let sql = "DELETE FROM invitations WHERE workspace = $1 AND (email = $2 OR invited_by = $2)";
        self.execute(sql, [workspace.into(), email.into()])
    }
}

fn member(row: &AnyRow) -> Result<MemberRow> {
    Ok(MemberRow {
        workspace: row.try_get(0)?,
        email: row.try_get(1)?,
        account: row.try_get(2)?,
        access: row.try_get(3)?,
    })
}

fn invitation(row: &AnyRow) -> Result<InvitationRow> {
    let id = row.try_get::<String, _>(0)?.parse()?;
    Ok(InvitationRow {
        id,
        workspace: row.try_get(1)?,
        email: row.try_get(2)?,
        access: row.try_get(3)?,
        expires: time_at(row, 4)?,
    })
}
