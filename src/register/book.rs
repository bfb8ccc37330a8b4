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
    rows: BTreeMap<Register, BTreeMap<Place, Vec<Version>>>,
}

impl Book {
    /// Versions must come in ledger order. Those with one key are one row, whatever their entries are linked to.
    pub fn add(&mut self, version: Version) {
        let place = Place::of(&version.row.key());
        self.rows.entry(version.row.register).or_default().entry(place).or_default().push(version);
    }

    /// By key, withdrawn rows too.
    pub fn histories(&self, register: Register) -> impl Iterator<Item = &[Version]> {
        self.rows.get(&register).into_iter().flat_map(BTreeMap::values).map(Vec::as_slice)
    }

    pub fn history(&self, register: Register, key: &[String]) -> &[Version] {
        self.rows.get(&register).and_then(|rows| rows.get(&Place::of(key))).map_or(&[], Vec::as_slice)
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

    /// The legal holds that are not released.
    pub fn holds(&self) -> impl Iterator<Item = &Row> {
        self.current(Register::Hold).map(|hold| &hold.row).filter(|hold| hold.text("released_on").is_none())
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

/// A key that sorts as people count, with `DOC-3` before `DOC-10`. Each part is its sorting form, and then itself.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Place(Vec<(Vec<u8>, String)>);

impl Place {
    fn of(key: &[String]) -> Self {
        let padded = |run: &[u8]| {
            let zeros = if run[0].is_ascii_digit() { 20usize.saturating_sub(run.len()) } else { 0 };
            [&vec![b'0'; zeros], run].concat()
        };
        let part = |text: &String| {
            let runs = text.as_bytes().chunk_by(|a, b| a.is_ascii_digit() == b.is_ascii_digit());
            (runs.flat_map(padded).collect(), text.clone())
        };
        Self(key.iter().map(part).collect())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn keys_sort_as_people_count_and_stay_apart() {
        let ids = ["2", "10", "DOC-03", "DOC-3", "DOC-3.2", "DOC-3.10", "DOC-10", "DOC-A"];
        assert!(ids.map(|id| Place::of(&[id.into()])).is_sorted_by(|a, b| a < b));
    }
}
