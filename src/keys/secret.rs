//! Shared secrets for records signed with HMAC-SHA256.

use hmac::{Hmac, KeyInit, Mac};
use sha2::Sha256;

use crate::digest::Digest;

/// Whoever can check a signature with this can also forge one, so it never enters a ledger or a pack.
#[derive(Clone)]
pub struct Secret(String);

impl Secret {
    pub fn new(text: String) -> Self {
        Self(text)
    }

    pub fn reveal(&self) -> &str {
        &self.0
    }

    /// Names the secret in the ledger. It gives away no more than one signed record does.
    pub fn id(&self) -> Digest {
        Digest(self.mac(b"tickmark secret id").finalize().into_bytes().into())
    }

    pub fn verifies(&self, message: &[u8], tag: &[u8; 32]) -> bool {
        self.mac(message).verify_slice(tag).is_ok()
    }

    fn mac(&self, message: &[u8]) -> Hmac<Sha256> {
        Hmac::<Sha256>::new_from_slice(self.0.as_bytes()).expect("HMAC takes a key of any length").chain_update(message)
    }
}
