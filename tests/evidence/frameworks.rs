//! A framework file of the operator's own, and intervals that the operator sets.

use serde_json::json;

use crate::harness::{
    assert_has, control,
    operator::Operator,
    runs::{recorder, run, running},
};

pub const OWN: &str = r#"id = "house"
name = "House rules"

[[edition]]
id = "one"
name = "First edition"
from = "2026-01-01"

[[control]]
id = "house-sealed"
title = "Every run is sealed"
cite.one = "rule 1"
requirement = "Runs are signed and whole."
within_hours = 24
[[control.rule]]
sealed-records = {}
"#;

#[test]
fn a_framework_file_is_applied_carried_and_shown_as_the_operator_s_own() {
    let operator = Operator::holding(&[run("r1")]);
    operator.write("own.toml", OWN);
    let issued = operator.pack("2026-Q3 --framework own.toml");
    assert_has(control(&issued.report, "house-sealed"), json!({"result": "pass", "passed": 1, "citation": "rule 1"}));
    assert_eq!(issued.pack.text("frameworks/house.toml"), OWN);
    let frameworks = issued.report["frameworks"].as_array().unwrap();
    assert!(frameworks.iter().all(|framework| framework["released"] == (framework["id"] != "house")));
    let shown = operator.run("verify pack.zip --trust workspace.pem");
    shown.says("House rules (the OPERATOR'S OWN definition").says("EU AI Act (as released");
}

#[test]
fn a_mistake_is_reported_with_its_file_and_line_and_no_pack_is_made() {
    let operator = Operator::new();
    for (right, wrong, line, cause) in [
        ("sealed-records", "sealed", 16, "sealed"),
        ("within_hours = 24", "within_hours = \"soon\"", 14, "invalid type"),
        ("sealed-records = {}", "rows = { of.register = \"incident\", require.ownr = \"*\" }", 10, "within_hours"),
        ("sealed-records = {}", "reviewed = { of.register = \"system\", by.typ = \"*\" }", 10, "has no field typ"),
        ("sealed-records = {}", "reviewed = { of.register = \"system\", by.type = \"x\" }", 10, "type is never \"x\""),
        ("title =", "titel =", 11, "titel"),
        ("2026-01-01", "2026-13-01", 7, "out of range"),
        ("cite.one", "cite.two", 10, "house-sealed cites the edition two"),
        ("\"house\"", "\"../house\"", 1, "an id is"),
    ] {
        operator.write("own.toml", OWN.replace(right, wrong));
        let ran = operator.run("pack --period 2026-Q3 --framework own.toml --out pack.zip");
        ran.exits(1).says(&format!("own.toml: line {line}: ")).says(cause);
        assert!(!operator.path("pack.zip").exists());
    }
}

#[test]
fn a_framework_cannot_take_a_released_control_s_id() {
    let operator = Operator::new();
    operator.write("own.toml", OWN.replace("house-sealed", "eu-logging"));
    operator.run("pack --period 2026-Q3 --framework own.toml --out pack.zip").says("eu-logging is used twice");
    assert!(!operator.path("pack.zip").exists());
}

#[test]
fn a_control_that_the_edition_in_force_lacks_is_not_applicable() {
    let operator = Operator::holding(&[run("r1")]);
    operator.write("own.toml", format!("{OWN}\n[[edition]]\nid = \"two\"\nname = \"Second\"\nfrom = \"2026-07-01\"\n"));
    let report = operator.pack("2026-Q3 --framework own.toml").report;
    assert_has(control(&report, "house-sealed"), json!({"result": "not-applicable", "population": 0}));
}

#[test]
fn an_interval_that_the_operator_sets_is_applied_and_printed() {
    let operator = Operator::holding(&[recorder().sign(running("r1"))]);
    let report = operator.pack("2026-Q3 --interval eu-log-risk=9000000").report;
    assert_has(control(&report, "eu-log-risk"), json!({"result": "open", "interval_hours": 9_000_000}));
    assert_has(control(&report, "eu-log-postmarket"), json!({"result": "exception", "interval_hours": 24}));
    operator.run("verify pack.zip --trust workspace.pem").says("interval set to 9000000 hours");
}
