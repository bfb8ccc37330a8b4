//! A CLAS signer's ENS text records, however the file spells them.

use std::collections::BTreeMap;

use base64::{Engine, engine::general_purpose::STANDARD_PAD_INDIFFERENT};

use crate::keys::{CLAS_CANONICALIZATION, PublicKey, SignerRecord, TrustedKey};

pub type Records = BTreeMap<&'static str, String>;

pub fn signer(mut records: Records) -> Result<TrustedKey, String> {
    let key = records.remove(PUB).ok_or(format!("this signer has no {PUB}"))?;
    // Older records use the URL-safe alphabet.
    let encoded = key.strip_prefix("ed25519:").map(|encoded| encoded.replace('-', "+").replace('_', "/"));
    let bytes = encoded.and_then(|encoded| STANDARD_PAD_INDIFFERENT.decode(encoded).ok()?.try_into().ok());
    Ok(TrustedKey::Signer(SignerRecord {
        key: PublicKey(bytes.ok_or(format!("{PUB} must be \"ed25519:\" and 32 bytes in base64"))?),
        kid: records.remove(KID).ok_or(format!("this signer has no {KID}"))?,
        canonicalization: records.remove(CANONICAL).unwrap_or(CLAS_CANONICALIZATION.into()),
        name: records.remove(SIGNER),
        block: None,
    }))
}

/// Such a signer vouches for every name, so beside one nothing may go unread: it could be the name, misspelt.
pub fn is_nameless(key: &TrustedKey) -> bool {
    matches!(key, TrustedKey::Signer(SignerRecord { name: None, .. }))
}

/// Published beside the others, but with no part in checking a receipt.
pub fn is_irrelevant(name: &str) -> bool {
    name.starts_with("cl.endpoint.") || name.starts_with("cl.receipt.pubkey")
}

pub const MAY_BE_A_NAME: &str =
    "is not understood, and a signer has no cl.receipt.signer; correct it or remove it, or name the signer";

pub const PUB: &str = "cl.sig.pub";
pub const KID: &str = "cl.sig.kid";
const CANONICAL: &str = "cl.sig.canonical";
const SIGNER: &str = "cl.receipt.signer";
pub const NAMES: [&str; 4] = [PUB, KID, CANONICAL, SIGNER];
