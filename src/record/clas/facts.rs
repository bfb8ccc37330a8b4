//! Draws a receipt's facts. It reads the signed payloads back, so an unsigned member cannot become a fact.

use super::Receipt;
use crate::{
    canonical::Json,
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

    pub(super) fn part(&self, index: usize) -> Json<'_> {
        Json::parse_own(self.signed.parts.get(index).map_or(b"null", Vec::as_slice))
    }
}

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
