//! The exit codes of `verify`, on which scripts rely.

use std::fs;

use crate::{
    fixtures::{TIME, good_run, sandbox, stranger, tampered_run, verify},
    support::Sandbox,
};

#[test]
fn each_verdict_has_its_code_and_its_word_with_or_without_json() {
    for (file, code, word) in [("valid", 0, "VALID"), ("invalid", 1, "INVALID"), ("unverified", 2, "UNVERIFIED")] {
        let (sandbox, line) = (one_of_each(), format!("verify {file}.json --trust recorder.pem"));
        assert_eq!(sandbox.run(&line).exits(code).stdout.lines().next(), Some(&*format!("{word} {file}.json")));
        assert_eq!(sandbox.run(&format!("{line} --json")).exits(code).json()["verdict"], file);
    }
}

#[test]
fn over_several_inputs_3_beats_1_beats_2_in_any_order() {
    let (sandbox, best_first) = (one_of_each(), [("valid", 0), ("unverified", 2), ("invalid", 1), ("missing", 3)]);
    for (rank, (worse, code)) in best_first.into_iter().enumerate() {
        for (better, _) in &best_first[..=rank] {
            sandbox.run(&format!("verify {worse}.json {better}.json --trust recorder.pem")).exits(code);
            sandbox.run(&format!("verify {better}.json {worse}.json --trust recorder.pem")).exits(code);
        }
    }
}

#[test]
fn a_missing_file_is_named_and_the_others_are_still_checked() {
    let ran = one_of_each().run("verify missing.json invalid.json valid.json --trust recorder.pem").exits(3);
    ran.says("missing.json: cannot be opened").says("2 records: 1 VALID, 0 UNVERIFIED, 1 INVALID; 1 unreadable");
}

#[test]
fn a_usage_error_exits_3_and_help_exits_0() {
    let sandbox = one_of_each();
    for line in ["", "verfy", "verify", "verify valid.json --nonsense", "verify valid.json --trust"] {
        assert_eq!(sandbox.run(line).exits(3).stdout, "", "{line}");
    }
    sandbox.run("verify --help").exits(0).says("3 could not run");
}

#[test]
fn a_trust_file_that_cannot_be_used_exits_3_without_a_verdict() {
    for (file, cause) in [("missing.pem", "cannot read missing.pem"), ("input.json", "neither a PEM public key")] {
        assert_eq!(verify(good_run("r1"), &format!("--trust {file}")).exits(3).says(cause).stdout, "");
    }
}

#[test]
fn an_option_for_packs_never_lets_a_record_pass() {
    let options = "--trust recorder.pem --trust-records recorder.pem";
    verify(good_run("r1"), options).exits(3).says("apply to packs only");
}

#[test]
fn no_input_at_all_is_never_0() {
    let sandbox = sandbox();
    fs::create_dir(sandbox.path("empty")).unwrap();
    sandbox.write("other/notes.txt", "no records here");
    sandbox.write("array.json", "[]");
    sandbox.write("blank.json", " \r\n");
    for path in ["empty", "other", "array.json"] {
        sandbox.run(&format!("verify {path}")).exits(3).says("found nothing to check");
    }
    for path in ["blank.json", "-"] {
        sandbox.run(&format!("verify {path}")).exits(1).says("the file is empty");
    }
}

#[test]
fn content_that_is_no_record_exits_1_with_its_cause() {
    verify("not json", "").exits(1).says("not valid JSON");
    verify(r#"{"valid":true}"#, "").exits(1).says("neither a Runback audit record nor a CLAS receipt");
    verify(r#"{"events":[]}"#, "").exits(1).says("events without a manifest");
}

fn one_of_each() -> Sandbox {
    let sandbox = sandbox();
    sandbox.write("valid.json", good_run("r1").to_string());
    sandbox.write("invalid.json", tampered_run("r2").to_string());
    sandbox.write("unverified.json", stranger().run("r3", "billing", TIME).to_string());
    sandbox
}
