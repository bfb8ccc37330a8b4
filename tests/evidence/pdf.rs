//! The report as other people's PDF tools read it.

use std::process::Command;

use crate::{
    harness::{
        operator::Operator,
        runs::{JULY, recorder},
    },
    support::Ran,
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
