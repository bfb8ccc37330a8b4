//! The registers' rows with their history, as the ledger has them.

use std::collections::BTreeMap;

use super::{Register, Row};
use crate::{period::Calendar, timestamp::Timestamp};

/// One entry of a row's history.
#[derive(Clone, Debug)]
pub struct Version {
    pub seq: u64,
    pub recorded_at: Timestamp,
    pub author: String,
    /// It corrects an earlier entry, which a pack may not hold.
    pub is_correction: bool,
    pub row: Row,
}

#[derive(Clone, Debug, Default)]
pub struct Book {
    /// Each history is in ledger order, and never empty.
    rows: BTreeMap<Register, BTreeMap<Vec<String>, Vec<Version>>>,
}

impl Book {
    /// Versions must come in ledger order. Those with one key are one row, whatever their entries are linked to.
    pub fn add(&mut self, version: Version) {
        self.rows.entry(version.row.register).or_default().entry(version.row.key()).or_default().push(version);
    }

    /// By key, withdrawn rows too.
    pub fn histories(&self, register: Register) -> impl Iterator<Item = &[Version]> {
        self.rows.get(&register).into_iter().flat_map(BTreeMap::values).map(Vec::as_slice)
    }

    pub fn history(&self, register: Register, key: &[String]) -> &[Version] {
        self.rows.get(&register).and_then(|rows| rows.get(key)).map_or(&[], Vec::as_slice)
    }

    /// The history that holds this entry.
    pub fn history_with(&self, seq: u64) -> Option<&[Version]> {
        let mut all = self.rows.values().flat_map(BTreeMap::values);
        all.find(|history| history.iter().any(|version| version.seq == seq)).map(Vec::as_slice)
    }

    /// The latest version of each row that is not withdrawn.
    pub fn current(&self, register: Register) -> impl Iterator<Item = &Version> {
        self.histories(register).filter_map(<[_]>::last).filter(|version| version.row.withdrawn.is_none())
    }

    /// The version that applies at `time`: the last one recorded that was in effect by then.
    pub fn in_effect(history: &[Version], time: Timestamp, calendar: Calendar) -> Option<&Version> {
        history.last().filter(|latest| latest.row.withdrawn.is_none())?;
        let has_begun = |version: &&Version| Self::effective(version, calendar).is_none_or(|from| from <= time);
        history.iter().rev().filter(|version| version.row.withdrawn.is_none()).find(has_begun)
    }

    pub fn effective(version: &Version, calendar: Calendar) -> Option<Timestamp> {
        version.row.when("effective_from").map(|from| from.earliest(calendar))
    }
}
