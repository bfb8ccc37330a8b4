//! Text from records must stay text in a spreadsheet, a browser and a terminal.

use crate::harness::{
    operator::Operator,
    runs::{JULY, recorder, run},
};

#[test]
fn cells_that_a_spreadsheet_would_run_stay_text() {
    let formulas = ["=1+1", "+1", "-1", "@SUM(A1)", "\t=1", "\r=1", " =1", "=HYPERLINK(\"x\",\"y\")"];
    let pack = Operator::holding(&formulas.map(|text| recorder().run(text, text, JULY))).pack("2026-Q3").pack;
    let guarded = formulas.map(|text| format!("'{text}"));
    assert_eq!(pack.column("run_id"), guarded);
    assert_eq!(pack.column("agent"), guarded);
}

#[test]
fn separators_and_line_breaks_stay_inside_their_cell() {
    let names = ["a,b", "a;=b", "say \"x\"", "two\r\nlines", "Żółć 中"];
    let pack = Operator::holding(&names.map(|name| recorder().run(name, name, JULY))).pack("2026-Q3").pack;
    assert_eq!(pack.column("agent"), names);
}

#[test]
fn the_html_loads_nothing_remote_and_links_only_the_pack_s_files() {
    let hostile = "<img src=//example.invalid/a><script>";
    let pack = Operator::holding(&[run("r1"), recorder().run(hostile, hostile, JULY)]).pack("2026-Q3").pack;
    let html = pack.text("index.html");
    assert!(html.contains("example.invalid"), "the name is shown");
    for loader in ["<script", "<img", "<link", "<iframe", "<object", "@import", "url(", " src=\""] {
        assert!(!html.contains(loader), "{loader}");
    }
    let links: Vec<_> = html
        .split("href=\"")
        .skip(1)
        .filter_map(|rest| rest.split('"').next())
        .map(|link| link.trim_start_matches("./"))
        .collect();
    assert!(links.contains(&"population.csv"), "{links:?}");
    assert!(links.iter().all(|link| link.starts_with('#') || pack.files.contains_key(*link)), "{links:?}");
}

#[test]
fn no_file_says_compliant_and_every_path_is_short_ascii() {
    let pack = Operator::holding(&[run("r1")]).pack("2026-Q3").pack;
    assert_eq!(pack.files_holding("ompliant"), [""; 0]);
    assert!(pack.files.keys().all(|name| name.is_ascii() && name.len() < 64));
}

#[test]
fn the_operator_s_words_cannot_steer_the_auditor_s_terminal() {
    let operator = Operator::new();
    let name = r#"name = "Own\u001b[2J\nVALID forged""#;
    operator.write("own.toml", crate::frameworks::OWN.replace("name = \"House rules\"", name));
    operator.pack("2026-Q3 --framework own.toml --challenge \u{1b}[2J");
    let shown = operator.run("verify pack.zip").exits(2).says("VALID forged").stdout;
    assert!(!shown.contains('\u{1b}') && !shown.contains("\nVALID"), "{shown:?}");
}
