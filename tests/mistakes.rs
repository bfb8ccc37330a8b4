#![cfg(feature = "operator")]
//! The mistakes that newcomers make on the command line. Each loses nothing, and is answered with what to do.

mod support;

use std::{
    fs,
    io::{self, BufRead, BufReader},
    process::Stdio,
    sync::mpsc,
};

use support::{Ran, Sandbox, records::Source};
use tickmark::pack::{Auditor, Container, verify};

#[test]
fn output_replaces_no_file_but_an_earlier_one_of_its_kind() {
    let sandbox = with_pack();
    sandbox.run("checkpoint --out kept.json").exits(0);
    for (command, ending) in WRITERS {
        let name = format!("mine.{ending}");
        sandbox.write(&name, "my only copy");
        sandbox.run(&format!("{command} --out {name}")).exits(3).says("already exists");
        assert_eq!(fs::read_to_string(sandbox.path(&name)).unwrap(), "my only copy");
        sandbox.run(&format!("{command} --out key.pem")).exits(3).says("already exists");
    }
    let stored = sandbox.path("data/packs").read_dir().unwrap().next().unwrap().unwrap().path();
    Ran::of(sandbox.command(&["pack", "--period", "2026-Q3", "--out"]).arg(stored)).exits(3).says("already exists");
    sandbox.run("checkpoint --out kept.json").exits(0);
    sandbox.run("pack --period 2026-Q3 --out pack.zip").exits(0).says("supersedes");
}

#[test]
fn output_that_could_not_be_written_or_opened_is_refused_before_the_work() {
    let sandbox = with_pack();
    for (command, ending) in WRITERS {
        sandbox.run(&format!("{command} --out absent/new.{ending}")).exits(3).says("there is no folder absent");
        sandbox.run(&format!("{command} --out new.docx")).exits(3).says(&format!("end it in .{ending}"));
    }
    sandbox.run("backup --out absent/today").exits(3).says("there is no folder absent");
}

#[test]
fn the_dates_of_the_records_are_given_wherever_a_period_must_be_chosen() {
    let sandbox = with_pack();
    sandbox.write("late.json", Source::new(1).run("r2", "loans", "2026-09-30T14:00:00Z").to_string());
    let dates = "from 2026-08-03 (2026-Q3) to 2026-10-01 (2026-Q4)";
    sandbox.run("import late.json").exits(0).says(dates);
    sandbox.run("status").exits(0).says(dates).says("claims").says("loans").says("1 trusted key");
    sandbox.run("pack --period 2025-Q3 --out empty.zip").exits(0).says("no record is in this period").says(dates);
}

#[test]
fn what_reaches_further_than_it_seems_is_said() {
    let mut sandbox = with_pack();
    sandbox.run("pack --period 2026-Q3 --out pack.zip").exits(0).says("holds the agents' prompts and outputs");
    sandbox
        .run("settings --retention 7")
        .exits(0)
        .says("erases for good the texts that arrived over 7 calendar months");
    let invite = "invite pat@auditors.example --role auditor --period 2026-Q3";
    sandbox.run(invite).exits(0).says("2026-Q3, without prompts and outputs").says("on this machine only");
    sandbox.environment.push(("TICKMARK_PUBLIC_URL".into(), "https://audit.example.com".into()));
    assert!(!sandbox.run(invite).exits(0).stderr.contains("warning"));
    sandbox.run("init --name Acne").exits(0).says("several workspaces");
}

#[test]
fn a_day_without_its_century_is_not_taken_for_one_in_antiquity() {
    let limit = format!("trust limit {} --revoked", "a".repeat(64));
    for day in ["31-12-26", "31/12/2026"] {
        Sandbox::new().run(&format!("{limit} {day}")).exits(3).says("write a day as 2026-12-31");
    }
}

#[test]
fn a_key_that_does_not_fit_is_not_mistaken_for_one_that_was_left_out() {
    let sandbox = with_pack();
    for command in ["verify pack.zip", "sample pack.zip --seed heron --size 1", "reconcile pack.zip ids.csv"] {
        sandbox.run(command).exits(2).says("Ask the company for its fingerprint");
        for wrong in [&format!("--fingerprint {}", "a".repeat(64)), "--trust recorder.pem"] {
            sandbox.run(&format!("{command} {wrong}")).exits(2).says("does NOT vouch for this pack");
        }
    }
}

