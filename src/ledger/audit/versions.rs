//! Several entries can hold one run: downloaded twice, signed by another key, or with other content under its id.
//! This decides which of them counts, and checks that the ledger's links between them are true.

use std::{
    cmp::Reverse,
    collections::{HashMap, HashSet},
    fmt,
    sync::Arc,
};

use serde::Serialize;

use super::{Fault, Stage, Survey};
use crate::{
    digest::Digest,
    keys::Verdict,
    ledger::{Header, Link, RecordEntry, entry::placed},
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

/// What the first pass keeps of a record that is about another.
#[derive(Clone)]
pub struct Follower {
    seq: u64,
    link: Link,
    links: u64,
    digest: Digest,
    outcome: Arc<Outcome>,
}

impl Follower {
    pub fn new(seq: u64, record: &RecordEntry, outcome: Arc<Outcome>) -> Result<Self, Fault> {
        let link = record.link.ok_or_else(|| false_link(seq))?;
        Ok(Self { seq, link, links: record.facts.links, digest: record.facts.content_digest, outcome })
    }
}

#[derive(Default)]
pub struct Followers {
    /// Sorted before use, by the entry that each is about.
    all: Vec<(u64, Follower)>,
    contested_from_outside: HashSet<u64>,
}

impl Followers {
    pub fn add(&mut self, about: u64, follower: Follower) {
        self.all.push((about, follower));
    }

    pub fn contest(&mut self, seq: u64) {
        self.contested_from_outside.insert(seq);
    }

    pub fn sort(&mut self) {
        self.all.sort_unstable_by_key(|(about, follower)| (*about, follower.seq));
    }

    pub fn of(&self, seq: u64) -> impl Iterator<Item = &Follower> {
        let start = self.all.partition_point(|(about, _)| *about < seq);
        self.all[start..].iter().take_while(move |(about, _)| *about == seq).map(|(_, follower)| follower)
    }
}

/// Takes the records in ledger order.
pub struct Versions<'a> {
    survey: &'a Survey,
    /// Decided when the first version of their run went by.
    ahead: HashMap<u64, Decided>,
    /// The subject of each entry that claims to be the first of its run.
    firsts: Vec<(Subject, u64)>,
}

/// Half of the hash is enough to tell runs apart, and there is one for each run.
type Subject = [u8; 16];

struct Decided {
    standing: Standing,
    subject: Subject,
    /// The time that it takes from the version that it extends or lies within.
    inherited_at: Option<Timestamp>,
    /// For the longest version of a line: the length and digest of the others, which its chain must pass through.
    must_contain: Box<[(u64, Digest)]>,
}

/// A line is the versions of a run that are all the start of one chain. It is named after its first entry.
struct Version {
    seq: u64,
    line: u64,
    links: u64,
    digest: Digest,
    verdict: Verdict,
}

impl<'a> Versions<'a> {
    pub fn new(survey: &'a Survey) -> Self {
        Self { survey, ahead: HashMap::new(), firsts: Vec::new() }
    }

    /// `chain` is empty unless the record's text was rechecked.
    pub fn standing(&mut self, header: &Header, record: &RecordEntry, chain: &[Digest]) -> Result<Standing, Fault> {
        let (seq, followers) = (header.seq, &self.survey.followers);
        let subject: Option<Subject> = record.subject().and_then(|subject| subject.0.first_chunk().copied());
        let decided = match (self.ahead.remove(&seq), subject, header.about, record.link) {
            (Some(decided), Some(subject), ..) if decided.subject == subject => decided,
            (None, Some(subject), None, None) => {
                self.firsts.push((subject, seq));
                self.decide(seq, record, subject)
            }
            (None, Some(subject), Some(_), Some(Link::Conflicts)) => self.decide(seq, record, subject),
            (None, None, None, None) if followers.of(seq).next().is_none() => {
                let is_usable = record.facts.links > 0 && self.verdict(seq, &record.outcome) != Verdict::Invalid;
                let standing = if is_usable { Standing::Counted } else { Standing::Unusable };
                Decided { standing, subject: Subject::default(), inherited_at: None, must_contain: Box::default() }
            }
            _ => return Err(false_link(seq)),
        };

        if header.at != decided.inherited_at.unwrap_or(placed(record.facts.started_at, header.recorded_at)) {
            return Err(Fault::at_entry(Stage::Record, seq, "the header's time is not the record's"));
        }
        let contains = |(links, digest): &(u64, Digest)| chain.get(links.wrapping_sub(1) as usize) == Some(digest);
        if !chain.is_empty() && !decided.must_contain.iter().all(contains) {
            return Err(Fault::at_entry(Stage::Record, seq, "does not contain a version that it is said to replace"));
        }
        for follower in followers.of(seq).filter(|follower| follower.link != Link::Conflicts) {
            self.ahead.entry(follower.seq).and_modify(|later| later.inherited_at = Some(header.at));
        }
        Ok(decided.standing)
    }

