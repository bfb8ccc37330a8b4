//! Programs that hold API tokens.

use serde_json::{Value, json};

use crate::harness::{Client, Response, Server, wait_for};

impl Server {
    /// `terms` are a name and any options of `token create`.
    pub fn token(&self, terms: &str) -> String {
        self.run("Acme", &format!("token create {terms}")).exits(0).stdout.trim().into()
    }

    pub fn holder_of(&self, token: &str) -> Client {
        self.stranger().with_header("Authorization", &format!("Bearer {token}"))
    }

    /// With every scope.
    pub fn program(&self) -> Client {
        self.holder_of(&self.token("program --scope submit,registers,ledger,export"))
    }

    pub fn records(&self) -> i64 {
        self.sandbox.integer("SELECT COUNT(*) FROM records")
    }

    pub fn wait_until_sealed(&self) {
        wait_for("sealing", || (self.sandbox.integer("SELECT COUNT(*) FROM staged_events") == 0).then_some(()));
    }

    /// As if every staged run had been idle for long enough.
    pub fn seal_idle_runs(&self) {
        self.sandbox.integers("UPDATE sdk_runs SET due = 0 WHERE due IS NOT NULL");
        self.wait_until_sealed();
    }
}

impl Client {
    pub fn ingest(&self, events: &[Value]) -> Response {
        self.post_json("/api/ingest", json!({"events": events}))
    }

    /// The text of each version of a run, oldest first. All must be valid.
    pub fn versions(&self, id: &str) -> Vec<Response> {
        let mut listed =
            self.get(&format!("/api/records?id={id}")).is(200).json()["records"].as_array().unwrap().clone();
        listed.sort_by_key(|record| record["seq"].as_u64());
        assert!(listed.iter().all(|record| record["verdict"] == "valid"), "{listed:?}");
        listed.iter().map(|record| self.get(&format!("/api/records/{}", record["seq"])).is(200)).collect()
    }

    /// Requests a pack and waits for it. Returns its description and its bytes.
    pub fn pack(&self, terms: Value) -> (Value, Vec<u8>) {
        let mut state = self.post_json("/api/packs", terms).json();
        if let Some(job) = state["job"].as_str().map(String::from) {
            state = wait_for("the pack", || Some(self.get(&job)).filter(|answer| answer.status != 202)).is(200).json();
        }
        (state["pack"].clone(), self.get(state["pack"]["download"].as_str().unwrap()).is(200).bytes)
    }
}
