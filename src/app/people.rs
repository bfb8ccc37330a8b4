//! Inviting people, and changing or ending their access.

use anyhow::Result;
use chrono::TimeDelta;

use super::{Access, Email, NotFound, Refused, Token, Workspace};
use crate::{
    digest::Digest,
    ledger::{Action, Actor},
    store::{InvitationRow, MemberRow},
    timestamp::Timestamp,
};

pub struct Member {
    pub email: String,
    pub access: Access,
}

pub struct Invitation {
    pub id: Digest,
    /// `None` for the first admin's, which whoever holds it completes.
    pub email: Option<String>,
    pub access: Access,
    pub expires: Timestamp,
}

impl Workspace {
    /// Returns the secret of a one-time link. For someone who already belongs, it is the way back in after a lost
    /// password: accepting it replaces how they sign in to this workspace, and to no other.
    pub fn invite(&self, email: Option<&Email>, access: &Access) -> Result<Token> {
        Refused::unless(access.is_live(self.now()), "their access has expired; give it a later last day first")?;
        let (token, email) = (Token::generate(), email.map(Email::to_string));
        let row = InvitationRow {
            id: token.hash(),
            workspace: self.ledger.number,
            email: email.clone(),
            access: serde_json::to_string(access)?,
            expires: self.now().plus(TimeDelta::days(7)),
        };
        self.change(|session| {
            session.put_invitation(row, &self.actor.name())?;
            Ok(Action::Invited { email, access: access.facts(self.genesis().id) })
        })?;
        Ok(token)
    }

    pub fn members(&self) -> Result<Vec<Member>> {
        self.ledger.database.session()?.members(self.ledger.number)?.into_iter().map(Member::try_from).collect()
    }

    pub fn member(&self, email: &Email) -> Result<Member> {
        self.ledger.database.session()?.member(self.ledger.number, email.as_str())?.ok_or(NotFound)?.try_into()
    }

    pub fn invitations(&self) -> Result<Vec<Invitation>> {
        let rows = self.ledger.database.session()?.invitations(self.now())?;
        rows.into_iter().filter(|row| row.workspace == self.ledger.number).map(Invitation::try_from).collect()
    }

    pub fn cancel_invitation(&self, id: Digest) -> Result<()> {
        self.change(|session| {
            Ok(Action::CancelledInvitation {
                email: session.take_invitation(self.ledger.number, id)?.ok_or(NotFound)?.email,
            })
        })
    }

    /// It holds from their next request.
    pub fn change_access(&self, email: &Email, access: &Access) -> Result<()> {
        self.refuse_self(email)?;
        self.change(|session| {
            let member = session.member(self.ledger.number, email.as_str())?.ok_or(NotFound)?;
            session.cancel_invitations_of(self.ledger.number, email.as_str())?;
            session.put_member(MemberRow { access: serde_json::to_string(access)?, ..member })?;
            Ok(Action::ChangedAccess { email: email.to_string(), access: access.facts(self.genesis().id) })
        })
    }

    /// Ends their access, and their live sign-ins with it.
    pub fn revoke(&self, email: &Email) -> Result<()> {
        self.refuse_self(email)?;
        self.change(|session| {
            let member = session.member(self.ledger.number, email.as_str())?.ok_or(NotFound)?;
            session.cancel_invitations_of(member.workspace, &member.email)?;
            session.remove_member(member.workspace, &member.email)?;
            session.retire(&member.account, member.workspace)?;
            Ok(Action::Revoked { email: member.email })
        })
    }

    /// So the last admin cannot lock everyone out.
    fn refuse_self(&self, email: &Email) -> Result<(), Refused> {
        Refused::unless(self.actor != Actor::Person(email.to_string()), "another admin must change your own access")
    }
}

impl TryFrom<MemberRow> for Member {
    type Error = anyhow::Error;

    fn try_from(row: MemberRow) -> Result<Self> {
        Ok(Self { access: serde_json::from_str(&row.access)?, email: row.email })
    }
}

impl TryFrom<InvitationRow> for Invitation {
    type Error = anyhow::Error;

    fn try_from(row: InvitationRow) -> Result<Self> {
        Ok(Self { id: row.id, access: serde_json::from_str(&row.access)?, email: row.email, expires: row.expires })
    }
}
