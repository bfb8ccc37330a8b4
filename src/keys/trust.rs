//! Whose signatures count.

use std::borrow::Cow;

use serde::{Deserialize, Serialize};

use super::{KeyError, KeyLimit, PublicKey, Secret};
use crate::{digest::Digest, timestamp::Timestamp};

/// The only canonicalization that CLAS signer records may name.
pub const CLAS_CANONICALIZATION: &str = "json.sorted_keys.v1";

/// One decision to trust, as a person made it. A key found inside a record or a pack never becomes one.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case", deny_unknown_fields)]
pub enum TrustedKey {
    /// Vouches for whatever it signs.
    Key(PublicKey),
    /// Vouches only for receipts in its signer's name.
    Signer(SignerRecord),
    /// An HMAC secret, by its [`Secret::id`].
    Secret(Digest),
    /// Narrows the trust in one of the others.
    Limit(KeyLimit),
}

impl TrustedKey {
    pub fn public_key(&self) -> Option<PublicKey> {
        match self {
            Self::Key(key) | Self::Signer(SignerRecord { key, .. }) => Some(*key),
            Self::Secret(_) | Self::Limit(_) => None,
        }
    }

    /// Fails for a key that could never confirm anything, so that it is refused and not quietly useless.
    pub fn check_usable(&self) -> Result<(), KeyError> {
        match self {
            _ if self.public_key().is_some_and(|key| key.is_compromised()) => Err(KeyError::Compromised),
            Self::Signer(record) if record.canonicalization != CLAS_CANONICALIZATION => Err(KeyError::Canonicalization),
            _ => Ok(()),
        }
    }

    /// What to compare with the key's owner, by another channel.
    pub fn fingerprint(&self) -> Digest {
        match self {
            Self::Key(key) | Self::Signer(SignerRecord { key, .. }) => key.fingerprint(),
            Self::Secret(id) | Self::Limit(KeyLimit { fingerprint: id, .. }) => *id,
        }
    }

    pub fn description(&self) -> String {
        match self {
            Self::Key(PublicKey::RUNBACK) => "Runback's published key".into(),
            Self::Key(_) => "Ed25519 key".into(),
            Self::Signer(SignerRecord { name: Some(name), kid, block: Some(block), .. }) => {
                format!("receipt signer {name}, key id {kid}, from ENS at block {block}")
            }
            Self::Signer(SignerRecord { name: Some(name), kid, .. }) => format!("receipt signer {name}, key id {kid}"),
            Self::Signer(SignerRecord { name: None, kid, .. }) => format!("receipt signer with key id {kid}"),
            Self::Secret(_) => "HMAC secret".into(),
            Self::Limit(limit) => limit.to_string(),
        }
    }
}

/// A CLAS signer's ENS text records.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct SignerRecord {
    pub key: PublicKey,
    pub kid: String,
    pub canonicalization: String,
    pub name: Option<String>,
    /// The Ethereum block at which they were read, if they were resolved and not typed in.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub block: Option<u64>,
}

#[derive(Clone, Default)]
pub struct TrustList {
    keys: Vec<TrustedKey>,
    secrets: Vec<(Digest, Secret)>,
    /// The workspace's own keys, oldest first, which vouch for the runs that it sealed itself.
    own: Vec<PublicKey>,
    limits: Vec<KeyLimit>,
    /// The fingerprints whose limits exclude the record at hand.
    lapsed: Vec<Digest>,
    /// Keys that sign only runs, and so are not tried on every receipt.
    for_runs: Vec<PublicKey>,
}

impl TrustList {
    pub fn of_workspace(own: PublicKey) -> Self {
        Self { own: vec![own], ..Self::default() }
    }

    /// Returns whether the list changed. A compromised key is never added.
    pub fn add(&mut self, key: TrustedKey) -> bool {
        if let TrustedKey::Limit(limit) = key {
            let earlier = self.limit(limit.fingerprint);
            let limit = earlier.map_or(limit, |earlier| earlier.amended(limit));
            self.limits.retain(|other| other.fingerprint != limit.fingerprint);
            self.limits.push(limit);
            return earlier != Some(limit);
        }
        let is_new = !self.keys.contains(&key) && !key.public_key().is_some_and(|key| key.is_compromised());
        if is_new {
            self.keys.push(key);
        }
        is_new
    }

    /// The workspace's key changes. The old one vouches for no run that arrives later.
    pub fn rotate(&mut self, key: PublicKey, at: Timestamp) {
        if let Some(old) = self.own.last() {
            self.add(TrustedKey::Limit(KeyLimit { revoked: Some(at), ..KeyLimit::on(old.fingerprint()) }));
        }
        self.own.push(key);
    }

    pub fn limit(&self, fingerprint: Digest) -> Option<KeyLimit> {
        self.limits.iter().find(|limit| limit.fingerprint == fingerprint).copied()
    }

    /// What the key is, with any limit on it.
    pub fn describe(&self, key: &TrustedKey) -> String {
        self.limit(key.fingerprint())
            .map_or_else(|| key.description(), |limit| format!("{}, {limit}", key.description()))
    }

    pub fn has_limits(&self) -> bool {
        !self.limits.is_empty()
    }

    /// The list as it applies to a record with these times.
    pub fn for_record(&self, dated: Option<Timestamp>, received: Option<Timestamp>) -> Cow<'_, Self> {
        let lapsed = self.limits.iter().filter(|limit| !limit.admits(dated, received)).map(|limit| limit.fingerprint);
        match lapsed.collect::<Vec<_>>() {
            lapsed if lapsed == self.lapsed => Cow::Borrowed(self),
            lapsed => Cow::Owned(Self { lapsed, ..self.clone() }),
        }
    }

    /// Whether any of these is outside its limits, in a list from [`Self::for_record`].
    pub fn has_lapsed(&self, mut fingerprints: impl Iterator<Item = Digest>) -> bool {
        !self.lapsed.is_empty() && fingerprints.any(|fingerprint| self.lapsed.contains(&fingerprint))
    }

    pub fn add_for_runs(&mut self, key: PublicKey) {
        self.for_runs.push(key);
    }

    pub fn add_secret(&mut self, secret: Secret) {
        let id = secret.id();
        self.add(TrustedKey::Secret(id));
        if !self.secrets.iter().any(|(known, _)| *known == id) {
            self.secrets.push((id, secret));
        }
    }

    /// In the order in which they were added, without limits.
    pub fn keys(&self) -> &[TrustedKey] {
        &self.keys
    }

    /// The secrets at hand, with their ids. A list read from a pack names secrets, but holds none.
    pub fn secrets(&self) -> &[(Digest, Secret)] {
        &self.secrets
    }

    pub fn is_own(&self, key: &PublicKey) -> bool {
        self.own.contains(key)
    }

    /// Whether the key vouches for a run that it signs.
    pub fn pins(&self, key: &PublicKey) -> bool {
        self.is_own(key) || self.for_runs.contains(key) || self.keys.contains(&TrustedKey::Key(*key))
    }

    /// Whether the key is on the list in any role.
    pub fn knows(&self, key: &PublicKey) -> bool {
        self.keys.iter().any(|trusted| trusted.public_key() == Some(*key))
    }
}

impl FromIterator<TrustedKey> for TrustList {
    fn from_iter<I: IntoIterator<Item = TrustedKey>>(keys: I) -> Self {
        let mut list = Self::default();
        for key in keys {
            list.add(key);
        }
        list
    }
}
