//! Records in the shapes that several topics need.

use serde_json::{Value, json};

use crate::support::records::{Source, events};

pub const JUNE: &str = "2026-06-15T10:00:00Z";
pub const JULY: &str = "2026-07-15T10:00:00Z";
pub const AUGUST: &str = "2026-08-15T10:00:00Z";

/// The source that [`super::operator::Operator::new`] trusts.
pub fn recorder() -> Source {
    Source::new(1)
}

pub fn stranger() -> Source {
    Source::new(2)
}

/// The events of a whole run of the agent `billing` in July.
pub fn whole(id: &str) -> Vec<Value> {
    events(id, "billing", JULY)
}

/// The same run, before it ended.
pub fn running(id: &str) -> Vec<Value> {
    whole(id)[..2].to_vec()
}

/// The same id and start, with another tool result.
pub fn rival(id: &str) -> Vec<Value> {
    with(whole(id), 2, "output", json!({"paid": false}))
}

pub fn with(mut events: Vec<Value>, index: usize, member: &str, value: Value) -> Vec<Value> {
    events[index][member] = value;
    events
}

pub fn run(id: &str) -> Value {
    recorder().sign(whole(id))
}

/// Edited after it was signed, so that its chain breaks at event 1.
pub fn tampered(mut record: Value) -> Value {
    record["events"][1]["response"] = json!({"text": "edited"});
    record
}

/// Runs of one event each, for tests that need many.
pub fn brief_runs(count: usize) -> Vec<Value> {
    let recorder = recorder();
    let start = |number| json!({"type": "run", "phase": "start", "name": "billing", "run_id": format!("r{number}"), "ts_start": JULY});
    (0..count).map(|number| recorder.sign(vec![start(number)])).collect()
}
