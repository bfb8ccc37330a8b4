//! `--since`: a pack against what the auditor kept.

use serde_json::json;

use crate::{
    harness::{
        assert_has,
        forger::{Forger, assert_invalid},
        operator::Operator,
        runs::run,
    },
    support::Ran,
};

#[test]
fn an_honest_ledger_continues_a_kept_checkpoint_and_an_earlier_pack() {
    let operator = Operator::holding(&[run("r1")]);
    keep(&operator);
    operator.import(&[run("r2")]);
    assert_eq!(operator.pack("2026-Q3").report["history"], "not-compared");
    for kept in KEPT {
        assert_has(&since(&operator, kept).exits(0).json(), json!({"verdict": "valid", "history": "continuous"}));
    }
}

#[test]
fn a_ledger_rebuilt_without_a_run_is_valid_alone_and_invalid_against_what_was_kept() {
    let operator = Operator::new();
    operator.keep_store();
    operator.import(&[run("r1"), run("awkward")]);
    keep(&operator);
    operator.rewind_store();
    operator.import(&(1..=12).map(|number| run(&format!("r{number}"))).collect::<Vec<_>>());
    assert_eq!(operator.pack("2026-Q3").pack.files_holding("awkward"), [""; 0]);
    for kept in KEPT {
        since(&operator, kept).exits(1).says("\"history\"").says("entries were changed or dropped");
    }
}

#[test]
fn a_ledger_rebuilt_to_be_shorter_than_what_was_kept_is_never_valid() {
    let operator = Operator::holding(&[run("r1")]);
    operator.keep_store();
    operator.import(&["r2", "r3", "r4", "r5"].map(run));
    keep(&operator);
    operator.rewind_store();
    operator.pack("2026-Q3");
    let report = since(&operator, "kept.json").exits(2).json();
    assert_has(&report, json!({"verdict": "unverified", "history": "past-closing"}));
    assert_ne!(since(&operator, "kept.zip").code, Some(0));
}

#[test]
fn a_ledger_rebuilt_with_one_other_salt_fails_against_the_pack_that_was_kept() {
    let mut forger = Forger::new();
    let (kept, seq) = (forger.pack.zip(), forger.seq("r2"));
    forger.entries[seq].facts.as_mut().unwrap()["salt"] = json!("00".repeat(16));
    forger.rebuild().sign().verify().exits(0);

    let auditor = forger.hand_over();
    auditor.write("kept.zip", kept);
    let ran = auditor.run("verify pack.zip --trust workspace.pem --since kept.zip --json");
    assert_invalid(ran, "history", &format!("the kept checkpoint of size {}", forger.entries.len()));
}

#[test]
fn a_checkpoint_of_another_workspace_is_invalid() {
    let (operator, other) = (Operator::new(), Operator::new());
    operator.pack("2026-Q3");
    operator.write("other.json", other.run("checkpoint").exits(0).stdout);
    since(&operator, "other.json").exits(1).says("is from another workspace");
}

#[test]
fn a_kept_file_that_is_no_checkpoint_stops_the_check() {
    let operator = Operator::new();
    operator.pack("2026-Q3");
    since(&operator, "workspace.pem").exits(3).says("neither a pack nor a checkpoint");
}

fn keep(operator: &Operator) {
    operator.run("checkpoint --out kept.json").exits(0);
    operator.run("pack --period 2026-Q2 --out kept.zip").exits(0);
}

fn since(operator: &Operator, kept: &str) -> Ran {
    operator.run(&format!("verify pack.zip --trust workspace.pem --since {kept} --json"))
}

const KEPT: [&str; 2] = ["kept.json", "kept.zip"];

#[test]
fn a_second_pack_names_the_one_that_it_supersedes_with_the_reason_and_what_changed() {
    let operator = Operator::holding(&[run("r1")]);
    operator.run("pack --period 2026-Q3 --reason None --out pack.zip").says("there is none");
    assert!(operator.pack("2026-Q3").report["supersedes"].is_null());
    let first = crate::support::records::sha256(std::fs::read(operator.path("pack.zip")).unwrap());
    operator.import(&[run("r2"), run("r3")]);
    assert!(operator.pack("2026-07").report["supersedes"].is_null());
    let issued = operator.pack("2026-Q3 --reason Late-runs");
    assert_has(&issued.report, json!({"supersedes": {"sha256": first, "reason": "Late-runs"}, "changes": {"run": 2}}));
    assert!(issued.pack.text("index.html").contains("Since then: 2 run entries. Reason: Late-runs"));
}
