//! A run's signature. It covers the digests as the manifest states them; other checks tie those to the events.

use super::stated_digests;
use crate::{
    canonical::Value,
    digest::decode_hex_of_any_case,
    keys::{PublicKey, Signature, TrustList},
    record::{Check, Outcome, Problem, Unchecked},
};

pub enum Signing {
    Unchecked(Unchecked),
    Broken(&'static str),
    /// The signature holds under the key that the record carries.
    Ed25519(PublicKey),
    Hmac {
        message: String,
        tag: [u8; 32],
    },
}

impl Signing {
    pub fn read(manifest: Value<'_>) -> Self {
        let (signature, (content, cassette)) = (manifest.get("signature"), stated_digests(manifest));
        if !signature.get("value").is_truthy() {
            return Self::Unchecked(Unchecked::Unsigned);
        }
        let value = signature.get("value").text().unwrap_or_default();
        let message = message(&content.text().unwrap_or_default(), &cassette.text().unwrap_or_default());
        match algorithm(manifest) {
            Some(ED25519) if !signature.get("pubkey").is_truthy() => Self::Unchecked(Unchecked::NoPublicKey),
            Some(ED25519) => {
                let key = PublicKey::from_pem(&signature.get("pubkey").text().unwrap_or_default());
                match (key, decode_hex_of_any_case(&value).map(Signature)) {
                    (Err(_), _) => Self::Broken("manifest.signature.pubkey is not an Ed25519 public key"),
                    (_, None) => Self::Broken("manifest.signature.value is not 128 hex digits"),
                    (Ok(key), Some(value)) if key.verifies(message.as_bytes(), &value) => Self::Ed25519(key),
                    _ => Self::Broken("the signature does not hold for the manifest's digests"),
                }
            }
            Some(_) => match decode_hex_of_any_case(&value) {
                Some(tag) => Self::Hmac { message, tag },
                None => Self::Broken("manifest.signature.value is not 64 hex digits"),
            },
            None => Self::Unchecked(Unchecked::UnknownAlgorithm),
        }
    }

    pub fn check(&self, trust: &TrustList) -> Result<Outcome, Problem> {
        match self {
            Self::Unchecked(reason) => Ok(Outcome::Unchecked(*reason)),
            Self::Broken(message) => Err(Problem::new(Check::Signature, *message)),
            Self::Ed25519(key) => Ok(Outcome::SignedBy(*key)),
            Self::Hmac { .. } if trust.secrets().is_empty() => Ok(Outcome::Unchecked(Unchecked::NoSecret)),
            Self::Hmac { message, tag } => {
                let matching = trust.secrets().iter().find(|(_, secret)| secret.verifies(message.as_bytes(), tag));
                let mismatch = || Problem::new(Check::Signature, "the HMAC does not match the secret");
                matching.map(|(id, _)| Outcome::Secret(*id)).ok_or_else(mismatch)
            }
        }
    }

    /// Tells signers apart without knowing any secret.
    pub fn identity(&self) -> Option<String> {
        match self {
            Self::Broken(_) => None,
            Self::Unchecked(reason) => Some(crate::canonical::to_string(reason)),
            Self::Ed25519(key) => Some(format!("key:{}", const_hex::encode(key.0))),
            Self::Hmac { tag, .. } => Some(format!("hmac:{}", const_hex::encode(tag))),
        }
    }
}

pub fn algorithm(manifest: Value<'_>) -> Option<&'static str> {
    let named = manifest.get("signature").get("alg");
    [ED25519, "HMAC-SHA256"].into_iter().find(|known| named.is(known))
}

pub fn message(content_digest: &str, cassette_digest: &str) -> String {
    [content_digest, ":", cassette_digest].concat()
}

pub const ED25519: &str = "Ed25519";
