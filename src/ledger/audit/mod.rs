//! Re-derives a ledger from its entries. The pack builder, the pack verifier and `check` all run this.
//!
//! A record's verdict can depend on later entries: a key, a recheck, a longer download. So there are two passes.
//! [`Survey::of`] checks the chain and gathers those few entries; [`Survey::records`] then streams the records.

mod headers;
mod records;
mod shard;
mod survey;
mod versions;

use std::fmt;

pub use records::{Audited, Recheck, Rechecked};
use serde::Serialize;
pub use shard::{Part, Shard, Shards, Span};
pub use survey::{Erased, Survey, Witness};
pub use versions::Standing;

use super::SeqRanges;

/// A named check that failed at a named place.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, thiserror::Error)]
#[error("{check}: {place}: {message}")]
pub struct Fault {
    pub check: Stage,
    /// A file, an entry or a member.
    pub place: String,
    pub message: String,
}

impl Fault {
    pub fn new(check: Stage, place: impl fmt::Display, message: impl fmt::Display) -> Self {
        Self { check, place: place.to_string(), message: message.to_string() }
    }

    pub fn at_entry(check: Stage, seq: u64, message: impl fmt::Display) -> Self {
        Self::new(check, format!("entry {seq}"), message)
    }

    pub fn missing(entries: &SeqRanges) -> Self {
        Self::new(Stage::Ledger, entries.phrase(), "missing")
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Stage {
    Files,
    Signature,
    Ledger,
    Checkpoint,
    Scope,
    Record,
    Manifest,
    Population,
    Controls,
    History,
    Timestamp,
    /// A table of the store that is derived from the ledger.
    Index,
}

impl fmt::Display for Stage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

/// Why an audit ended early.
#[derive(Debug, thiserror::Error)]
pub enum Halt {
    #[error(transparent)]
    Fault(#[from] Fault),
    /// Made by a later release. Nothing is known to be wrong.
    #[error("{0}; a newer Tickmark is needed")]
    Newer(String),
    /// The data could not be reached, which says nothing about it.
    #[error(transparent)]
    Unavailable(#[from] anyhow::Error),
}

impl Halt {
    /// Keeps a fault recognisable as a [`Fault`].
    pub fn into_error(self) -> anyhow::Error {
        match self {
            Self::Fault(fault) => fault.into(),
            Self::Unavailable(error) => error,
            newer => newer.into(),
        }
    }
}

impl From<std::io::Error> for Halt {
    fn from(error: std::io::Error) -> Self {
        Self::Unavailable(error.into())
    }
}
