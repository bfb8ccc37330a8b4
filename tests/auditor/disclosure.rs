//! From a withheld pack, through a sample, to disclosed records that are checked against it.

use std::fs;

use serde_json::{Value, json};

use crate::{
    harness::{
        assert_has,
        forger::{Forger, assert_invalid},
        operator::Operator,
        pack::Pack,
        runs::{JULY, JUNE, recorder, rival, run, running, tampered, whole},
    },
    sampling::{draw, members},
    support::{
        Ran, Sandbox,
        records::{sha256, with_hmac},
    },
};

/// Of 2026-Q3, with the run `june` outside it.
fn withholding() -> Operator {
    let operator = Operator::holding(&["r1", "r2", "r3", "r4", "r5", "r6", "r7", "r8"].map(run));
    operator.import(&[recorder().run("june", "billing", JUNE)]);
    operator.pack("2026-Q3 --content withheld");
    operator
}

fn check(auditor: &Sandbox, options: &str) -> Ran {
    auditor.run(&format!("verify pack.zip --trust workspace.pem --disclosed {options}"))
}

fn lines(sandbox: &Sandbox, name: &str) -> Vec<Value> {
    fs::read_to_string(sandbox.path(name)).unwrap().lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

#[test]
fn an_auditor_walks_from_a_withheld_pack_to_checked_records() {
    let (operator, auditor) = (withholding(), Sandbox::new());
    let hand_over = |name| auditor.write(name, fs::read(operator.path(name)).unwrap());
    ["pack.zip", "workspace.pem", "source.txt"].into_iter().for_each(hand_over);
    assert!(Pack::read(&auditor.path("pack.zip")).files_holding("prompt of").is_empty());
    auditor.run("verify pack.zip --trust workspace.pem").exits(0);
    let sample = "sample pack.zip --trust workspace.pem --seed heron --size 3 --out workpaper.xlsx --extract none";
    auditor.run(sample).exits(0).says("The pack lacks the text of 3 items").says("Wrote 0 records");

    operator.run("disclose pack.zip --seed heron --size 3 --out drawn.jsonl").exits(0).says("3 records");
    hand_over("drawn.jsonl");
    let ids: Vec<_> =
        lines(&auditor, "drawn.jsonl").iter().map(|record| record["events"][0]["run_id"].clone()).collect();
    assert_eq!(ids, members(&draw(&auditor, "--seed heron --size 3")["items"], "run_id"));
    check(&auditor, "drawn.jsonl --seed heron --size 3").exits(0).says("None of the 3 drawn is missing");
    let report = check(&auditor, "drawn.jsonl --seed heron --size 3 --trust-records source.txt --json").exits(0).json();
    let disclosed = json!({"records": 3, "drawn": 3, "missing": []});
    assert_has(
        &report,
        json!({"verdict": "valid", "records": {"withheld": 8, "confirmed": 3}, "disclosed": disclosed}),
    );
    auditor.run("verify pack.zip --disclosed drawn.jsonl").exits(2);

    let later = operator.pack("2026-01-01..2999-01-01").pack;
    let logged = later.lines("ledger/facts-").find(|line| line.contains(r#""disclosed""#)).unwrap();
    assert!(logged.contains(r#""records":3,"seed":"heron","size":3"#), "{logged}");
    operator.assert_intact();
}

#[test]
fn a_drawn_record_cannot_be_swapped_for_another() {
    let operator = withholding();
    operator.run("disclose pack.zip --seed heron --size 4 --out four.jsonl").exits(0);
    let mut records = lines(&operator, "four.jsonl");
    let held_back = records.remove(1)["events"][0]["run_id"].clone();
    records.push(records[0].clone());
    operator.write_lines("swapped.jsonl", &records);

    let ran = check(&operator, "swapped.jsonl --seed heron --size 3").exits(2).says("NOT disclosed: 1 of the 3");
    assert!(ran.stdout.starts_with("UNVERIFIED"), "{}", ran.stdout);
    let report = check(&operator, "swapped.jsonl --seed heron --size 3 --json").exits(2).json();
    assert_eq!(
        (&report["verdict"], members(&report["disclosed"]["missing"], "run_id")),
        (&json!("unverified"), vec![held_back])
    );
    check(&operator, "swapped.jsonl").exits(0).says("Disclosed: 3 records").says("Give --seed and --size");

    operator.write("empty.jsonl", "");
    check(&operator, "empty.jsonl --seed heron --size 3").exits(2).says("NOT disclosed: 3 of the 3");
    for options in ["empty.jsonl", "absent.jsonl", "four.jsonl --seed heron", "four.jsonl pack.zip"] {
        check(&operator, options).exits(3);
    }
    operator.run("verify pack.zip --trust workspace.pem --seed heron --size 3").exits(3);
}

#[test]
fn a_text_that_the_pack_did_not_seal_is_invalid() {
    let operator = withholding();
    let out_of_scope = recorder().run("june", "billing", JUNE);
    for other in [tampered(run("r2")), recorder().sign(rival("r2")), out_of_scope, json!({"not": "a record"})] {
        operator.write_lines("given.jsonl", &[run("r1"), other]);
        assert_invalid(check(&operator, "given.jsonl --json"), "record", "given.jsonl:2");
    }
}

#[test]
fn every_kind_of_record_can_be_disclosed_in_any_wrapping() {
    let operator = Operator::new();
    operator.trust(&recorder().text_records("billing"));
    operator.trust_secret("a secret of the operator's");
    let records = [
        recorder().sign(running("r1")),
        run("r1"),
        recorder().sign(rival("r1")),
        tampered(run("broken")),
        with_hmac(whole("shared"), "a secret of the operator's"),
        recorder().receipt("c1", "billing", JULY),
    ];
    operator.import(&records);
    let pretty = |(number, record)| (format!("given/{number}.json"), serde_json::to_vec_pretty(record).unwrap());
    let given = Pack { files: records.iter().enumerate().map(pretty).collect() };
    given.files.iter().for_each(|(name, content)| operator.write(name, content));
    operator.write("given.zip", given.zip());

    for content in ["withheld", "full"] {
        operator.pack(&format!("2026-Q3 --content {content}"));
        std::fs::remove_file(operator.path("drawn.jsonl")).ok();
        operator.run("disclose pack.zip --seed heron --size 9 --out drawn.jsonl").exits(0);
        for (path, count) in [("given", 6), ("given.zip", 6), ("drawn.jsonl", 5)] {
            let report = check(&operator, &format!("{path} --seed heron --size 9 --json")).exits(0).json();
            assert_eq!(report["disclosed"], json!({"records": count, "drawn": 5, "missing": []}), "{content} {path}");
        }
    }
}

#[test]
fn disclosure_exposes_facts_that_a_withheld_pack_misstated() {
    let operator = Operator::holding(&[recorder().sign(running("r1")), run("r1"), run("r2")]);
    let honest = Forger::of(&operator, operator.pack("2026-Q3 --content withheld").pack);
    let (start, r2) = (honest.seq("r1"), honest.seq("r2"));
    let exposed = |forger: &mut Forger, record: Value, seq: usize| {
        let auditor = forger.rebuild().sign().hand_over();
        auditor.run("verify pack.zip --trust workspace.pem").exits(0);
        auditor.write_lines("given.jsonl", &[record]);
        assert_invalid(check(&auditor, "given.jsonl --json"), "record", &format!("entry {seq}"))
    };

    let mut forger = honest.clone();
    forger.entries[r2].record()["facts"]["format"]["runback"]["tokens"] = json!(7);
    assert_eq!(exposed(&mut forger, run("r2"), r2), "the facts are not those that the record gives");

    // Other content is passed off as an earlier download of the run, which keeps it out of every sample.
    let mut forger = honest.clone();
    let digest = &mut forger.entries[start].record()["facts"]["content_digest"];
    let earlier = std::mem::replace(digest, json!(sha256("other content")));
    forger.pack.replace("population.csv", earlier.as_str().unwrap(), &sha256("other content"));
    assert_eq!(exposed(&mut forger, run("r1"), start + 1), "does not contain a version that it is said to replace");
}

#[test]
fn the_operator_discloses_only_for_a_sound_pack_of_its_own() {
    let (operator, other) = (withholding(), withholding());
    let mut damaged = Pack::read(&operator.path("pack.zip"));
    damaged.replace("population.csv", "r1", "r9");
    for (pack, code, message) in [(Pack::read(&other.path("pack.zip")), 3, "did not issue"), (damaged, 1, "INVALID")] {
        operator.write("given.zip", pack.zip());
        operator.run("disclose given.zip --seed heron --size 3 --out drawn.jsonl").exits(code).says(message);
        assert!(!operator.path("drawn.jsonl").exists());
    }
}
