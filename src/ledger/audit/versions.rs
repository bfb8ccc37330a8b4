//! Several entries can hold one run: downloaded twice, signed by another key, or with other content under its id.
//! This decides which of them counts. Versions are found by their subject, so no missing link can count a run twice.

use std::{cmp::Reverse, collections::HashMap, fmt, sync::Arc};

use serde::Serialize;

use super::{Fault, Stage};
use crate::{
    digest::Digest,
    keys::Verdict,
    ledger::{Header, Link, RecordEntry, SeqSet, entry::placed},
    record::Outcome,
    timestamp::Timestamp,
};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Standing {
    /// It stands for its run.
    Counted,
    /// It stands for its run, but other content exists under the same id.
    Contested,
    /// That other content. It is tested too, but is not another run.
    Conflict,
    /// Another entry holds all of its content, under a signature that is at least as good.
    Copy,
    /// It failed its checks, or has no signed content, so nothing that it says is evidence.
    Unusable,
}

impl Standing {
    /// Whether the controls read its facts.
    pub fn is_tested(self) -> bool {
        matches!(self, Self::Counted | Self::Contested | Self::Conflict)
    }
}

impl fmt::Display for Standing {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

/// What the first pass keeps of a record in scope.
pub struct Version {
    subject: Half,
    digest: Half,
    links: u64,
    pub seq: u64,
    pub at: Timestamp,
    pub recorded_at: Timestamp,
    /// As on arrival.
    pub outcome: Arc<Outcome>,
}

/// There is one of these for each record, and half of a hash is enough to tell signed content apart.
type Half = [u8; 16];

fn half(digest: &Digest) -> Half {
    *digest.0.first_chunk().expect("32 bytes hold 16")
}

/// How good a signature is. At an equal verdict, a source's key beats the workspace's own.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Rank {
    pub verdict: Verdict,
    pub is_independent: bool,
}

/// Takes the ledger's records in order, in the first pass.
#[derive(Default)]
pub struct Gathered {
    versions: Vec<Version>,
    /// For each record in scope that is about another: how, and which.
    links: HashMap<u64, (Link, u64)>,
    /// Each record outside the scope that is about another, after that other.
    closed: Vec<(u64, u64)>,
}

impl Gathered {
    pub fn add(&mut self, header: &Header, record: &RecordEntry, outcome: Arc<Outcome>) -> Result<(), Fault> {
        let Header { seq, at, recorded_at, about, .. } = *header;
        let subject = record.subject();
        match (record.link, about) {
            (None, None) => {}
            (Some(link), Some(about)) if subject.is_some() => drop(self.links.insert(seq, (link, about))),
            _ => return Err(false_link(seq)),
        }
        if record.link.is_none_or(|link| link == Link::Conflicts) && at != placed(record.facts.started_at, recorded_at)
        {
            return Err(false_time(seq));
        }
        let (digest, links) = (half(&record.facts.content_digest), record.facts.links);
        let version = |subject| Version { subject: half(&subject), digest, links, seq, at, recorded_at, outcome };
        self.versions.extend(subject.map(version));
        Ok(())
    }

    pub fn add_closed(&mut self, header: &Header) {
        self.closed.extend(header.about.map(|about| (about, header.seq)));
    }

    /// `live_outside` holds the records outside the scope that have not failed.
    pub fn decide(mut self, live_outside: &SeqSet, rank: impl Fn(&Version) -> Rank) -> Result<Decisions, Fault> {
        self.versions.sort_unstable_by_key(|version| (version.subject, version.seq));
        self.closed.sort_unstable();
        let mut decisions = Decisions::default();
        for group in self.versions.chunk_by(|a, b| a.subject == b.subject) {
            let has_rival_outside = self.has_rival_outside(group, live_outside);
            if group.len() > 1 || has_rival_outside || self.links.contains_key(&group[0].seq) {
                let lines = self.lines(group)?.into_iter().zip(group);
                let members = lines.map(|(line, version)| Member { version, line, rank: rank(version) });
                decisions.add_group(members.collect(), has_rival_outside);
            }
        }
        Ok(decisions)
    }

