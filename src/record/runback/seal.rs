//! Turns events into a signed record, with the same chain and cassette code that checks one.

use serde_json::{Map, Value, json};

use super::{SCHEMA, cassette, chain, content_digest, end_time, first_run_id, run_event, signature};
use crate::{
    canonical::{Json, ParseError},
    keys::SigningKey,
    timestamp::Timestamp,
};

/// Like [`seal_texts`], for events that a program of ours made.
pub fn seal(events: Vec<Map<String, Value>>, key: &SigningKey, now: Timestamp) -> Result<Value, ParseError> {
    let texts: Vec<_> = events.iter().map(|event| serde_json::to_vec(event).expect("JSON values serialise")).collect();
    let record = seal_texts(&texts.iter().map(Vec::as_slice).collect::<Vec<_>>(), key, now)?;
    Ok(serde_json::from_slice(&record).expect("it holds only what serde_json wrote"))
}

/// A `runback.audit/v2` record of these JSON objects, in this order, as Runback's server would export it.
/// It works on text throughout, since a Rust string cannot hold a lone surrogate.
pub fn seal_texts(events: &[&[u8]], key: &SigningKey, now: Timestamp) -> Result<Vec<u8>, ParseError> {
    let text = [b"[".as_slice(), &events.join(&b','), b"]"].concat();
    let json = Json::parse(&text)?;
    let events = json.root();
    let (chain, cassette) = (chain(events), cassette::digest(events).to_string());
    let (content, id) = (content_digest(&chain).to_string(), first_run_id(events));
    let manifest = json!({
        "generated_at": now,
        "event_count": chain.len(),
        "algorithm": "sha256-chain",
        "content_digest": content,
        "replay": {"cassette_digest": cassette, "algorithm": "oracle-chain/sha256"},
        "signed": true,
        "signature": {
            "alg": signature::ED25519,
            "value": key.sign(signature::message(&content, &cassette).as_bytes()),
            "pubkey": key.public().pem(),
        },
    });
    let mut record = format!(r#"{{"$schema":"{SCHEMA}","manifest":{manifest}"#).into_bytes();
    id.write(add_member(&mut record, "run_id"));

    let (start, end) = (run_event(events, "start"), run_event(events, "end"));
    record.extend(br#"},"run":{"#);
    record.extend(if end.exists() { b"".as_slice() } else { br#""status":"running""# });
    record.push(b'}');
    let summary = [
        ("run_id", id),
        ("name", start.get("name")),
        ("status", end.get("status")),
        ("input", start.get("input")),
        ("output", end.get("output")),
        ("error", end.get("error")),
        ("metadata", start.get("metadata")),
        ("started_at", start.get("ts_start")),
        ("ended_at", end_time(end)),
    ];
    // An absent status and a null one contradict each other.
    for (name, value) in summary.into_iter().filter(|(name, value)| value.exists() || *name != "status") {
        value.write(add_member(&mut record, name));
        record.push(b'}');
    }

    record.extend(br#","events":["#);
    for (index, (event, hash)) in events.elements().zip(&chain).enumerate() {
        record.extend((index > 0).then_some(b','));
        event.write_members(&mut record, |name| !name.is("_hash"));
        add_member(&mut record, "_hash").extend(format!(r#""{hash}"}}"#).bytes());
    }
    record.extend(b"]}");
    Ok(record)
}

/// Reopens the object that ends `text`, and writes a name. The caller writes the value, and closes it again.
fn add_member<'a>(text: &'a mut Vec<u8>, name: &str) -> &'a mut Vec<u8> {
    text.pop();
    let separator = if text.ends_with(b"{") { "" } else { "," };
    text.extend(format!(r#"{separator}"{name}":"#).bytes());
    text
}
