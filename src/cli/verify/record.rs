//! Shows the result for a record or receipt.

use std::io;

use serde::Serialize;

use crate::{
    cli::output::Out,
    input::Place,
    keys::{TrustList, Verdict},
    record::{CheckLine, CheckState, Detail, Finding, Outcome, Problem, Unchecked},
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
        Detail::Run(run) => {
            out.field("run", run.meta.run_id.as_deref().unwrap_or("(no id)"))?;
            out.field("events", run.meta.event_count)?;
        }
        Detail::Receipt(receipt) => out.field("envelope", receipt.envelope)?,
    }
    for CheckLine { name, state, note } in finding.checklist() {
        match state {
            CheckState::Passed => out.field(&name, format_args!("ok: {note}"))?,
            CheckState::Failed => out.field(&name, format_args!("FAILED: {note}"))?,
            CheckState::Unconfirmed => out.field(&name, note)?,
        }
    }
    finding.unsigned().map_or(Ok(()), |unsigned| out.field("unsigned", unsigned))?;
    if finding.verdict != Verdict::Invalid {
        out.field("result", finding.reason(trust))?;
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
    out.verdict(finding.verdict, format_args!("{place}: {}", finding.reason(trust)))
}
