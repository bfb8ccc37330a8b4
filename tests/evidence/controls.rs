//! Each built-in rule's pass, exception, open item and empty population.

use serde_json::{Value, json};
use tickmark::{controls::keep_through, timestamp::Timestamp};

use crate::harness::{
    assert_has, control,
    operator::Operator,
    runs::{JULY, recorder, run, running, stranger, tampered, whole, with},
};

#[test]
fn an_empty_period_has_no_evidence_and_passes_nothing() {
    let issued = Operator::holding(&[run("r1")]).pack("2026-Q1");
    for result in issued.report["controls"].as_array().unwrap() {
        assert!(
            ["no-evidence", "needs-document", "not-applicable"].iter().any(|empty| result["result"] == *empty),
            "{result}"
        );
    }
    for id in ["eu-logging", "eu-log-risk", "eu-retain-provider", "cps-incidents"] {
        assert_has(control(&issued.report, id), json!({"result": "no-evidence", "population": 0}));
    }
    assert!(issued.pack.text("index.html").contains("no evidence"));
}

#[test]
fn ordinary_runs_pass_the_field_rules_and_support_no_incident_control() {
    let report = Operator::holding(&[run("r1"), run("r2")]).pack("2026-Q3").report;
    for id in ["eu-log-risk", "eu-log-operation"] {
        assert_has(control(&report, id), json!({"result": "pass", "population": 2, "passed": 2, "readiness": true}));
    }
    for (id, result) in [
        ("cps-incidents", "no-evidence"),
        ("cps-notify-72h", "no-evidence"),
        ("cps-controls", "needs-document"),
        ("eu-retain-financial", "needs-document"),
    ] {
        assert_eq!(control(&report, id)["result"], result, "{id}");
    }
}

#[test]
fn an_unregistered_agent_is_one_exception_however_often_it_ran() {
    let report =
        Operator::holding(&[run("r1"), run("r2"), recorder().run("r3", "claims", JULY)]).pack("2026-Q3").report;
    let exceptions = json!({"unregistered-agent": {"count": 2}});
    assert_has(control(&report, "eu-logging"), json!({"result": "exception", "passed": 1, "exceptions": exceptions}));
}

#[test]
fn records_that_no_trusted_key_confirms_pass_no_logging_control() {
    let report = Operator::holding(&[stranger().sign(whole("r1")), tampered(run("r2"))]).pack("2026-Q3").report;
    let exceptions = json!({"unconfirmed": {"count": 1}, "failed-checks": {"count": 1}});
    assert_has(control(&report, "eu-logging"), json!({"result": "exception", "failed": 2, "exceptions": exceptions}));
    assert_has(control(&report, "eu-log-risk"), json!({"result": "no-evidence", "passed": 0, "unconfirmed": 1}));
}

#[test]
fn each_missing_field_is_an_exception_that_leads_to_its_entry() {
    let without = |id: &str, index: usize, member: &str| {
        let mut events = whole(id);
        events[index].as_object_mut().unwrap().remove(member);
        let mut record = recorder().sign(events);
        // The unsigned summary must not contradict an end that has no status.
        record.as_object_mut().unwrap().remove("run");
        record
    };
    let cases = [
        ("no-model-id", "eu-log-risk", 1, "model"),
        ("no-tool-outcome", "eu-log-risk", 2, "output"),
        ("no-status", "eu-log-risk", 3, "status"),
        ("no-agent", "eu-log-postmarket", 0, "name"),
        ("no-actor", "eu-log-operation", 0, "actor"),
        ("no-event-time", "eu-log-operation", 2, "ts_start"),
    ];
    let issued =
        Operator::holding(&cases.map(|(reason, _, index, member)| without(reason, index, member))).pack("2026-Q3");
    let rows = issued.pack.column("seq").into_iter().zip(issued.pack.column("exceptions"));
    for ((reason, id, ..), (seq, failed)) in cases.into_iter().zip(rows) {
        let exceptions = json!({reason: {"count": 1, "entries": seq}});
        assert_has(control(&issued.report, id), json!({"result": "exception", "exceptions": exceptions}));
        assert!(failed.split(' ').any(|failed| failed == id), "{reason}: {failed}");
    }
}

