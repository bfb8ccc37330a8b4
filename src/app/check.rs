//! `check`: re-derives the whole store from its entries, with the audit that a pack gets.

use anyhow::Result;

use super::Workspace;
use crate::{
    digest::Digest,
    keys::TrustList,
    ledger::{
        Chain, Checkpoint, Entry, Header, Issued, Scope,
        audit::{Halt, Recheck, Survey, Witness},
        tree::NodeId,
    },
    pack::{RecordCounts, StoredShards, stored_stamp},
    register::Register,
    store::{IndexCheck, Ledger},
};

/// A store in which nothing was found wrong. It may still hold records that failed their own checks.
pub struct Checked {
    pub head: Checkpoint,
    pub records: RecordCounts,
    pub packs: u64,
    /// Issued packs whose files are no longer in the data folder.
    pub packs_absent: u64,
}

impl Workspace {
    /// A `Fault` names the first thing that is wrong. `progress` gets the entries done, and their number.
    pub fn check(&self, progress: &dyn Fn(u64, u64)) -> Result<Checked> {
        loop {
            let before = self.last_rewrite()?;
            match self.audit_store(progress) {
                // A key or an erasure that came meanwhile changed rows behind the audit, which is no fault.
                Err(Halt::Fault(_)) if self.last_rewrite()? != before => {}
                outcome => return outcome.map_err(Halt::into_error),
            }
        }
    }

    fn audit_store(&self, progress: &dyn Fn(u64, u64)) -> Result<Checked, Halt> {
        let (ledger, head) = (&self.ledger, self.ledger.head()?);
        let shards = StoredShards::plan(ledger, &Scope::Everything, head.size)?;
        let mut watch = Watch { ledger, index: IndexCheck::new(ledger, head.size), packs: 0, packs_absent: 0 };
        let checkpoints = ledger.checkpoints(&head)?;
        let mut survey = Survey::of(&shards, &Scope::Everything, &checkpoints, &mut watch)?;
        checkpoints.iter().try_for_each(|checkpoint| stored_stamp(ledger, checkpoint).map(drop))?;
        for (_, secret) in ledger.trust()?.list.secrets() {
            survey.trust.add_secret(secret.clone());
        }
        let mut records = RecordCounts::default();
        survey.records(&shards, &Scope::Everything, Recheck::Yes(&TrustList::default()), |record| {
            records.add(record.verdict);
            progress(record.header.seq + 1, head.size);
            watch.index.record(&record)
        })?;
        watch.index.finish()?;
        let documents = survey.book.histories(Register::Document).flatten().filter_map(|version| version.row.file());
        let frameworks = survey.settings.last().into_iter().flat_map(|settings| settings.frameworks.values().copied());
        documents
            .chain(frameworks)
            .try_for_each(|hash| ledger.files.document(ledger.genesis.id, hash).map(drop).map_err(as_halt))?;
        Ok(Checked { head, records, packs: watch.packs, packs_absent: watch.packs_absent })
    }
}

fn as_halt(error: anyhow::Error) -> Halt {
    error.downcast().map_or_else(Halt::Unavailable, Halt::Fault)
}

struct Watch<'a> {
    ledger: &'a Ledger,
    index: IndexCheck<'a>,
    packs: u64,
    packs_absent: u64,
}

impl Witness for Watch<'_> {
    fn entry(&mut self, header: &Header, entry: Option<&Entry>, _: &Chain) -> Result<(), Halt> {
        if let (Some(Entry::Issued(issued)), Some(closing)) = (entry, header.about) {
            self.check_pack(closing, issued)?;
        }
        self.index.entry(header, entry.and_then(Entry::actor))
    }

    fn node(&mut self, id: NodeId, hash: &Digest) {
        self.index.node(id, hash);
    }
}

impl Watch<'_> {
    fn check_pack(&mut self, closing: u64, issued: &Issued) -> Result<(), Halt> {
        let file = self.ledger.files.pack(self.ledger.genesis.id, closing, issued.sha256).map_err(as_halt)?;
        self.packs += 1;
        self.packs_absent += u64::from(file.is_none());
        Ok(())
    }
}
