//! A receipt's result in the shape of CommandLayer's verifier, with our verdict added.

use serde::Serialize;

use super::{
    Envelope, Receipt,
    proof::{Fault, Judgement, Proof, Role},
    scoped::{EXECUTION, SETTLEMENT},
};
use crate::{keys::Verdict, record::Check};

#[derive(Serialize)]
pub struct Detail {
    pub ok: bool,
    /// CommandLayer has no word for UNVERIFIED, so only `verdict` tells it from INVALID.
    pub status: &'static str,
    pub verdict: Verdict,
    pub envelope: &'static str,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub checks: Option<Checks>,
    /// The checks that are false because they could not run.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub not_run: Vec<&'static str>,
    pub proofs: Vec<ProofDetail>,
    pub errors: Vec<String>,
    /// Members that no signature covers.
    pub unsigned: Vec<String>,
}

#[derive(Serialize)]
pub struct Checks {
    pub schema: bool,
    pub canonical_hash: bool,
    pub signature: bool,
    pub signer: bool,
}

#[derive(Serialize)]
pub struct ProofDetail {
    #[serde(rename = "type")]
    pub role: &'static str,
    pub signer: Option<String>,
    pub covered: &'static [&'static str],
    pub hash_matches: Option<bool>,
    pub signature_valid: bool,
    pub ok: bool,
    pub errors: Vec<String>,
}

impl Detail {
    pub(super) fn new(receipt: &Receipt<'_>, envelope: Envelope, judgements: &[Judgement], verdict: Verdict) -> Self {
        let judged = || receipt.signed.proofs.iter().zip(judgements);
        let faults = || judged().flat_map(|(proof, judgement)| proof.faults.iter().chain(&judgement.faults));
        let failed = |check| faults().chain(&receipt.signed.faults).any(|fault| fault.check == check);
        let proofs: Vec<_> = judged().map(|(proof, judgement)| ProofDetail::new(proof, judgement)).collect();

        let required = judged().zip(&proofs).filter(|((proof, _), _)| proof.role != Role::Secondary);
        let secondary = judged().filter(|(proof, _)| proof.role == Role::Secondary);
        let mut errors: Vec<String> = codes(&receipt.signed.faults).collect();
        errors.extend(required.flat_map(|(_, detail)| detail.errors.clone()));
        errors.extend(secondary.flat_map(|(_, judgement)| codes(&judgement.faults)));
        for (role, code) in [(Role::Execution, "EXECUTION"), (Role::Settlement, "SETTLEMENT")] {
            let mut of_role = judged().filter(|(proof, _)| proof.role == role).peekable();
            if of_role.peek().is_some() && of_role.all(|(proof, judged)| proof.faults.len() + judged.faults.len() > 0) {
                errors.push(format!("ERR_MISSING_{code}_PROOF"));
            }
        }
        errors.extend((!envelope.is_supported()).then(|| "ERR_UNSUPPORTED_ENVELOPE".into()));

        let primary = judged().find(|(proof, _)| proof.role == Role::Primary);
        let hashed = primary.and_then(|(proof, _)| proof.hash_matches);
        let held = primary.is_some_and(|(_, judgement)| judgement.held.is_some());
        let is_scoped = receipt.signed.envelope == Envelope::Scoped;
        let ran = [
            ("schema", envelope.is_supported()),
            ("canonical_hash", hashed.is_some()),
            ("signature", held || failed(Check::Signature)),
            ("signer", held || failed(Check::Signer)),
        ];
        Self {
            ok: verdict == Verdict::Valid,
            status: if verdict == Verdict::Valid { "VERIFIED" } else { "INVALID" },
            verdict,
            envelope: envelope.name(),
            checks: (!is_scoped).then(|| Checks {
                schema: envelope.is_supported() && !failed(Check::Schema),
                canonical_hash: hashed == Some(true),
                signature: held && !failed(Check::Signature),
                signer: held && !failed(Check::Signer),
            }),
            not_run: ran.into_iter().filter(|(_, ran)| !ran && !is_scoped).map(|(name, _)| name).collect(),
            proofs,
            errors,
            unsigned: receipt.unsigned_members(),
        }
    }
}

impl ProofDetail {
    fn new(proof: &Proof, judgement: &Judgement) -> Self {
        let mut errors: Vec<String> = codes(&proof.faults).chain(codes(&judgement.faults)).collect();
        if errors.is_empty() && judgement.held.is_none() {
            errors.push("ERR_MISSING_PUBLIC_KEY".into());
        }
        let (role, covered): (_, &[&str]) = match proof.role {
            Role::Primary => ("primary", &[]),
            Role::Secondary => ("secondary", &[]),
            Role::Execution => ("execution", &EXECUTION),
            Role::Settlement => ("settlement", &SETTLEMENT),
            Role::Unknown => ("unknown", &[]),
        };
        let signature_valid = judgement.held.is_some_and(|held| held.rule.is_supported());
        Self {
            role,
            signer: proof.signer.clone().or_else(|| judgement.owner.clone()),
            covered,
            hash_matches: proof.hash_matches,
            signature_valid,
            ok: signature_valid && errors.is_empty(),
            errors,
        }
    }
}

fn codes(faults: &[Fault]) -> impl Iterator<Item = String> {
    faults.iter().map(|fault| fault.code.clone())
}
