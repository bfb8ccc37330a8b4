//! Seeded records, signed with Ed25519. The reference shape is a run of 8 events and about 7 KB.

use base64::{Engine, engine::general_purpose::STANDARD};
use chrono::{DateTime, SecondsFormat, TimeDelta, Utc};
use fastrand::Rng;
use serde_json::{Value, json};
use tickmark::{canonical, digest::Digest, keys::SigningKey, record::runback::seal, timestamp::Timestamp};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shape {
    Reference,
    Receipts,
    /// Runs of 2,000 events.
    Huge,
    /// One agent for every four runs.
    Agents,
    /// Every run fails and is blocked, and every tenth record is tampered with.
    Exceptions,
    /// Cyrillic, Chinese and emoji.
    NonAscii,
    /// The same, in the `\u` escapes that Python writes.
    Escaped,
    /// An indented file for each record.
    Files,
}

pub struct Corpus {
    pub shape: Shape,
    pub key: SigningKey,
    /// Made-up words, drawn as unevenly as a language's are, so that the text compresses no better than prose.
    words: Vec<String>,
}

impl Corpus {
    pub const PERIOD: &str = "2026-Q3";

    pub fn new(shape: Shape) -> Self {
        let letters: Vec<_> = match shape {
            Shape::NonAscii | Shape::Escaped => "ооееааиинтсрвл的一是不了人我在有他这中é😀".chars().collect(),
            _ => "eeeettaaooiinnsshrrdlcumwfgypb".chars().collect(),
        };
        let mut random = Rng::with_seed(1);
        let letter = |random: &mut Rng| letters[random.usize(..letters.len())];
        let words = (0..5000).map(|_| (0..random.usize(2..9)).map(|_| letter(&mut random)).collect()).collect();
        Self { shape, key: SigningKey::from_seed([7; 32]), words }
    }

    /// Record `number` of `count`, which are spread over the period, as one line of JSON.
    pub fn record(&self, number: u64, count: u64) -> String {
        let run = |events| self.run(number, count, events);
        match self.shape {
            Shape::Receipts => self.receipt(number, count),
            Shape::Huge => run(2000),
            Shape::Exceptions if number.is_multiple_of(10) => run(8).replacen("temperature", "Temperature", 1),
            Shape::Escaped => run(8).encode_utf16().map(escaped).collect(),
            _ => run(8),
        }
    }

    /// Unordered, as a UUID is, which costs an index the most.
    pub fn id(number: u64) -> String {
        format!("{:026X}", Rng::with_seed(!number).u128(..1 << 104))
    }

    pub fn run(&self, number: u64, count: u64, events: usize) -> String {
        let (mut random, start) = (Rng::with_seed(number), start(number, count));
        let agents = if self.shape == Shape::Agents { count.div_ceil(4) } else { 12 };
        let (id, agent) = (Self::id(number), format!("agent-{}", number % agents));
        let status = if self.shape == Shape::Exceptions { "error" } else { "success" };
        let event = |seq: usize| {
            let fields = match seq {
                0 => {
                    json!({"type": "run", "phase": "start", "name": agent, "input": self.prose(&mut random, 14), "output": null,
                    "status": "running", "error": null, "metadata": {"case": number}, "actor": {"type": "api_key", "id": "portal"}})
                }
                _ if seq == events - 1 => json!({"type": "run", "phase": "end", "name": agent, "input": null,
                    "output": self.prose(&mut random, 14), "status": status, "error": null, "metadata": {}}),
                _ if seq % 2 == 1 => self.model_call(&mut random),
                _ => self.tool_call(&mut random),
            };
            let time = |offset| (start + TimeDelta::milliseconds(offset)).to_rfc3339_opts(SecondsFormat::Millis, true);
            let common = json!({"schema_version": 1, "run_id": id, "span_id": format!("{:026X}", random.u128(..1 << 104)),
                "parent_span_id": null, "seq": seq, "ts_start": time(seq as i64 * 700), "ts_end": time(seq as i64 * 700 + 640)});
            [common, fields].into_iter().filter_map(|part| part.as_object().cloned()).flatten().collect()
        };
        let now = Timestamp::new(start).expect("a time in 2026");
        as_exported(&seal((0..events).map(event).collect(), &self.key, now).expect("within the limits"))
    }

