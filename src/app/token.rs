//! Secrets that open something: invitation links, sign-in cookies and API tokens. Only their hashes are stored.

use anyhow::Result;
use chrono::TimeDelta;

use super::{NotFound, Refused, TokenRow, Workspace};
use crate::{
    digest::Digest,
    ledger::{Action, TokenScope},
    store::Delivery,
};

/// 192 random bits, so a plain hash is enough to protect it.
#[derive(Clone)]
pub struct Token(String);

impl Token {
    pub fn generate() -> Self {
        Self(const_hex::encode(rand::random::<[u8; 24]>()))
    }

    /// Whatever a client sent. It opens nothing unless its hash is stored.
    pub fn presented(text: &str) -> Self {
        Self(text.into())
    }

    pub fn reveal(&self) -> &str {
        &self.0
    }

    pub fn hash(&self) -> Digest {
        Digest::of(&self.0)
    }
}

impl Workspace {
    /// A token that can submit is a feed from now on, so one that is never used is noticed too.
    pub fn create_api_token(&self, name: &str, scopes: &[TokenScope], days: u32) -> Result<Token> {
        let name = name.trim().to_owned();
        let is_readable = (1..=100).contains(&name.chars().count()) && !name.contains(char::is_control);
        Refused::unless(is_readable, "a token's name is 1 to 100 characters on one line")?;
        Refused::unless((1..=3650).contains(&days), "a token lasts from 1 to 3,650 days")?;
        let scopes: Vec<_> = TokenScope::ALL.into_iter().filter(|scope| scopes.contains(scope)).collect();
        Refused::unless(!scopes.is_empty(), "a token needs at least one scope")?;
        // The prefix lets secret scanners recognise one.
        let (token, created) = (Token(format!("tm_{}", Token::generate().0)), self.now());
        let expires = created.plus(TimeDelta::days(days.into()));
        self.change(|session| {
            let row = TokenRow { id: token.hash(), name: name.clone(), scopes: scopes.clone(), created, expires };
            session.add_token(self.ledger.number, row)?;
            if scopes.contains(&TokenScope::Submit) {
                session.note_delivery(self.ledger.number, &name, &Delivery::default(), created)?;
            }
            Ok(Action::CreatedToken { name, scopes, expires })
        })?;
        Ok(token)
    }

    pub fn api_tokens(&self) -> Result<Vec<TokenRow>> {
        self.ledger.database.session()?.tokens(self.ledger.number)
    }

    /// Revoking a feed's last token retires the feed.
    pub fn revoke_api_token(&self, id: Digest) -> Result<()> {
        self.change(|session| {
            let revoked = session.remove_token(self.ledger.number, id)?.ok_or(NotFound)?;
            let feeds_it = |token: &TokenRow| token.name == revoked.name && token.scopes.contains(&TokenScope::Submit);
            if feeds_it(&revoked) && !session.tokens(self.ledger.number)?.iter().any(feeds_it) {
                session.remove_feed(self.ledger.number, &revoked.name)?;
            }
            Ok(Action::RevokedToken { name: revoked.name })
        })
    }
}
