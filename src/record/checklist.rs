//! A finding as a list of checks, for people. The command line and the portal both show this.

use super::{Check, Detail, Finding, Outcome, Unchecked, runback::SignatureState};
use crate::keys::TrustList;

pub struct CheckLine {
    pub name: String,
    pub state: CheckState,
    /// What failed and where, or else what the check covers.
    pub note: String,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum CheckState {
    Passed,
    Failed,
    /// It could not run, or ran without a key that is trusted.
    Unconfirmed,
}

impl Finding {
    pub fn checklist(&self) -> Vec<CheckLine> {
        let line =
            |name: &dyn ToString, state, note: &str| CheckLine { name: name.to_string(), state, note: note.into() };
        let failures = |check| {
            let problems = self.problems.iter().filter(move |problem| problem.check == check);
            problems.map(move |problem| line(&check, CheckState::Failed, &problem.message))
        };
        match &self.detail {
            Detail::Run(run) => {
                let signature = match run.checks.signature {
                    SignatureState::Valid => (CheckState::Passed, "holds under a trusted key"),
                    SignatureState::ValidUnpinned => (CheckState::Unconfirmed, "holds, but the key is not trusted"),
                    SignatureState::Unsigned => (CheckState::Unconfirmed, "there is none"),
                    SignatureState::NoKey | SignatureState::Invalid => {
                        (CheckState::Unconfirmed, "could not be checked")
                    }
                };
                let checks = RUN_CHECKS
                    .map(|(check, note)| (check, (CheckState::Passed, note)))
                    .into_iter()
                    .chain([(Check::Signature, signature)]);
                let lines = |(check, (state, note))| match failures(check).collect::<Vec<_>>() {
                    failed if failed.is_empty() => vec![line(&check, state, note)],
                    failed => failed,
                };
                checks.flat_map(lines).collect()
            }
            Detail::Receipt(receipt) => {
                let proofs = receipt.proofs.iter().map(|proof| {
                    let signer = proof.signer.as_deref().unwrap_or("no signer named");
                    match (proof.ok, proof.errors.iter().all(|code| code == "ERR_MISSING_PUBLIC_KEY")) {
                        (true, _) => {
                            line(&proof.role, CheckState::Passed, &format!("holds under a trusted key ({signer:.120})"))
                        }
                        (false, true) => {
                            line(&proof.role, CheckState::Unconfirmed, &format!("not checked ({signer:.120})"))
                        }
                        (false, false) => {
                            line(&proof.role, CheckState::Failed, &format!("does not hold ({signer:.120})"))
                        }
                    }
                });
                proofs
                    .chain([Check::Schema, Check::Hash, Check::Signature, Check::Signer].into_iter().flat_map(failures))
                    .collect()
            }
        }
    }

    /// One line on why it has its verdict.
    pub fn reason(&self, trust: &TrustList) -> String {
        match (self.problems.first(), &self.outcome, &self.detail) {
            (Some(problem), ..) => problem.to_string(),
            (_, Outcome::Unchecked(Unchecked::UnsupportedEnvelope), Detail::Receipt(receipt)) => {
                format!("the {} envelope is unsupported, so nothing was checked", receipt.envelope)
            }
            _ => self.outcome.explain(trust),
        }
    }

    /// What no signature covers, if anything.
    pub fn unsigned(&self) -> Option<String> {
        match &self.detail {
            Detail::Run(_) => {
                Some("everything outside the events, such as run.metadata and manifest.generated_at".into())
            }
            Detail::Receipt(receipt) => (!receipt.unsigned.is_empty()).then(|| receipt.unsigned.join(", ")),
        }
    }
}

const RUN_CHECKS: [(Check, &str); 5] = [
    (Check::Schema, "a known format, with nothing ambiguous in it"),
    (Check::Summary, "the summary agrees with the events"),
    (Check::Chain, "each event matches its hash"),
    (Check::Digest, "the chain ends at the signed digest"),
    (Check::Cassette, "the model and tool calls match the signed digest"),
];