    /// A line is the versions of a run that are all the start of one chain. It is named after its first entry.
    fn lines(&self, group: &[Version]) -> Result<Vec<u64>, Fault> {
        let mut lines = Vec::with_capacity(group.len());
        for version in group {
            lines.push(match self.links.get(&version.seq) {
                Some((Link::Extends | Link::Within, about)) => {
                    let earlier = group.binary_search_by_key(about, |earlier| earlier.seq);
                    let earlier = earlier.map_err(|_| false_link(version.seq))?;
                    (group[earlier].at == version.at).then(|| lines[earlier]).ok_or_else(|| false_time(version.seq))?
                }
                Some((Link::Conflicts, _)) | None => version.seq,
            });
        }
        Ok(lines)
    }

    /// A copy shares its original's period and agent, so a version that lies outside has other content.
    fn has_rival_outside(&self, group: &[Version], live_outside: &SeqSet) -> bool {
        let linked = |version: &Version| [Some(version.seq), self.links.get(&version.seq).map(|(_, about)| *about)];
        let mut waiting: Vec<_> = group.iter().flat_map(linked).flatten().collect();
        waiting.sort_unstable();
        waiting.dedup();
        while let Some(seq) = waiting.pop() {
            if live_outside.contains(seq) {
                return true;
            }
            let followers = &self.closed[self.closed.partition_point(|(about, _)| *about < seq)..];
            waiting.extend(followers.iter().take_while(|(about, _)| *about == seq).map(|(_, follower)| follower));
        }
        false
    }
}

struct Member<'a> {
    version: &'a Version,
    line: u64,
    rank: Rank,
}

/// For each record that has another version. Any other is counted, if it is usable.
#[derive(Default)]
pub struct Decisions(HashMap<u64, Decided>);

pub struct Decided {
    pub standing: Standing,
    pub line: u64,
    /// For the longest version of a line: the length and digest of the others, which its chain must pass through.
    must_contain: Box<[(u64, Half)]>,
}

impl Decisions {
    pub fn of(&self, seq: u64) -> Option<&Decided> {
        self.0.get(&seq)
    }

    fn add_group(&mut self, mut members: Vec<Member<'_>>, has_rival_outside: bool) {
        // Longest first, so a version is a copy unless its signature beats every one before it in its line.
        members.sort_unstable_by_key(|member| {
            (member.line, Reverse((member.version.links, member.rank)), member.version.seq)
        });
        let mut survivors = Vec::new();
        for line in members.chunk_by(|a, b| a.line == b.line) {
            let mut best = None;
            for (position, Member { version, rank, line: first }) in line.iter().enumerate() {
                let standing = match rank.verdict {
                    Verdict::Invalid => Standing::Unusable,
                    _ if Some(*rank) <= best => Standing::Copy,
                    _ => {
                        best = Some(*rank);
                        survivors.push((Reverse(*rank), version.seq));
                        Standing::Conflict
                    }
                };
                let shorter = if position == 0 { &line[1..] } else { &[] };
                let must_contain = shorter.iter().map(|other| (other.version.links, other.version.digest)).collect();
                self.0.insert(version.seq, Decided { standing, line: *first, must_contain });
            }
        }
        if let Some(leader) = survivors.iter().min().and_then(|(_, seq)| self.0.get_mut(seq)) {
            leader.standing =
                if survivors.len() > 1 || has_rival_outside { Standing::Contested } else { Standing::Counted };
        }
    }
}

impl Decided {
    /// `chain` is the record's own, recomputed from its text.
    pub fn check_chain(&self, seq: u64, chain: &[Digest]) -> Result<(), Fault> {
        let contains =
            |(links, digest): &(u64, Half)| chain.get(links.wrapping_sub(1) as usize).map(half) == Some(*digest);
        match self.must_contain.iter().all(contains) {
            true => Ok(()),
            false => Err(Fault::at_entry(Stage::Record, seq, "does not contain a version that it is said to replace")),
        }
    }
}

fn false_link(seq: u64) -> Fault {
    Fault::at_entry(Stage::Record, seq, "its link to another version of the record is not true")
}

fn false_time(seq: u64) -> Fault {
    Fault::at_entry(Stage::Record, seq, "the header's time is not the record's")
}
