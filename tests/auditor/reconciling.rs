//! `tickmark reconcile`.

use rust_xlsxwriter::Workbook;
use serde_json::{Value, json};

use crate::{
    harness::{
        assert_has,
        forger::Forger,
        operator::Operator,
        runs::{JULY, JUNE, brief_runs, recorder, rival, run, running, stranger, tampered, whole, with},
    },
    sampling::{members, worksheet},
    support::{Ran, Sandbox},
};

fn reconcile(sandbox: &Sandbox, list: impl AsRef<[u8]>, options: &str) -> Ran {
    sandbox.write("list", list);
    sandbox.run(&format!("reconcile pack.zip list --trust workspace.pem {options}"))
}

fn tagged(id: &str, metadata: Value) -> Value {
    recorder().sign(with(whole(id), 0, "metadata", metadata))
}

#[test]
fn ids_are_matched_missing_extra_or_repeated() {
    let operator = Operator::holding(&["r1", "twice", "unlisted", "disputed", "00ab12"].map(run));
    operator.import(&[
        recorder().sign(running("r1")),
        recorder().sign(rival("disputed")),
        recorder().run("june", "billing", JUNE),
        stranger().sign(whole("foreign")),
        tampered(run("broken")),
    ]);
    operator.pack("2026-Q3 --content withheld");
    let list = "Run ID,note\nr1,\ntwice,\nnever,\ntwice,\ndisputed,\njune,\nforeign,\nbroken,\n,no run\nAB12,\n";
    let report = reconcile(&operator, list, "--json --out result.xlsx").exits(0).json();
    let counts = json!({"listed": 8, "matched": 4, "unconfirmed": 1, "missing": 4, "extra": 2, "repeated": 2});
    assert_has(&report, json!({"verdict": "valid", "counts": counts, "blank_rows": [10]}));
    assert_eq!(members(&report["missing"], "id"), ["AB12", "broken", "june", "never"]);
    assert_eq!(members(&report["extra"], "id"), ["00ab12", "unlisted"]);
    assert_eq!(members(&report["repeated"], "rows"), [json!([6]), json!([3, 5])]);

    let rows = worksheet(&operator, "result.xlsx", "Id");
    assert_eq!((rows.len(), &rows[3][..3]), (10, &["never", "missing", "4"].map(String::from)[..]));
    assert_eq!(worksheet(&operator, "result.xlsx", "Where"), [["Row of the list", "10", "It has no id", ""]]);
    reconcile(&operator, list, "")
        .exits(0)
        .says("4 matched, 4 missing, 2 extra, 2 repeated")
        .says("AB12: row 11; the pack has 00ab12")
        .says("only an unusable record claims it");
}

#[test]
fn one_column_works_with_or_without_a_heading_and_never_loses_its_first_id() {
    let auditor = Forger::new().hand_over();
    for (list, column, matched, missing) in [
        ("r1\nr2\nx9\n", Value::Null, 2, json!(["x9"])),
        ("x9\r\nr1\r\n\r\nr2", Value::Null, 2, json!(["x9"])),
        ("run_id\nr1\nrun_id\nx9\n", json!("run_id"), 1, json!(["x9"])),
        ("Ticket\nr1\nx9\n", json!("Ticket"), 1, json!(["x9"])),
        ("Export of 1 October\n\nJob ref.\nfailed\nx9\n", json!("Job ref."), 1, json!(["x9"])),
        ("failed\nr1\n", Value::Null, 2, json!([])),
        ("lost\nfailed\n", Value::Null, 1, json!(["lost"])),
        ("lost\n", Value::Null, 0, json!(["lost"])),
        ("JOB 1\nunknown\nJOB 2\n", Value::Null, 0, json!(["JOB 1", "JOB 2", "unknown"])),
    ] {
        let report = reconcile(&auditor, list, "--json").exits(0).json();
        assert_has(&report, json!({"column": column, "counts": {"matched": matched}}));
        assert_eq!(json!(members(&report["missing"], "id")), missing, "{list:?}");
    }
}

