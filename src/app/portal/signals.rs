//! What waits for a person's decision in a period. It is read from the period's results, so it is within the grant.

use std::collections::{BTreeMap, HashSet};

use anyhow::Result;

use super::Viewer;
use crate::{
    controls::Reason,
    digest::Digest,
    ledger::{Kind, SeqSet},
    pack::Summary,
    register::{Book, Register},
    timestamp::Timestamp,
};

/// Records are held as one bit each, since a bad quarter can raise a signal with every run.
#[derive(Default)]
pub struct Signals {
    pub records: SeqSet,
    pub models: Vec<ModelUse>,
    /// These two may also hold records that are decided, or were filtered out.
    reasons: BTreeMap<Reason, SeqSet>,
    overdue: SeqSet,
}

/// A model that a registered agent used without approval or review.
pub struct ModelUse {
    pub agent: String,
    pub model: String,
    pub runs: u64,
}

impl Signals {
    pub fn count(&self) -> u64 {
        self.records.count() + self.models.len() as u64
    }

    pub fn has_reason(&self, seq: u64, reason: Reason) -> bool {
        self.reasons.get(&reason).is_some_and(|raised| raised.contains(seq))
    }

    /// Whether it has waited longer than a control allows.
    pub fn is_overdue(&self, seq: u64) -> bool {
        self.overdue.contains(seq)
    }

    pub fn keep_kind(&mut self, kind: Reason) {
        self.records = self.records.iter().filter(|seq| self.has_reason(*seq, kind)).collect();
        self.models.retain(|_| kind == Reason::UnapprovedModel);
    }

    /// `summary` is the one that they were read from.
    pub fn keep_agent(&mut self, agent: Digest, summary: &Summary) {
        self.records = summary.records_of(agent).iter().copied().filter(|seq| self.records.contains(*seq)).collect();
        self.models.retain(|used| summary.manifest.workspace.id.agent(&used.agent) == agent);
    }
}

impl ModelUse {
    /// Names it in a form, whatever characters the record gave it.
    pub fn id(&self) -> Digest {
        Digest::of(format!("{}{}", Digest::of(&self.agent), self.model))
    }
}

impl Viewer {
    /// Without what was decided after the results were worked out.
    pub fn signals(&self, summary: &Summary) -> Result<Signals> {
        let mut signals = Signals { models: self.unreviewed_models(summary)?, ..Signals::default() };
        for result in &summary.controls {
            for (lists, is_overdue) in [(&result.exceptions, true), (&result.open_items, false)] {
                for (reason, listed) in lists.iter().filter(|(reason, _)| reason.is_signal()) {
                    signals.records.extend(listed.entries.iter());
                    signals.reasons.entry(*reason).or_default().extend(listed.entries.iter());
                    signals.overdue.extend(listed.entries.iter().take_while(|_| is_overdue));
                }
            }
        }
        let decided = self.decided_since(summary.manifest.closing_checkpoint().size)?;
        decided.into_iter().for_each(|seq| signals.records.set(seq, false));
        Ok(signals)
    }

    fn decided_since(&self, size: u64) -> Result<HashSet<u64>> {
        let (ledger, mut decided, mut before) = (&self.workspace.ledger, HashSet::new(), u64::MAX);
        loop {
            let mut page = ledger.latest_of(Kind::Decision, before, PAGE)?;
            page.retain(|seq| *seq >= size);
            let Some(oldest) = page.last() else { return Ok(decided) };
            before = *oldest;
            decided.extend(ledger.entries_at(&page)?.iter().filter_map(|(header, _)| header.about));
        }
    }

    fn unreviewed_models(&self, summary: &Summary) -> Result<Vec<ModelUse>> {
        let manifest = &summary.manifest;
        let is_unapproved = |agent: &str, model: &str, time: Timestamp| {
            let history = summary.book.history(Register::System, &[agent.into()]);
            Book::in_effect(history, time, manifest.workspace.calendar)
                .is_some_and(|system| !system.row.has("models", model))
        };
        // Approving a model from a later day does not cover the runs before it, which the results name.
        let listed = summary.controls.iter().filter_map(|result| result.exceptions.get(&Reason::UnapprovedModel));
        let (seqs, mut earlier) = (Vec::from_iter(listed.flat_map(|listed| listed.entries.iter())), HashSet::new());
        for listed in self.records_at(&seqs)? {
            let (facts, at) = (&listed.record.entry.facts, listed.record.header.at);
            let agent = facts.agent.as_deref().unwrap_or_default();
            let models = facts.run().into_iter().flat_map(|run| &run.models);
            let unapproved = models.filter(|model| is_unapproved(agent, &model.id, at));
            earlier.extend(unapproved.map(|model| [agent.to_owned(), model.id.clone()]));
        }

        let end = manifest.terms.period.horizon(manifest.as_at);
        let (reviews, mut uses) = (self.workspace.book(&[Register::Model])?, Vec::new());
        for (agent, totals) in &manifest.totals.agents {
            for (model, runs) in &totals.models {
                let key = [agent.clone(), model.clone()];
                let review = reviews.history(Register::Model, &key).last();
                let is_reviewed = review.is_some_and(|review| review.row.withdrawn.is_none());
                if !is_reviewed && (is_unapproved(agent, model, end) || earlier.contains(&key)) {
                    let [agent, model] = key;
                    uses.push(ModelUse { agent, model, runs: *runs });
                }
            }
        }
        Ok(uses)
    }
}

const PAGE: usize = 2000;