    fn receipt(&self, number: u64, count: u64) -> String {
        let time = start(number, count).to_rfc3339_opts(SecondsFormat::Millis, true);
        let mut receipt = json!({"receipt_id": Self::id(number), "verb": "approve", "agent": "agent", "timestamp": time, "status": "ok"});
        let payload = canonical::to_string(&receipt);
        receipt["metadata"] = json!({"proof": {
            "canonicalization": "json.sorted_keys.v1",
            "hash": {"alg": "SHA-256", "value": Digest::of(&payload)},
            "signature": {"alg": "Ed25519", "kid": "k1", "value": STANDARD.encode(self.key.sign(payload.as_bytes()).0)},
        }});
        as_exported(&receipt)
    }

    fn model_call(&self, random: &mut Rng) -> Value {
        json!({
            "type": "llm",
            "model": {"provider": "example", "model_id": "example-model-1"},
            "request": {
                "system": "You assess insurance claims.\nFollow the policy, and say \"refer\" when unsure.",
                "messages": [{"role": "user", "content": self.prose(random, 36)}],
                "tools": [{"name": "lookup_policy", "description": "Fetch a policy", "parameters": {"type": "object"}}],
                "params": {"temperature": 0.2},
            },
            "response": {"text": self.prose(random, 16), "reasoning": null, "finish_reason": "tool-calls", "tool_calls": []},
            "usage": {"input_tokens": random.u32(100..900), "output_tokens": random.u32(10..90), "total_tokens": random.u32(200..999)},
            "latency_ms": random.u32(200..2000),
            "error": null,
        })
    }

    fn tool_call(&self, random: &mut Rng) -> Value {
        let mut call = json!({
            "type": "tool", "tool_name": "lookup_policy", "tool_call_id": "c1", "latency_ms": random.u32(5..300), "error": null,
            "input": {"policy": random.u32(..), "amount": f64::from(random.u32(..1_000_000)) / 100.0},
            "output": {"covered": random.bool(), "notes": self.prose(random, 12)},
        });
        if random.u32(..150) == 0 || self.shape == Shape::Exceptions {
            call["policy_block"] = json!({"rule": "payment-limit", "detail": "over the limit"});
            call["error"] = json!({"name": "PolicyBlock", "message": "over the limit"});
        }
        call
    }

    fn prose(&self, random: &mut Rng, words: usize) -> String {
        let word = |_| self.words[(self.words.len() as f64).powf(random.f64()) as usize - 1].as_str();
        (0..words).map(word).collect::<Vec<_>>().join(" ")
    }
}

fn start(number: u64, count: u64) -> DateTime<Utc> {
    let quarter: DateTime<Utc> = "2026-07-01T00:00:00Z".parse().expect("a time");
    quarter + TimeDelta::milliseconds((91 * 86_400_000 / count * number) as i64)
}

fn escaped(unit: u16) -> String {
    u8::try_from(unit)
        .ok()
        .filter(u8::is_ascii)
        .map_or_else(|| format!("\\u{unit:04x}"), |byte| char::from(byte).into())
}

/// Members in the order that PostgreSQL's jsonb gives, shortest name first, so that a checker has to sort them.
fn as_exported(value: &Value) -> String {
    match value {
        Value::Array(elements) => format!("[{}]", elements.iter().map(as_exported).collect::<Vec<_>>().join(",")),
        Value::Object(members) => {
            let mut members: Vec<_> = members.iter().collect();
            members.sort_by_key(|(name, _)| name.len());
            let members = members.into_iter().map(|(name, value)| format!("\"{name}\":{}", as_exported(value)));
            format!("{{{}}}", members.collect::<Vec<_>>().join(","))
        }
        scalar => scalar.to_string(),
    }
}
