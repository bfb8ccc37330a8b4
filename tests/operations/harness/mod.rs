//! A deployment, and the servers that run on it.

#[allow(dead_code)]
#[path = "../../portal/harness/client.rs"]
mod client;
mod node;
#[allow(dead_code)]
#[path = "../../portal/harness/person.rs"]
mod person;
mod relay;
mod site;

use std::{env, thread, time::Duration};

use base64::{Engine, engine::general_purpose::STANDARD};
pub use client::{Client, Response};
pub use node::Node;
pub use person::{PASSWORD, Person};
pub use relay::{Cut, Relay};
use serde_json::Value;
pub use site::Site;

use crate::support::records::Source;

/// The source that every [`Site`] trusts.
pub fn recorder() -> Source {
    Source::new(1)
}

/// A run in 2026-Q3, whose prompt is `prompt of ID`.
pub fn run(id: &str) -> Value {
    recorder().run(id, "billing", "2026-07-15T10:00:00Z")
}

/// The key of a site that takes it from the environment.
pub fn workspace_key() -> Source {
    Source::new(9)
}

pub fn private_pem(key: &Source) -> String {
    let der = [const_hex::decode("302e020100300506032b657004220420").unwrap(), key.0.to_bytes().into()].concat();
    format!("-----BEGIN PRIVATE KEY-----\n{}\n-----END PRIVATE KEY-----\n", STANDARD.encode(der))
}

pub fn number_in(variable: &str) -> Option<u64> {
    env::var(variable).ok().map(|text| text.parse().unwrap_or_else(|_| panic!("{variable} must be a number")))
}

/// Polls for what another process does. The limit only keeps a hang from lasting for ever.
pub fn wait_for<T>(what: &str, mut attempt: impl FnMut() -> Option<T>) -> T {
    let pause = |_| thread::sleep(Duration::from_millis(10));
    (0..12_000).map(pause).find_map(|()| attempt()).unwrap_or_else(|| panic!("gave up waiting for {what}"))
}
