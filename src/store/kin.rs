//! Finding the records that could be duplicates or other versions of a given one.

use anyhow::Result;
use serde::{Deserialize, Serialize};
use sqlx::any::AnyRow;

use super::{Append, session::Param};
use crate::{digest::Digest, ledger::RecordEntry};

/// What a record shares with all that have its identity or its subject.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Kin {
    Named(String),
    Unnamed(i64),
}

/// A record's identity or subject, with what the index needs to find it.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct RecordKey {
    kin: Kin,
    pub hash: Digest,
}

impl Kin {
    pub fn of(entry: &RecordEntry) -> Self {
        let unnamed = || Self::Unnamed(entry.subject().unwrap_or(entry.identity).prefix());
        entry.facts.id.clone().map_or_else(unnamed, Self::Named)
    }

    pub fn unnamed(&self) -> Option<i64> {
        if let Self::Unnamed(hash) = self { Some(*hash) } else { None }
    }
}

impl RecordKey {
    pub fn identity(entry: &RecordEntry) -> Self {
        Self { kin: Kin::of(entry), hash: entry.identity }
    }

    pub fn subject(entry: &RecordEntry) -> Option<Self> {
        entry.subject().map(|hash| Self { kin: Kin::of(entry), hash })
    }
}

impl Append<'_> {
    /// Runs `sql` for a few hundred keys at a time. `{matches}` becomes the condition that a row of `records` has one
    /// of them in `column`.
    pub(super) fn rows_with(&mut self, sql: &str, column: &str, mut keys: Vec<RecordKey>) -> Result<Vec<AnyRow>> {
        keys.sort_unstable();
        keys.dedup();
        let (named, unnamed) = keys.split_at(keys.partition_point(|key| key.kin.unnamed().is_none()));
        let mut rows = Vec::new();
        for (index, keys) in [("name", named), ("unnamed", unnamed)] {
            for keys in keys.chunks(512) {
                let kin = keys.iter().map(|key| match &key.kin {
                    Kin::Named(id) => Param::Bytes(id.clone().into()),
                    Kin::Unnamed(hash) => (*hash).into(),
                });
                let hashes: Vec<_> = keys.iter().map(|key| key.hash.prefix().to_string()).collect();
                let (workspace, places) = (self.ledger.number, self.session.placeholders(1, keys.len()));
                let matches =
                    format!("workspace = {workspace} AND {index} IN {places} AND {column} IN ({})", hashes.join(","));
                rows.extend(self.session.rows_built(sql.replace("{matches}", &matches), kin)?);
            }
        }
        Ok(rows)
    }
}
