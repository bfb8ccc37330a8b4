//! `verify` of one Runback record.

use serde_json::{Value, json};

use crate::{
    fixtures::{TIME, good_run, recorder, sandbox, stranger, tampered_run, verify, with},
    support::records::{self, events},
};

#[test]
fn the_key_inside_a_record_never_vouches_for_it() {
    let result = verify(stranger().run("r1", "billing", TIME), &format!("{TRUSTED} --json")).exits(2).json();
    assert_eq!(result["checks"]["signature"], "valid-unpinned");
}

#[test]
fn naming_a_trusted_key_beside_another_keys_signature_is_invalid() {
    let record = with(stranger().run("r1", "billing", TIME), "/manifest/signature/pubkey", recorder().pem());
    verify(record, TRUSTED).exits(1).says("the signature does not hold");
}

#[test]
fn a_receipt_signers_key_does_not_vouch_for_a_run() {
    let sandbox = sandbox();
    sandbox.write("signer.txt", recorder().text_records("billing"));
    sandbox.write("run.json", good_run("r1").to_string());
    sandbox.run("verify run.json --trust signer.txt").exits(2).says("signed by untrusted key");
}

#[test]
fn an_edit_names_its_event() {
    verify(tampered_run("r1"), TRUSTED).exits(1).says("event 2 (type tool, seq 2) is the first");
    let problem = &verify(tampered_run("r1"), "--json").exits(1).json()["problems"][0];
    assert_eq!((&problem["check"], &problem["place"]), (&json!("chain"), &json!(2)));
}

#[test]
fn events_that_were_removed_or_reordered_are_invalid() {
    let edited = |edit: fn(&mut Vec<Value>)| {
        let mut record = with(good_run("r1"), "/run/status", "running");
        edit(record["events"].as_array_mut().unwrap());
        verify(record, TRUSTED).exits(1)
    };
    edited(|events| events.swap(1, 2)).says("event 1 (type tool, seq 2)");
    edited(|events| drop(events.remove(0))).says("event 0 (type llm, seq 1)");
    edited(|events| events.truncate(3)).says("content_digest is not the end of the events' chain");
    edited(Vec::clear).says("content_digest is not the end of the events' chain");
}

#[test]
fn a_chain_rebuilt_under_the_old_signature_is_invalid() {
    let signature = good_run("r1")["manifest"]["signature"].take();
    let rebuilt = with(records::unsigned(events("r1", "payroll", TIME)), "/manifest/signature", signature);
    let result = verify(rebuilt, &format!("{TRUSTED} --json")).exits(1).json();
    assert_eq!((&result["integrity"], &result["checks"]["signature"]), (&json!(true), &json!("invalid")));
}

#[test]
fn a_signature_that_cannot_be_checked_is_unverified() {
    for (pointer, value, reason) in [
        ("/manifest/signature", Value::Null, "not signed"),
        ("/manifest/signature/value", json!(""), "not signed"),
        ("/manifest/signature/pubkey", Value::Null, "names no public key"),
        ("/manifest/signature/alg", json!("none"), "unknown algorithm"),
    ] {
        verify(with(good_run("r1"), pointer, value), TRUSTED).exits(2).says(reason);
    }
}

#[test]
fn a_signature_over_no_events_confirms_nothing() {
    verify(recorder().sign(Vec::new()), TRUSTED).exits(2).says("the signature covers nothing");
}

#[test]
fn an_hmac_is_valid_with_its_secret_invalid_with_another_and_unverified_with_none() {
    let record = records::with_hmac(events("r1", "billing", TIME), "-sécret");
    for (options, code, state) in [("--key -sécret", 0, "valid"), ("--key other", 1, "invalid"), (TRUSTED, 2, "no-key")]
    {
        let checks = &verify(&record, &format!("{options} --json")).exits(code).json()["checks"];
        assert_eq!([&checks["signature"], &checks["signature_alg"]], [state, "HMAC-SHA256"]);
    }
}

