//! Seeded records of the reference shape: 8 events, about 6.7 KB, signed with Ed25519.

use chrono::{DateTime, SecondsFormat, TimeDelta, Utc};
use fastrand::Rng;
use serde_json::{Value, json};
use tickmark::{keys::SigningKey, record::runback::seal, timestamp::Timestamp};

pub struct Corpus {
    pub key: SigningKey,
    /// Made-up words, drawn as unevenly as a language's are, so that the text compresses no better than prose.
    words: Vec<String>,
}

impl Corpus {
    pub const PERIOD: &str = "2026-Q3";

    pub fn new() -> Self {
        let mut random = Rng::with_seed(1);
        let letter =
            |random: &mut Rng| char::from(*random.choice(b"eeeettaaooiinnsshrrdlcumwfgypb").expect("not empty"));
        let words = (0..5000).map(|_| (0..random.usize(2..9)).map(|_| letter(&mut random)).collect()).collect();
        Self { key: SigningKey::from_seed([7; 32]), words }
    }

    /// Run `number` of `count`, which are spread over the period, as one line of JSON.
    pub fn record(&self, number: u64, count: u64, events: usize) -> String {
        let mut random = Rng::with_seed(number);
        let quarter: DateTime<Utc> = "2026-07-01T00:00:00Z".parse().expect("a time");
        let start = quarter + TimeDelta::milliseconds((91 * 86_400_000 / count * number) as i64);
        let (id, agent) = (format!("{:026X}", random.u128(..1 << 104)), format!("agent-{}", number % 12));
        let event = |seq: usize| {
            let fields = match seq {
                0 => {
                    json!({"type": "run", "phase": "start", "name": agent, "input": self.prose(&mut random, 14), "output": null,
                    "status": "running", "error": null, "metadata": {"case": number}, "actor": {"type": "api_key", "id": "portal"}})
                }
                _ if seq == events - 1 => json!({"type": "run", "phase": "end", "name": agent, "input": null,
                    "output": self.prose(&mut random, 14), "status": "success", "error": null, "metadata": {}}),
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
        if random.u32(..150) == 0 {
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
