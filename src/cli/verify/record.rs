//! Shows the result for a record or receipt.

use std::io;

use serde::Serialize;

use crate::{
    cli::output::Out,
    input::Place,
    keys::{TrustList, Verdict},
    record::{Check, Detail, Finding, Outcome, Problem, Unchecked, clas, runback},
};

#[derive(Serialize)]
pub struct Shape<'a> {
    #[serde(flatten)]
    detail: &'a Detail,
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    problems: &'a [Problem],
}

impl<'a> Shape<'a> {
    pub fn of(finding: &'a Finding) -> Self {
        Self { detail: &finding.detail, problems: &finding.problems }
    }
}

pub fn show(out: &mut Out, place: &Place, finding: &Finding, trust: &TrustList) -> io::Result<()> {
    out.verdict(finding.verdict, &place.file)?;
    match &finding.detail {
        Detail::Run(run) => show_run(out, run, finding)?,
        Detail::Receipt(receipt) => show_receipt(out, receipt, finding)?,
    }
    if finding.verdict != Verdict::Invalid {
        out.field("result", reason(finding, trust))?;
    }
    match finding.outcome {
        _ if finding.verdict != Verdict::Unverified => Ok(()),
        Outcome::SignedBy(key) if key.is_compromised() => Ok(()),
        Outcome::SignedBy(_) | Outcome::Unchecked(Unchecked::NoTrustedKey) => {
            out.line("To confirm it, get the signer's key from its owner, and give it with --trust.")
        }
        Outcome::Unchecked(Unchecked::NoSecret) => out.line("To confirm it, give the secret with --key."),
        _ => Ok(()),
    }
}

pub fn show_briefly(out: &mut Out, place: &Place, finding: &Finding, trust: &TrustList) -> io::Result<()> {
    out.verdict(finding.verdict, format_args!("{place}: {}", reason(finding, trust)))
}

fn reason(finding: &Finding, trust: &TrustList) -> String {
    match (finding.problems.first(), &finding.outcome, &finding.detail) {
        (Some(problem), ..) => problem.to_string(),
        (_, Outcome::Unchecked(Unchecked::UnsupportedEnvelope), Detail::Receipt(receipt)) => {
            format!("the {} envelope is unsupported, so nothing was checked", receipt.envelope)
        }
        _ => finding.outcome.explain(trust),
    }
}

fn show_run(out: &mut Out, run: &runback::Detail, finding: &Finding) -> io::Result<()> {
    out.field("run", run.meta.run_id.as_deref().unwrap_or("(no id)"))?;
    out.field("events", run.meta.event_count)?;
    for check in [Check::Schema, Check::Summary, Check::Chain, Check::Digest, Check::Cassette, Check::Signature] {
        let mut problems = finding.problems.iter().filter(|problem| problem.check == check).peekable();
        let state = match (check, run.checks.signature) {
            (Check::Signature, runback::SignatureState::Unsigned) => "none",
            (Check::Signature, runback::SignatureState::NoKey) => "not checked",
            (Check::Signature, runback::SignatureState::ValidUnpinned) => "holds, but the key is not trusted",
            _ => "ok",
        };
        if problems.peek().is_none() {
            out.field(&check.to_string(), state)?;
        }
        problems.try_for_each(|problem| out.field(&check.to_string(), format_args!("FAILED: {}", problem.message)))?;
    }
    out.field("unsigned", "everything outside the events, such as run.metadata and manifest.generated_at")
}

fn show_receipt(out: &mut Out, receipt: &clas::Detail, finding: &Finding) -> io::Result<()> {
    out.field("envelope", receipt.envelope)?;
    for proof in &receipt.proofs {
        let is_unchecked = proof.errors.iter().all(|code| code == "ERR_MISSING_PUBLIC_KEY");
        let state = if proof.ok {
            "ok"
        } else if is_unchecked {
            "not checked"
        } else {
            "FAILED"
        };
        out.field(proof.role, format_args!("{state} ({})", proof.signer.as_deref().unwrap_or("no signer named")))?;
    }
    for problem in &finding.problems {
        out.field(&problem.check.to_string(), format_args!("FAILED: {}", problem.message))?;
    }
    if receipt.unsigned.is_empty() { Ok(()) } else { out.field("unsigned", receipt.unsigned.join(", ")) }
}
