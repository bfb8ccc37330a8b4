//! CommandLayer CLAS receipts. They carry no key, so a receipt is only as good as the signer record that fits it.

mod coverage;
mod detail;
mod envelope;
mod facts;
mod older;
mod payload;
mod proof;
mod scoped;
mod standard;

pub use detail::{Detail, ProofDetail};
pub use envelope::Envelope;
use proof::{Fault, Judgement, Proof, Role};
pub use scoped::{EXECUTION, SETTLEMENT};

use super::{Check, Finding, Outcome, Problem, Unchecked};
use crate::{
    canonical::{self, Json, Value},
    digest::Digest,
    keys::TrustList,
};

pub struct Receipt<'a> {
    body: Value<'a>,
    wrapper: Option<Value<'a>>,
    signed: Signed,
    chain: Vec<Digest>,
}

/// What an envelope's reader finds without any key.
struct Signed {
    envelope: Envelope,
    /// The canonical text of each signed part: the receipt itself, then any settlement. Facts come from these alone.
    parts: Vec<Vec<u8>>,
    proofs: Vec<Proof>,
    /// Faults of the receipt as a whole.
    faults: Vec<Fault>,
}

pub(super) struct Judged {
    pub outcome: Outcome,
    problems: Vec<Problem>,
    envelope: Envelope,
    /// One for each proof.
    judgements: Vec<Judgement>,
}

impl<'a> Receipt<'a> {
    pub(super) fn read(json: &'a Json<'a>) -> Option<Self> {
        let (envelope, body, wrapper) = Envelope::find(json.root())?;
        let mut signed = match envelope {
            Envelope::Scoped => scoped::read(body),
            Envelope::Proof12 => standard::read(body),
            Envelope::Agent10 => older::read_agent(body),
            Envelope::Hash10A => older::read_hash(body),
            unsupported => Signed::unsupported(unsupported),
        };
        if let Some(flaw) = json.flaw() {
            signed.faults.insert(0, Fault::new("ERR_AMBIGUOUS_JSON", Check::Schema, flaw.to_string()));
        }
        let mut previous = None;
        let chain = signed.parts.iter().map(|part| *previous.insert(Digest::link(previous, part))).collect();
        Some(Self { body, wrapper, signed, chain })
    }

    pub(super) fn check(&self, trust: &TrustList) -> Finding {
        let Judged { outcome, problems, envelope, judgements } = self.judge(trust);
        let verdict = outcome.verdict(trust);
        let detail = super::Detail::Receipt(Detail::new(self, envelope, &judgements, verdict));
        Finding { verdict, outcome, problems, detail }
    }

    pub(super) fn judge(&self, trust: &TrustList) -> Judged {
        let proofs = &self.signed.proofs;
        let judgements: Vec<Judgement> = proofs.iter().map(|proof| proof.judge(trust)).collect();
        let required = || proofs.iter().zip(&judgements).filter(|(proof, _)| proof.role != Role::Secondary);

        // Faults that need no key come first, so a broken receipt has one outcome under every trust list.
        let problems: Vec<Problem> =
            (self.signed.faults.iter().map(|fault| fault.problem(None)))
                .chain(proofs.iter().flat_map(|proof| proof.faults.iter().map(|fault| fault.problem(Some(proof)))))
                .chain(proofs.iter().zip(&judgements).flat_map(|(proof, judgement)| {
                    judgement.faults.iter().map(move |fault| fault.problem(Some(proof)))
                }))
                .collect();

        // Some rules share a shape, and only the signature tells which one the signer used.
        let held = || required().filter_map(|(_, judgement)| judgement.held);
        let envelope = held().map(|held| held.rule).max().unwrap_or(self.signed.envelope);
        let keys: Option<Vec<_>> = required().map(|(_, judgement)| Some(judgement.held?.key)).collect();
        let outcome = match (problems.first(), keys) {
            (Some(problem), _) => problem.outcome(),
            _ if !envelope.is_supported() => Outcome::Unchecked(Unchecked::UnsupportedEnvelope),
            (None, Some(keys)) => Outcome::ConfirmedBy(keys),
            (None, None) => Outcome::Unchecked(Unchecked::NoTrustedKey),
        };
        Judged { outcome, problems, envelope, judgements }
    }

    pub(super) fn chain(&self) -> &[Digest] {
        &self.chain
    }

    pub(super) fn identity(&self) -> Option<Digest> {
        let content = self.chain.last().filter(|_| self.is_intact())?;
        let proofs: Vec<_> = self.signed.proofs.iter().map(Proof::identity).collect();
        Some(Digest::of(format!("receipt:{content}:{}", canonical::to_string(&proofs))))
    }

    /// Supported, and without any fault that needs no key to see.
    pub(super) fn is_intact(&self) -> bool {
        let Signed { envelope, proofs, faults, .. } = &self.signed;
        envelope.is_supported() && faults.is_empty() && proofs.iter().all(|proof| proof.faults.is_empty())
    }
}

impl Signed {
    fn unsupported(envelope: Envelope) -> Self {
        Self { envelope, parts: Vec::new(), proofs: Vec::new(), faults: Vec::new() }
    }
}
