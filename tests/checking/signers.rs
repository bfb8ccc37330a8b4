//! Which trusted keys confirm a receipt, and which contradict it.

use serde_json::{Value, json};

use crate::{
    envelopes::{countersigned, proof_1_2, scoped, scoped_with_execution_by},
    fixtures::{AGENT, RAIL, TIME, agent, good_run, rail, recorder, sandbox, stranger, verify, with},
    support::Ran,
};

#[test]
fn a_receipt_of_an_unknown_signer_is_unverified() {
    verify(stranger().receipt("r1", "stranger.eth", TIME), "--trust agent.txt").exits(2).says("no trusted key fits");
}

#[test]
fn a_known_signers_unknown_key_id_is_unverified() {
    let rotated = with(stranger().receipt("r1", AGENT, TIME), "/metadata/proof/signature/kid", "k2");
    verify(rotated, "--trust agent.txt").exits(2).says("no trusted key fits");
}

#[test]
fn another_keys_signature_under_a_known_name_and_key_id_is_invalid() {
    verify(stranger().receipt("r1", AGENT, TIME), "--trust agent.txt").exits(1).says("ERR_SIGNATURE_INVALID");
}

#[test]
fn a_signature_that_holds_under_a_record_that_disagrees_is_invalid() {
    let records = agent().text_records(AGENT);
    for (records, code) in [
        (records.replace("kid=k1", "kid=k2"), "ERR_ENS_KID_MISMATCH"),
        (records.replace(AGENT, "Agent.example.eth"), "ERR_ENS_SIGNER_MISMATCH"),
        (format!("{records}cl.sig.canonical=json.other.v1\n"), "ERR_ENS_CANONICAL_MISMATCH"),
    ] {
        assert_eq!(verify_trusting(&proof_1_2(), &records).exits(1).json()["errors"], json!([code]));
    }
}

#[test]
fn one_trusted_signer_cannot_sign_in_anothers_name() {
    let both = "--trust agent.txt --trust rail.txt";
    verify(rail().receipt("r1", AGENT, TIME), both).exits(1).says("ERR_ENS_SIGNER_MISMATCH");
    verify(scoped_with_execution_by(&rail(), AGENT), both).exits(1).says("ERR_ENS_SIGNER_MISMATCH");
    verify(scoped_with_execution_by(&rail(), RAIL), both).exits(1).says("not signed in the agent's name");
}

#[test]
fn of_several_records_for_one_name_or_one_key_one_that_agrees_is_enough() {
    let others = stranger().text_records(AGENT) + &agent().text_records("alias.eth");
    let result = verify_trusting(&proof_1_2(), &(others + &agent().text_records(AGENT))).exits(0).json();
    assert_eq!(result["proofs"][0]["signer"], AGENT);
}

#[test]
fn a_pem_key_confirms_the_receipts_that_it_signed_and_no_others() {
    verify_trusting(&proof_1_2(), &agent().pem()).exits(0);
    verify_trusting(&proof_1_2(), &stranger().pem()).exits(2);
}

#[test]
fn a_scoped_receipt_is_unverified_until_both_signers_are_trusted() {
    verify(scoped(), "--trust agent.txt").exits(2).says("settlement   not checked");
    verify(scoped(), "--trust rail.txt").exits(2).says("execution    not checked");
}

#[test]
fn a_further_signature_is_checked_when_its_key_is_known() {
    let records = agent().text_records(AGENT) + &rail().text_records(RAIL).replace("kid=k1", "kid=user");
    verify(countersigned(&rail(), "user"), "--trust agent.txt").exits(0).says("secondary    not checked");
    assert_eq!(verify_trusting(&countersigned(&rail(), "user"), &records).exits(0).json()["proofs"][1]["ok"], true);
    verify_trusting(&countersigned(&stranger(), "user"), &records).exits(1).says("signature 1: ");
}

#[test]
fn an_unknown_countersigner_who_shares_the_agents_key_id_is_no_alarm() {
    // Key ids are each signer's own choice, and many choose "v1".
    verify(countersigned(&stranger(), "k1"), "--trust agent.txt").exits(0).says("secondary    not checked");
    verify(countersigned(&stranger(), "k1"), "--trust agent.txt --trust rail.txt").exits(0);
    let with_older_key = agent().text_records(AGENT) + &rail().text_records(AGENT).replace("kid=k1", "kid=k0");
    verify_trusting(&countersigned(&stranger(), "k0"), &with_older_key).exits(0);
}

#[test]
fn a_trust_file_with_a_pem_key_and_text_records_gives_both() {
    let both = recorder().pem() + &agent().text_records(AGENT);
    verify_trusting(&proof_1_2(), &both).exits(0);
    verify_trusting(&good_run("r1"), &both).exits(0);
}

#[test]
fn a_comment_in_a_trust_file_does_not_make_a_genuine_receipt_invalid() {
    let commented = agent().text_records(&format!("{AGENT}  # production"));
    let ran = verify_trusting(&proof_1_2(), &commented);
    // Refusing the file and dropping the comment are both right.
    assert!(matches!(ran.code, Some(0 | 3)), "{ran:?}");
}

#[test]
fn a_signer_name_that_cannot_be_read_does_not_widen_trust_to_every_name() {
    let (in_agents_name, records) = (rail().receipt("r1", AGENT, TIME), rail().text_records(RAIL));
    let key = records.lines().find_map(|line| line.strip_prefix("cl.sig.pub=")).unwrap();
    let files = [
        records.replace("cl.receipt.signer", "Cl.receipt.signer"),
        records.replace("cl.receipt.signer", "cl.sig.signer"),
        json!({"cl.sig.pub": key, "cl.sig.kid": "k1", "cl.receipt.signer": [RAIL]}).to_string(),
    ];
    // Refusing the file and reading the name are both right.
    let passing: Vec<_> = files.iter().filter(|file| verify_trusting(&in_agents_name, file).code == Some(0)).collect();
    assert_eq!(passing, Vec::<&String>::new());
}

#[test]
fn a_key_vouches_only_within_the_limits_that_its_file_gives_it() {
    let day = &TIME[..10];
    for (record, key) in [(proof_1_2(), agent().text_records(AGENT)), (good_run("r1"), recorder().pem())] {
        verify_trusting(&record, &format!("valid-from: {day}\nvalid-until: {day}\n{key}")).exits(0);
        for limit in ["valid-until: 2020-01-01", "valid-from: 2090-01-01", "revoked: 2020-01-01"] {
            verify_trusting(&record, &format!("{limit}\n{key}")).exits(2);
        }
        verify_trusting(&record, &format!("{key}revoked: 2020-01-01")).exits(3).says("belongs to no key");
    }
}

fn verify_trusting(record: &Value, trust_file: &str) -> Ran {
    let sandbox = sandbox();
    sandbox.write("trusted.txt", trust_file);
    sandbox.write("input.json", record.to_string());
    sandbox.run("verify input.json --trust trusted.txt --json")
}
