//! Runback's own records, and the edge cases on which its verifiers disagree.

use std::fs;

use serde_json::{Value, json};

use crate::{
    fixtures::{exit_code, read_json, read_rows, verify_file, with},
    support::{Ran, Sandbox, sample},
};

#[test]
#[ignore = "needs the public samples"]
fn every_edge_case_gets_its_verdict() {
    let rows = read_rows(&sample("runback/edge/verdicts.tsv"));
    for row in &rows {
        let ran = verify_edge_case(&row[0], WITH_KEYS).exits(exit_code(&row[1].to_lowercase()));
        assert_eq!(ran.stdout.split(' ').next(), Some(&row[1]), "{}", &row[0]);
    }
    assert_eq!(rows.len(), 31);
}

#[test]
#[ignore = "needs the public samples"]
fn an_edge_case_that_is_not_valid_says_why() {
    for (file, reason) in [
        ("unsigned.json", "not signed"),
        ("unknown-alg.json", "unknown algorithm"),
        ("no-events.json", "the signature covers nothing"),
        ("tampered-event.json", "event 1 (type tool, seq 1) is the first"),
        ("tampered-summary.json", "run.status (error) contradicts the sealed run-end event (success)"),
        ("summary-true-as-1.json", "run.output does not match the sealed run-end event"),
        ("summary-unchecked-fields.json", "run.run_id (other)"),
        ("summary-unchecked-fields.json", "run.name (other-agent)"),
        ("summary-unchecked-fields.json", "manifest.event_count (99)"),
        ("no-end-event.json", "no signed event ends the run"),
        ("duplicate-key.json", "events[1].output.v appears twice"),
        ("signature-trailing-junk.json", "not 128 hex digits"),
        ("audit-v1.json", "early format, which cannot be checked; export the run again"),
    ] {
        verify_edge_case(file, WITH_KEYS).says(reason);
    }
}

#[test]
#[ignore = "needs the public samples"]
fn no_edge_case_is_valid_without_a_key() {
    let rows = read_rows(&sample("runback/edge/verdicts.tsv"));
    for row in &rows {
        verify_edge_case(&row[0], "").exits(if &row[1] == "INVALID" { 1 } else { 2 });
    }
    assert_eq!(rows.len(), 31);
}

#[test]
#[ignore = "needs the public samples"]
fn pinning_the_rfc_8410_example_key_confirms_nothing() {
    let (sandbox, file) = (Sandbox::new(), sample("runback/edge/rfc8410-example-key.json"));
    sandbox.write("example.pem", read_json(&file)["manifest"]["signature"]["pubkey"].as_str().unwrap());
    verify_file(&sandbox, &file, "--trust example.pem").exits(2).says("example key of RFC 8410");
}

#[test]
#[ignore = "needs the public samples"]
fn the_run_without_an_end_is_valid_once_it_says_running() {
    let sandbox = edge_sandbox();
    let record = with(read_json(&sample("runback/edge/no-end-event.json")), "/run/status", "running");
    sandbox.write("running.json", record.to_string());
    sandbox.run("verify running.json --trust signer.pem").exits(0);
}

#[test]
#[ignore = "needs the public samples"]
fn json_results_agree_with_the_js_verifier_except_where_we_are_stricter() {
    let expected = read_json(&sample("runback/edge/expected.json"));
    let cases = expected["cases"].as_object().unwrap();
    for (name, case) in cases {
        let js = case["js"].clone();
        let stricter = |verdict, check: &str, state: Value| with(with(js.clone(), "/verdict", verdict), check, state);
        let wanted = match name.as_str() {
            "duplicate-key" => stricter("invalid", "/checks/schema", json!(false)),
            "summary-unchecked-fields" | "no-end-event" => stricter("invalid", "/checks/consistent", json!(false)),
            "signature-trailing-junk" => stricter("invalid", "/checks/signature", json!("invalid")),
            "unknown-alg" => {
                with(stricter("unverified", "/checks/signature", json!("no-key")), "/checks/signature_alg", ())
            }
            "no-events" => with(js, "/verdict", "unverified"),
            _ => js,
        };
        let ours = verify_edge_case(&format!("{name}.json"), &format!("{WITH_KEYS} --json")).json();
        assert_eq!(json!({"verdict": ours["verdict"], "checks": ours["checks"]}), wanted, "{name}");

        let checks = &wanted["checks"];
        let is_intact = ["schema", "chain", "digest", "cassette", "consistent"].iter().all(|name| checks[name] == true);
        assert_eq!(ours["valid"], wanted["verdict"] == "valid", "{name}");
        assert_eq!(ours["integrity"], is_intact, "{name}");
        assert_eq!(ours["consistency_failures"].as_array().unwrap().is_empty(), checks["consistent"], "{name}");
    }
    assert_eq!(cases.len(), 31);
}

#[test]
#[ignore = "needs the public samples"]
fn runbacks_conformance_record_is_valid_only_with_its_key_pinned() {
    let (sandbox, file) = (Sandbox::new(), sample("runback/upstream-signed.json"));
    fs::copy(sample("runback/upstream-signed.pub.pem"), sandbox.path("upstream.pem")).unwrap();
    assert_eq!(verify_file(&sandbox, &file, "--json").exits(2).json()["checks"]["signature"], "valid-unpinned");

    let expected = json!({
        "valid": true, "verdict": "valid", "integrity": true,
        "checks": {
            "schema": true, "chain": true, "digest": true, "cassette": true, "consistent": true,
            "signature": "valid", "signature_alg": "Ed25519",
        },
        "consistency_failures": [],
        "meta": {
            "schema": "runback.audit/v2", "run_id": "rt-1", "generated_at": "2026-01-01T00:00:00.000Z",
            "event_count": read_json(&file)["events"].as_array().unwrap().len(), "spec_url": "https://runback.dev/spec",
        },
    });
    assert_eq!(verify_file(&sandbox, &file, "--trust upstream.pem --json").exits(0).json(), expected);
}

#[test]
#[ignore = "needs the public samples"]
fn runbacks_sample_cassette_is_intact_and_unsigned() {
    let result =
        verify_file(&Sandbox::new(), &sample("runback/sample-cassette-rebuilt.json"), "--json").exits(2).json();
    assert_eq!((&result["integrity"], &result["checks"]["signature"]), (&json!(true), &json!("unsigned")));
}

fn verify_edge_case(file: &str, options: &str) -> Ran {
    verify_file(&edge_sandbox(), &sample("runback/edge").join(file), options)
}

fn edge_sandbox() -> Sandbox {
    let sandbox = Sandbox::new();
    fs::copy(sample("runback/edge/signer.pub.pem"), sandbox.path("signer.pem")).unwrap();
    sandbox
}

const WITH_KEYS: &str = "--trust signer.pem --key example-secret";
