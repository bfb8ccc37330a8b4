//! What checking a record established. The ledger keeps this, and not the verdict, since trust can come later.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::{
    digest::Digest,
    keys::{PublicKey, TrustList, TrustedKey, Verdict},
};

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case", deny_unknown_fields)]
pub enum Outcome {
    /// The first check that failed, and the index of the event or proof at which it did.
    Failed { check: Check, place: Option<u64> },
    /// Intact, but no signature could be checked.
    Unchecked(Unchecked),
    /// An intact run whose signature holds under the key that it carries.
    SignedBy(PublicKey),
    /// An intact receipt whose required signatures hold under these keys.
    ConfirmedBy(Vec<PublicKey>),
    /// An intact run whose HMAC holds under the secret with this id.
    Secret(Digest),
}

impl Outcome {
    pub fn verdict(&self, trust: &TrustList) -> Verdict {
        let is_trusted = match self {
            Self::Failed { .. } => return Verdict::Invalid,
            Self::Unchecked(_) => false,
            Self::SignedBy(key) => trust.pins(key),
            Self::ConfirmedBy(keys) => !keys.is_empty() && keys.iter().all(|key| trust.knows(key)),
            Self::Secret(id) => trust.keys().contains(&TrustedKey::Secret(*id)),
        };
        if is_trusted && !trust.has_lapsed(self.signers()) { Verdict::Valid } else { Verdict::Unverified }
    }

    pub fn is_failure(&self) -> bool {
        matches!(self, Self::Failed { .. })
    }

    /// Whether the workspace signed it itself.
    pub fn is_own(&self, trust: &TrustList) -> bool {
        matches!(self, Self::SignedBy(key) if trust.is_own(key))
    }

    pub fn is_signed_by_runback(&self) -> bool {
        *self == Self::SignedBy(PublicKey::RUNBACK)
    }

    /// The fingerprint of the run's signer, or of a receipt's first.
    pub fn signer(&self) -> Option<Digest> {
        self.signers().next()
    }

    fn signers(&self) -> impl Iterator<Item = Digest> {
        let (keys, secret) = match self {
            Self::Failed { .. } | Self::Unchecked(_) => (&[][..], None),
            Self::SignedBy(key) => (std::slice::from_ref(key), None),
            Self::ConfirmedBy(keys) => (keys.as_slice(), None),
            Self::Secret(id) => (&[][..], Some(*id)),
        };
        keys.iter().map(PublicKey::fingerprint).chain(secret)
    }

    /// One line for people on who signed, or why nobody can say.
    pub fn explain(&self, trust: &TrustList) -> String {
        let signer = self.signer().map(|fingerprint| fingerprint.to_string()).unwrap_or_default();
        match (self, self.verdict(trust)) {
            (Self::Failed { check: check @ Check::Chain, place: Some(index) }, _) => {
                format!("the {check} check failed at event {index}")
            }
            (Self::Failed { check, place: Some(index) }, _) => format!("the {check} check failed at proof {index}"),
            (Self::Failed { check, place: None }, _) => format!("the {check} check failed"),
            (Self::Unchecked(reason), _) => reason.to_string(),
            (Self::SignedBy(key), _) if key.is_compromised() => {
                "signed with the example key of RFC 8410, which anyone can use".into()
            }
            _ if trust.has_lapsed(self.signers()) => {
                "signed by a key that is revoked, or was not valid at the time".into()
            }
            (Self::SignedBy(PublicKey::RUNBACK), Verdict::Valid) => {
                "signed by Runback, which says nothing about whose agent ran".into()
            }
            (Self::SignedBy(PublicKey::RUNBACK), _) => "signed by Runback, whose key is not trusted here".into(),
            (Self::SignedBy(key), _) if trust.is_own(key) => "signed by this workspace's own key".into(),
            (Self::Secret(_), Verdict::Valid) => {
                "the HMAC matches; anyone who has the secret could have made it".into()
            }
            (_, Verdict::Valid) => format!("signed by trusted key {signer}"),
            _ => format!("signed by untrusted key {signer}"),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, thiserror::Error)]
#[serde(rename_all = "kebab-case")]
pub enum Unchecked {
    #[error("not signed")]
    Unsigned,
    #[error("signed with an unknown algorithm")]
    UnknownAlgorithm,
    #[error("the signature names no public key")]
    NoPublicKey,
    #[error("signed with HMAC, and no secret was given")]
    NoSecret,
    #[error("no events, so the signature covers nothing; Runback exports a pruned run like this")]
    NoEvents,
    #[error("no trusted key fits the receipt's signer and key id")]
    NoTrustedKey,
    #[error("the receipt's envelope is not supported")]
    UnsupportedEnvelope,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Check {
    Schema,
    Summary,
    Chain,
    Digest,
    Cassette,
    Hash,
    Signature,
    Signer,
}

impl fmt::Display for Check {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&format!("{self:?}").to_lowercase())
    }
}

/// One failure, for people.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Problem {
    pub check: Check,
    /// The index of the event or proof, from 0.
    pub place: Option<u64>,
    pub message: String,
}

impl Problem {
    pub(super) fn new(check: Check, message: impl Into<String>) -> Self {
        Self { check, place: None, message: message.into() }
    }

    pub(super) fn outcome(&self) -> Outcome {
        Outcome::Failed { check: self.check, place: self.place }
    }
}

impl fmt::Display for Problem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.check, self.message)
    }
}
