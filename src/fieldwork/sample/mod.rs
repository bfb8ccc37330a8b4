//! A sample that follows from the auditor's seed and from what each record's source signed, and from nothing else.

mod statistics;
mod workpaper;

use std::{collections::BTreeMap, io, str::FromStr};

use serde::Serialize;
pub use statistics::{Evaluation, Percent, Plan, StatisticsError};
pub use workpaper::{Workpaper, workpaper};

use super::{
    Examined,
    spool::{Spool, Spooled},
};
use crate::{
    digest::Digest,
    keys::Verdict,
    ledger::audit::{Audited, Halt, Standing},
    pack::{Auditor, Container, Visitor, verify_visiting},
    record::Facts,
    timestamp::Timestamp,
};

#[derive(Clone, Debug)]
pub struct Draw {
    pub seed: Seed,
    pub size: u64,
}

impl Draw {
    pub const MAX_SIZE: u64 = 100_000;
}

#[derive(Clone, Debug, Serialize)]
pub struct Seed(String);

impl Seed {
    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl FromStr for Seed {
    type Err = &'static str;

    /// A seed is copied from paper and e-mail, where a space at its end would be lost and the draw with it.
    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let is_plain = text.trim() == text && !text.contains(char::is_control);
        match is_plain && (1..=200).contains(&text.chars().count()) {
            true => Ok(Self(text.into())),
            false => Err("a seed is one line of 1 to 200 characters, with no space at either end"),
        }
    }
}

pub struct Sample {
    /// The records that could have been drawn: all in scope but the copies.
    pub population: u64,
    /// In draw order. Fewer than were asked for only if they are the whole population.
    pub items: Vec<Item>,
    spool: Spool,
}

impl Sample {
    /// `None` if it is withheld or erased, or if the texts were not asked for.
    pub fn text(&self, item: &Item) -> io::Result<Option<Vec<u8>>> {
        item.spooled.map(|spooled| self.spool.get(spooled)).transpose()
    }

    pub fn is_whole_population(&self) -> bool {
        self.items.len() as u64 == self.population
    }
}

#[derive(Clone, Debug, Serialize)]
pub struct Item {
    /// Its place in the draw, from 1.
    pub position: u64,
    pub run_id: Option<String>,
    pub seq: u64,
    #[serde(rename = "type")]
    pub noun: &'static str,
    pub agent: Option<String>,
    pub started_at: Option<Timestamp>,
    pub status: Option<String>,
    pub verdict: Verdict,
    pub standing: Standing,
    pub rank: Digest,
    pub content_digest: Digest,
    pub text_sha256: Digest,
    /// Whether its text was at hand, and so was rechecked.
    pub has_text: bool,
    #[serde(skip)]
    spooled: Option<Spooled>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Texts {
    Keep,
    Drop,
}

pub fn sample(
    container: Result<Container, Halt>,
    auditor: &Auditor,
    draw: &Draw,
    texts: Texts,
) -> anyhow::Result<Examined<Sample>> {
    let mut drawing = Drawing::new(draw, texts);
    let verification = verify_visiting(container, auditor, Visitor::new(&mut |record| drawing.offer(record)))?;
    Ok(Examined { verification, found: drawing.finish() })
}

/// Keeps the records of lowest rank so far.
pub(super) struct Drawing {
    seed: Digest,
    size: u64,
    texts: Texts,
    population: u64,
    lowest: BTreeMap<(Digest, Digest, u64), Item>,
    spool: Spool,
}

impl Drawing {
    pub fn new(draw: &Draw, texts: Texts) -> Self {
        let (seed, size) = (Digest::of(draw.seed.as_str()), draw.size);
        Self { seed, size, texts, population: 0, lowest: BTreeMap::new(), spool: Spool::default() }
    }

    pub fn offer(&mut self, record: &Audited<'_>) -> Result<(), Halt> {
        // A run that was downloaded twice must not have two chances.
        if record.standing == Standing::Copy {
            return Ok(());
        }
        self.population += 1;
        let (seq, facts) = (record.header.seq, &record.entry.facts);
        let rank = rank(self.seed, facts);
        let order = (rank, facts.content_digest, seq);
        if self.lowest.len() as u64 == self.size {
            let Some(highest) = self.lowest.last_entry().filter(|highest| order < *highest.key()) else {
                return Ok(());
            };
            highest.remove();
        }
        let kept = record.text.filter(|_| self.texts == Texts::Keep);
        let item = Item {
            position: 0,
            run_id: facts.display_id().map(String::from),
            seq,
            noun: facts.noun(),
            agent: facts.agent.clone(),
            started_at: facts.started_at,
            status: facts.status.clone(),
            verdict: record.verdict,
            standing: record.standing,
            rank,
            content_digest: facts.content_digest,
            text_sha256: record.entry.text,
            has_text: record.text.is_some(),
            spooled: kept.map(|text| self.spool.put(text)).transpose()?,
        };
        self.lowest.insert(order, item);
        Ok(())
    }

    pub fn finish(self) -> Sample {
        let items = (1..).zip(self.lowest.into_values()).map(|(position, item)| Item { position, ..item }).collect();
        Sample { population: self.population, items, spool: self.spool }
    }
}

/// The operator chooses a record's position, salt and time of arrival, can change its standing by trusting a key, and
/// can change a run's digest by adding an event. None of those moves this. The start tells apart runs that reuse an id.
fn rank(seed: Digest, facts: &Facts) -> Digest {
    let start = facts.started_at.map(|start| start.to_string()).unwrap_or_default();
    let id = facts.display_id().map_or_else(|| facts.content_digest.to_string(), String::from);
    Digest::of(format!("sample:{seed}:{}:{start}:{id}", facts.noun()))
}
