//! Runs the Chromium walks in `tests/browser`. With `TICKMARK_SCREENSHOTS` set to a folder, they also save each page.

use std::{path::Path, process::Command};

use crate::{
    harness::{JULY, JUNE, failed_run, recorder, run, runs, tampered},
    support::{Ran, Sandbox},
};

#[test]
#[ignore = "needs Chromium, Node.js, and `npm ci` in tests/browser"]
fn a_lead_and_an_auditor_do_their_whole_jobs() {
    let sandbox = Sandbox::new();
    sandbox.write("recorder.pem", recorder().pem());
    sandbox.write_lines("july.jsonl", &[runs(12), vec![tampered(run("edited"))]].concat());
    sandbox.write_lines(
        "more.jsonl",
        &[recorder().run("june", "claims", JUNE), recorder().receipt("paid", "billing", JULY)],
    );
    walk("whole-job.test.mjs", &sandbox);
}

#[test]
#[ignore = "needs Chromium, Node.js, and `npm ci` in tests/browser"]
fn people_sign_in_through_an_openid_provider() {
    walk("single-sign-on.test.mjs", &Sandbox::new());
}

#[test]
#[ignore = "needs Chromium, Node.js, and `npm ci` in tests/browser"]
fn the_demos_pages_are_accessible_in_light_dark_and_narrow() {
    // The demo's own signals are all decided. These fall in its last quarter or after, which is the one that opens.
    let sandbox = Sandbox::new();
    let time = (chrono::Utc::now() - chrono::TimeDelta::days(45)).format("%Y-%m-%dT%H:%M:%SZ").to_string();
    sandbox.write_lines("failures.jsonl", &["run-1", "run-2"].map(|id| failed_run(id, "claims-triage", &time)));
    walk("demo-tour.test.mjs", &sandbox);
}

#[test]
#[ignore = "needs Chromium, Node.js, and `npm ci` in tests/browser"]
fn an_auditor_samples_a_withheld_pack_and_checks_what_is_disclosed() {
    let sandbox = Sandbox::new();
    sandbox.write("recorder.pem", recorder().pem());
    sandbox.write_lines("july.jsonl", &runs(40));
    walk("sample-and-disclosure.test.mjs", &sandbox);
}

fn walk(script: &str, sandbox: &Sandbox) {
    let mut node = Command::new("node");
    node.arg(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/browser").join(script));
    Ran::of(node.current_dir(sandbox.path("")).env("TICKMARK_BINARY", env!("CARGO_BIN_EXE_tickmark"))).exits(0);
}
