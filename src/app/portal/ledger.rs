//! Reading the ledger itself, within a grant: entries, their proofs, checkpoints and activity.

use anyhow::Result;

use super::Viewer;
use crate::{
    app::{NotFound, Refused},
    digest::Digest,
    ledger::{
        Actor, Checkpoint, Entry, Header, Kind, Lineage,
        audit::{Fault, Stage},
    },
    store::{ActivityFilter, Proven},
    timestamp::Timestamp,
};

pub struct EntryPage {
    /// Newest first.
    pub entries: Vec<(Header, Entry)>,
    /// Where the next page starts, if there is one.
    pub older: Option<u64>,
}

pub struct ProvenEntry {
    pub proven: Proven,
    /// The first kept checkpoint that signs it, or else the current head.
    pub checkpoint: Checkpoint,
    pub is_kept: bool,
}

impl Viewer {
    pub fn head(&self) -> Result<Checkpoint> {
        self.workspace.ledger.head()
    }

    /// The workspace's keys. What an earlier one signed still holds.
    pub fn signers(&self) -> Result<Lineage> {
        Ok(self.workspace.ledger.trust()?.signers)
    }

    /// Newest first, each with the time of its last entry.
    pub fn checkpoints(&self, below: Option<u64>, limit: u64) -> Result<Vec<(Checkpoint, Timestamp)>> {
        self.workspace.ledger.latest_checkpoints(below.unwrap_or(u64::MAX), limit)
    }

    /// An auditor's list has the records in their grant, and the keys and settings that those rest on.
    pub fn entries(&self, before: Option<u64>) -> Result<EntryPage> {
        let (ledger, size) = (&self.workspace.ledger, self.head()?.size);
        let before = before.map_or(size, |before| before.min(size));
        let Some(filter) = self.filter_within_grant(Vec::new(), Vec::new()).filter(|_| self.grant().is_some()) else {
            return self.page((0..before).rev().take(PAGE + 1).collect());
        };
        let mut seqs = ledger.records_before(&filter, before, PAGE + 1)?;
        for kind in [Kind::Workspace, Kind::Key, Kind::Rotation, Kind::Settings, Kind::Gap] {
            seqs.extend(ledger.latest_of(kind, before, PAGE + 1)?);
        }
        self.page(seqs)
    }

    /// An auditor sees their own activity, and that of their periods, as a pack would show it.
    pub fn activity(&self, by: Option<Actor>, before: Option<u64>) -> Result<EntryPage> {
        let filter =
            ActivityFilter { by, limited_to: self.grant().map(|grant| (grant.periods.clone(), self.seen_as())) };
        self.page(self.workspace.ledger.latest_activity(&filter, before.unwrap_or(u64::MAX), PAGE + 1)?)
    }

    /// The entry with its inclusion proof, which has been checked against a signed root.
    pub fn prove(&self, seq: u64) -> Result<ProvenEntry> {
        let ledger = &self.workspace.ledger;
        self.entries_at(&[seq])?.pop().ok_or(NotFound)?;
        let kept = ledger.checkpoint_over(seq)?;
        let (is_kept, checkpoint) = (kept.is_some(), kept.map_or_else(|| ledger.head(), Ok)?);
        if !checkpoint.is_signed_by(&ledger.trust()?.signers.at_size(checkpoint.size))
            || checkpoint.workspace != self.genesis().id
        {
            let place = format!("size {}", checkpoint.size);
            return Err(Fault::new(Stage::Checkpoint, place, "it is not signed by the workspace's key").into());
        }
        Ok(ProvenEntry {
            proven: ledger.prove(&mut ledger.database.session()?, seq, &checkpoint)?,
            checkpoint,
            is_kept,
        })
    }

    /// The current head, with the proof that it continues the ledger as it was at `size`.
    pub fn prove_growth(&self, size: u64) -> Result<(Vec<Digest>, Checkpoint)> {
        let (ledger, head) = (&self.workspace.ledger, self.head()?);
        Refused::unless((1..=head.size).contains(&size), &format!("the ledger has had sizes from 1 to {}", head.size))?;
        Ok((ledger.consistency_proof(&mut ledger.database.session()?, size, &head)?, head))
    }

    pub fn download_proof(&self, seq: u64) -> Result<ProvenEntry> {
        let proven = self.prove(seq)?;
        self.note_downloaded("proof", seq).map(|()| proven)
    }

    pub fn download_head(&self) -> Result<Checkpoint> {
        let head = self.head()?;
        self.note_downloaded("checkpoint", head.size - 1).map(|()| head)
    }

    /// Those of these entries that may be seen, newest first.
    pub(super) fn entries_at(&self, seqs: &[u64]) -> Result<Vec<(Header, Entry)>> {
        let mut seen = Vec::new();
        for (header, entry) in self.workspace.ledger.entries_at(seqs)? {
            if self.sees(&header, &entry)? {
                seen.push((header, entry));
            }
        }
        Ok(seen)
    }

    fn sees(&self, header: &Header, entry: &Entry) -> Result<bool> {
        let Some(grant) = self.grant() else { return Ok(true) };
        Ok(match entry {
            Entry::Workspace(_) | Entry::Key(_) | Entry::Rotation(_) | Entry::Settings(_) | Entry::Gap(_) => true,
            Entry::Record(_) => self.sees_record(header),
            Entry::Activity(activity) => grant.covers_time(header.at) || activity.actor == self.seen_as(),
            Entry::Pack(terms) => grant.covers_pack(&terms.period, &terms.agents, terms.content),
            Entry::Row(_) => self.period_disclosing(header)?.is_some(),
            Entry::Recheck(_) | Entry::Decision(_) | Entry::Erasure(_) | Entry::Issued(_) => {
                let earlier = Vec::from_iter(header.about.filter(|about| *about < header.seq));
                !self.entries_at(&earlier)?.is_empty()
            }
        })
    }

    fn seen_as(&self) -> Actor {
        Actor::Person(self.previewing.as_ref().unwrap_or(&self.email).clone())
    }

    fn page(&self, mut seqs: Vec<u64>) -> Result<EntryPage> {
        seqs.sort_unstable_by(|a, b| b.cmp(a));
        let older = (seqs.len() > PAGE).then(|| seqs[PAGE - 1]);
        seqs.truncate(PAGE);
        Ok(EntryPage { entries: self.entries_at(&seqs)?, older })
    }
}

const PAGE: usize = 50;
