//! ENS names, and their hashes.

use std::{fmt, str::FromStr};

use sha3::{Digest, Keccak256};

/// In lower case. ENSIP-15 normalises other characters in ways that could name someone else, so they are refused.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Name(String);

#[derive(Debug, thiserror::Error)]
#[error("an ENS name here is ASCII letters, digits and hyphens between dots, such as runtime.example.eth")]
pub struct BadName;

impl Name {
    /// The namehash of EIP-137.
    pub(super) fn hash(&self) -> [u8; 32] {
        let step =
            |node, label| Keccak256::new().chain_update(node).chain_update(Keccak256::digest(label)).finalize().into();
        self.0.rsplit('.').fold([0; 32], step)
    }

    pub(super) fn dns_encoded(&self) -> Vec<u8> {
        self.0.split('.').flat_map(|label| [label.len() as u8].into_iter().chain(label.bytes())).chain([0]).collect()
    }

    /// Nearest first.
    pub(super) fn and_parents(&self) -> impl Iterator<Item = Self> {
        std::iter::successors(Some(self.clone()), |name| name.0.split_once('.').map(|(_, parent)| Self(parent.into())))
    }
}

impl FromStr for Name {
    type Err = BadName;

    fn from_str(text: &str) -> Result<Self, BadName> {
        // ENSIP-15 keeps hyphens in the third and fourth places for Punycode.
        let is_label = |label: &str| {
            !label.is_empty()
                && label.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'-')
                && label.get(2..4) != Some("--")
        };
        let is_name = text.len() <= 255 && text.contains('.') && text.split('.').all(is_label);
        is_name.then(|| Self(text.to_ascii_lowercase())).ok_or(BadName)
    }
}

impl fmt::Display for Name {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn hashes_match_the_published_ones() {
        let name: Name = "Runtime.CommandLayer.eth".parse().unwrap();
        let hashes: Vec<_> = name.and_parents().map(|name| const_hex::encode(name.hash())).collect();
        assert_eq!(hashes[0], "76e036bc3f055611d5011ae383ca5e5df7d99bb591dcbdf1ed197a73ccaf2646");
        assert_eq!(hashes[2], "93cdeb708b7545dc668eb9280176169d1c33cfd8ed6f04690a0bcc88a93fc4ae");
    }

    #[test]
    fn a_name_that_needs_normalising_is_refused() {
        for text in ["", "eth", "a..eth", "a.eth.", "bаnk.eth", "xn--80ak6aa92e.eth", "a b.eth", "_a.eth"] {
            assert!(text.parse::<Name>().is_err(), "{text}");
        }
    }
}
