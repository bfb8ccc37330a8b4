//! The report as other people's PDF tools read it.

use std::process::Command;

use crate::{
    harness::{
        operator::Operator,
        pack::Pack,
        runs::{JULY, brief_runs, recorder},
    },
    support::{Ran, Sandbox, sample},
};

#[test]
#[ignore = "needs qpdf and pdftotext"]
fn the_pdf_is_well_formed_and_shows_its_cover_and_every_name() {
    let names = ["Zażółć", "Έλεγχος", "مرحبا", "审计", "🤖", "a–b—c", "pay\u{202E}fdp"];
    let operator = Operator::holding(&names.map(|name| recorder().run(name, name, JULY)));
    let issued = operator.pack("2026-Q3");
    operator.write("report.pdf", &issued.pack.files["report.pdf"]);
    let tool =
        |name, arguments: &[&str]| Ran::of(Command::new(name).args(arguments).current_dir(operator.path(""))).exits(0);
    tool("qpdf", &["--check", "report.pdf"]);

    let cover = squeezed(&tool("pdftotext", &["-l", "1", "report.pdf", "-"]).stdout);
    let fingerprint = issued.report["signer"]["fingerprint"].as_str().unwrap();
    for fact in ["Acme", "1 July 2026 to 30 September 2026, UTC", "All agents", fingerprint, "does not prove"] {
        assert!(cover.contains(&squeezed(fact)), "no {fact:?} in {cover}");
    }

    let text = squeezed(&tool("pdftotext", &["report.pdf", "-"]).stdout);
    for name in &names[..6] {
        let spelled: String = name.chars().map(|character| format!("[U+{:04X}]", u32::from(character))).collect();
        assert!(text.contains(name) || text.contains(&spelled), "no {name} in {text}");
    }
    assert!(text.contains("pay[U+202E]fdp") && !text.contains(['\u{202E}', '\u{FFFD}']), "{text}");
}

/// Lines may break anywhere.
fn squeezed(text: &str) -> String {
    text.split_whitespace().collect()
}

#[test]
#[ignore = "needs qpdf, veraPDF, the public samples in TICKMARK_SAMPLES, and `npm ci` in tests/oscal"]
fn the_demo_s_report_is_pdf_a_and_its_results_are_oscal() {
    let sandbox = Sandbox::new();
    let demo = sandbox.run("demo --no-serve").exits(0);
    let results: Vec<_> = demo
        .stdout
        .lines()
        .filter_map(|line| line.split_whitespace().nth(1).zip(line.split_whitespace().next()))
        .collect();
    let with = |wanted: &str| {
        results.iter().filter(|(result, _)| result.starts_with(wanted)).map(|(_, id)| *id).collect::<Vec<_>>()
    };
    assert_eq!(
        (with("exception"), with("needs-document")),
        (vec!["eu-logging", "cps-notify-72h"], vec!["cps-register-submit"])
    );

    let name = demo.stdout.split_whitespace().find(|word| word.ends_with(".zip")).unwrap();
    let (pack, empty) = (Pack::read(&sandbox.path(name)), Operator::new().pack("2026-Q3").pack);
    let tool = |name, arguments: &[&str]| Ran::of(Command::new(name).args(arguments).current_dir(sandbox.path("")));
    sandbox.write("report.pdf", &pack.files["report.pdf"]);
    tool("qpdf", &["--check", "report.pdf"]).exits(0);
    tool("verapdf", &["-f", "2b", "--format", "text", "report.pdf"]).exits(0).says("PASS");

    let (script, schema) = (
        concat!(env!("CARGO_MANIFEST_DIR"), "/tests/oscal/validate.mjs"),
        sample("oscal/oscal_assessment-results_schema.json"),
    );
    let results = pack.text("oscal/assessment-results.json");
    for (text, code) in
        [(results, 0), (empty.text("oscal/assessment-results.json"), 0), (&results.replace("not-satisfied", "late"), 1)]
    {
        sandbox.write("results.json", text);
        tool("node", &[script, schema.to_str().unwrap(), "results.json"]).exits(code);
    }
}

#[test]
fn the_report_does_not_grow_with_the_number_of_runs() {
    let lengths = [100, 2000]
        .map(|count| Operator::holding(&brief_runs(count)).pack("2026-Q3").pack.text("index.html").lines().count());
    assert!(lengths[0].abs_diff(lengths[1]) < 10, "{lengths:?}");
}
