//! Every signed value, when it is changed, removed or given a neighbour, fails a check.

use serde_json::{Value, json};

use crate::{
    envelopes::{agent_1_0, hash_1_0, proof_1_2, proof_six, scoped},
    fixtures::{TIME, good_run, results, sandbox, with},
    support::records::{events, with_hmac},
};

#[test]
fn any_edit_within_an_event_is_invalid_at_that_event() {
    for record in [good_run("r1"), with_hmac(events("r1", "billing", TIME), "secret")] {
        for index in 0..4 {
            let edits = edits_below(&record, &format!("/events/{index}"));
            for (result, (edit, _)) in verify_each(&record, &edits).iter().zip(&edits) {
                assert_eq!(result["verdict"], "invalid", "{edit}");
                let chain = result["problems"].as_array().unwrap().iter().find(|problem| problem["check"] == "chain");
                assert_eq!(chain.map(|problem| &problem["place"]), Some(&json!(index)), "{edit}");
            }
        }
    }
}

#[test]
fn no_edit_to_the_digests_or_the_signature_of_a_run_is_valid() {
    let record = good_run("r1");
    let mut edits = edits_below(&record, "/manifest");
    edits.retain(|(edit, _)| !edit.starts_with("add"));
    for (result, (edit, _)) in verify_each(&record, &edits).iter().zip(&edits) {
        let leaves_nothing_to_check = edit.starts_with("remove /manifest/signature") || edit.ends_with("/alg");
        assert_eq!(result["verdict"], if leaves_nothing_to_check { "unverified" } else { "invalid" }, "{edit}");
    }
}

#[test]
fn any_edit_to_a_signed_member_of_a_receipt_is_invalid() {
    let six: &[&str] = &["/signer", "/verb", "/ts", "/input", "/output", "/execution"];
    for (receipt, signed) in [
        (proof_1_2(), &["/receipt_id", "/verb", "/agent", "/timestamp", "/status", "/result", "/metadata/trace"][..]),
        (proof_six(), six),
        (agent_1_0(), six),
        (hash_1_0(), &["/kid", "/status", "/result", "/metadata/proof/signer_id", "/metadata/proof/canonical"]),
        (scoped(), &["/receipt_id", "/verb", "/agent", "/action", "/settlement"]),
    ] {
        let edits: Vec<_> = signed.iter().flat_map(|pointer| edits_of(&receipt, pointer)).collect();
        for (result, (edit, edited)) in verify_each(&receipt, &edits).iter().zip(&edits) {
            assert_eq!(result["verdict"], "invalid", "{edit}: {edited}");
        }
    }
}

#[test]
fn no_change_to_a_value_in_a_receipts_proof_is_valid() {
    for receipt in [proof_1_2(), proof_six(), agent_1_0(), hash_1_0(), scoped()] {
        let mut edits = edits_below(&receipt, "");
        edits.retain(|(edit, _)| edit.starts_with("change"));
        for (result, (edit, edited)) in verify_each(&receipt, &edits).iter().zip(&edits) {
            assert_ne!(result["verdict"], "valid", "{edit}: {edited}");
        }
    }
}

/// What was done, and the whole record afterwards.
type Edit = (String, Value);

/// The results for the edits, once the original has shown itself VALID under the same keys.
fn verify_each(original: &Value, edits: &[Edit]) -> Vec<Value> {
    let sandbox = sandbox();
    let records: Vec<_> = [original].into_iter().chain(edits.iter().map(|(_, edited)| edited)).cloned().collect();
    sandbox.write_lines("edits.jsonl", &records);
    let keys = "--trust recorder.pem --trust agent.txt --trust rail.txt --key secret";
    let mut results = results(&sandbox.run(&format!("verify edits.jsonl {keys} --json")).exits(1));
    assert_eq!(results.remove(0)["verdict"], "valid");
    assert_eq!(results.len(), edits.len());
    results
}

fn edits_of(record: &Value, pointer: &str) -> Vec<Edit> {
    let (parent, name) = pointer.rsplit_once('/').unwrap();
    let mut removed = record.clone();
    match removed.pointer_mut(parent).unwrap() {
        Value::Array(elements) => elements.remove(name.parse().unwrap()),
        object => object.as_object_mut().unwrap().remove(name).unwrap(),
    };
    [vec![(format!("remove {pointer}"), removed)], edits_below(record, pointer)].concat()
}

fn edits_below(record: &Value, pointer: &str) -> Vec<Edit> {
    let of_child = |name: String| edits_of(record, &format!("{pointer}/{name}"));
    let changed = match record.pointer(pointer).unwrap() {
        Value::Object(members) => {
            let added = (format!("add to {pointer}"), with(record.clone(), &format!("{pointer}/added"), ()));
            return members.keys().cloned().flat_map(of_child).chain([added]).collect();
        }
        Value::Array(elements) => return (0..elements.len()).flat_map(|index| of_child(index.to_string())).collect(),
        // The length stays, so that hex and base64 still decode.
        Value::String(text) => json!(format!("{}{}", if text.starts_with('0') { 1 } else { 0 }, &text[1..])),
        Value::Number(number) => json!(number.as_f64().unwrap() + 1.0),
        Value::Bool(flag) => json!(!flag),
        Value::Null => json!(false),
    };
    let mut edited = record.clone();
    *edited.pointer_mut(pointer).unwrap() = changed;
    vec![(format!("change {pointer}"), edited)]
}
