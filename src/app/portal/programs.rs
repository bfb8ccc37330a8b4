//! Whoever holds an API token.

use std::sync::Arc;

use anyhow::Result;

use super::{Portal, Viewer};
use crate::{
    app::{Access, NotFound, Refused, Token, TokenRow, Workspace},
    ledger::{Actor, Checkpoint, TokenScope},
    register::Register,
};

pub struct Program {
    pub(super) workspace: Workspace,
    pub(super) token: TokenRow,
}

#[derive(Debug, thiserror::Error)]
#[error("The API token is missing, wrong, expired or revoked")]
pub struct TokenRefused;

impl Portal {
    /// The token is read afresh, so an expiry or a revocation holds at once.
    pub fn program(&self, token: &Token) -> Result<Program> {
        let Some((number, token)) = self.deployment.database.session()?.live_token(token.hash(), self.now())? else {
            self.forget_submitter(token);
            return Err(TokenRefused.into());
        };
        Ok(Program { workspace: self.workspace(number)?.acting_as(Actor::ApiToken(token.name.clone())), token })
    }
}

impl Program {
    pub fn may(&self, scope: TokenScope) -> bool {
        self.token.scopes.contains(&scope)
    }

    pub fn head(&self) -> Result<Checkpoint> {
        self.workspace.ledger.head()
    }

    /// The workspace, if the token may change this register.
    pub fn as_keeper(&self, register: Register) -> Result<&Workspace> {
        let message = "legal holds decide what may be erased, so only an admin changes them";
        Refused::unless(register != Register::Hold, message)?;
        Ok(self.may(TokenScope::Registers).then_some(&self.workspace).ok_or(NotFound)?)
    }

    /// Reads as a member does, and what it downloads is recorded in the token's name.
    pub fn reader(&self, portal: &Arc<Portal>) -> Result<Viewer, NotFound> {
        (self.may(TokenScope::Ledger) || self.may(TokenScope::Export)).then_some(()).ok_or(NotFound)?;
        Ok(Viewer {
            portal: portal.clone(),
            workspace: self.workspace.clone(),
            email: self.workspace.actor.name(),
            access: Access::Member,
            previewing: None,
            other_workspaces: Vec::new(),
            account: String::new(),
            sign_in: self.token.id,
        })
    }
}