    /// Fails if two entries hold one run without saying so, which would count it twice or hide a conflict.
    pub fn finish(mut self) -> Result<(), Fault> {
        self.firsts.sort_unstable();
        match self.firsts.array_windows().find(|[a, b]| a.0 == b.0) {
            Some([(_, first), (_, second)]) => {
                Err(Fault::at_entry(Stage::Record, *second, format!("has the id of entry {first}, but no link to it")))
            }
            None => Ok(()),
        }
    }

    /// Decides for every version of the run that begins at `seq`, and returns the decision for that first one.
    fn decide(&mut self, seq: u64, record: &RecordEntry, subject: Subject) -> Decided {
        let mut versions = self.versions_from(seq, record);
        let outside = &self.survey.followers.contested_from_outside;
        let is_contested_outside =
            record.link.is_some() || versions.iter().any(|version| outside.contains(&version.seq));

        // Longest first, so a version is a copy unless its verdict beats every one before it in its line.
        versions.sort_unstable_by_key(|version| (version.line, Reverse((version.links, version.verdict)), version.seq));
        let lines = || versions.chunk_by(|a, b| a.line == b.line);
        let mut survivors = HashSet::new();
        for line in lines() {
            let mut best = Verdict::Invalid;
            survivors.extend(line.iter().filter_map(|version| {
                (version.verdict > best).then(|| {
                    best = version.verdict;
                    version.seq
                })
            }));
        }
        let candidates = versions.iter().filter(|version| survivors.contains(&version.seq));
        let counted =
            candidates.min_by_key(|version| (Reverse(version.verdict), version.seq)).map(|version| version.seq);

        for line in lines() {
            for (position, version) in line.iter().enumerate() {
                let standing = match (version.verdict, survivors.contains(&version.seq), counted == Some(version.seq)) {
                    (Verdict::Invalid, ..) => Standing::Unusable,
                    (_, false, _) => Standing::Copy,
                    (_, true, false) => Standing::Conflict,
                    _ if survivors.len() > 1 || is_contested_outside => Standing::Contested,
                    _ => Standing::Counted,
                };
                let shorter = if position == 0 { &line[1..] } else { &[] };
                let must_contain = shorter.iter().map(|version| (version.links, version.digest)).collect();
                self.ahead.insert(version.seq, Decided { standing, subject, inherited_at: None, must_contain });
            }
        }
        self.ahead.remove(&seq).expect("the first version is one of the versions")
    }

    fn versions_from(&self, seq: u64, record: &RecordEntry) -> Vec<Version> {
        let (links, digest) = (record.facts.links, record.facts.content_digest);
        let mut versions = vec![Version { seq, line: seq, links, digest, verdict: self.verdict(seq, &record.outcome) }];
        let mut visited = 0;
        while let Some(&Version { seq, line, .. }) = versions.get(visited) {
            versions.extend(self.survey.followers.of(seq).map(
                |&Follower { seq, link, links, digest, ref outcome }| {
                    let line = if link == Link::Conflicts { seq } else { line };
                    Version { seq, line, links, digest, verdict: self.verdict(seq, outcome) }
                },
            ));
            visited += 1;
        }
        versions
    }

    fn verdict(&self, seq: u64, on_arrival: &Outcome) -> Verdict {
        self.survey.outcome(seq, on_arrival).verdict(&self.survey.trust)
    }
}

fn false_link(seq: u64) -> Fault {
    Fault::at_entry(Stage::Record, seq, "its link to another version of the record is not true")
}
