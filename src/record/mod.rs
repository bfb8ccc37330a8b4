//! The one checker for source records: Runback runs and CLAS receipts.
//!
//! Reading a record does all the work that needs no key. Checking it then asks a trust list who vouches for it.

mod checklist;
pub mod clas;
mod facts;
mod outcome;
pub mod runback;

use std::borrow::Cow;

pub use checklist::{CheckLine, CheckState};
pub use facts::{Biometric, Block, Ending, Facts, Format, Gaps, Model, ReceiptFacts, RunFacts};
pub use outcome::{Check, Outcome, Problem, Unchecked};
use serde::Serialize;

use crate::{
    canonical::Json,
    digest::Digest,
    keys::{TrustList, Verdict},
};

pub enum Record<'a> {
    Run(runback::Run<'a>),
    Receipt(clas::Receipt<'a>),
}

impl<'a> Record<'a> {
    pub fn read(json: &'a Json<'a>) -> Result<Self, NotARecord> {
        if let Some(run) = runback::Run::read(json) {
            return Ok(Self::Run(run));
        }
        clas::Receipt::read(json).map(Self::Receipt).ok_or(match json.root().get("events").is_array() {
            true => NotARecord::BareEvents,
            false => NotARecord::Other,
        })
    }

    pub fn outcome(&self, trust: &TrustList) -> Outcome {
        match self {
            Self::Run(run) => run.outcome(trust),
            Self::Receipt(receipt) => receipt.judge(trust).outcome,
        }
    }

    /// The outcome, with everything that a person would want to know about it.
    /// For a record in a ledger, pass a list from [`TrustList::for_record`].
    pub fn check(&self, trust: &TrustList) -> Finding {
        match self {
            Self::Run(run) => run.check(trust),
            Self::Receipt(receipt) => receipt.check(trust),
        }
    }

    /// The keys that count for a record that is met by itself, so that nothing shows when it was received.
    pub fn trust_alone<'t>(&self, trust: &'t TrustList) -> Cow<'t, TrustList> {
        trust.for_record(trust.has_limits().then(|| self.facts().started_at).flatten(), None)
    }

    pub fn facts(&self) -> Facts {
        match self {
            Self::Run(run) => run.facts(),
            Self::Receipt(receipt) => receipt.facts(),
        }
    }

    /// The recomputed hash after each event, or each signed part of a receipt. It shows what extends what.
    pub fn chain(&self) -> &[Digest] {
        match self {
            Self::Run(run) => run.chain(),
            Self::Receipt(receipt) => receipt.chain(),
        }
    }

    /// Equal for two records only if every trust list would judge them alike, so one can stand for both.
    /// A record that is broken or has no signed content is known by its text, and so never shadows a good one.
    pub fn identity(&self, text: Digest) -> Digest {
        let signed = match self {
            Self::Run(run) => run.identity(),
            Self::Receipt(receipt) => receipt.identity(),
        };
        signed.unwrap_or_else(|| Self::identity_by_text(text))
    }

    pub fn identity_by_text(text: Digest) -> Digest {
        Digest::of_parts(&[b"text:", &text.hex()])
    }

    /// What a new key could change about this record's outcome.
    pub fn depends_on(&self) -> Dependence {
        match self {
            Self::Run(run) if run.needs_secret() => Dependence::Secrets,
            Self::Receipt(receipt) if receipt.is_intact() => Dependence::PublicKeys,
            _ => Dependence::Nothing,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Dependence {
    /// It is broken, unsigned, or carries the key that signed it.
    Nothing,
    PublicKeys,
    Secrets,
}

/// The result of checking one record against one trust list.
pub struct Finding {
    pub verdict: Verdict,
    pub outcome: Outcome,
    pub problems: Vec<Problem>,
    pub detail: Detail,
}

impl Finding {
    /// Leaves only what the ledger's facts also say: which check failed, and where.
    pub fn remove_quotations(&mut self, trust: &TrustList) {
        for problem in &mut self.problems {
            problem.message = problem.outcome().explain(trust);
        }
        match &mut self.detail {
            Detail::Run(run) => run.consistency_failures.clear(),
            Detail::Receipt(receipt) => receipt.unsigned.clear(),
        }
    }
}

/// Serialises to the result shape of the format's own verifier.
#[derive(Serialize)]
#[serde(untagged)]
pub enum Detail {
    Run(runback::Detail),
    Receipt(clas::Detail),
}

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum NotARecord {
    #[error("events without a manifest; export the signed audit record of the run")]
    BareEvents,
    #[error("JSON, but neither a Runback audit record nor a CLAS receipt")]
    Other,
}
