//! Ed25519 keys and signatures.

use std::{
    cell::{Cell, RefCell},
    sync::LazyLock,
};

use curve25519_dalek::constants::EIGHT_TORSION;
use ed25519_dalek::{
    Signer, Verifier, VerifyingKey,
    pkcs8::{
        DecodePrivateKey, DecodePublicKey, EncodePrivateKey, EncodePublicKey, KeypairBytes, PublicKeyBytes,
        spki::der::pem::LineEnding,
    },
};
use serde::{Deserialize, Serialize};

use crate::digest::{Digest, hex};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct PublicKey(#[serde(with = "hex")] pub [u8; 32]);

impl PublicKey {
    /// The key with which Runback's hosted service signs every customer's records.
    pub const RUNBACK: Self = Self::from_hex(b"ac33e647e1afbb51dac274af33ac6365aa3b0553cf43cd10ab7b1ad61018bc35");
    const RFC_8410_EXAMPLE: Self = Self::from_hex(b"19bf44096984cdfe8541bac167dc3b96c85086aa30b6b6cb0c5c38ad703166e1");

    pub fn from_pem(pem: &str) -> Result<Self, KeyError> {
        thread_local! {
            // Every run carries its signer's key, and most come from the same one.
            static LAST_READ: RefCell<Option<(String, PublicKey)>> = const { RefCell::new(None) };
        }
        LAST_READ.with_borrow_mut(|last| match last {
            Some((text, key)) if text == pem => Ok(*key),
            _ => {
                let key = PublicKeyBytes::from_public_key_pem(pem.trim()).map_err(|_| KeyError::NotPublicPem)?;
                Ok(last.insert((pem.into(), Self(key.0))).1)
            }
        })
    }

    pub fn pem(&self) -> String {
        PublicKeyBytes(self.0).to_public_key_pem(LineEnding::LF).expect("32 bytes always encode")
    }

    /// SHA-256 of the key's DER form, as `openssl pkey -pubin -outform DER | sha256sum` prints it.
    pub fn fingerprint(&self) -> Digest {
        Digest::of(PublicKeyBytes(self.0).to_public_key_der().expect("32 bytes always encode").as_bytes())
    }

    /// Accepts exactly what dalek's `verify_strict` does, which refuses a key or an `R` of small order.
    ///
    /// That decodes `R` to find its order, which takes a seventh of its time. But `verify` passes only an `R` in its
    /// one canonical spelling, so comparing with the eight such points is the same test.
    pub fn verifies(&self, message: &[u8], signature: &Signature) -> bool {
        static SMALL_ORDER: LazyLock<[[u8; 32]; 8]> = LazyLock::new(|| EIGHT_TORSION.map(|point| point.compress().0));
        thread_local! {
            // Decoding a key costs a tenth of a verification, and most records come from the same signer.
            static LAST_KEY: Cell<Option<VerifyingKey>> = const { Cell::new(None) };
        }
        let decoded = LAST_KEY.get().filter(|last| *last.as_bytes() == self.0);
        let key = decoded.or_else(|| VerifyingKey::from_bytes(&self.0).ok().filter(|key| !key.is_weak()));
        LAST_KEY.set(key);
        let signature = ed25519_dalek::Signature::from_bytes(&signature.0);
        !SMALL_ORDER.contains(signature.r_bytes()) && key.is_some_and(|key| key.verify(message, &signature).is_ok())
    }

    /// Whether anyone can sign with this key, so that it vouches for nothing.
    pub fn is_compromised(&self) -> bool {
        *self == Self::RFC_8410_EXAMPLE
    }

    const fn from_hex(hex: &[u8; 64]) -> Self {
        match const_hex::const_decode_to_array(hex) {
            Ok(bytes) => Self(bytes),
            Err(_) => panic!("a built-in key is not hex"),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Signature(#[serde(with = "hex")] pub [u8; 64]);

#[derive(Clone)]
pub struct SigningKey(ed25519_dalek::SigningKey);

impl SigningKey {
    pub fn generate() -> Self {
        Self::from_seed(rand::random())
    }

    pub fn from_seed(seed: [u8; 32]) -> Self {
        Self(ed25519_dalek::SigningKey::from_bytes(&seed))
    }

    pub fn from_pem(pem: &str) -> Result<Self, KeyError> {
        let key = Self(ed25519_dalek::SigningKey::from_pkcs8_pem(pem.trim()).map_err(|_| KeyError::NotPrivatePem)?);
        if key.public().is_compromised() { Err(KeyError::Compromised) } else { Ok(key) }
    }

    /// PKCS#8 version 1, without the public half, since OpenSSL 3.0 cannot read version 2.
    pub fn pem(&self) -> String {
        let pair = KeypairBytes { secret_key: self.0.to_bytes(), public_key: None };
        pair.to_pkcs8_pem(LineEnding::LF).expect("32 bytes always encode").to_string()
    }

    pub fn public(&self) -> PublicKey {
        PublicKey(self.0.verifying_key().to_bytes())
    }

    pub fn sign(&self, message: &[u8]) -> Signature {
        Signature(self.0.sign(message).to_bytes())
    }
}

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum KeyError {
    #[error("not an Ed25519 public key in PEM form")]
    NotPublicPem,
    #[error("not an Ed25519 private key in PKCS#8 PEM form")]
    NotPrivatePem,
    #[error("this is the example key of RFC 8410, whose private half is public, so anyone can sign with it")]
    Compromised,
    #[error("cl.sig.canonical must be {}", super::CLAS_CANONICALIZATION)]
    Canonicalization,
}

#[cfg(test)]
mod tests {
    use curve25519_dalek::{EdwardsPoint, Scalar};
    use sha2::{Digest as _, Sha512};

    use super::*;

    /// Signs with each point of small order mixed into the key and into `R`, and also in their place.
    #[test]
    fn it_agrees_with_verify_strict_wherever_a_point_has_a_part_of_small_order() {
        let points = |secret: u64| {
            let with_torsion = |scalar| EIGHT_TORSION.map(|part| (scalar, EdwardsPoint::mul_base(&scalar) + part));
            [Scalar::ZERO, Scalar::from(secret)].into_iter().flat_map(with_torsion)
        };
        let (mut accepted, mut refused_only_if_strict) = (0, 0);
        for (secret, key) in points(71).map(|(secret, point)| (secret, VerifyingKey::from(point))) {
            for (nonce, r) in points(93).map(|(nonce, point)| (nonce, point.compress().0)) {
                for message in (0..8).map(|byte| [byte]) {
                    let challenge = Sha512::digest([&r[..], key.as_bytes(), &message].concat());
                    let s = nonce + Scalar::from_bytes_mod_order_wide(&challenge.into()) * secret;
                    let signature = ed25519_dalek::Signature::from_components(r, s.to_bytes());
                    let is_strictly_valid = key.verify_strict(&message, &signature).is_ok();
                    let ours = PublicKey(key.to_bytes()).verifies(&message, &Signature(signature.to_bytes()));
                    assert_eq!(ours, is_strictly_valid, "{key:?} {signature:?}");
                    accepted += u32::from(ours);
                    refused_only_if_strict += u32::from(!ours && key.verify(&message, &signature).is_ok());
                }
            }
        }
        assert!(accepted > 30 && refused_only_if_strict > 90, "{accepted} {refused_only_if_strict}");
    }
}
