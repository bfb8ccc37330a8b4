//! The keys that an auditor lets sign a pack.

use crate::{
    digest::Digest,
    keys::{TrustList, TrustedKey},
    ledger::Lineage,
    timestamp::Timestamp,
};

#[derive(Default)]
pub struct Pins {
    fingerprints: Vec<Digest>,
    limits: TrustList,
}

impl Pins {
    pub fn is_empty(&self) -> bool {
        self.fingerprints.is_empty()
    }

    pub fn add_fingerprint(&mut self, fingerprint: Digest) {
        self.fingerprints.push(fingerprint);
    }

    /// A receipt signer's key is for receipts only.
    pub fn add_keys(&mut self, keys: &[TrustedKey]) {
        for key in keys {
            match key {
                TrustedKey::Key(key) => self.add_fingerprint(key.fingerprint()),
                TrustedKey::Limit(_) => drop(self.limits.add(key.clone())),
                TrustedKey::Signer(_) | TrustedKey::Secret(_) => {}
            }
        }
    }

    /// Trust flows from a pinned key to each that took over from it, and stops at one that was used outside its dates.
    /// A revoked key passes nothing on, since whoever took it could have signed a rotation of their own.
    pub(super) fn vouch_for(&self, signers: &Lineage, as_at: Timestamp) -> bool {
        let last_uses = signers.all().iter().skip(1).map(|next| next.since).chain([as_at]);
        signers.all().iter().zip(last_uses).fold(false, |is_trusted, (signer, last_use)| {
            let fingerprint = signer.key.fingerprint();
            (is_trusted || self.fingerprints.contains(&fingerprint))
                && !signer.key.is_compromised()
                && self.limits.limit(fingerprint).is_none_or(|limit| limit.admits(Some(last_use), None))
        })
    }
}
