//! The main job on records that other people's software signed, checked by tools that we did not write.

use std::{fs, process::Command};

use serde_json::json;

use crate::{
    harness::{assert_has, operator::Operator},
    support::{Ran, sample},
};

#[test]
#[ignore = "needs the public samples in TICKMARK_SAMPLES, and unzip, sha256sum and openssl"]
fn the_public_samples_are_imported_packed_and_verified() {
    let operator = Operator::trusting_nobody();
    operator.run("trust add --runback").exits(0);
    operator.trust(&fs::read_to_string(sample("runback/upstream-signed.pub.pem")).unwrap());
    let receipts = receipts();
    receipts.iter().for_each(|receipt| drop(operator.trust(&receipt.signer)));
    let inputs = ["runback/upstream-signed.json", "runback/sample-cassette-rebuilt.json", "clas/upstream"].map(sample);
    let counts = Ran::of(operator.command(&["import", "--json"]).args(inputs)).exits(1).json();
    let invalid = receipts.iter().filter(|receipt| !receipt.is_valid).count();
    assert_has(&counts, json!({"failed": invalid, "unreadable": 0}));
    let new = counts["new"].as_u64().unwrap();
    assert_eq!(new + counts["duplicate"].as_u64().unwrap(), receipts.len() as u64 + 2);
    operator.assert_intact();

    // Receipts without a time are placed by their arrival, which is today. The rebuilt cassette has no signature.
    let report = operator.pack("2020-01-01..2199-12-31").report;
    assert_has(&report["totals"], json!({"records": {"total": new, "invalid": invalid, "unverified": 1}, "runs": 2}));

    let tool = |folder: &str, line: &str| {
        let mut words = line.split(' ');
        Ran::of(Command::new(words.next().unwrap()).args(words).current_dir(operator.path(folder))).exits(0)
    };
    tool("", "unzip -q pack.zip -d unpacked");
    tool("unpacked", "sha256sum -c SHA256SUMS").says("population.csv: OK");
    tool(
        "unpacked",
        "openssl pkeyutl -verify -pubin -inkey ../workspace.pem -rawin -in SHA256SUMS -sigfile SHA256SUMS.sig",
    )
    .says("Signature Verified Successfully");
    operator.run("verify unpacked --trust workspace.pem").exits(0);
}

#[test]
#[ignore = "needs the public samples in TICKMARK_SAMPLES"]
fn the_public_receipts_give_the_same_figures_when_their_keys_come_later() {
    let [first, later] = [true, false].map(|trusts_first| {
        let operator = Operator::trusting_nobody();
        let trust = || receipts().iter().for_each(|receipt| drop(operator.trust(&receipt.signer)));
        trusts_first.then(trust);
        Ran::of(operator.command(&["import"]).arg(sample("clas/upstream"))).exits(1);
        trust();
        operator.assert_intact();
        let totals = operator.pack("2020-01-01..2199-12-31").report["totals"].take();
        ["records", "receipts", "copies", "conflicts", "unusable"].map(|name| (name, totals[name].clone()))
    });
    assert_eq!(later, first);
}

struct Receipt {
    /// Its signer's text records.
    signer: String,
    is_valid: bool,
}

fn receipts() -> Vec<Receipt> {
    let table = fs::read_to_string(sample("clas/expected.tsv")).unwrap();
    let read = |row: &str| {
        let cells: Vec<_> = row.split('\t').collect();
        let signer = format!("cl.sig.pub={}\ncl.sig.kid={}\ncl.receipt.signer={}\n", cells[2], cells[3], cells[4]);
        Receipt { signer, is_valid: cells[5] == "VERIFIED" }
    };
    table.lines().filter(|row| row.starts_with("upstream/")).map(read).collect()
}
