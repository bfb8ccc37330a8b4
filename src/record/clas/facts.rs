//! Draws a receipt's facts. It reads the signed payloads back, so an unsigned member cannot become a fact.

use std::collections::HashSet;

use super::{Envelope, Receipt};
use crate::{
    canonical::{Json, Value},
    digest::Digest,
    record::{
        Facts, Format, ReceiptFacts,
        facts::{label, time},
    },
};

impl Receipt<'_> {
    pub(in crate::record) fn facts(&self) -> Facts {
        let (receipt, payment) = (self.part(0), self.part(1));
        let (signed, settlement) = (receipt.root(), payment.root().get("settlement"));
        let (action, execution, trace) = (signed.get("action"), signed.get("execution"), signed.get("trace"));
        let (agent, metadata) = (signed.get("agent"), signed.get("metadata"));
        let issued = [signed.get("timestamp"), signed.get("ts")];
        let span = |name| [action, trace, execution].map(|part| part.get(name));

        // A "trust" receipt holds its outcome in a member that is named after its verb.
        let outcomes = TRUST_OUTCOMES.iter().filter(|_| signed.get("family").is("trust"));
        let mut statuses = [signed, execution].into_iter().chain(outcomes.map(|name| signed.get(name)));
        let status = statuses.find_map(|part| label(part.get("status")));
        let names =
            [agent.get("ens"), agent, agent.get("id"), signed.get("signer"), metadata.get("proof").get("signer_id")];
        Facts {
            id: label(signed.get("receipt_id").or(metadata.get("receipt_id"))),
            agent: names.into_iter().find_map(label),
            errored: matches!(status.as_deref(), Some("error" | "failed")),
            status,
            started_at: issued.into_iter().chain(span("started_at")).chain(span("completed_at")).find_map(time),
            ended_at: span("completed_at").into_iter().find_map(time),
            links: self.chain.len() as u64,
            content_digest: self.chain.last().copied().unwrap_or_else(|| Digest::of("")),
            format: Format::Clas(ReceiptFacts {
                verb: label(signed.get("verb").or(signed.get("x402").get("verb"))),
                run_id: label(execution.get("run_id")),
                settlement: label(settlement.get("status")),
            }),
        }
    }

    /// The receipt's members, with those in `metadata` as `metadata.NAME`, and whether a signature covers each.
    pub fn members(&self) -> Vec<(String, Value<'_>, bool)> {
        let parts = [self.part(0), self.part(1)];
        let signed: HashSet<_> = parts.iter().flat_map(|part| members(part.root())).map(|(path, _)| path).collect();
        // Where part of the proof is signed, the rest of it is not.
        let marked =
            |(path, value): (Path, _)| (path.to_string(), value, signed.contains(&path) && path.to_string() != PROOF);
        members(self.body).map(marked).collect()
    }

    /// Those that no signature covers, leaving out the proofs themselves.
    pub(super) fn unsigned_members(&self) -> Vec<String> {
        let proofs = match self.signed.envelope {
            envelope if !envelope.is_supported() => return Vec::new(),
            Envelope::Scoped => "proofs",
            Envelope::Agent10 => "signature",
            _ => PROOF,
        };
        let unsigned =
            self.members().into_iter().filter(|(name, _, is_signed)| !is_signed && name != proofs && name != PROOF);
        unsigned.map(|(name, ..)| name).collect()
    }

    fn part(&self, index: usize) -> Json<'_> {
        Json::parse_own(self.signed.parts.get(index).map_or(b"null", Vec::as_slice))
    }
}

/// A member's whole name, since a shortened or dotted one could be mistaken for another's.
#[derive(PartialEq, Eq, Hash)]
struct Path {
    is_in_metadata: bool,
    name: Vec<u8>,
    shown: String,
}

impl std::fmt::Display for Path {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}{}", if self.is_in_metadata { "metadata." } else { "" }, self.shown)
    }
}

fn members(receipt: Value<'_>) -> impl Iterator<Item = (Path, Value<'_>)> {
    let path = |is_in_metadata| {
        move |(name, value): (Value<'_>, _)| {
            (Path { is_in_metadata, name: name.canonical(), shown: name.to_string() }, value)
        }
    };
    let top = receipt.members().filter(|(name, value)| !(name.is("metadata") && value.is_object()));
    top.map(path(false)).chain(receipt.get("metadata").members().map(path(true)))
}

const PROOF: &str = "metadata.proof";

const TRUST_OUTCOMES: [&str; 9] = [
    "approval",
    "attestation",
    "authentication",
    "decision",
    "result",
    "signature_result",
    "endorsement_result",
    "grant_result",
    "permit_result",
];
