//! All 46 controls, each with an empty population, a pass and an exception.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use crate::harness::{
    assert_has, control,
    operator::Operator,
    runs::{JULY, recorder, run, running, tampered, whole, with},
};

#[test]
fn with_nothing_recorded_no_control_passes() {
    let report = Operator::founded(FOUNDED).at(AFTER).pack("2026-Q3").report;
    let results = results(&report);
    assert_eq!([count(&results, "eu-"), count(&results, "cps-")], [21, 25]);
    for (id, result) in results {
        let expected = match id {
            _ if id.starts_with("eu-bio") || id == "eu-two-person" => "not-applicable",
            _ if ON_PAPER.contains(&id) => "needs-document",
            _ => "no-evidence",
        };
        assert_eq!(result, expected, "{id}");
    }
}

#[test]
fn a_company_that_does_everything_passes_every_control() {
    let operator = Operator::founded(FOUNDED);
    let failed = recorder().sign(with(whole("failed"), 3, "status", json!("error")));
    let later = operator.at("2026-09-30T00:00:00Z");
    later
        .import(&[identification(
            "r1",
            json!({"database": "db", "matched": true, "input": "s3://face.png", "verifiers": ["a"], "acted": true}),
        )])
        .unwrap();
    later.import(&[recorder().sign(rename(failed["events"].clone(), "support"))]).unwrap();
    let documents =
        ON_PAPER.iter().chain(&SUPPORTED).map(|id| format!("\n{id},T,{id},,Board,2026-06-01,Yes")).collect::<String>();
    for (register, sheet) in [
        ("systems", "Agent,Owner,Overseer,Approved models,Critical operations,Role,Risk class,Remote biometric identification,Risk assessed on
            billing,O,P,m1,Payments,Both,High-risk,Yes,2026-06-01
            support,O,P,m2,none,Both,High-risk,No,2026-07-15"),
        ("models", "Agent,Model,Reviewer,Reviewed,Conclusion\nsupport,m1,R,2026-07-20,Fine"),
        ("operations", "Name,Longest disruption (hours),Most data loss (hours),Minimum service level (%),In the test programme\nPayments,4,1,50,Yes"),
        ("providers", "Name,Models,Material,Decided by\nExample,m1,Yes,CRO"),
        ("agreements", "Id,Provider,Signed,Material,Critical operations,Offshore,Outsources a critical operation,Due diligence done,\
            Internal audit reviewed,APRA told before offshoring,APRA notified,Exemption claimed as,Terms
            A1,Example,2026-07-06,Yes,Payments,Yes,Yes,2026-07-01,2026-07-01,2026-07-01,2026-08-03,,
            A2,Reserve Bank,2020-01-01,No,,,,,,,,Central bank,Standard"),
        ("controls", "Id,Title\nC1,Limit"),
        ("findings", "Id,Title,Raised,Owner,Due,Closed,Root cause\nF1,T,2026-07-01,O,2026-08-01,2026-08-01,Cause"),
        ("requests", "Id,Authority,Received,Answered,Answered with\nQ1,BNetzA,2026-07-01 10:00,2026-07-20,pack 9"),
        ("suspensions", "Id,Agent,Declared,Declared by,Provider or distributor told,Authority told,Use resumed
            S1,billing,2026-08-01 10:00,D,2026-08-01 11:00,2026-08-01 12:00,2026-08-05"),
        ("incidents", "Id,Title,Agent,Linked runs,Became aware,Owner,Action,Decided by,Material,APRA notified,Serious,Provider told,Authority told,\
            Operation disrupted,Disruption began,Disruption ended,APRA told of the breach,That notice gave,Reported to the Board,Remediation plan
            I1,T,support,failed,2026-07-15 11:00,O,A,CRO,Yes,2026-07-16 11:00,Yes,2026-07-15 12:00,2026-07-15 13:00,\
            payments,2026-07-15 10:00,2026-07-15 16:00,2026-07-16 13:00,Nature; Action; Likely impact; Recovery time,2026-07-30,Plan"),
        ("reviews", "Type,Agent,Subject,Reviewer,Reviewed,Covers,Reported to senior management
            System monitoring,billing,,R,2026-08-15,,
            System monitoring,support,,R,2026-08-15,,
            Approval of a run,billing,r1,Ann,2026-07-15 09:00,,
            Approval of a run,billing,r1,Bo,2026-07-15 09:30,,
            Control test,,C1,R,2026-02-01,,2026-02-02
            Continuity exercise,,,R,2025-10-01,,
            Provider review,,Example,R,2026-09-01,Service levels; Controls; Contract compliance,"),
        ("documents", &format!("Id,Title,Controls,Subject,Approver,Approved,Statement{documents}
            D1,T,eu-investigate,I1,Board,2026-09-01,Yes
            D2,T,cps-agreement,A1,Board,2026-07-06,Yes")),
    ] {
        later.load(register, sheet).unwrap();
    }
    let report = operator.at(AFTER).pack("2026-Q3").report;
    let others: Vec<_> = results(&report)
        .into_iter()
        .filter(|(_, result)| *result != "pass")
        .map(|(id, _)| control(&report, id))
        .collect();
    assert_eq!(others, [&Value::Null; 0]);
    assert_has(control(&report, "eu-logging"), json!({"document": "supplied", "unclassified": 0}));
}

#[test]
fn a_company_that_does_everything_wrong_gets_each_exception() {
    let operator = Operator::founded(FOUNDED);
    let wrong =
        json!({"matched": true, "input": format!("sha256:{}", "ab".repeat(32)), "checked": true, "acted": true});
    let mut bare = with(with(running("bare"), 0, "actor", Value::Null), 1, "model", Value::Null);
    bare[1]["ts_start"] = Value::Null;
    let blocked = with(whole("blocked"), 2, "policy_block", json!({"rule": "limit"}));
    let records = [
        identification("r1", wrong),
        tampered(run("r2")),
        recorder().sign(bare),
        recorder().sign(blocked),
        recorder().run("r3", "stray", JULY),
    ];
    operator.at(JULY).import(&records).unwrap();
    let later = operator.at("2026-09-30T00:00:00Z");
    for (register, sheet) in [
        ("systems", "Agent,Approved models,Critical operations,Remote biometric identification,Risk assessed on\nbilling,m0,Unlisted,Yes,2026-07-16"),
        ("operations", "Name,Longest disruption (hours)\nPayments,4"),
        ("agreements", "Id,Provider,Signed,Material,Critical operations,Offshore,Outsources a critical operation,Due diligence done,APRA notified,Exemption claimed as
            A1,Example,2026-07-06,Yes,Payments,Yes,Yes,2026-07-07,2026-08-04,
            A2,Cloud,2020-01-01,No,,,,,,None of these"),
        ("controls", "Id,Title\nC1,Limit"),
        ("findings", "Id,Title,Raised,Due\nF1,T,2026-01-01,2026-02-01"),
        ("requests", "Id,Authority,Received\nQ1,BNetzA,2026-07-01"),
        ("suspensions", "Id,Agent,Declared,Declared by\nS1,billing,2026-07-01 10:00,D"),
        ("incidents", "Id,Title,Became aware,Decided by,Material,Serious,Provider told,Authority told,Operation disrupted,Disruption began
            I1,T,2026-07-15 11:00,CRO,Yes,Yes,2026-08-21,2026-08-20,Payments,2026-07-15 10:00"),
        ("reviews", "Type,Subject,Reviewer,Reviewed
            Approval of a run,r1,Ann,2026-07-15 09:00
            Approval of a run,r1,ANN,2026-07-15 09:30
            Approval of a run,r1,Bo,2026-07-15 10:01
            Continuity exercise,,R,2025-09-29"),
        ("documents", "Id,Title,Type,Controls,Approver,Approved,Valid to,Statement
            D1,Too old,Document,cps-bcp,Board,2025-09-29,,Yes
            D2,Ran out,Document,cps-board,Board,2026-01-01,2026-09-29,Yes
            D3,Nothing to report,Nil attestation,cps-technology,Board,2026-01-01,,Yes"),
    ] {
        later.load(register, sheet).unwrap();
    }
    let report = operator.at(AFTER).pack("2026-Q3").report;
    for (id, expected) in [
        ("eu-logging", "failed-checks no-end unregistered-agent"),
        ("eu-log-risk", "no-end no-model-id unapproved-model"),
        ("eu-log-postmarket", "no-end"),
        ("eu-log-operation", "no-actor no-event-time"),
        ("eu-bio-period", "no-end"),
        ("eu-bio-database", "no-database"),
        ("eu-bio-match", "no-match-input"),
        ("eu-bio-verifiers", "no-verifier"),
        ("eu-oversight", "lacks:overseer unregistered-agent"),
        ("eu-two-person", "too-few-approvals"),
        ("eu-authority-access", "awaited:answered_at"),
        ("eu-monitor", "not-reviewed unregistered-agent"),
        ("eu-suspend", "awaited:authority_notified_at awaited:provider_notified_at ran-while-suspended"),
        ("eu-escalate", "late:authority_notified_at late:provider_notified_at"),
        ("eu-report", "late:authority_notified_at"),
        ("cps-change", "not-assessed-first"),
        ("cps-profile", "lacks:owner unregistered-agent"),
        ("cps-control-tests", "not-reviewed"),
        ("cps-remediation", "awaited:closed_on lacks:owner"),
        ("cps-incidents", "lacks:action lacks:owner policy-block"),
        ("cps-notify-72h", "awaited:apra_notified_at"),
        ("cps-critical-register", "not-listed"),
        ("cps-tolerances", "lacks:max_data_loss_hours lacks:min_service_level"),
        ("cps-tolerance-watch", "lacks:board_reported_on lacks:remediation_plan"),
        ("cps-notify-24h", "awaited:breach_notified_at"),
        ("cps-bcp-tests", "lacks:in_test_programme not-reviewed"),
        ("cps-provider-register", "no-provider"),
        ("cps-diligence", "late:assessed_on"),
        ("cps-exemption", "lacks:exemption lacks:terms"),
        ("cps-notify-20bd", "late:apra_notified_on"),
        ("cps-notify-offshore", "lacks:offshore_notified_on"),
        ("cps-audit", "lacks:audit_reviewed_on"),
    ] {
        let mut reasons: Vec<_> = control(&report, id)["exceptions"].as_object().unwrap().keys().cloned().collect();
        reasons.sort();
        assert_eq!(
            (reasons.join(" ").as_str(), &control(&report, id)["result"]),
            (expected, &json!("exception")),
            "{id}"
        );
    }
    for (id, document) in [
        ("cps-bcp", json!("not-valid")),
        ("cps-board", json!("not-valid")),
        ("cps-technology", json!("missing")),
        ("cps-agreement", Value::Null),
        ("eu-investigate", Value::Null),
    ] {
        assert_has(control(&report, id), json!({"result": "needs-document", "document": document}));
    }
    // The agreement is younger than the interval between reviews.
    assert_has(control(&report, "cps-provider-watch"), json!({"result": "open"}));
    assert_has(
        control(&operator.at("2027-07-10T00:00:00Z").pack("2027-Q3").report, "cps-provider-watch"),
        json!({"result": "exception"}),
    );
}

#[test]
fn a_control_that_also_needs_a_document_does_not_pass_without_it_in_any_scope() {
    let operator = Operator::holding(&[run("r1")]);
    let result = |terms| control(&operator.pack(terms).report, "eu-log-postmarket").clone();
    let supply = |valid_to| {
        let sheet =
            "Id,Title,Controls,Approver,Approved,Statement,Valid to\nD1,T,eu-log-postmarket,Board,2026-01-01,Yes";
        operator.now().load("documents", &format!("{sheet},{valid_to}")).unwrap();
    };
    assert_has(&result("2026-Q3"), json!({"result": "needs-document", "document": "missing", "passed": 1}));
    assert_has(
        &result("2026-Q3 --agent billing"),
        json!({"result": "no-evidence", "why": "beyond-scope", "passed": 1}),
    );
    supply("2026-08-01");
    assert_has(&result("2026-Q3"), json!({"result": "needs-document", "document": "not-valid"}));
    supply("");
    assert_has(&result("2026-Q3"), json!({"result": "pass", "document": "supplied"}));
    assert_has(&result("2026-Q2"), json!({"result": "no-evidence"}));
}

#[test]
fn an_undecided_incident_is_open_and_one_judged_immaterial_is_no_evidence() {
    let operator = Operator::founded(FOUNDED);
    for (judgement, expected) in [(",,", "open"), ("CRO,No,No", "no-evidence")] {
        operator
            .at(AFTER)
            .load(
                "incidents",
                &format!("Id,Title,Became aware,Decided by,Material,Serious\nI1,T,2026-07-15,{judgement}"),
            )
            .unwrap();
        let report = operator.at(AFTER).pack("2026-Q3").report;
        assert_eq!(["cps-notify-72h", "eu-report"].map(|id| results(&report)[id]), [expected; 2]);
    }
}

#[test]
fn a_classification_decides_which_duties_bind_and_from_when() {
    let operator = Operator::founded(FOUNDED);
    operator.at(JULY).import(&[run("r1")]).unwrap();
    let under = |risk: &str, period| {
        let later = operator.at("2027-07-01T00:00:00Z");
        later.load("systems", &format!("Agent,Role,Risk class\nbilling,Deployer,{risk}")).unwrap();
        later.pack(period).report
    };
    let report = under("Minimal", "2026-Q3");
    assert!(results(&report).iter().all(|(id, result)| id.starts_with("cps-") || *result == "not-applicable"));
    let report = under("High-risk", "2026-Q3");
    assert_has(control(&report, "eu-logging"), json!({"result": "not-applicable", "why": "binds-no-system"}));
    assert_has(control(&report, "eu-retain-deployer"), json!({"passed": 1, "readiness": true}));
    assert_has(control(&under("High-risk", "2028-Q1"), "eu-monitor"), json!({"readiness": false}));
    assert_has(control(&under("\"High-risk, Annex I\"", "2028-Q1"), "eu-monitor"), json!({"readiness": true}));
}

#[test]
fn an_overseer_must_be_named_throughout() {
    let operator = Operator::founded(FOUNDED);
    let later = operator.at(AFTER);
    later.load("systems", "Agent,Overseer\nbilling,").unwrap();
    later.load("systems", "Agent,Overseer,In effect from\nbilling,Pat,2026-08-01").unwrap();
    assert_eq!(
        ["2026-Q3", "2026-08"].map(|period| control(&later.pack(period).report, "eu-oversight")["passed"].clone()),
        [0, 1]
    );
}

#[test]
fn a_signal_passes_only_if_it_is_decided_in_time() {
    let operator = Operator::founded(FOUNDED);
    let failed = |id| recorder().sign(with(whole(id), 3, "status", json!("error")));
    operator.at(JULY).import(&[failed("prompt"), failed("slow")]).unwrap();
    operator.at("2026-07-20T10:00:00Z").dismiss(operator.seq_of("prompt"));
    operator.at("2026-07-20T10:00:01Z").dismiss(operator.seq_of("slow"));
    let expected =
        json!({"passed": 1, "exceptions": {"decided-late": {"entries": operator.seq_of("slow").to_string()}}});
    assert_has(control(&operator.at(AFTER).pack("2026-Q3").report, "cps-incidents"), expected);
}

#[test]
fn related_frameworks_get_no_results_of_their_own() {
    let issued = Operator::holding(&[run("r1")]).pack("2026-Q3");
    assert_eq!(results(&issued.report).len(), 46);
    for clause in ["A.6.2.8", "MEASURE 2.8", "CC2.1", "eu-logging: exception"] {
        assert!(issued.pack.text("index.html").contains(clause), "{clause}");
    }
}

fn identification(id: &str, report: Value) -> Value {
    recorder().sign(with(whole(id), 2, "output", json!({"biometric": report})))
}

fn rename(events: Value, agent: &str) -> Vec<Value> {
    let mut events = with(serde_json::from_value(events).unwrap(), 0, "name", json!(agent));
    events.iter_mut().for_each(|event| drop(event.as_object_mut().unwrap().remove("_hash")));
    events
}

fn results(report: &Value) -> BTreeMap<&str, &str> {
    let controls = report["controls"].as_array().unwrap().iter();
    controls.map(|control| (control["id"].as_str().unwrap(), control["result"].as_str().unwrap())).collect()
}

fn count(results: &BTreeMap<&str, &str>, prefix: &str) -> usize {
    results.keys().filter(|id| id.starts_with(prefix)).count()
}

const FOUNDED: &str = "2026-01-01T00:00:00Z";
const AFTER: &str = "2026-10-10T00:00:00Z";
const ON_PAPER: [&str; 10] = [
    "eu-instructions",
    "eu-retain-financial",
    "eu-postmarket",
    "cps-board",
    "cps-technology",
    "cps-controls",
    "cps-bcp",
    "cps-provider-policy",
    "cps-register-submit",
    "cps-audit",
];
/// Their rules test only a part of the requirement.
const SUPPORTED: [&str; 7] = [
    "eu-logging",
    "eu-log-postmarket",
    "eu-oversight",
    "eu-retain-provider",
    "eu-retain-deployer",
    "cps-profile",
    "cps-critical-register",
];
