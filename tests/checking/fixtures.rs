//! The signers, runs and short cuts that the tests of `verify` share.

use std::{fs, path::Path};

use serde_json::Value;

use crate::support::{Ran, Sandbox, records::Source};

pub const TIME: &str = "2026-07-01T10:00:00.000Z";
pub const AGENT: &str = "agent.example.eth";
pub const RAIL: &str = "rail.example.eth";

pub fn recorder() -> Source {
    Source::new(1)
}

pub fn agent() -> Source {
    Source::new(2)
}

pub fn rail() -> Source {
    Source::new(3)
}

/// Nobody trusts this one.
pub fn stranger() -> Source {
    Source::new(4)
}

/// A sandbox that holds the trust files `recorder.pem`, `agent.txt` and `rail.txt`.
pub fn sandbox() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("recorder.pem", recorder().pem());
    sandbox.write("agent.txt", agent().text_records(AGENT));
    sandbox.write("rail.txt", rail().text_records(RAIL));
    sandbox
}

/// Runs `verify` on one input, with the options given.
pub fn verify(input: impl ToString, options: &str) -> Ran {
    let sandbox = sandbox();
    sandbox.write("input.json", input.to_string());
    sandbox.run(&format!("verify input.json {options}"))
}

/// Like [`verify`], for a file outside the sandbox, whose path may hold spaces.
pub fn verify_file(sandbox: &Sandbox, file: &Path, options: &str) -> Ran {
    Ran::of(sandbox.command(&["verify"]).arg(file).args(options.split_whitespace()))
}

pub fn good_run(id: &str) -> Value {
    recorder().run(id, "billing", TIME)
}

/// A run whose event 2 was edited after signing.
pub fn tampered_run(id: &str) -> Value {
    with(good_run(id), "/events/2/input/amount", 9000)
}

/// The value with the member at a JSON pointer set, or added.
pub fn with(mut value: Value, pointer: &str, member: impl Into<Value>) -> Value {
    let (parent, name) = pointer.rsplit_once('/').unwrap();
    value.pointer_mut(parent).unwrap()[name] = member.into();
    value
}

/// What `--json` prints for several results.
pub fn results(ran: &Ran) -> Vec<Value> {
    ran.stdout.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

/// Each of several results as its source and verdict, such as `a.json:1 valid`.
pub fn verdicts(ran: &Ran) -> Vec<String> {
    let line = |result: &Value| format!("{} {}", text(&result["source"]).replace('\\', "/"), text(&result["verdict"]));
    results(ran).iter().map(line).collect()
}

#[track_caller]
pub fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_else(|| panic!("{value} is not a string"))
}

pub fn exit_code(verdict: &str) -> i32 {
    match verdict {
        "valid" => 0,
        "invalid" => 1,
        "unverified" => 2,
        other => panic!("{other} is no verdict"),
    }
}

pub fn read_json(path: &Path) -> Value {
    serde_json::from_slice(&fs::read(path).unwrap()).unwrap()
}

/// The rows of a tab-separated file, without its header.
pub fn read_rows(path: &Path) -> Vec<csv::StringRecord> {
    let reader = csv::ReaderBuilder::new().delimiter(b'\t').quoting(false).from_path(path).unwrap();
    reader.into_records().map(Result::unwrap).collect()
}
