//! The envelopes of CommandLayer's earlier SDKs. Both sign the hex hash of their payload.

use base64::engine::general_purpose::{STANDARD, URL_SAFE_PAD_INDIFFERENT};

use super::{
    Envelope, Signed,
    payload::{self, Edit, SIX},
    proof::{Proof, Role, hex_message, name_of},
};
use crate::{canonical::Value, digest::Digest, record::Check};

pub fn read_agent(body: Value<'_>) -> Signed {
    let (stated, mut proof) = (body.get("metadata").get("proof"), Proof::new(0, Role::Primary));
    proof.signer = name_of(body.get("signer"));
    proof.take_canonicalization(stated.get("canonicalization"));
    proof.take_signature(body.get("signature"), "sig");
    if let Some(name) = payload::first_missing(body, &SIX) {
        proof.fault(format!("ERR_MISSING_REQUIRED_FIELD:{name}"), Check::Schema, format!("the receipt has no {name}"));
    }
    signed(Envelope::Agent10, proof, stated, payload::only(body, &SIX))
}

pub fn read_hash(body: Value<'_>) -> Signed {
    let (stated, mut proof) = (body.get("metadata").get("proof"), Proof::new(0, Role::Primary));
    let cut = payload::only(stated, &["alg", "canonical", "signer_id"]);
    let payload = with_proof(body, &cut, Edit::Remove, &[("receipt_id", Edit::Remove)]);

    let hash = stated.get("hash_sha256").text().unwrap_or_default();
    if !Digest::of(&payload).is(&hash)
        && let Some((variant, _)) = other_variants(body, stated).iter().find(|(_, text)| Digest::of(text).is(&hash))
    {
        return Signed::unsupported(*variant);
    }

    proof.signer = name_of(stated.get("signer_id"));
    // A top-level key id is signed, and the proof's is not.
    proof.kid = body.get("kid").or(stated.get("kid")).filled_text().map(String::from);
    proof.require("CANONICALIZATION", stated.get("canonical"), &["cl-stable-json-v1"]);
    match stated.get("signature_b64").exists() {
        true => proof.take_signature_value(stated.get("signature_b64"), &STANDARD),
        false => proof.take_signature_value(stated.get("signature"), &URL_SAFE_PAD_INDIFFERENT),
    }
    signed(Envelope::Hash10A, proof, stated, payload)
}

fn signed(envelope: Envelope, mut proof: Proof, stated: Value<'_>, payload: Vec<u8>) -> Signed {
    proof.require("HASH_VALUE", stated.get("hash_sha256"), &[]);
    proof.compare_hash(stated.get("hash_sha256"), &payload);
    proof.messages.push((envelope, hex_message(&payload)));
    Signed { envelope, parts: vec![payload], proofs: vec![proof], faults: Vec::new() }
}

/// Their payloads are built only so that a genuine one is named as unsupported, and not called forged.
fn other_variants(body: Value<'_>, stated: Value<'_>) -> [(Envelope, Vec<u8>); 3] {
    const BLANK: Edit<'_> = Edit::Set(b"\"\"");
    let blanked = payload::edited(stated, &[("hash_sha256", BLANK), ("signature_b64", BLANK)]);
    let stripped =
        payload::edited(stated, &["hash_sha256", "signature_b64", "signature"].map(|name| (name, Edit::Remove)));
    [
        (Envelope::Hash10B, with_proof(body, &blanked, BLANK, &[])),
        (Envelope::Hash10C, with_proof(body, &stripped, Edit::Remove, &[])),
        (Envelope::Hash10D, payload::edited(body, &[("metadata", Edit::Remove)])),
    ]
}

fn with_proof(body: Value<'_>, proof: &[u8], receipt_id: Edit<'_>, top_level: &[(&str, Edit<'_>)]) -> Vec<u8> {
    let metadata = payload::edited(body.get("metadata"), &[("proof", Edit::Set(proof)), ("receipt_id", receipt_id)]);
    payload::edited(body, &[&[("metadata", Edit::Set(&metadata))], top_level].concat())
}
