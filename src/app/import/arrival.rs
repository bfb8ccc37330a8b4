//! Everything about a new record that can be worked out before taking the ledger's lock.

use anyhow::Result;

use crate::{
    canonical::Json,
    digest::Digest,
    keys::TrustList,
    ledger::{Draft, Entry, Genesis, RecordEntry},
    record::{Dependence, Problem, Record},
    store::StoredText,
};

pub struct Arrival {
    pub entry: Box<RecordEntry>,
    /// Of the entry as it is, with no link.
    pub draft: Draft,
    pub text: StoredText,
    pub chain: Vec<Digest>,
    pub depends_on: Dependence,
    /// The first, if it failed.
    pub problem: Option<Problem>,
}

impl Arrival {
    pub fn new(json: &Json<'_>, record: &Record<'_>, trust: &TrustList, workspace: &Genesis) -> Result<Self> {
        let (compact, outcome) = (json.compact(), record.outcome(trust));
        let (text, problem) =
            (Digest::of(&compact), outcome.is_failure().then(|| record.check(trust).problems.remove(0)));
        let entry =
            Box::new(RecordEntry { facts: record.facts(), outcome, text, identity: record.identity(text), link: None });
        Ok(Self {
            draft: Entry::Record(entry.clone()).draft(workspace),
            entry,
            text: StoredText::new(&compact)?,
            chain: record.chain().to_vec(),
            depends_on: record.depends_on(),
            problem,
        })
    }

    /// About how many bytes it takes until it is sealed.
    pub fn memory(&self) -> usize {
        self.text.compressed_bytes() + 2 * self.draft.facts.len() + size_of_val(self.chain.as_slice())
    }

    /// Checks it again, under keys that came while it was on its way.
    pub fn under(self, trust: &TrustList, workspace: &Genesis) -> Result<Self> {
        if self.depends_on == Dependence::Nothing {
            return Ok(self);
        }
        let text = self.text.text()?;
        let json = Json::parse(&text)?;
        Self::new(&json, &Record::read(&json)?, trust, workspace)
    }
}
