//! A running server, and people who visit it.

mod client;
mod person;
mod server;

pub use client::{Client, Response};
pub use person::{PASSWORD, Person, code};
use serde_json::{Value, json};
pub use server::{Server, wait_for};

use crate::support::records::{Source, events};

pub const JUNE: &str = "2026-06-15T10:00:00Z";
pub const JULY: &str = "2026-07-15T10:00:00Z";

/// The source that every workspace of a [`Server`] trusts.
pub fn recorder() -> Source {
    Source::new(1)
}

/// Its prompt is `prompt of ID`.
pub fn run(id: &str) -> Value {
    recorder().run(id, "billing", JULY)
}

/// The agent reported a failure, which is a signal.
pub fn failed_run(id: &str, agent: &str, time: &str) -> Value {
    let mut steps = events(id, agent, time);
    steps[3]["status"] = json!("error");
    recorder().sign(steps)
}

pub fn runs(count: usize) -> Vec<Value> {
    (0..count).map(|number| run(&format!("filler-{number:03}"))).collect()
}

/// Edited after it was signed, so that its chain breaks at event 1.
pub fn tampered(mut record: Value) -> Value {
    record["events"][1]["response"] = json!({"text": "edited"});
    record
}