#[test]
fn an_hmac_keyed_with_nothing_or_with_a_trusted_public_key_is_unverified() {
    for secret in [String::new(), recorder().pem()] {
        let record = records::with_hmac(events("r1", "billing", TIME), &secret);
        verify(record, &format!("{TRUSTED} --key=")).exits(2).says("no secret was given");
    }
}

#[test]
fn unknown_nested_members_are_hashed_like_any_other() {
    let mut events = events("r1", "billing", TIME);
    events[1]["future"] = json!({"list": [{"_hash": "kept", "__proto__": {}}], "😀": 1e21, "\u{fffd}": null});
    let record = with(recorder().sign(events), "/manifest/future", json!({"a": [1]}));
    verify(&record, TRUSTED).exits(0);
    verify(with(record, "/events/1/future/list/0/_hash", "changed"), TRUSTED).exits(1).says("event 1 ");
}

#[test]
fn a_summary_that_contradicts_the_events_is_invalid_and_names_the_member() {
    for (pointer, agreeing, contradicting) in [
        ("/manifest/run_id", json!("r1"), json!("r2")),
        ("/manifest/event_count", json!(4), json!(5)),
        ("/run/run_id", json!("r1"), json!("r2")),
        ("/run/name", json!("billing"), json!("payroll")),
        ("/run/status", json!("success"), json!("error")),
        ("/run/input", json!("prompt of r1"), json!("another prompt")),
        ("/run/output", json!("done"), Value::Null),
        ("/run/error", Value::Null, json!({"name": "Timeout"})),
        ("/run/actor_type", json!("user"), json!("system")),
        ("/run/actor_id", json!("u1"), json!("u2")),
        ("/run/started_at", json!("2026-07-01T20:00:00+10:00"), json!("2026-07-01T10:00:00.001Z")),
        ("/run/ended_at", json!("2026-07-01T10:00:00.0004+00:00"), json!("yesterday")),
    ] {
        verify(with(good_run("r1"), pointer, agreeing), TRUSTED).exits(0);
        let member = pointer[1..].replace('/', ".");
        verify(with(good_run("r1"), pointer, contradicting), TRUSTED).exits(1).says(&format!("FAILED: {member} "));
    }
}

#[test]
fn a_summary_member_that_is_not_compared_is_labelled_unsigned() {
    let record = with(good_run("r1"), "/run/metadata", json!({"approved": true}));
    verify(record, TRUSTED).exits(0).says("unsigned     everything outside the events, such as run.metadata");
}

#[test]
fn an_unfinished_run_is_valid_until_it_claims_an_outcome() {
    let record = recorder().sign(events("r1", "billing", TIME)[..3].to_vec());
    verify(&record, TRUSTED).exits(0);
    verify(with(record, "/run/status", "success"), TRUSTED).exits(1).says("no signed event ends the run");
}

#[test]
fn a_value_that_the_hash_does_not_see_is_invalid() {
    let text = good_run("r1").to_string();
    let repeated = text.replace(r#""amount":12.5"#, r#""amount":9000,"amount":12.5"#);
    verify(repeated, TRUSTED).exits(1).says("events[2].input.amount appears twice");
    let overflowing = text.replacen(r#""error":null"#, r#""error":1e999"#, 1);
    verify(overflowing, TRUSTED).exits(1).says("events[2].error is too large for a number");
}

#[test]
fn a_record_may_be_200_levels_deep_and_no_more() {
    let nested = |depth: usize| {
        let mut events = events("r1", "billing", TIME);
        // The record, its events and the event are the first three levels.
        events[2]["output"] = (3..depth).fold(json!(1), |inner, _| Value::Array(vec![inner]));
        recorder().sign(events)
    };
    verify(nested(200), TRUSTED).exits(0);
    verify(nested(201), TRUSTED).exits(1).says("limit of 200 levels");
}

const TRUSTED: &str = "--trust recorder.pem";