#[test]
fn a_list_that_cannot_be_read_with_certainty_is_refused() {
    let auditor = Forger::new().hand_over();
    for (list, options, message) in [
        ("job;owner\nr1;Ana\n", "", "name the one with the ids with --column"),
        ("Jobs\njob,owner\nr1,Ana\n", "", "name the one with the ids with --column"),
        ("job\nr1\n", "--column ticket", "no column is headed \"ticket\""),
        ("run id,Run_ID\nr1,r2\n", "", "two columns"),
        ("run id\n1.23457E+15\n", "", "row 2 holds 1.23457E+15"),
        ("run id\n", "", "no ids"),
        ("", "", "no ids"),
    ] {
        reconcile(&auditor, list, options).exits(3).says(message);
    }

    let mut book = Workbook::new();
    let page = book.add_worksheet().write_row(0, 0, ["Job", "Card"]).unwrap();
    page.write(1, 0, "r1").unwrap().write(1, 1, 4_000_000_000_000_002.0).unwrap();
    let bytes = book.save_to_buffer().unwrap();
    reconcile(&auditor, &bytes, "--column job").exits(0).says("1 matched");
    reconcile(&auditor, &bytes, "--column card").exits(3).says("cell B2");
}

#[test]
fn a_field_is_read_from_signed_metadata_only() {
    let (mut summary_only, mut receipt) = (run("r4"), recorder().receipt("c1", "billing", JULY));
    receipt["metadata"]["proof"]["claim"] = json!("C-5");
    summary_only["run"]["metadata"] = json!({"claim": "C-4"});
    let operator = Operator::holding(&[
        tagged("r1", json!({"claim": "C-1", "crm": {"case": 77}})),
        tagged("r2", json!({"claim": ["C-1", 1002, "C-1"]})),
        tagged("r3", json!({"claim": 9_007_199_254_740_993u64})),
        summary_only,
        receipt,
    ]);
    operator.pack("2026-Q3");
    let list = "owner;Claim\nAna;C-1\nBo;1002\nCy;9007199254740992\nDi;C-4\nEd;C-5\n";
    let report = reconcile(&operator, list, "--field claim --json").exits(0).json();
    assert_has(&report, json!({"counts": {"matched": 2, "extra": 0}}));
    assert_eq!(members(&report["missing"], "id"), ["9007199254740992", "C-4", "C-5"]);
    assert_eq!(members(&report["repeated"], "id"), ["C-1"]);
    assert_eq!(report["without_id"].as_array().unwrap().len(), 3);
    reconcile(&operator, "77\n", "--field crm.case").exits(0).says("1 matched, 0 missing");
    reconcile(&operator, "c1\n", "--field receipt_id").exits(0).says("1 matched, 0 missing");
    reconcile(&operator, "C-5\n", "--field proof.claim").exits(3).says("no record has an id");
    reconcile(&operator, "77\n", "--field clam").exits(3).says("claim, crm");

    operator.pack("2026-Q3 --content withheld");
    reconcile(&operator, list, "--field claim").exits(3).says("this pack withholds");
}

#[test]
fn the_packs_own_population_reconciles_and_long_lists_say_what_they_leave_out() {
    let operator = Operator::holding(&brief_runs(30));
    operator.import(&["-dash", "a,b"].map(run));
    let pack = operator.pack("2026-Q3").pack;
    reconcile(&operator, pack.text("population.csv"), "").exits(0).says("32 matched, 0 missing, 0 extra, 0 repeated");
    reconcile(&operator, "r1\n", "").exits(0).says("and 11 more");
    assert_eq!(members(&reconcile(&operator, "r1\n", "--json").json()["extra"], "id").len(), 31);
}

#[test]
fn a_bad_pack_gives_no_result_and_an_unpinned_one_says_so() {
    let mut forger = Forger::new();
    let auditor = forger.hand_over();
    auditor.write("list", "r1\n");
    auditor.run("reconcile pack.zip list").exits(2).says("1 matched").says("anyone could have made it");

    forger.pack.replace("population.csv", "r3", "r9");
    let auditor = forger.sign().hand_over();
    let report = reconcile(&auditor, "r1\n", "--json --out result.xlsx").exits(1).json();
    assert_has(&report, json!({"verdict": "invalid", "counts": null}));
    assert!(!auditor.path("result.xlsx").exists());
}
