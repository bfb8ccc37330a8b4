//! Passwords and authenticator codes.

use std::sync::LazyLock;

use anyhow::{Result, anyhow};
use argon2::{
    Argon2,
    password_hash::{PasswordHasher, PasswordVerifier, phc::PasswordHash},
};
use totp_rs::{Builder, Secret, Totp};

use crate::{app::Refused, timestamp::Timestamp};

/// What someone who accepts an invitation chooses.
pub struct NewPassword<'a> {
    pub password: &'a str,
    pub authenticator: &'a Authenticator,
    /// A current code, which shows that the authenticator was set up.
    pub code: &'a str,
}

/// A TOTP secret (RFC 6238) with the settings that every authenticator app supports: SHA-1, 6 digits, 30 seconds.
pub struct Authenticator([u8; 20]);

impl Authenticator {
    pub fn generate() -> Self {
        Self(rand::random())
    }

    pub fn from_bytes(bytes: &[u8]) -> Option<Self> {
        bytes.try_into().ok().map(Self)
    }

    pub fn from_base32(text: &str) -> Option<Self> {
        Self::from_bytes(Secret::try_from_base32(text).ok()?.as_bytes())
    }

    pub fn base32(&self) -> String {
        Secret::new_stack(self.0).to_base32()
    }

    /// What the QR code holds.
    pub fn url(&self, label: &str) -> Result<String> {
        // A colon would end the issuer's name.
        let totp = self.builder().with_issuer(Some("Tickmark")).with_account_name(label.replace(':', " ")).build();
        totp.and_then(|totp| totp.to_url()).map_err(|error| anyhow!("{error}"))
    }

    pub(super) fn bytes(&self) -> Vec<u8> {
        self.0.into()
    }

    /// The time step of the code, if it is right for now or one step either side.
    pub(super) fn step_of(&self, code: &str, now: Timestamp) -> Option<u64> {
        let totp: Totp = self.builder().build_noncompliant();
        totp.check(&code.replace(' ', ""), now.utc().timestamp().try_into().ok()?)
    }

    fn builder(&self) -> Builder {
        Builder::new().with_secret(Secret::new_stack(self.0)).with_skew(1)
    }
}

pub(super) fn hash_password(password: &str) -> Result<String> {
    Refused::unless((12..=256).contains(&password.chars().count()), "a password is 12 to 256 characters long")?;
    Ok(Argon2::default().hash_password(password.as_bytes()).map_err(|error| anyhow!("{error}"))?.to_string())
}

pub(super) fn password_matches(password: &str, hash: &str) -> bool {
    PasswordHash::new(hash).is_ok_and(|hash| Argon2::default().verify_password(password.as_bytes(), &hash).is_ok())
}

/// Takes as long as checking a password, so that the time of a refusal does not tell who has an account.
pub(super) fn check_decoy(password: &str) {
    static DECOY: LazyLock<String> = LazyLock::new(|| hash_password("opens no account").unwrap_or_default());
    std::hint::black_box(password_matches(password, &DECOY));
}
