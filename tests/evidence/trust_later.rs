//! People import first and trust the key later. The order must not change a figure.

use serde_json::{Value, json};

use crate::{
    harness::{
        assert_has,
        operator::Operator,
        runs::{JULY, JUNE, recorder, run, running, stranger, whole},
    },
    support::records::with_hmac,
};

#[test]
fn an_ed25519_run_is_confirmed_when_its_key_comes() {
    let records = [stranger().sign(whole("r1")), run("r1"), stranger().sign(whole("r2"))];
    let totals = same_in_either_order(&records, |operator| drop(operator.trust(&recorder().pem())));
    assert_has(&totals, json!({"records": {"valid": 1, "unverified": 2}, "runs": 2}));
}

#[test]
fn a_receipt_is_confirmed_or_refuted_when_its_key_comes() {
    let records = [
        stranger().receipt("c1", "billing", JULY),
        recorder().receipt("c1", "billing", JULY),
        stranger().receipt("c2", "claims", JULY),
    ];
    let totals = same_in_either_order(&records, trust_billing);
    assert_has(&totals, json!({"records": {"valid": 1, "invalid": 1, "unverified": 1}, "receipts": 2}));
}

#[test]
fn a_forged_receipt_in_another_period_does_not_contest_the_true_one() {
    let records = [stranger().receipt("c1", "billing", JUNE), recorder().receipt("c1", "billing", JULY)];
    let totals = same_in_either_order(&records, trust_billing);
    assert_has(&totals, json!({"receipts": 1, "failed_outside": 1}));
}

#[test]
fn an_hmac_is_confirmed_or_refuted_when_its_secret_comes() {
    let records = [with_hmac(whole("r1"), SECRET), with_hmac(whole("r2"), "another")];
    let totals = same_in_either_order(&records, |operator| drop(operator.trust_secret(SECRET)));
    assert_has(&totals, json!({"records": {"valid": 1, "invalid": 1}, "runs": 1}));
}

#[test]
fn a_run_that_arrived_before_its_own_secret_but_after_another_counts_once() {
    let operator = Operator::trusting_nobody();
    operator.trust_secret("the old secret");
    operator.import(&[with_hmac(running("r1"), SECRET), with_hmac(whole("r1"), SECRET)]);
    operator.trust_secret(SECRET).says("2 earlier records now confirmed");
    assert_has(&operator.pack("2026-Q3").report["totals"], json!({"runs": 1, "copies": 1, "unfinished": 0}));
}

#[test]
fn the_secret_is_in_no_pack_and_its_records_are_asserted_until_the_auditor_has_it() {
    let operator = Operator::holding(&[with_hmac(whole("r1"), SECRET), run("r2")]);
    operator.trust_secret(SECRET);
    let issued = operator.pack("2026-Q3");
    assert_eq!(issued.pack.files_holding(SECRET), [""; 0]);
    assert_eq!(issued.pack.files_holding(&const_hex::encode(SECRET)), [""; 0]);
    assert_has(&issued.report["records"], json!({"valid": 2, "asserted": 1, "confirmed": 0}));

    let with_key = |key| operator.run(&format!("verify pack.zip --trust workspace.pem --key {key} --json")).json();
    assert_has(&with_key(SECRET)["records"], json!({"confirmed": 1, "contradicted": 0}));
    assert_has(&with_key("wrong")["records"], json!({"confirmed": 0, "contradicted": 1}));
}

/// Otherwise an operator could take awkward runs out of every control's population by calling their HMAC wrong.
#[test]
fn an_hmac_that_the_operator_says_failed_is_asserted_too() {
    let operator = Operator::holding(&[with_hmac(whole("r1"), SECRET)]);
    operator.trust_secret("a wrong secret");
    assert_has(&operator.pack("2026-Q3").report["records"], json!({"invalid": 1, "asserted": 1}));
}

#[test]
fn trusting_a_key_twice_adds_one_entry() {
    let operator = Operator::new();
    operator.trust(&recorder().pem()).says("Already trusted");
    assert_eq!(operator.pack("2026-Q3").pack.headers().iter().filter(|header| header["kind"] == "key").count(), 1);
}

fn trust_billing(operator: &Operator) {
    operator.trust(&recorder().text_records("billing"));
}

/// Returns the totals of 2026-Q3.
#[track_caller]
fn same_in_either_order(records: &[Value], trust: impl Fn(&Operator)) -> Value {
    let (first, later) = (Operator::trusting_nobody(), Operator::trusting_nobody());
    trust(&first);
    first.import(records);
    assert_eq!(later.import(records)["unconfirmed"], records.len());
    trust(&later);
    later.assert_intact();

    let [first, later] = [first, later].map(|operator| operator.pack("2026-Q3"));
    for column in ["run_id", "verdict", "standing", "exceptions", "signer"] {
        assert_eq!(later.pack.column(column), first.pack.column(column), "{column}");
    }
    assert_eq!(later.report["totals"], first.report["totals"]);
    later.report["totals"].clone()
}

const SECRET: &str = "correct-horse-battery-staple";
