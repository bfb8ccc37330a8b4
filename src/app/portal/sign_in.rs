//! Signing in and out. A refusal writes nothing, so a stranger cannot grow the ledger.

use std::sync::Arc;

use anyhow::Result;
use chrono::TimeDelta;

use super::{
    Authenticator, Portal, Viewer,
    credentials::{check_decoy, password_matches},
};
use crate::{
    app::{Access, Email, Member, NotFound, Refused, Token},
    ledger::{Action, Actor, SignInMethod, WorkspaceId},
};

/// Who an OpenID provider says that someone is. The address is one that it has verified.
pub struct ProviderIdentity {
    pub issuer: String,
    pub subject: String,
    pub email: Email,
}

impl Portal {
    pub fn sign_in_with_password(&self, email: &str, password: &str, code: &str) -> Result<Token> {
        let wrong = || Refused("the e-mail address, password or code is not right".into());
        let email: Email = email.parse().map_err(|_| wrong())?;
        let accounts = self.deployment.database.session()?.credentials(email.as_str())?;
        if accounts.is_empty() {
            check_decoy(password);
        }
        for account in accounts.iter().filter(|account| password_matches(password, &account.password)) {
            let step = Authenticator::from_bytes(&account.totp).and_then(|totp| totp.step_of(code, self.now()));
            let Some(step) = step else { continue };
            let is_fresh = self.deployment.database.session()?.use_totp_step(&account.account, step)?;
            Refused::unless(is_fresh, "that code was already used; wait for the next one")?;
            return self.start_sign_in(&account.account, None, SignInMethod::Password);
        }
        Err(wrong().into())
    }

    /// An account is tied to the issuer and subject. The address only picks up invitations that are waiting for it.
    pub fn sign_in_with_provider(
        &self,
        ProviderIdentity { issuer, subject, email }: ProviderIdentity,
    ) -> Result<Token> {
        let known = self.deployment.database.session()?.provider_account(&issuer, &subject)?;
        let invitations = self.open_invitations(|row| row.email.as_deref() == Some(email.as_str()))?;
        if known.is_none() && invitations.is_empty() {
            return Err(Refused(format!("{email} has no invitation; ask an admin of the workspace for one")).into());
        }
        let account = known.unwrap_or_else(|| Token::generate().reveal().into());
        for open in &invitations {
            self.join(open, &email, &account, |session| {
                session.add_provider_account(&account, email.as_str(), &issuer, &subject)
            })?;
        }
        self.start_sign_in(
            &account,
            invitations.last().map(|open| open.workspace.ledger.number),
            SignInMethod::SingleSignOn,
        )
    }

    /// Who holds this sign-in. Their access is read afresh each time, so an expiry or a revocation holds at once.
    pub fn viewer(self: &Arc<Self>, token: &Token) -> Result<Option<Viewer>> {
        let Some(sign_in) = self.deployment.database.session()?.sign_in(token.hash(), self.now())? else {
            return Ok(None);
        };
        let mut memberships = self.live_memberships(&sign_in.account)?;
        let Some(index) = memberships.iter().position(|(number, _)| *number == sign_in.workspace) else {
            return Ok(None);
        };
        let (number, Member { email, mut access }) = memberships.remove(index);
        let workspace = self.workspace(number)?.acting_as(Actor::Person(email.clone()));

        // A preview is honoured only for an admin, and only as an auditor, so it can never widen access.
        let wanted = sign_in.preview.filter(|_| access == Access::Admin).and_then(|auditor| auditor.parse().ok());
        let previewed =
            wanted.and_then(|auditor| workspace.member(&auditor).ok()).filter(|member| member.access.grant().is_some());
        let previewing = previewed.map(|auditor| {
            access = auditor.access;
            auditor.email
        });
        let others = memberships.iter().filter_map(|(number, _)| self.workspace(*number).ok());
        let other_workspaces = others.map(|other| other.genesis().clone()).collect();
        let (portal, account, sign_in) = (self.clone(), sign_in.account, token.hash());
        Ok(Some(Viewer { portal, workspace, email, access, previewing, other_workspaces, account, sign_in }))
    }

    pub(super) fn start_sign_in(&self, account: &str, preferred: Option<i64>, method: SignInMethod) -> Result<Token> {
        let memberships = self.live_memberships(account)?;
        let chosen = memberships.iter().find(|(number, _)| Some(*number) == preferred).or(memberships.first());
        let (number, member) =
            chosen.ok_or_else(|| Refused("your access has ended; ask an admin for a new invitation".into()))?;
        let (token, now) = (Token::generate(), self.now());
        self.workspace(*number)?.acting_as(Actor::Person(member.email.clone())).change(|session| {
            session.add_sign_in(token.hash(), account, *number, now, now.plus(SIGN_IN_LENGTH))?;
            Ok(Action::SignedIn { method })
        })?;
        Ok(token)
    }

    fn live_memberships(&self, account: &str) -> Result<Vec<(i64, Member)>> {
        let rows = self.deployment.database.session()?.memberships(account)?;
        let mut members =
            rows.into_iter().map(|row| Ok((row.workspace, Member::try_from(row)?))).collect::<Result<Vec<_>>>()?;
        members.retain(|(_, member)| member.access.is_live(self.now()));
        Ok(members)
    }
}

impl Viewer {
    pub fn sign_out(&self) -> Result<()> {
        let recorded = self.workspace.change(|session| session.end_sign_in(self.sign_in).map(|()| Action::SignedOut));
        // Signing out must work even when the ledger refuses entries.
        recorded.or_else(|_| self.workspace.ledger.database.session()?.end_sign_in(self.sign_in))
    }

    /// Moves to another of the account's workspaces, which counts as a sign-in there.
    pub fn switch_to(&self, id: WorkspaceId) -> Result<()> {
        for (number, member) in self.portal.live_memberships(&self.account)? {
            let Some(workspace) = self.portal.workspace(number).ok().filter(|other| other.genesis().id == id) else {
                continue;
            };
            return workspace.acting_as(Actor::Person(member.email)).change(|session| {
                session.move_sign_in(self.sign_in, number, None)?;
                Ok(Action::SignedIn { method: SignInMethod::AnotherWorkspace })
            });
        }
        Err(NotFound.into())
    }

    pub fn preview_as(&self, auditor: &Email) -> Result<()> {
        let workspace = self.as_admin()?;
        Refused::unless(
            workspace.member(auditor)?.access.grant().is_some(),
            "only an auditor's view can be previewed",
        )?;
        workspace.change(|session| {
            session.move_sign_in(self.sign_in, workspace.ledger.number, Some(auditor.as_str()))?;
            Ok(Action::Previewed { email: auditor.to_string() })
        })
    }

    pub fn end_preview(&self) -> Result<()> {
        self.workspace.ledger.database.session()?.move_sign_in(self.sign_in, self.workspace.ledger.number, None)
    }
}

const SIGN_IN_LENGTH: TimeDelta = TimeDelta::hours(12);