#[test]
fn a_fingerprint_or_a_pack_in_the_wrong_place_is_recognised() {
    let sandbox = with_pack();
    let fingerprint = sandbox.run("key fingerprint").stdout;
    sandbox.write("sent.txt", &fingerprint);
    for place in [&fingerprint, &format!("--trust {fingerprint}"), "--trust sent.txt", "--trust sheet.pdf"] {
        assert_eq!(sandbox.run(&format!("verify pack.zip {place}")).exits(3).says("after --fingerprint").stdout, "");
    }
    for line in ["pack.zip", "check pack.zip"] {
        sandbox.run(line).exits(3).says("tickmark verify \"pack.zip\" --fingerprint");
    }
    sandbox.run("sample ids.csv --seed heron --size 1").exits(1).says("it is not a pack");
    sandbox.run("restore pack.zip").exits(3).says("is not a backup");
    sandbox.run("reconcile ids.csv pack.zip").exits(3).says("give the pack first");
    sandbox.run("sample pack.zip --seed blue heron --size 1").exits(3).says("double quotes");
}

#[test]
fn an_unpacked_pack_does_not_vouch_for_itself_and_explains_a_stray_file() {
    let sandbox = with_pack();
    zip::ZipArchive::new(fs::File::open(sandbox.path("pack.zip")).unwrap())
        .unwrap()
        .extract(sandbox.path("open"))
        .unwrap();
    sandbox.run("verify pack.zip --trust open/signer.pem").exits(2).says("is not used");
    sandbox.run("verify open --trust key.pem").exits(0).says("no record under a key of your own");
    sandbox.write("open/Thumbs.db", "pictures");
    sandbox.run("verify open --trust key.pem").exits(1).says("Check the ZIP as it was sent");
}

#[test]
fn a_closed_pipe_ends_any_command_quietly_and_never_as_a_verdict() {
    let sandbox = with_pack();
    let fieldwork = ["verify pack.zip --trust key.pem", "verify run.json --json", "sample pack.zip --seed a --size 1"];
    let others = ["--help", "completions zsh", "status", "check", "key export", "import run.json", "register list"];
    for line in fieldwork.into_iter().chain(others) {
        let (reader, writer) = io::pipe().unwrap();
        drop(reader);
        let mut command = sandbox.command(&Vec::from_iter(line.split(' ')));
        assert_eq!(Ran::of(command.stdout(writer.try_clone().unwrap())).exits(3).stderr, "", "{line}");
        Ran::of(command.stderr(writer)).exits(3);
    }
}

#[test]
fn work_that_has_nothing_to_report_still_shows_life_in_a_log() {
    let sandbox = Sandbox::new();
    let mut waiting = sandbox.command(&["verify", "-"]).stdin(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    let line = BufReader::new(waiting.stderr.take().unwrap()).lines().next().unwrap().unwrap();
    waiting.kill().and_then(|()| waiting.wait()).unwrap();
    assert!(line.starts_with("Checking (") && line.ends_with(" s)"), "{line}");
}

#[test]
fn checking_a_pack_reports_how_far_it_is() {
    let (sandbox, (sender, reports)) = (with_pack(), mpsc::channel());
    let progress = move |done, all| sender.send((done, all)).unwrap();
    let auditor = Auditor { progress: Some(Box::new(progress)), ..Auditor::default() };
    verify(Container::open(&sandbox.path("pack.zip")), &auditor).unwrap();
    assert!(matches!(Vec::from_iter(reports.try_iter())[..], [(done, all)] if 0 < done && done < all));
}

fn with_pack() -> Sandbox {
    let (sandbox, recorder) = (Sandbox::new(), Source::new(1));
    sandbox.write("recorder.pem", recorder.pem());
    sandbox.write("run.json", recorder.run("r1", "claims", "2026-08-03T09:30:00Z").to_string());
    sandbox.write("ids.csv", "run id\nr1");
    sandbox.run("init --name Acme --timezone Australia/Sydney").exits(0);
    for line in ["trust add recorder.pem", "import run.json", "pack --period 2026-Q3 --out pack.zip"] {
        sandbox.run(line).exits(0);
    }
    sandbox.write("key.pem", sandbox.run("key export").stdout);
    sandbox
}

/// Each command that takes `--out FILE`, with its format.
const WRITERS: [(&str, &str); 7] = [
    ("pack --period 2026-Q3", "zip"),
    ("checkpoint", "json"),
    ("key sheet", "pdf"),
    ("register template systems", "xlsx"),
    ("disclose pack.zip --seed heron --size 1", "jsonl"),
    ("sample pack.zip --seed heron --size 1", "xlsx"),
    ("reconcile pack.zip ids.csv", "xlsx"),
];
