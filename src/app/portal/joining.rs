//! Accepting an invitation, which is the only way to get an account.

use anyhow::Result;

use super::{NewPassword, Portal, Viewer, credentials::hash_password};
use crate::{
    app::{Email, Invitation, NotFound, Refused, Token, Workspace},
    ledger::{Action, Actor, SignInMethod},
    store::{Credentials, InvitationRow, MemberRow, Session},
};

pub struct OpenInvitation {
    pub invitation: Invitation,
    pub workspace: Workspace,
}

impl Portal {
    pub fn invitation(&self, token: &Token) -> Result<OpenInvitation> {
        let id = token.hash();
        Ok(self.open_invitations(|row| row.id == id)?.pop().ok_or(NotFound)?)
    }

    /// `email` counts only if the invitation names nobody. Returns the new sign-in.
    pub fn join_with_password(&self, open: &OpenInvitation, email: &str, new: NewPassword<'_>) -> Result<Token> {
        let email: Email = open.invitation.email.as_deref().unwrap_or(email).parse()?;
        let password = hash_password(new.password)?;
        let step = new.authenticator.step_of(new.code, self.now());
        let step = step.ok_or_else(|| {
            Refused("that code is not right; check your authenticator app and your device's clock".into())
        })?;
        let account = Token::generate().reveal().to_owned();
        let credentials = Credentials { account: account.clone(), password, totp: new.authenticator.bytes() };
        self.join(open, &email, &account, |session| session.add_password_account(email.as_str(), credentials, step))?;
        self.start_sign_in(&account, Some(open.workspace.ledger.number), SignInMethod::Password)
    }

    /// Adds the workspace to the account with which its invitee is already signed in, and moves them to it.
    pub fn join_as(&self, open: &OpenInvitation, viewer: &Viewer) -> Result<()> {
        Refused::unless(open.is_for(viewer), "this invitation is for another address than the one that is signed in")?;
        self.join(open, &viewer.email.parse()?, &viewer.account, |_| Ok(()))?;
        self.deployment.database.session()?.move_sign_in(viewer.sign_in, open.workspace.ledger.number, None)
    }

    pub(super) fn open_invitations(&self, wanted: impl Fn(&InvitationRow) -> bool) -> Result<Vec<OpenInvitation>> {
        let rows = self.deployment.database.session()?.invitations(self.now())?;
        let open = |row: InvitationRow| {
            Ok(OpenInvitation { workspace: self.workspace(row.workspace)?, invitation: row.try_into()? })
        };
        let mut invitations = rows.into_iter().filter(wanted).map(open).collect::<Result<Vec<_>>>()?;
        invitations.retain(|open| open.invitation.access.is_live(self.now()));
        Ok(invitations)
    }

    pub(super) fn join(
        &self,
        OpenInvitation { invitation, workspace }: &OpenInvitation,
        email: &Email,
        account: &str,
        add_account: impl FnOnce(&mut Session) -> Result<()>,
    ) -> Result<()> {
        let number = workspace.ledger.number;
        workspace.acting_as(Actor::Person(email.to_string())).change(|session| {
            let access = session.take_invitation(number, invitation.id)?.ok_or(NotFound)?.access;
            let earlier = session.member(number, email.as_str())?.filter(|earlier| earlier.account != account);
            add_account(session)?;
            session.put_member(MemberRow {
                workspace: number,
                email: email.to_string(),
                account: account.into(),
                access,
            })?;
            earlier.map(|earlier| session.retire(&earlier.account, number)).transpose()?;
            Ok(Action::Joined { access: invitation.access.facts(workspace.genesis().id) })
        })
    }
}

impl OpenInvitation {
    pub fn is_for(&self, viewer: &Viewer) -> bool {
        self.invitation.email.as_ref().is_none_or(|email| *email == viewer.email)
    }
}
