//! Signed records and receipts, made without Tickmark's own canonicaliser or chain, so that tests do not share a
//! mistake with the code that they test.

use base64::{Engine, engine::general_purpose::STANDARD};
use ed25519_dalek::{Signer, SigningKey};
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

pub fn canonical(value: &Value) -> String {
    serde_json_canonicalizer::to_string(value).unwrap()
}

pub fn sha256(bytes: impl AsRef<[u8]>) -> String {
    const_hex::encode(Sha256::digest(bytes))
}

/// Whoever signs records.
pub struct Source(pub SigningKey);

impl Source {
    pub fn new(seed: u8) -> Self {
        Self(SigningKey::from_bytes(&[seed; 32]))
    }

    pub fn pem(&self) -> String {
        let der = [const_hex::decode("302a300506032b6570032100").unwrap(), self.0.verifying_key().to_bytes().into()];
        format!("-----BEGIN PUBLIC KEY-----\n{}\n-----END PUBLIC KEY-----\n", STANDARD.encode(der.concat()))
    }

    /// Its ENS text records, under the key id `k1`.
    pub fn text_records(&self, name: &str) -> String {
        let key = STANDARD.encode(self.0.verifying_key().to_bytes());
        format!("cl.receipt.signer={name}\ncl.sig.pub=ed25519:{key}\ncl.sig.kid=k1\n")
    }

    /// A whole, successful run.
    pub fn run(&self, id: &str, agent: &str, start: &str) -> Value {
        self.sign(events(id, agent, start))
    }

    /// A Runback record of these events.
    pub fn sign(&self, events: Vec<Value>) -> Value {
        let mut record = unsigned(events);
        let value = const_hex::encode(self.0.sign(signed_message(&record).as_bytes()).to_bytes());
        record["manifest"]["signature"] = json!({"alg": "Ed25519", "value": value, "pubkey": self.pem()});
        record
    }

    /// A `proof-1.2` receipt in the name of `agent`.
    pub fn receipt(&self, id: &str, agent: &str, time: &str) -> Value {
        let mut receipt =
            json!({"receipt_id": id, "verb": "approve", "agent": agent, "timestamp": time, "status": "ok"});
        let payload = canonical(&receipt);
        receipt["metadata"] = json!({"proof": {
            "canonicalization": "json.sorted_keys.v1",
            "hash": {"alg": "SHA-256", "value": sha256(&payload)},
            "signature": {"alg": "Ed25519", "kid": "k1", "value": STANDARD.encode(self.0.sign(payload.as_bytes()).to_bytes())},
        }});
        receipt
    }
}

/// A start, a model call, a tool call and an end, all at `time`, with everything that the controls look for.
pub fn events(id: &str, agent: &str, time: &str) -> Vec<Value> {
    let mut events = vec![
        json!({"type": "run", "phase": "start", "name": agent, "input": format!("prompt of {id}"), "actor": {"type": "user", "id": "u1"}}),
        json!({"type": "llm", "model": {"provider": "example", "model_id": "m1"}, "request": {"text": "ask"}, "response": {"text": "say"}}),
        json!({"type": "tool", "tool_name": "pay", "input": {"amount": 12.5}, "output": {"paid": true}, "error": null}),
        json!({"type": "run", "phase": "end", "status": "success", "output": "done", "error": null}),
    ];
    for (seq, event) in events.iter_mut().enumerate() {
        (event["run_id"], event["seq"], event["ts_start"]) = (json!(id), json!(seq), json!(time));
    }
    events
}

/// A record with its chain and digests, and no signature.
pub fn unsigned(mut events: Vec<Value>) -> Value {
    let (mut chain, mut cassette) = (String::new(), String::new());
    for event in &mut events {
        chain = sha256(chain + &canonical(event));
        event["_hash"] = json!(chain);
        let (kind, label, asked, answered) = match event["type"].as_str() {
            Some("llm") => ("llm", &event["model"]["model_id"], "request", "response"),
            Some("tool") => ("tool", &event["tool_name"], "input", "output"),
            _ => continue,
        };
        let key = sha256(format!("{kind}:{}:{}", label.as_str().unwrap_or(""), canonical(&event[asked])));
        let mut entry = json!({"kind": kind, "key": key});
        if !event["error"].is_null() {
            entry["output"] = json!({"error": event["error"]});
        } else if let Some(answer) = event.get(answered) {
            entry["output"] = answer.clone();
        }
        cassette = sha256(cassette + &canonical(&entry));
    }
    let [chain, cassette] = [chain, cassette].map(|digest| if digest.is_empty() { sha256("") } else { digest });
    let status =
        events.iter().find(|event| event["phase"] == "end").map_or(json!("running"), |end| end["status"].clone());
    json!({
        "$schema": "runback.audit/v2",
        "manifest": {"content_digest": chain, "replay": {"cassette_digest": cassette}, "signature": null},
        "run": {"status": status},
        "events": events,
    })
}

pub fn with_hmac(events: Vec<Value>, secret: &str) -> Value {
    use hmac::{Hmac, KeyInit, Mac};
    let mut record = unsigned(events);
    let mac = Hmac::<Sha256>::new_from_slice(secret.as_bytes()).unwrap().chain_update(signed_message(&record));
    record["manifest"]["signature"] =
        json!({"alg": "HMAC-SHA256", "value": const_hex::encode(mac.finalize().into_bytes())});
    record
}

fn signed_message(record: &Value) -> String {
    let digests = [&record["manifest"]["content_digest"], &record["manifest"]["replay"]["cassette_digest"]];
    digests.map(|digest| digest.as_str().unwrap()).join(":")
}
