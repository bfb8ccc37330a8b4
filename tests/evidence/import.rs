//! What `import` counts, keeps and refuses.

use serde_json::json;

use crate::{
    harness::{
        assert_has,
        operator::Operator,
        runs::{JULY, brief_runs, recorder, run, stranger, tampered, whole},
    },
    support::records::unsigned,
};

#[test]
fn each_kind_of_record_is_counted_and_a_repeat_adds_nothing() {
    let receipt = recorder().receipt("c1", "billing", JULY);
    let records = [run("r1"), receipt, stranger().sign(whole("r2")), unsigned(whole("r3")), tampered(run("r4"))];
    let operator = Operator::new();
    assert_has(&operator.import(&records), json!({"new": 5, "duplicate": 0, "unconfirmed": 2, "failed": 1}));
    assert_has(&operator.import(&records), json!({"new": 0, "duplicate": 5, "unconfirmed": 2, "failed": 1}));

    let issued = operator.pack("2026-Q3");
    assert_has(&issued.report["records"], json!({"total": 5, "valid": 2, "unverified": 2, "invalid": 1}));
    assert_eq!(issued.pack.column("verdict"), ["valid", "valid", "unverified", "unverified", "invalid"]);
    operator.assert_intact();
}

#[test]
fn a_record_twice_in_one_file_is_sealed_once() {
    assert_has(&Operator::new().import(&[run("r1"), run("r1")]), json!({"new": 1, "duplicate": 1}));
}

/// It takes two batches, and three queries to find the duplicates.
#[test]
fn a_record_is_known_to_the_batches_after_its_own() {
    let runs = brief_runs(15_000);
    let counts = Operator::new().import(&[&runs[..], &runs[..1100]].concat());
    assert_has(&counts, json!({"new": 15_000, "duplicate": 1100}));
}

#[test]
fn a_run_with_no_signed_id_is_known_whatever_id_it_claims() {
    let claiming = |id: &str| {
        let mut events = whole("unused");
        events.iter_mut().for_each(|event| drop(event.as_object_mut().unwrap().remove("run_id")));
        let mut record = recorder().sign(events);
        record["manifest"]["run_id"] = json!(id);
        record
    };
    let operator = Operator::new();
    assert_has(&operator.import(&[claiming("first"), run("r1")]), json!({"new": 2, "failed": 0}));
    assert_has(&operator.import(&[claiming("second"), run("r1")]), json!({"new": 0, "duplicate": 2}));
    operator.assert_intact();
}

#[test]
fn bad_lines_are_named_with_their_cause_and_the_good_ones_are_sealed() {
    let operator = Operator::new();
    let lines = [run("r1"), tampered(run("r2")), json!({"hello": 1})].map(|line| line.to_string());
    operator.write("mixed.jsonl", format!("{}\n{{\"events\": nope}}\n{}\n", lines.join("\n"), run("r3")));
    operator.write("empty.json", "");
    let ran = operator.run("import mixed.jsonl empty.json --json").exits(1);
    assert_has(&ran.json(), json!({"new": 3, "failed": 1, "unreadable": 3}));
    ran.says("mixed.jsonl:2: INVALID, kept as an exception: chain: event 1")
        .says("mixed.jsonl:3: JSON, but neither")
        .says("mixed.jsonl:4: ")
        .says("empty.json: the file is empty");
    assert_eq!(operator.pack("2026-Q3").pack.column("run_id"), ["r1", "r2", "r3"]);
}

#[test]
fn a_file_that_will_not_open_outranks_an_invalid_record() {
    let operator = Operator::new();
    operator.write_lines("bad.jsonl", &[tampered(run("r1"))]);
    operator.run("import bad.jsonl absent.json").exits(3).says("absent.json: cannot be opened").says("1 failed");
}

#[test]
fn a_folder_without_records_and_a_pack_are_not_a_successful_import() {
    let operator = Operator::holding(&[run("r1")]);
    operator.write("folder/notes.txt", "nothing");
    operator.run("import folder").exits(3).says("found no records");
    operator.pack("2026-Q3");
    operator.run("import pack.zip").exits(1).says("an evidence pack, not records");
}

#[test]
fn copies_in_other_encodings_and_layouts_are_duplicates() {
    for record in [run("żółw"), recorder().receipt("żółw", "billing", JULY), tampered(run("żółw"))] {
        let operator = Operator::holding(std::slice::from_ref(&record));
        let pretty = serde_json::to_string_pretty(&record).unwrap().replace('\n', "\r\n");
        let marked = format!("\u{feff}{pretty}");
        operator.write("copies/pretty.json", &pretty);
        operator.write("copies/bom.json", &marked);
        operator.write("copies/utf16le.json", marked.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>());
        operator.write("copies/utf16be.json", marked.encode_utf16().flat_map(u16::to_be_bytes).collect::<Vec<_>>());
        operator.write("copies/array.json", format!("[{record}]"));
        assert_has(&operator.run("import copies --json").json(), json!({"new": 0, "duplicate": 5, "unreadable": 0}));
    }
}

#[test]
fn a_bad_copy_never_shadows_a_good_one() {
    let mut wrong_signature = run("r1");
    wrong_signature["manifest"]["signature"]["value"] = json!("00".repeat(64));
    let mut wrong_summary = run("r1");
    wrong_summary["run"]["status"] = json!("error");
    let operator = Operator::holding(&[tampered(run("r1")), wrong_signature, wrong_summary, unsigned(whole("r1"))]);
    assert_has(&operator.import(&[run("r1")]), json!({"new": 1, "failed": 0, "conflicts": 0}));
    assert_eq!(
        operator.pack("2026-Q3").pack.column("standing"),
        ["unusable", "unusable", "unusable", "copy", "counted"]
    );
}

#[test]
fn only_the_white_space_between_tokens_is_dropped_from_a_record() {
    let mut events = whole("r1");
    events[1]["vendor"] = json!({"unknown": [{"nested": "two  spaces", "ratio": 1.5}]});
    let record = recorder().sign(events);
    let respell = |text: String| text.replace("1.5", "15e-1").replace("nested", "n\\u0065sted");
    let operator = Operator::new();
    operator.write("run.json", respell(serde_json::to_string_pretty(&record).unwrap()));
    operator.run("import run.json").exits(0);

    let issued = operator.pack("2026-Q3");
    assert_eq!(issued.pack.lines("records/").collect::<Vec<_>>(), [respell(record.to_string())]);
    assert_eq!(issued.report["records"]["valid"], 1);
}

/// PostgreSQL refuses NUL in text.
#[test]
fn a_name_that_holds_nul_is_stored_and_packed() {
    let operator = Operator::holding(&[recorder().run("nul\0", "nul\0", JULY)]);
    assert_eq!(operator.pack("2026-Q3").report["records"]["valid"], 1);
    operator.assert_intact();
}
