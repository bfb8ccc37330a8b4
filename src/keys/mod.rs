//! Keys, the lists that say which of them are trusted, and the three verdicts.

mod limit;
mod secret;
mod signing;
mod trust;
mod trust_file;

use std::fmt;

pub use limit::KeyLimit;
pub use secret::Secret;
use serde::{Deserialize, Serialize};
pub use signing::{KeyError, PublicKey, Signature, SigningKey};
pub use trust::{CLAS_CANONICALIZATION, SignerRecord, TrustList, TrustedKey};
pub use trust_file::{TrustFileError, parse_trust_file};

/// Ordered from worst to best. The store's index holds these numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Verdict {
    /// A check failed.
    Invalid = 0,
    /// Nothing failed, but nothing that is trusted vouches for it.
    Unverified = 1,
    /// Every check ran and passed, under a trusted key.
    Valid = 2,
}

impl Verdict {
    /// As written in JSON and tables.
    pub fn name(self) -> &'static str {
        match self {
            Self::Invalid => "invalid",
            Self::Unverified => "unverified",
            Self::Valid => "valid",
        }
    }
}

impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.name().to_uppercase())
    }
}
