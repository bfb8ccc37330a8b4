//! Runback audit records: one run's events, chained and signed.

mod biometric;
mod cassette;
mod facts;
mod seal;
mod signature;
mod summary;

pub use seal::{seal, seal_texts};
use serde::Serialize;
use signature::Signing;

use super::{Check, Finding, Outcome, Problem, Unchecked};
use crate::{
    canonical::{Json, Value},
    digest::Digest,
    keys::{TrustList, Verdict},
};

pub struct Run<'a> {
    record: Value<'a>,
    chain: Vec<Digest>,
    cassette: Digest,
    signing: Signing,
    /// Every failure but the signature's, in the order of the checks.
    problems: Vec<Problem>,
}

impl<'a> Run<'a> {
    pub(super) fn read(json: &'a Json<'a>) -> Option<Self> {
        let record = json.root();
        let (manifest, events) = (record.get("manifest"), record.get("events"));
        let has_layout = manifest.is_object() && events.is_array();
        if !has_layout && !record.get("$schema").text().is_some_and(|schema| schema.starts_with("runback.")) {
            return None;
        }
        let (chain, cassette) = (chain(events), cassette::digest(events));
        let (stated_content, stated_cassette) = stated_digests(manifest);

        let mut problems = Vec::new();
        problems.extend(schema_problem(record, has_layout).map(|message| Problem::new(Check::Schema, message)));
        problems.extend(json.flaw().map(|flaw| Problem::new(Check::Schema, flaw.to_string())));
        problems.extend(summary::contradictions(record).into_iter().map(|text| Problem::new(Check::Summary, text)));
        problems.extend(chain_problem(events, &chain));
        if !states(stated_content, content_digest(&chain)) {
            problems.push(Problem::new(Check::Digest, "manifest.content_digest is not the end of the events' chain"));
        }
        if !states(stated_cassette, cassette) {
            let message = "manifest.replay.cassette_digest is not the digest of the model and tool calls";
            problems.push(Problem::new(Check::Cassette, message));
        }
        Some(Self { record, chain, cassette, signing: Signing::read(manifest), problems })
    }

    pub(super) fn outcome(&self, trust: &TrustList) -> Outcome {
        match (self.problems.first(), &self.signing.check(trust)) {
            (Some(problem), _) | (None, Err(problem)) => problem.outcome(),
            _ if self.chain.is_empty() => Outcome::Unchecked(Unchecked::NoEvents),
            (None, Ok(outcome)) => outcome.clone(),
        }
    }

    pub(super) fn check(&self, trust: &TrustList) -> Finding {
        let signed = self.signing.check(trust);
        let signature = match (&signed, signed.as_ref().map(|outcome| outcome.verdict(trust))) {
            (Err(_), _) => SignatureState::Invalid,
            (Ok(Outcome::Unchecked(Unchecked::Unsigned)), _) => SignatureState::Unsigned,
            (Ok(Outcome::Unchecked(_)), _) => SignatureState::NoKey,
            (_, Ok(Verdict::Valid)) => SignatureState::Valid,
            _ => SignatureState::ValidUnpinned,
        };
        let outcome = self.outcome(trust);
        let verdict = outcome.verdict(trust);
        let detail = super::Detail::Run(self.detail(verdict, signature));
        Finding { verdict, outcome, problems: self.problems.iter().cloned().chain(signed.err()).collect(), detail }
    }

    pub(super) fn chain(&self) -> &[Digest] {
        &self.chain
    }

    pub(super) fn identity(&self) -> Option<Digest> {
        let signer = self.signing.identity().filter(|_| self.problems.is_empty())?;
        Some(Digest::of(format!("run:{}:{}:{signer}", self.chain.last()?, self.cassette)))
    }

    pub(super) fn needs_secret(&self) -> bool {
        self.problems.is_empty() && matches!(self.signing, Signing::Hmac { .. })
    }

