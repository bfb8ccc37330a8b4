//! The layouts and encodings in which people hand records over.

use std::fs::File;

use serde_json::json;

use crate::{
    envelopes::proof_1_2,
    fixtures::{AGENT, TIME, agent, good_run, recorder, results, sandbox, tampered_run, text, verdicts, verify},
    support::{Ran, records::events},
};

#[test]
fn a_folder_is_searched_in_name_order_and_other_files_are_named_as_skipped() {
    let sandbox = sandbox();
    sandbox.write("in/b/deep.JSON", tampered_run("r1").to_string());
    sandbox.write_lines("in/a.ndjson", &[good_run("r2"), proof_1_2()]);
    sandbox.write("in/notes.txt", "not a record");
    sandbox.write("in/._a.ndjson", [0, 5, 22, 7]);
    let ran = sandbox.run("verify in --trust recorder.pem --json").exits(1).says("notes.txt: skipped");
    assert_eq!(verdicts(&ran), ["in/a.ndjson:1 valid", "in/a.ndjson:2 unverified", "in/b/deep.JSON:1 invalid"]);
}

#[test]
fn a_file_that_is_named_outright_is_read_whatever_its_extension() {
    let sandbox = sandbox();
    sandbox.write("download.txt", good_run("r1").to_string());
    sandbox.run("verify download.txt --trust recorder.pem").exits(0);
}

#[test]
fn a_failure_in_an_array_names_its_item() {
    let ran = verify(json!([good_run("r1"), tampered_run("r2"), null, good_run("r3")]), TRUSTED).exits(1);
    ran.says("input.json:1 (item 2): chain: event 2")
        .says("input.json:1 (item 3): JSON, but neither")
        .says("3 records: 2 VALID, 0 UNVERIFIED, 1 INVALID; 1 unreadable");
}

#[test]
fn indented_records_are_read_in_an_array_or_one_after_another() {
    let (first, second) = (good_run("r1"), good_run("r2"));
    for file in
        [format!("{:#}", json!([first, second])), format!("{first:#}{second:#}"), format!("{first}\n{second:#}")]
    {
        verify(file, TRUSTED).exits(0).says("2 records: 2 VALID");
    }
}

#[test]
fn an_array_that_was_cut_between_records_is_invalid() {
    verify(format!("[{},", good_run("r1")), TRUSTED).exits(1).says("cut short");
}

#[test]
fn text_after_a_record_is_invalid() {
    verify(format!("{} approved", good_run("r1")), TRUSTED).exits(1).says("not valid JSON");
}

#[test]
fn standard_input_is_read_for_a_dash() {
    let sandbox = sandbox();
    sandbox.write_lines("runs", &[good_run("r1"), tampered_run("r2")]);
    let mut command = sandbox.command(&["verify", "-", "--trust", "recorder.pem", "--json"]);
    let ran = Ran::of(command.stdin(File::open(sandbox.path("runs")).unwrap())).exits(1);
    assert_eq!(verdicts(&ran), ["standard input:1 valid", "standard input:2 invalid"]);
}

#[test]
fn records_and_trust_files_saved_by_windows_are_read() {
    let encodings: [fn(&str) -> Vec<u8>; 4] = [
        |text| text.into(),
        |text| format!("\u{feff}{text}").into(),
        |text| format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect(),
        |text| format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_be_bytes).collect(),
    ];
    let run = recorder().sign(events("r1", "Żółć 😀", TIME));
    for encode in encodings {
        let sandbox = sandbox();
        let save = |name, text: String| sandbox.write(name, encode(&text.replace('\n', "\r\n")));
        save("one.json", format!("{run:#}\n"));
        save("many.jsonl", format!("{run}\n\n{}\n", proof_1_2()));
        save("recorder.pem", recorder().pem());
        save("agent.txt", agent().text_records(AGENT));
        let ran = sandbox.run("verify one.json many.jsonl --trust recorder.pem --trust agent.txt --json").exits(0);
        assert_eq!(verdicts(&ran), ["one.json:1 valid", "many.jsonl:1 valid", "many.jsonl:3 valid"]);
    }
}

#[test]
fn a_bad_line_is_named_with_its_cause_and_stops_nothing_else() {
    let good = good_run("r1").to_string();
    for (bad, cause) in [
        (&good.as_bytes()[..40], "cut short"),
        (b"{\"a\":[", "cut short"),
        (b"{'a':1}", "expected a name in double quotes"),
        (b"{\"a\":NaN}", "expected a value"),
        (b"{\"a\":\"caf\xe9\"}", "not UTF-8"),
        (b"{\"a\":\"\t\"}", "control character"),
        (b"Connection reset", "not valid JSON"),
        (b"{\"a\":1}", "neither a Runback audit record nor a CLAS receipt"),
    ] {
        for position in 0..3 {
            let (sandbox, mut lines) = (sandbox(), vec![good.as_bytes(); 2]);
            lines.insert(position, bad);
            sandbox.write("runs.jsonl", lines.join(&b'\n'));
            let ran = sandbox.run("verify runs.jsonl --trust recorder.pem").exits(1);
            let ran = ran.says(&format!("INVALID runs.jsonl:{}: ", position + 1)).says(cause);
            ran.says("2 records: 2 VALID, 0 UNVERIFIED, 0 INVALID; 1 unreadable");
        }
    }
}

#[test]
fn a_fault_in_an_indented_record_is_named_by_its_own_line() {
    let indented = format!("{:#}", good_run("r1"));
    let line = 1 + indented.lines().position(|line| line.contains("12.5")).unwrap();
    verify(indented.replace("12.5", "12,5"), TRUSTED).exits(1).says(&format!("input.json:{line}: not valid JSON"));
}

#[test]
fn more_records_than_a_round_number_are_all_checked_in_order() {
    let (sandbox, last) = (sandbox(), tampered_run("last"));
    sandbox.write("many.jsonl", format!("{}{last}", "{\"verb\":\"approve\"}\n".repeat(10_000)));
    let results = results(&sandbox.run("verify many.jsonl --json").exits(1));
    let sources: Vec<_> = results.iter().map(|result| text(&result["source"])).collect();
    assert_eq!(sources, (1..=10_001).map(|line| format!("many.jsonl:{line}")).collect::<Vec<_>>());
    assert_eq!(results[10_000]["meta"]["run_id"], "last");
}

#[test]
fn a_record_may_be_64_mib_and_a_larger_one_is_refused_by_naming_the_limit() {
    let (sandbox, record) = (sandbox(), good_run("r1").to_string());
    let padded_to = |size: usize| {
        let padding = "x".repeat(size - record.len() - r#""padding":"","#.len());
        format!("{{\"padding\":\"{padding}\",{}\n", &record[1..])
    };
    sandbox.write("large.jsonl", [padded_to(64 << 20), padded_to((64 << 20) + 1), record.clone()].concat());
    let ran = sandbox.run("verify large.jsonl --trust recorder.pem --json").exits(1).says("limit of 64 MiB");
    assert_eq!(verdicts(&ran), ["large.jsonl:1 valid", "large.jsonl:2 invalid", "large.jsonl:3 valid"]);
}

const TRUSTED: &str = "--trust recorder.pem";
