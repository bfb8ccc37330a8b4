//! What the controls need to know about a record. Facts come from signed content, and hold no prompts, outputs
//! or end users' identities. How they are drawn is part of ledger format 1: a change would fail old packs.

use serde::{Deserialize, Serialize};

use crate::{canonical::Value, digest::Digest, timestamp::Timestamp};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Facts {
    pub id: Option<String>,
    pub agent: Option<String>,
    pub status: Option<String>,
    /// The agent reported that its work failed.
    pub errored: bool,
    pub started_at: Option<Timestamp>,
    pub ended_at: Option<Timestamp>,
    /// The length of the record's chain: a run's events, or a receipt's signed parts.
    pub links: u64,
    /// The end of that chain, as recomputed.
    pub content_digest: Digest,
    pub format: Format,
}

impl Facts {
    /// What all versions of one run or receipt share. `None` if nothing signed says which one it is.
    pub fn subject(&self) -> Option<Digest> {
        let agent = Digest::of(self.agent.as_deref().unwrap_or_default()).hex();
        (self.links > 0).then(|| match (&self.id, &self.format) {
            (Some(id), Format::Runback(_)) => Digest::of_parts(&[b"run:", id.as_bytes()]),
            (Some(id), Format::Clas(_)) => Digest::of_parts(&[b"receipt:", &agent, id.as_bytes()]),
            (None, _) => self.content_digest,
        })
    }

    /// The id under which people would look for it.
    pub fn display_id(&self) -> Option<&str> {
        let other = match &self.format {
            Format::Runback(run) => &run.claimed_id,
            Format::Clas(receipt) => &receipt.run_id,
        };
        self.id.as_deref().or(other.as_deref())
    }

    pub fn run(&self) -> Option<&RunFacts> {
        match &self.format {
            Format::Runback(run) => Some(run),
            Format::Clas(_) => None,
        }
    }

    pub fn ending(&self) -> Ending {
        match (self.errored, &self.status) {
            (true, _) => Ending::Failed,
            _ if self.links > 0 && self.run().is_some_and(|run| !run.has_end) => Ending::Unfinished,
            (false, Some(_)) => Ending::Succeeded,
            (false, None) => Ending::NotStated,
        }
    }

    pub fn noun(&self) -> &'static str {
        if self.run().is_some() { "run" } else { "receipt" }
    }
}

/// How the work ended, by the agent's own account. The store's index holds these numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ending {
    Succeeded = 0,
    Failed = 1,
    Unfinished = 2,
    NotStated = 3,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Format {
    Runback(RunFacts),
    Clas(ReceiptFacts),
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct RunFacts {
    /// The manifest's unsigned id, kept only when no event has one.
    pub claimed_id: Option<String>,
    pub cassette_digest: Digest,
    pub has_start: bool,
    pub has_end: bool,
    /// The type of the actor who started the run, if the start event identifies one.
    pub actor: Option<String>,
    /// Model calls.
    pub steps: u64,
    pub tokens: u64,
    pub models: Vec<Model>,
    pub tool_calls: u64,
    /// Tool calls that ran and failed. Blocked calls never ran.
    pub tool_errors: u64,
    pub blocks: Vec<Block>,
    pub gaps: Gaps,
    pub biometric: Option<Biometric>,
}

impl RunFacts {
    pub fn block_count(&self) -> u64 {
        self.blocks.iter().fold(0, |sum, block| sum.saturating_add(block.count))
    }
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Model {
    pub id: String,
    pub provider: Option<String>,
}

/// How often one policy rule stopped a tool call.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Block {
    pub rule: String,
    pub count: u64,
}

/// What a run reports about identifying people. It names nobody.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Biometric {
    pub has_database: bool,
    pub matches: u64,
    pub matches_without_input: u64,
    /// Results that a person checked.
    pub checks: u64,
    pub checks_without_verifier: u64,
    /// An identification was acted on, first at this time.
    pub acted: bool,
    pub acted_at: Option<Timestamp>,
}

/// How many events lack each thing.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Gaps {
    pub model_id: u64,
    pub tool_outcome: u64,
    pub time: u64,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ReceiptFacts {
    pub verb: Option<String>,
    /// The run that the receipt says it belongs to. Several receipts may name one.
    pub run_id: Option<String>,
    /// The payment's status.
    pub settlement: Option<String>,
}

/// A non-empty string as a fact. A long one is cut, and ends in part of its hash so that it stays distinct.
pub(super) fn label(value: Value<'_>) -> Option<String> {
    const LONGEST: usize = 256;
    let text = value.filled_text()?;
    Some(match text.len() > LONGEST && text.chars().nth(LONGEST).is_some() {
        false => text.into_owned(),
        true => format!("{text:.LONGEST$}…{:.32}", Digest::of(text.as_bytes()).to_string()),
    })
}

pub(super) fn time(value: Value<'_>) -> Option<Timestamp> {
    Timestamp::parse(&value.text()?)
}
