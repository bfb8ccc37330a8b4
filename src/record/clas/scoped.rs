//! Scoped receipts, in which the agent signs the execution and a payment rail signs the settlement.

use super::{
    Envelope, Signed, payload,
    proof::{self, Fault, MAX_PROOFS, Proof, Role, hex_message, name_of},
};
use crate::{canonical::Value, record::Check};

pub const EXECUTION: [&str; 4] = ["receipt_id", "verb", "agent", "action"];
pub const SETTLEMENT: [&str; 2] = ["receipt_id", "settlement"];

pub fn read(body: Value<'_>) -> Signed {
    let (stated, has_settlement) = (body.get("proofs").elements(), body.get("settlement").exists());
    let mut faults = Vec::from_iter((stated.len() > MAX_PROOFS).then(proof::too_many_proofs));
    let proofs: Vec<_> =
        stated.take(MAX_PROOFS).enumerate().map(|(index, proof)| read_proof(body, index, proof)).collect();

    let lacks = |role| !proofs.iter().any(|proof| proof.role == role);
    let missing = [
        (proofs.is_empty(), "ERR_MISSING_PROOFS", "the receipt has no proofs"),
        (lacks(Role::Execution), "ERR_MISSING_EXECUTION_PROOF", "no proof covers the execution"),
        (has_settlement && lacks(Role::Settlement), "ERR_MISSING_SETTLEMENT_PROOF", "no proof covers the settlement"),
    ];
    let missing = missing.into_iter().filter(|(applies, ..)| *applies);
    faults.extend(missing.map(|(_, code, message)| Fault::new(code, Check::Schema, message)));

    let mut parts = vec![payload::only(body, &EXECUTION)];
    parts.extend(has_settlement.then(|| payload::only(body, &SETTLEMENT)));
    Signed { envelope: Envelope::Scoped, parts, proofs, faults }
}

/// A proof stops at the first stage that fails: its shape, its payload, then its hash.
fn read_proof(body: Value<'_>, index: usize, stated: Value<'_>) -> Proof {
    let (role, covers): (_, &[&str]) = match stated.get("type").text().as_deref() {
        Some("execution") => (Role::Execution, &EXECUTION),
        Some("settlement") => (Role::Settlement, &SETTLEMENT),
        _ => (Role::Unknown, &[]),
    };
    let mut proof = Proof::new(index, role);
    read_shape(&mut proof, stated);
    if proof.faults.is_empty() {
        check_covers(&mut proof, body, stated.get("covers"), covers);
    }
    if !proof.faults.is_empty() {
        return proof;
    }

    let payload = payload::only(body, covers);
    proof.compare_hash(stated.get("hash").get("value"), &payload);
    if role == Role::Execution {
        tie_to_agent(&mut proof, body.get("agent"));
    }
    if proof.faults.is_empty() {
        proof.messages.push((Envelope::Scoped, payload));
        if role == Role::Execution {
            // Tried only so that a genuine activation receipt is named as unsupported, and not called forged.
            let activation = payload::only(body, &[&["clas", "schema"], covers].concat());
            proof.messages.push((Envelope::ScopedActivation, hex_message(&activation)));
        }
    }
    proof
}

fn read_shape(proof: &mut Proof, stated: Value<'_>) {
    if !stated.is_object() {
        return proof.fault("ERR_MALFORMED_PROOF", Check::Schema, "the proof is not an object");
    }
    let (hash, signature) = (stated.get("hash"), stated.get("signature"));
    proof.take_canonicalization(stated.get("canonicalization"));
    if hash.exists() {
        proof.require("HASH_ALG", hash.get("alg"), &["SHA-256"]);
        proof.require("HASH_VALUE", hash.get("value"), &[]);
    }
    match signature.is_object() {
        true => proof.take_signature(signature, "value"),
        false => proof.fault("ERR_MISSING_SIGNATURE", Check::Schema, "the proof has no signature"),
    }
    // Each producer names the signer in a place of its own.
    let places = [stated.get("signer"), signature.get("signer"), signature.get("signer_id")];
    let mut names = places.into_iter().filter_map(name_of);
    proof.signer = names.next();
    if names.any(|name| Some(name) != proof.signer) {
        proof.fault("ERR_SIGNER_MISMATCH", Check::Signer, "the proof names two different signers");
    }
}

fn check_covers(proof: &mut Proof, body: Value<'_>, stated: Value<'_>, covers: &[&str]) {
    let is_exact = stated.elements().len() == covers.len() && stated.elements().zip(covers).all(|(a, b)| a.is(b));
    let wrong_covers = || format!("covers must be {}, in that order", covers.join(", "));
    let (code, message) = match (proof.role, payload::first_missing(body, covers)) {
        (Role::Unknown, _) => ("ERR_UNSUPPORTED_PROOF_TYPE".into(), "the type is not execution or settlement".into()),
        _ if !stated.is_array() => ("ERR_MALFORMED_COVERS".into(), wrong_covers()),
        (Role::Execution, _) if !is_exact => ("ERR_INVALID_EXECUTION_COVERS".into(), wrong_covers()),
        _ if !is_exact => ("ERR_INVALID_SETTLEMENT_COVERS".into(), wrong_covers()),
        (_, Some(name)) => (format!("ERR_MISSING_COVERED_FIELD:{name}"), format!("the receipt has no {name}")),
        (_, None) => return,
    };
    proof.fault(code, Check::Schema, message);
}

/// The proof's own signer and key id are unsigned. The agent's are signed, so they decide whose key must fit.
fn tie_to_agent(proof: &mut Proof, agent: Value<'_>) {
    if let Some(name) = name_of(agent)
        && proof.signer.replace(name.clone()).is_some_and(|signer| signer != name)
    {
        proof.fault("ERR_SIGNER_MISMATCH", Check::Signer, "the execution is not signed in the agent's name");
    }
    if agent.get("kid").filled_text().is_some_and(|kid| proof.kid.as_deref() != Some(&kid)) {
        proof.fault("ERR_KID_MISMATCH", Check::Signer, "the execution is not signed with the agent's key id");
    }
}
