//! The hashes and signatures that a token may use.

use der::{Any, asn1::ObjectIdentifier};
use ring::digest;
use webpki::ring::{RSA_PKCS1_2048_8192_SHA256, RSA_PKCS1_2048_8192_SHA384, RSA_PKCS1_2048_8192_SHA512};
use x509_cert::spki::SubjectPublicKeyInfoOwned;

use super::{StampError, asn1::SignerInfo};

pub fn hash(id: ObjectIdentifier) -> Result<&'static digest::Algorithm, StampError> {
    match id {
        SHA256 => Ok(&digest::SHA256),
        SHA384 => Ok(&digest::SHA384),
        SHA512 => Ok(&digest::SHA512),
        _ => Err(StampError::Unsupported(format!("the hash {id}"))),
    }
}

pub fn check_signature(signer: &SignerInfo, key: &SubjectPublicKeyInfoOwned, signed: &[u8]) -> Result<(), StampError> {
    let (named, key_kind) = (Any::encode_from(&signer.signature_algorithm)?, Any::encode_from(&key.algorithm)?);
    let wanted = match (signer.signature_algorithm.oid, signer.digest_algorithm.oid) {
        // CMS may name plain RSA, and leave the hash to the digest algorithm (RFC 3370, section 3.2).
        (RSA, SHA256) => &*RSA_PKCS1_2048_8192_SHA256.signature_alg_id(),
        (RSA, SHA384) => &*RSA_PKCS1_2048_8192_SHA384.signature_alg_id(),
        (RSA, SHA512) => &*RSA_PKCS1_2048_8192_SHA512.signature_alg_id(),
        _ => named.value(),
    };
    let algorithm = webpki::ALL_VERIFICATION_ALGS
        .iter()
        .find(|known| *known.signature_alg_id() == *wanted && *known.public_key_alg_id() == *key_kind.value());
    let algorithm = algorithm.ok_or_else(|| {
        StampError::Unsupported(format!("the signature {} with its kind of key", signer.signature_algorithm.oid))
    })?;
    let key_bytes = key.subject_public_key.raw_bytes();
    // ring would answer as it does for a forgery.
    if key.algorithm.oid == RSA && key_bytes.len() < 2048 / 8 {
        return Err(StampError::Unsupported("an RSA key of under 2,048 bits".into()));
    }
    let checked = algorithm.verify_signature(key_bytes, signed, signer.signature.as_bytes());
    checked.map_err(|_| StampError::damaged("its signature does not hold"))
}

pub const SHA256: ObjectIdentifier = ObjectIdentifier::new_unwrap("2.16.840.1.101.3.4.2.1");
const SHA384: ObjectIdentifier = ObjectIdentifier::new_unwrap("2.16.840.1.101.3.4.2.2");
const SHA512: ObjectIdentifier = ObjectIdentifier::new_unwrap("2.16.840.1.101.3.4.2.3");
const RSA: ObjectIdentifier = ObjectIdentifier::new_unwrap("1.2.840.113549.1.1.1");
