//! Turns events into a signed record, with the same chain and cassette code that checks one.

use serde_json::{Map, Value, json};

use super::{SCHEMA, cassette, chain, content_digest, end_time, run_event, signature};
use crate::{
    canonical::{self, Json, ParseError},
    keys::SigningKey,
    timestamp::Timestamp,
};

/// A `runback.audit/v2` record of `events`, as Runback's server would export it.
pub fn seal(mut events: Vec<Map<String, Value>>, key: &SigningKey, now: Timestamp) -> Result<Value, ParseError> {
    let text = serde_json::to_vec(&events).expect("JSON values serialise");
    let json = Json::parse(&text)?;
    let (chain, cassette) = (chain(json.root()), cassette::digest(json.root()).to_string());
    for (event, hash) in events.iter_mut().zip(&chain) {
        event.insert("_hash".into(), json!(hash));
    }

    let content = content_digest(&chain).to_string();
    let (start, end) = (run_event(json.root(), "start"), run_event(json.root(), "end"));
    let copy = |value: canonical::Value<'_>| serde_json::from_slice::<Value>(&value.canonical()).unwrap_or_default();
    Ok(json!({
        "$schema": SCHEMA,
        "manifest": {
            "run_id": copy(start.get("run_id")),
            "generated_at": now,
            "event_count": events.len(),
            "algorithm": "sha256-chain",
            "content_digest": content,
            "replay": {"cassette_digest": cassette, "algorithm": "oracle-chain/sha256"},
            "signed": true,
            "signature": {
                "alg": signature::ED25519,
                "value": key.sign(signature::message(&content, &cassette).as_bytes()),
                "pubkey": key.public().pem(),
            },
        },
        "run": {
            "run_id": copy(start.get("run_id")),
            "name": copy(start.get("name")),
            "status": if end.exists() { copy(end.get("status")) } else { json!("running") },
            "input": copy(start.get("input")),
            "output": copy(end.get("output")),
            "error": copy(end.get("error")),
            "metadata": copy(start.get("metadata")),
            "started_at": copy(start.get("ts_start")),
            "ended_at": copy(end_time(end)),
        },
        "events": events,
    }))
}
