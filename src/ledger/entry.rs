//! What entries say. These are the facts, which a header holds only as a salted hash.

use std::collections::BTreeMap;

use chrono::NaiveDate;
use serde::{Deserialize, Serialize};

use super::{Activity, Actor, Checkpoint, Closing, Header, Kind, Rotation, WorkspaceId};
use crate::{
    canonical,
    digest::{Digest, hex},
    keys::{PublicKey, TrustedKey},
    period::Calendar,
    record::{Facts, Format, Outcome, Record},
    register::{Row, Version},
    timestamp::Timestamp,
};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Entry {
    Workspace(Genesis),
    Key(TrustedKey),
    Record(Box<RecordEntry>),
    /// The outcome of the record that it is about, from here on.
    Recheck(Outcome),
    Pack(Closing),
    Issued(Issued),
    /// The latest head that was signed before the restore.
    Gap(Checkpoint),
    Settings(Settings),
    Activity(Activity),
    Rotation(Rotation),
    Row(RowEntry),
    Decision(Decision),
    Erasure(Erasure),
}

impl Entry {
    pub fn parse(facts: &[u8]) -> Result<Self, String> {
        canonical::from_slice::<Salted<Self>>(facts).map(|salted| salted.entry)
    }

    /// Like `parse`, without asking that the text be canonical. For facts that will be audited, or have been.
    pub fn parse_again(facts: &[u8]) -> Result<Self, String> {
        serde_json::from_slice::<Salted<Self>>(facts).map(|salted| salted.entry).map_err(|error| error.to_string())
    }

    pub fn kind(&self) -> Kind {
        match self {
            Self::Workspace(_) => Kind::Workspace,
            Self::Key(_) => Kind::Key,
            Self::Record(record) => record.kind(),
            Self::Recheck(outcome) if outcome.is_failure() => Kind::Refuted,
            Self::Recheck(_) => Kind::Recheck,
            Self::Pack(_) => Kind::Pack,
            Self::Issued(_) => Kind::Issued,
            Self::Gap(_) => Kind::Gap,
            Self::Settings(_) => Kind::Settings,
            Self::Activity(_) => Kind::Activity,
            Self::Rotation(_) => Kind::Rotation,
            Self::Row(entry) => Kind::Row(entry.row.register),
            Self::Decision(_) => Kind::Decision,
            Self::Erasure(_) => Kind::Erasure,
        }
    }

    pub fn actor(&self) -> Option<&Actor> {
        if let Self::Activity(activity) = self { Some(&activity.actor) } else { None }
    }

    /// Salts and hashes the facts, which needs no place in the ledger yet.
    pub fn draft(&self, workspace: &Genesis) -> Draft {
        let facts = canonical::to_string(&Salted { entry: self, salt: rand::random() });
        let (claimed_at, agent) = match self {
            Self::Record(record) => (record.facts.started_at, record.facts.agent.as_deref()),
            Self::Row(RowEntry { row, .. }) => (Some(row.claimed_at(workspace.calendar)), row.agent()),
            _ => (None, None),
        };
        Draft {
            kind: self.kind(),
            claimed_at,
            agent: agent.map(|name| workspace.id.agent(name)),
            about: None,
            actor: self.actor().cloned(),
            hash: facts_hash(facts.as_bytes()),
            facts,
        }
    }
}

pub fn facts_hash(facts: &[u8]) -> Digest {
    Digest::of_parts(&[b"facts:", facts])
}

/// The salt keeps closed facts from being guessed from their hash.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Salted<E> {
    entry: E,
    #[serde(with = "hex")]
    salt: [u8; 16],
}

/// An entry that is ready to append.
pub struct Draft {
    kind: Kind,
    claimed_at: Option<Timestamp>,
    agent: Option<Digest>,
    about: Option<u64>,
    hash: Digest,
    pub facts: String,
    /// For the store's index. The header does not hold it.
    pub actor: Option<Actor>,
}

impl Draft {
    pub fn about(self, seq: impl Into<Option<u64>>) -> Self {
        Self { about: seq.into(), ..self }
    }

    /// Another download of a run belongs to the same period as the first, even if the run has no time of its own.
    pub fn dated_as(self, earlier: &Header) -> Self {
        Self { claimed_at: Some(earlier.at), ..self }
    }

    pub fn header(&self, seq: u64, recorded_at: Timestamp) -> Header {
        let Self { kind, agent, about, hash: facts, .. } = *self;
        Header {
            v: Header::VERSION,
            seq,
            kind,
            recorded_at,
            at: placed(self.claimed_at, recorded_at),
            agent,
            about,
            facts,
        }
    }
}

/// A record with no time, or one in the future, belongs to the period in which it arrived.
pub(super) fn placed(claimed: Option<Timestamp>, recorded_at: Timestamp) -> Timestamp {
    claimed.map_or(recorded_at, |claimed| claimed.min(recorded_at))
}

/// Entry 0.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Genesis {
    pub id: WorkspaceId,
    pub name: String,
    pub calendar: Calendar,
    pub key: PublicKey,
    /// Its records are made up, and its packs say so.
    pub sample: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct RecordEntry {
    pub facts: Facts,
    /// As it stood on arrival.
    pub outcome: Outcome,
    /// The hash of the stored text.
    pub text: Digest,
    /// Equal for duplicates.
    pub identity: Digest,
    /// How it stands to the entry that it is about.
    pub link: Option<Link>,
}

impl RecordEntry {
    pub fn kind(&self) -> Kind {
        match self.facts.format {
            _ if self.outcome.is_failure() => Kind::Failed,
            Format::Runback(_) => Kind::Run,
            Format::Clas(_) => Kind::Receipt,
        }
    }

    /// A record that is broken under any key is a version of nothing. One that a later key may clear keeps its place.
    pub fn subject(&self) -> Option<Digest> {
        self.facts.subject().filter(|_| self.identity != Record::identity_by_text(self.text))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Link {
    /// The earlier chain is the start of this one.
    Extends,
    /// This chain is the earlier one, or the start of it.
    Within,
    /// The same id, with other content.
    Conflicts,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct RowEntry {
    pub row: Row,
    pub author: Actor,
}

impl RowEntry {
    pub fn version(self, header: &Header) -> Version {
        let (seq, recorded_at, is_correction) = (header.seq, header.recorded_at, header.about.is_some());
        Version { seq, recorded_at, author: self.author.name(), is_correction, row: self.row }
    }
}

/// What a person made of the signals in the record that the entry is about.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Decision {
    pub by: Actor,
    /// The incident's id. Without one, the signals are dismissed.
    pub incident: Option<String>,
    pub reason: String,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Erasure {
    pub by: Actor,
    pub ground: Ground,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Ground {
    /// The workspace's retention period ran out.
    Retention,
    /// The law that called for it.
    Legal(String),
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Settings {
    /// The intervals that packs and pages apply, in hours by control id.
    pub intervals: BTreeMap<String, u32>,
    /// The day from which a control's duty applies, by control id, where its framework leaves that open.
    pub starts: BTreeMap<String, NaiveDate>,
    /// The operator's own frameworks, which every pack applies. The data folder has each file under its hash.
    pub frameworks: BTreeMap<String, Digest>,
    /// How long records' texts are kept. `None` for ever.
    pub retention_months: Option<u32>,
}

/// The entry is about the pack's closing entry.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Issued {
    pub sha256: Digest,
    pub bytes: u64,
}
