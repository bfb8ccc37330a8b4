//! Compact sets of ledger positions.

use std::{fmt, ops::RangeInclusive};

use serde::{Serialize, Serializer};

/// One bit for each entry.
#[derive(Clone, Debug, Default)]
pub struct SeqSet(Vec<u64>);

impl SeqSet {
    pub fn set(&mut self, seq: u64, is_member: bool) {
        let word = (seq / 64) as usize;
        self.0.resize(self.0.len().max(word + 1), 0);
        self.0[word] = self.0[word] & !(1 << (seq % 64)) | u64::from(is_member) << (seq % 64);
    }

    pub fn contains(&self, seq: u64) -> bool {
        self.0.get((seq / 64) as usize).is_some_and(|word| word >> (seq % 64) & 1 == 1)
    }

    pub fn iter(&self) -> impl Iterator<Item = u64> {
        (0..self.0.len() as u64 * 64).filter(|seq| self.contains(*seq))
    }

    pub fn count(&self) -> u64 {
        self.0.iter().map(|word| u64::from(word.count_ones())).sum()
    }
}

impl FromIterator<u64> for SeqSet {
    fn from_iter<I: IntoIterator<Item = u64>>(seqs: I) -> Self {
        let mut set = Self::default();
        set.extend(seqs);
        set
    }
}

impl Extend<u64> for SeqSet {
    fn extend<I: IntoIterator<Item = u64>>(&mut self, seqs: I) {
        seqs.into_iter().for_each(|seq| self.set(seq, true));
    }
}

/// Positions, written as `3-7,9`. Adding them in rising order is quickest.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct SeqRanges(Vec<RangeInclusive<u64>>);

impl SeqRanges {
    pub fn push(&mut self, seq: u64) {
        self.push_range(seq..=seq);
    }

    pub fn push_range(&mut self, range: RangeInclusive<u64>) {
        let first = self.0.partition_point(|known| known.end().saturating_add(1) < *range.start());
        let after = self.0.partition_point(|known| *known.start() <= range.end().saturating_add(1));
        let join = |all: RangeInclusive<u64>, known: &RangeInclusive<u64>| {
            *all.start().min(known.start())..=*all.end().max(known.end())
        };
        let joined = self.0[first..after].iter().fold(range, join);
        self.0.splice(first..after, [joined]);
    }

    pub fn contains(&self, seq: u64) -> bool {
        self.0.get(self.0.partition_point(|range| *range.end() < seq)).is_some_and(|range| range.contains(&seq))
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn iter(&self) -> impl Iterator<Item = u64> {
        self.0.iter().cloned().flatten()
    }

    /// For a message: `entry 3` or `entries 3-7,9`, saying how many ranges a long list leaves out.
    pub fn phrase(&self) -> String {
        const SHOWN: usize = 12;
        match self.0.as_slice() {
            [only] if only.start() == only.end() => format!("entry {self}"),
            all if all.len() <= SHOWN => format!("entries {self}"),
            all => format!("entries {} and {} more ranges", Self(all[..SHOWN].to_vec()), all.len() - SHOWN),
        }
    }
}

impl From<RangeInclusive<u64>> for SeqRanges {
    fn from(range: RangeInclusive<u64>) -> Self {
        Self(vec![range])
    }
}

impl fmt::Display for SeqRanges {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (index, range) in self.0.iter().enumerate() {
            write!(f, "{}{}", if index == 0 { "" } else { "," }, range.start())?;
            if range.end() != range.start() {
                write!(f, "-{}", range.end())?;
            }
        }
        Ok(())
    }
}

impl Serialize for SeqRanges {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}
