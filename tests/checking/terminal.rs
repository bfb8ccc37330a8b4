//! What `verify` does to the machine that it runs on: it cannot steer the terminal, and it leaves no file.

use std::{fs, path::PathBuf};

use serde_json::Value;
use walkdir::WalkDir;

use crate::{
    envelopes::proof_six,
    fixtures::{TIME, good_run, recorder, sandbox, stranger, verify, with},
    support::{Ran, Sandbox},
};

#[test]
fn control_characters_from_a_record_are_spelled_out() {
    for record in steering_records() {
        for input in [record.to_string(), format!("{record}\n{record}")] {
            assert_cannot_steer(&verify(input, "--trust recorder.pem --trust agent.txt"));
        }
        verify(record, "").says("[U+001B][2J[U+000D][U+000A]VALID forged[U+009B][U+007F][U+202E]");
    }
}

#[test]
fn control_characters_from_a_record_are_escaped_in_json_too() {
    assert_eq!(verify(good_run(STEERING), "--json").json()["meta"]["run_id"], STEERING);
    for record in steering_records() {
        for input in [record.to_string(), format!("{record}\n{record}")] {
            assert_cannot_steer(&verify(input, "--json"));
        }
    }
}

#[cfg(unix)]
#[test]
fn control_characters_in_a_file_name_are_spelled_out() {
    let sandbox = sandbox();
    sandbox.write(&format!("in/{STEERING}.json"), "not json");
    sandbox.write(&format!("in/{STEERING}.txt"), "skipped");
    assert_cannot_steer(&sandbox.run("verify in").exits(1).says("[U+202E].json").says("[U+202E].txt"));
}

#[test]
fn verifying_needs_no_home_or_data_folder_and_creates_no_file() {
    let (inputs, mut home) = (sandbox(), Sandbox::new());
    home.environment.clear();
    inputs.write("run.json", good_run("r1").to_string());
    let files = || -> Vec<PathBuf> {
        WalkDir::new(inputs.path("")).sort_by_file_name().into_iter().map(|entry| entry.unwrap().into_path()).collect()
    };
    let before = files();

    let mut command = home.command(&["verify"]);
    command.arg(inputs.path("run.json")).arg("--trust").arg(inputs.path("recorder.pem"));
    Ran::of(command.env("TMPDIR", home.path(""))).exits(0);
    assert_eq!(fs::read_dir(home.path("")).unwrap().count(), 0);
    assert_eq!(files(), before);
}

/// One for each way in which a record's text gets into the output.
fn steering_records() -> [Value; 6] {
    [
        recorder().run(STEERING, "billing", TIME),
        with(good_run("r1"), "/run/name", STEERING),
        with(good_run("r1"), "/$schema", STEERING),
        with(good_run("r1"), "/events/1/type", STEERING),
        stranger().receipt("r1", STEERING, TIME),
        with(proof_six(), &format!("/{STEERING}"), "an unsigned member"),
    ]
}

#[track_caller]
fn assert_cannot_steer(ran: &Ran) {
    let said = format!("{}{}", ran.stdout, ran.stderr);
    let is_steering = |character: &char| (character.is_control() && *character != '\n') || *character == '\u{202e}';
    assert_eq!(said.chars().filter(is_steering).collect::<String>(), "", "{said:?}");
    assert!(!said.contains("\nVALID forged"), "{said:?}");
}

/// Clears the screen, forges a line, starts a one-character escape sequence, and reverses the text.
const STEERING: &str = "\u{1b}[2J\r\nVALID forged\u{9b}\u{7f}\u{202e}";
