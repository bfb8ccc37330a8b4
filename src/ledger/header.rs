//! An entry's header: the part that anyone may see, and that the chain and tree are built on.

use std::{borrow::Cow, fmt};

use serde::{Deserialize, Serialize};

use super::Kind;
use crate::{
    canonical::{self, Json},
    digest::{Digest, hex},
    keys::TrustList,
    timestamp::Timestamp,
};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Header {
    /// Fixes the header's members, and how facts are drawn, for good.
    pub v: u64,
    pub seq: u64,
    pub kind: Kind,
    /// Our clock. It never decreases.
    pub recorded_at: Timestamp,
    /// Decides which period the entry belongs to.
    pub at: Timestamp,
    // Without `deserialize_with`, serde would accept a header that leaves these out.
    #[serde(deserialize_with = "Option::deserialize")]
    pub agent: Option<Digest>,
    /// The earlier entry that this one adds to, corrects, supersedes or is another version of.
    #[serde(deserialize_with = "Option::deserialize")]
    pub about: Option<u64>,
    pub facts: Digest,
}

impl Header {
    pub const VERSION: u64 = 1;

    pub fn parse(text: &[u8]) -> Result<Self, HeaderError> {
        match canonical::from_slice::<Self>(text) {
            Ok(header) if header.v == Self::VERSION => Ok(header),
            Ok(header) => Err(HeaderError::Newer(header.v)),
            Err(cause) => Err(match Json::parse(text).ok().and_then(|json| json.root().get("v").number()) {
                Some(version) if version as u64 > Self::VERSION => HeaderError::Newer(version as u64),
                _ => HeaderError::Malformed(cause),
            }),
        }
    }

    /// The keys that count for this entry's record, given their limits.
    pub fn trust_under<'a>(&self, trust: &'a TrustList) -> Cow<'a, TrustList> {
        trust.for_record(Some(self.at), Some(self.recorded_at))
    }

    /// Like `parse`, for text that has passed it before or is about to.
    pub fn parse_again(text: &[u8]) -> Result<Self, HeaderError> {
        serde_json::from_slice(text).or_else(|_| Self::parse(text))
    }
}

/// The tree's leaf for a header's canonical text.
pub fn leaf(header: &[u8]) -> Digest {
    Digest::of_parts(&[b"leaf:", header])
}

#[derive(Debug, thiserror::Error)]
pub enum HeaderError {
    #[error("the header has version {0}, which this Tickmark does not know")]
    Newer(u64),
    #[error("the header is malformed: {0}")]
    Malformed(String),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct WorkspaceId(#[serde(with = "hex")] [u8; 16]);

impl WorkspaceId {
    pub fn generate() -> Self {
        Self(rand::random())
    }

    /// How a header names an agent. A name can be guessed from it, but not read.
    pub fn agent(&self, name: &str) -> Digest {
        let id = const_hex::Buffer::<16>::new().const_format(&self.0);
        Digest::of_parts(&[b"agent:", id.as_bytes(), b":", name.as_bytes()])
    }
}

impl fmt::Display for WorkspaceId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&const_hex::encode(self.0))
    }
}