#[test]
fn an_unfinished_run_is_open_for_24_hours_and_then_an_exception_until_it_ends() {
    let operator = founded_with(&[recorder().sign(running("r1"))]);
    let result = |time| control(&operator.at(time).pack("2026-07").report, "eu-log-risk").clone();
    let no_end = json!({"no-end": {"count": 1}});
    assert_has(&result("2026-07-16T10:00:00Z"), json!({"result": "open", "open_items": no_end, "failed": 0}));
    assert_has(&result("2026-07-16T10:00:01Z"), json!({"result": "exception", "exceptions": no_end}));
    operator.at("2026-07-17T00:00:00Z").import(&[run("r1")]).unwrap();
    assert_has(&result("2026-07-17T00:00:00Z"), json!({"result": "pass", "population": 1}));
}

#[test]
fn a_signal_is_open_for_120_hours_and_then_an_exception() {
    let signals = [
        with(whole("r1"), 3, "status", json!("error")),
        with(whole("r2"), 2, "policy_block", json!({"rule": "limit"})),
        with(whole("r3"), 2, "error", json!({"message": "timeout"})),
        whole("ordinary"),
    ];
    let operator = founded_with(&signals.map(|events| recorder().sign(events)));
    let result = |time| control(&operator.at(time).pack("2026-07").report, "cps-incidents").clone();
    let each = json!({"failed-run": {"count": 1}, "policy-block": {"count": 1}, "tool-error": {"count": 1}});
    assert_has(&result("2026-07-20T10:00:00Z"), json!({"result": "open", "population": 3, "open_items": each}));
    assert_has(&result("2026-07-20T10:00:01Z"), json!({"result": "exception", "failed": 3, "exceptions": each}));
}

#[test]
fn a_longer_download_does_not_restart_the_clock_of_an_overdue_signal() {
    let events = with(whole("r1"), 2, "error", json!({"message": "timeout"}));
    let operator = founded_with(&[recorder().sign(events[..3].to_vec())]);
    let later = operator.at("2026-10-01T00:00:00Z");
    assert_eq!(control(&later.pack("2026-07").report, "cps-incidents")["result"], "exception");
    later.import(&[recorder().sign(events)]).unwrap();
    assert_eq!(control(&later.pack("2026-07").report, "cps-incidents")["result"], "exception");
}

#[test]
fn retention_is_open_until_the_ledger_is_six_months_old() {
    let operator = founded_with(&[run("r1")]);
    for (time, result) in [("2027-01-15T23:59:59Z", "open"), ("2027-01-16T00:00:00Z", "needs-document")] {
        let report = operator.at(time).pack("2026-07").report;
        for id in ["eu-retain-provider", "eu-retain-deployer"] {
            assert_has(control(&report, id), json!({"result": result, "population": 1}));
        }
    }
}

#[test]
fn six_calendar_months_are_clamped_to_the_end_of_the_month() {
    for (start, last_day) in [("2026-08-31", "2027-02-28"), ("2027-08-31", "2028-02-29"), ("2027-03-01", "2027-09-01")]
    {
        assert_eq!(keep_through(Timestamp::parse(&format!("{start}T23:59:59Z")).unwrap(), 6).to_string(), last_day);
    }
}

#[test]
fn the_72_hour_duty_is_cited_from_the_edition_in_force() {
    let operator = Operator::new();
    for (period, citation) in [
        ("2026-06", "paragraph 33 (2025)"),
        ("2026-07", "paragraph 32 (2026)"),
        ("2026-06-30..2026-07-01", "paragraph 33 (2025); paragraph 32 (2026)"),
    ] {
        let issued = operator.pack(period);
        assert_eq!(control(&issued.report, "cps-notify-72h")["citation"], citation);
        assert!(issued.pack.text("index.html").contains(citation), "{period}");
    }
}

/// The workspace is made, and the records arrive, at the instant that the runs start.
fn founded_with(records: &[Value]) -> Operator {
    let operator = Operator::founded(JULY);
    operator.at(JULY).import(records).unwrap();
    operator
}
