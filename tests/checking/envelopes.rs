//! A signed receipt in each supported envelope, made without Tickmark's own code.

use base64::{Engine, engine::general_purpose::STANDARD};
use ed25519_dalek::Signer;
use serde_json::{Value, json};

use crate::{
    fixtures::{AGENT, RAIL, TIME, agent, rail, with},
    support::records::{Source, canonical, sha256},
};

pub fn proof_1_2() -> Value {
    let body = json!({
        "receipt_id": "r1", "verb": "approve", "agent": AGENT, "timestamp": TIME, "status": "ok",
        "result": {"amounts": [1, 2.5], "note": null}, "metadata": {"trace": {"id": "t1"}},
    });
    let payload = canonical(&body);
    with(body, "/metadata/proof", proof(&agent(), &payload, &payload))
}

/// A `proof-1.2` receipt that the agent signed first, and `user` second.
pub fn countersigned(user: &Source, kid: &str) -> Value {
    let receipt = proof_1_2();
    let mut body = receipt.clone();
    let first = body["metadata"].as_object_mut().unwrap().remove("proof").unwrap()["signature"].take();
    let second = json!({"alg": "Ed25519", "kid": kid, "role": "user", "value": sign(user, &canonical(&body))});
    with(receipt, "/metadata/proof/signature", [with(first, "/role", "agent"), second])
}

pub fn proof_six() -> Value {
    let payload = canonical(&six_members());
    with(six_members(), "/metadata", json!({"proof": proof(&agent(), &payload, &sha256(&payload))}))
}

pub fn agent_1_0() -> Value {
    let (mut receipt, hash) = (six_members(), sha256(canonical(&six_members())));
    receipt["metadata"] = json!({"proof": {"canonicalization": "json.sorted_keys.v1", "hash_sha256": hash}});
    with(receipt, "/signature", json!({"alg": "ed25519", "kid": "k1", "sig": sign(&agent(), &hash)}))
}

pub fn hash_1_0() -> Value {
    let proof = json!({"alg": "ed25519-sha256", "canonical": "cl-stable-json-v1", "signer_id": AGENT});
    let body = json!({"kid": "k1", "status": "success", "result": {"summary": "paid"}, "metadata": {"proof": proof}});
    let hash = sha256(canonical(&body));
    let signed = with(body, "/metadata/proof/signature_b64", sign(&agent(), &hash));
    with(signed, "/metadata/proof/hash_sha256", hash)
}

/// The agent signs the execution, and the rail signs the settlement.
pub fn scoped() -> Value {
    scoped_with_execution_by(&agent(), AGENT)
}

pub fn scoped_with_execution_by(source: &Source, name: &str) -> Value {
    let body = json!({
        "receipt_id": "r1", "verb": "approve", "agent": {"ens": AGENT, "kid": "k1"},
        "action": {"input_hash": "sha256:00", "started_at": TIME}, "settlement": {"rail": "x402", "status": "settled"},
    });
    let scoped_proof = |kind: &str, covers: &[&str], source: &Source, name: &str| {
        let payload = canonical(&covers.iter().map(|member| (*member, body[member].clone())).collect());
        let mut proof = proof(source, &payload, &payload);
        (proof["type"], proof["covers"], proof["signer"]) = (json!(kind), json!(covers), json!(name));
        proof
    };
    let proofs = [
        scoped_proof("execution", &["receipt_id", "verb", "agent", "action"], source, name),
        scoped_proof("settlement", &["receipt_id", "settlement"], &rail(), RAIL),
    ];
    with(body, "/proofs", proofs)
}

pub fn sign(source: &Source, message: &str) -> String {
    STANDARD.encode(source.0.sign(message.as_bytes()).to_bytes())
}

fn six_members() -> Value {
    json!({
        "signer": AGENT, "verb": "summarize", "ts": TIME,
        "input": {"text": "long"}, "output": {"text": "short"}, "execution": {"status": "ok"},
    })
}

fn proof(source: &Source, payload: &str, message: &str) -> Value {
    json!({
        "canonicalization": "json.sorted_keys.v1",
        "hash": {"alg": "SHA-256", "value": sha256(payload)},
        "signature": {"alg": "Ed25519", "kid": "k1", "value": sign(source, message)},
    })
}
