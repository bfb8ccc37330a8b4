//! `verify` of one CLAS receipt: what is covered, and what is not.

use serde_json::{Value, json};

use crate::{
    envelopes::{agent_1_0, hash_1_0, proof_1_2, proof_six, scoped, sign},
    fixtures::{agent, verify, with},
    support::records::{canonical, sha256},
};

#[test]
fn each_supported_envelope_is_valid_with_its_keys_and_unverified_without() {
    for (receipt, envelope) in [
        (proof_1_2(), "proof-1.2"),
        (proof_six(), "proof-six"),
        (agent_1_0(), "agent-1.0"),
        (hash_1_0(), "hash-1.0/a"),
        (scoped(), "scoped"),
    ] {
        let result = verify(&receipt, TRUSTED_JSON).exits(0).json();
        assert_eq!([&result["envelope"], &result["status"], &result["verdict"]], [envelope, "VERIFIED", "valid"]);
        assert_eq!([&result["errors"], &result["unsigned"]], [&json!([]); 2]);

        let result = verify(&receipt, "--json").exits(2).json();
        assert_eq!((&result["ok"], &result["verdict"]), (&json!(false), &json!("unverified")));
    }
}

#[test]
fn a_check_that_did_not_run_is_not_a_pass() {
    let result = verify(proof_1_2(), "--json").json();
    assert_eq!(result["checks"], json!({"schema": true, "canonical_hash": true, "signature": false, "signer": false}));
    assert_eq!(result["not_run"], json!(["signature", "signer"]));
}

#[test]
fn an_edit_names_the_proof_that_covers_it_and_spares_the_other() {
    for (pointer, place, held) in [
        ("/action/input_hash", "proof 0 (execution)", [false, true]),
        ("/settlement/status", "proof 1 (settlement)", [true, false]),
    ] {
        let edited = with(scoped(), pointer, "edited");
        verify(&edited, TRUSTED).exits(1).says(&format!("{place}: the signed members do not match"));
        let proofs = &verify(&edited, TRUSTED_JSON).json()["proofs"];
        assert_eq!([&proofs[0]["ok"], &proofs[1]["ok"]], held);
    }
}

#[test]
fn a_scoped_receipt_needs_a_proof_for_each_part() {
    let only = |index: usize| with(scoped(), "/proofs", [scoped()["proofs"][index].take()]);
    verify(only(0), TRUSTED).exits(1).says("ERR_MISSING_SETTLEMENT_PROOF");
    verify(only(1), TRUSTED).exits(1).says("ERR_MISSING_EXECUTION_PROOF");
    verify(with(scoped(), "/proofs", json!([])), TRUSTED).exits(1).says("ERR_MISSING_PROOFS");
}

#[test]
fn a_receipt_stripped_of_its_proof_is_invalid() {
    verify(with(proof_1_2(), "/metadata", json!({})), TRUSTED).exits(1).says("ERR_MISSING_PROOF");
}

#[test]
fn one_rules_payload_is_never_crossed_with_the_others_message() {
    let whole = proof_1_2();
    let over_its_hash = sign(&agent(), whole["metadata"]["proof"]["hash"]["value"].as_str().unwrap());
    let mut six = proof_six();
    six.as_object_mut().unwrap().remove("metadata");
    let over_the_six = sign(&agent(), &canonical(&six));

    for (receipt, signature) in [(whole, over_its_hash), (with(proof_six(), "/status", "ok"), over_the_six)] {
        let crossed = with(receipt, "/metadata/proof/signature/value", signature);
        assert_eq!(verify(crossed, TRUSTED_JSON).exits(1).json()["errors"], json!(["ERR_SIGNATURE_INVALID"]));
    }
}

#[test]
fn an_unsupported_envelope_is_named_and_never_valid() {
    let body = json!({"verb": "approve"});
    let proof = json!({"alg": "ed25519", "kid": "k1", "signature": sign(&agent(), &canonical(&body))});
    verify(with(body, "/proof", proof), TRUSTED).exits(2).says("the flat-1.1 envelope is unsupported");
}

#[test]
fn members_that_no_signature_covers_are_listed() {
    for (receipt, pointers) in [
        (proof_six(), ["/receipt_id", "/metadata/approved_by"]),
        (agent_1_0(), ["/status", "/metadata/trace"]),
        (hash_1_0(), ["/receipt_id", "/metadata/receipt_id"]),
        (scoped(), ["/schema", "/status"]),
    ] {
        let receipt = pointers.iter().fold(receipt, |receipt, pointer| with(receipt, pointer, "added"));
        let names = pointers.map(|pointer| pointer[1..].replace('/', "."));
        assert_eq!(unsigned(&receipt), json!(names));
        verify(receipt, TRUSTED).exits(0).says(&format!("unsigned     {}", names.join(", ")));
    }
}

#[test]
fn the_metadata_of_a_scoped_receipt_is_listed_as_unsigned_whatever_it_holds() {
    for metadata in [json!("approved by the board"), json!({"proof": {"approved_by": "the board"}})] {
        let listed = unsigned(&with(scoped(), "/metadata", metadata.clone())).to_string();
        assert!(listed.contains("metadata"), "{metadata} is unsigned, but the list is {listed}");
    }
}

#[test]
fn what_is_tucked_into_a_proof_or_named_like_one_is_listed_as_unsigned() {
    for (receipt, pointer, name) in [
        (proof_1_2(), "/metadata/proof/approved_by", "metadata.proof.approved_by"),
        (proof_1_2(), "/metadata/proof/signer_id", "metadata.proof.signer_id"),
        (hash_1_0(), "/metadata/proof/approved_by", "metadata.proof.approved_by"),
        (agent_1_0(), "/signature/approved_by", "signature.approved_by"),
        (scoped(), "/proofs/1/signature/approved_by", "proofs.1.signature.approved_by"),
        (proof_six(), "/metadata.proof", "metadata.proof"),
    ] {
        assert_eq!(unsigned(&with(receipt, pointer, "the board")), json!([name]));
    }
}

#[test]
fn the_members_around_a_wrapped_receipt_are_listed_as_unsigned() {
    // A reader takes the outer members for the receipt, yet only the inner one is signed.
    let wrapped = json!({"receipt_id": "r2", "verb": "pay", "amount": 9000, "receipt": proof_1_2()});
    let listed = unsigned(&wrapped).to_string();
    assert!(["receipt_id", "verb", "amount"].iter().all(|name| listed.contains(name)), "the list is {listed}");
}

#[test]
fn a_verdict_written_beside_a_receipt_is_ignored() {
    let receipt = with(proof_1_2(), "/metadata/proof/hash/value", sha256("other"));
    verify(json!({"verification": {"ok": true}, "receipt": receipt}), TRUSTED).exits(1).says("ERR_HASH_MISMATCH");
}

#[test]
fn a_repeated_name_in_a_receipt_is_invalid() {
    let repeated = proof_1_2().to_string().replacen('{', r#"{"status":"error","#, 1);
    verify(repeated, TRUSTED).exits(1).says("status appears twice");
}

/// The members that a VALID receipt lists as unsigned.
fn unsigned(receipt: &Value) -> Value {
    verify(receipt, TRUSTED_JSON).exits(0).json()["unsigned"].take()
}

const TRUSTED: &str = "--trust agent.txt --trust rail.txt";
const TRUSTED_JSON: &str = "--trust agent.txt --trust rail.txt --json";
