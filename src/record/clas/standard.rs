//! The `metadata.proof` envelope. Two rules share its shape: `proof-1.2` signs everything but the proof, and
//! `proof-six` signs the hex hash of six members.

use base64::engine::general_purpose::STANDARD;

use super::{
    Envelope, Signed,
    payload::{self, Edit, SIX},
    proof::{self, Claim, ED25519, Fault, MAX_PROOFS, Messages, Proof, Role, hex_message, name_of},
};
use crate::{canonical::Value, digest::Digest, record::Check};

pub fn read(body: Value<'_>) -> Signed {
    let stated = body.get("metadata").get("proof");
    let (envelope, payload, messages) = rules(body, stated);
    let mut signed = Signed { envelope, parts: Vec::new(), proofs: Vec::new(), faults: Vec::new() };
    match signatures(stated) {
        Err(fault) => signed.faults.push(fault),
        Ok((signatures, primary)) => {
            let signer = name_of(body.get("signer")).or_else(|| name_of(body.get("agent")));
            let primary_kid = signatures[primary].get("kid").text().map(String::from);
            for (index, signature) in signatures.into_iter().enumerate() {
                let mut proof = Proof::new(index, if index == primary { Role::Primary } else { Role::Secondary });
                proof.messages = messages.clone();
                if index == primary {
                    read_primary(&mut proof, stated, signature, &payload);
                    proof.signer = signer.clone();
                } else {
                    proof.countersigns = Some(Claim { signer: signer.clone(), kid: primary_kid.clone() });
                    proof.kid = signature.get("kid").text().map(String::from);
                    let is_ed25519 = ED25519.iter().any(|name| signature.get("alg").is(name));
                    proof.signature = proof::decode(signature.get("value"), &STANDARD).filter(|_| is_ed25519);
                }
                signed.proofs.push(proof);
            }
        }
    }
    if envelope == Envelope::ProofSix && !signer_id_agrees(body, stated) {
        signed.faults.push(Fault::new("ERR_SIGNER_MISMATCH", Check::Signer, "the proof's signer_id is not the signer"));
    }
    signed.parts.push(payload);
    signed
}

/// The stated hash picks the payload. Where both payloads are the same text, either message may have been signed.
/// A payload is never paired with the other rule's message.
fn rules(body: Value<'_>, stated: Value<'_>) -> (Envelope, Vec<u8>, Messages) {
    let metadata = payload::edited(body.get("metadata"), &[("proof", Edit::Remove)]);
    let whole =
        payload::edited(body, &[("metadata", if metadata == b"{}" { Edit::Remove } else { Edit::Set(&metadata) })]);
    let hash = stated.get("hash").get("value").text().unwrap_or_default();
    let six = payload::first_missing(body, &SIX).is_none().then(|| payload::only(body, &SIX));

    match six.filter(|six| Digest::of(six).is(&hash)) {
        Some(six) if six != whole => {
            let message = hex_message(&six);
            (Envelope::ProofSix, six, vec![(Envelope::ProofSix, message)])
        }
        Some(six) if signer_id_agrees(body, stated) => {
            let messages = vec![(Envelope::Proof12, whole), (Envelope::ProofSix, hex_message(&six))];
            (Envelope::Proof12, six, messages)
        }
        _ => (Envelope::Proof12, whole.clone(), vec![(Envelope::Proof12, whole)]),
    }
}

fn signer_id_agrees(body: Value<'_>, stated: Value<'_>) -> bool {
    !stated.get("signer_id").is_given() || stated.get("signer_id").equals(body.get("signer"))
}

/// The signatures, and the position of the one that must hold.
fn signatures(stated: Value<'_>) -> Result<(Vec<Value<'_>>, usize), Fault> {
    let malformed = |code, message| Err(Fault::new(code, Check::Schema, message));
    let is_whole =
        |signature: Value<'_>| ["alg", "value", "kid"].iter().all(|name| signature.get(name).text().is_some());
    let signature = stated.get("signature");
    if !stated.is_object() {
        return malformed("ERR_MISSING_PROOF", "the receipt has no metadata.proof");
    }
    if !signature.is_array() {
        return match is_whole(signature) {
            true => Ok((vec![signature], 0)),
            false => malformed("ERR_MALFORMED_SIGNATURE", "the signature needs alg, value and kid"),
        };
    }
    if signature.elements().len() > MAX_PROOFS {
        return Err(proof::too_many_proofs());
    }
    let all: Vec<_> = signature.elements().collect();
    let has_role = |signature: Value<'_>| ROLES.iter().any(|role| signature.get("role").is(role));
    if all.is_empty() || !all.iter().all(|signature| is_whole(*signature) && has_role(*signature)) {
        return malformed("ERR_MALFORMED_SIGNATURE_ARRAY", "each signature needs alg, value, kid and a known role");
    }
    let first_with = |role: &&str| all.iter().position(|signature| signature.get("role").is(role));
    let primary = ROLES[..3].iter().find_map(first_with).unwrap_or(0);
    Ok((all, primary))
}

fn read_primary(proof: &mut Proof, stated: Value<'_>, signature: Value<'_>, payload: &[u8]) {
    let hash = stated.get("hash");
    proof.take_canonicalization(stated.get("canonicalization"));
    proof.require("HASH_ALG", hash.get("alg"), &["SHA-256"]);
    proof.require("HASH_VALUE", hash.get("value"), &[]);
    proof.take_signature(signature, "value");
    proof.compare_hash(hash.get("value"), payload);
}

/// The first three can make a signature the primary one, in this order.
const ROLES: [&str; 6] = ["runtime", "agent", "verifier", "user", "solver", "relayer"];