    fn detail(&self, verdict: Verdict, signature: SignatureState) -> Detail {
        let manifest = self.record.get("manifest");
        let failures = |check| self.problems.iter().filter(move |problem| problem.check == check);
        let passed = |check| failures(check).next().is_none();
        let text = |value: Value<'_>| value.text().map(String::from);
        Detail {
            valid: verdict == Verdict::Valid,
            verdict,
            integrity: self.problems.is_empty(),
            checks: Checks {
                schema: passed(Check::Schema),
                chain: passed(Check::Chain),
                digest: passed(Check::Digest),
                cassette: passed(Check::Cassette),
                consistent: passed(Check::Summary),
                signature,
                signature_alg: signature::algorithm(manifest),
            },
            consistency_failures: failures(Check::Summary).map(|problem| problem.message.clone()).collect(),
            meta: Meta {
                schema: text(self.record.get("$schema")),
                run_id: text(first_run_id(self.record.get("events")).or(manifest.get("run_id"))),
                event_count: self.chain.len(),
                generated_at: text(manifest.get("generated_at")),
                spec_url: text(manifest.get("spec_url")).unwrap_or_else(|| "https://runback.dev/spec".into()),
            },
        }
    }
}

/// The result shape of Runback's own verifier.
#[derive(Serialize)]
pub struct Detail {
    pub valid: bool,
    pub verdict: Verdict,
    pub integrity: bool,
    pub checks: Checks,
    pub consistency_failures: Vec<String>,
    pub meta: Meta,
}

#[derive(Serialize)]
pub struct Checks {
    pub schema: bool,
    pub chain: bool,
    pub digest: bool,
    pub cassette: bool,
    pub consistent: bool,
    pub signature: SignatureState,
    pub signature_alg: Option<&'static str>,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum SignatureState {
    Unsigned,
    NoKey,
    Invalid,
    Valid,
    ValidUnpinned,
}

#[derive(Serialize)]
pub struct Meta {
    pub schema: Option<String>,
    pub run_id: Option<String>,
    pub event_count: usize,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub generated_at: Option<String>,
    pub spec_url: String,
}

/// `h[i] = H(h[i-1] + C(event[i]))`, where each event is taken without its own `_hash`.
fn chain(events: Value<'_>) -> Vec<Digest> {
    let (mut previous, mut text) = (None, Vec::with_capacity(4096));
    let link = |event: Value<'_>| {
        text.clear();
        event.write_members(&mut text, |name| !name.is("_hash"));
        *previous.insert(Digest::link(previous, &text))
    };
    events.elements().map(link).collect()
}

fn content_digest(chain: &[Digest]) -> Digest {
    chain.last().copied().unwrap_or_else(|| Digest::of(""))
}

/// After one edit every later hash differs too, so only the first mismatch says anything.
fn chain_problem(events: Value<'_>, chain: &[Digest]) -> Option<Problem> {
    let (index, (event, _)) =
        (0..).zip(events.elements().zip(chain)).find(|(_, (event, hash))| !states(event.get("_hash"), **hash))?;
    let (kind, seq) = (event.get("type"), event.get("seq"));
    let message = format!("event {index} (type {kind}, seq {seq}) is the first that does not match its _hash");
    Some(Problem { check: Check::Chain, place: Some(index), message })
}

fn schema_problem(record: Value<'_>, has_layout: bool) -> Option<String> {
    let schema = record.get("$schema");
    if schema.is("runback.audit/v1") {
        return Some("runback.audit/v1 is the early format, which cannot be checked; export the run again".into());
    }
    if !schema.is(SCHEMA) && !schema.is("runback.cassette/v1") {
        return Some(format!("$schema ({schema}) is not {SCHEMA}"));
    }
    (!has_layout).then(|| "the record needs a manifest object and an events array".into())
}

fn stated_digests(manifest: Value<'_>) -> (Value<'_>, Value<'_>) {
    (manifest.get("content_digest"), manifest.get("replay").get("cassette_digest"))
}

fn states(value: Value<'_>, digest: Digest) -> bool {
    value.text().is_some_and(|text| digest.is(&text))
}

/// The first `run` event of a phase. Absent if there is none.
fn run_event<'a>(events: Value<'a>, phase: &str) -> Value<'a> {
    events.find(|event| event.get("type").is("run") && event.get("phase").is(phase))
}

fn first_run_id(events: Value<'_>) -> Value<'_> {
    events.find(|event| event.get("run_id").is_truthy()).get("run_id")
}

fn end_time(end: Value<'_>) -> Value<'_> {
    end.get("ts_end").or(end.get("ts_start"))
}

const SCHEMA: &str = "runback.audit/v2";
