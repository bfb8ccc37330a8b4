//! The regulatory clocks, across changes of daylight saving, weekends and holidays.

use chrono_tz::{Australia::Sydney, Europe::Berlin};
use serde_json::{Value, json};

use crate::harness::{assert_has, control, operator::Operator};

#[test]
fn seventy_two_hours_are_counted_in_utc_as_daylight_saving_ends() {
    let operator = Operator::founded_in("2027-04-10T00:00:00Z", Sydney);
    let later = operator.at("2027-04-10T00:00:00Z");
    let notices = ["2027-04-05 15:00,", "2027-04-05 15:01,", ",2027-04-03", "2027-04-05,", ","];
    let rows = (1..).zip(notices).map(|(id, sent)| format!("\n{id},T,2027-04-02 16:00,CRO,Yes,{sent}"));
    later
        .load(
            "incidents",
            &format!(
                "Id,Title,Became aware,Decided by,Material,APRA notified,CPS 234 notice sent{}",
                rows.collect::<String>()
            ),
        )
        .unwrap();
    let report = later.pack("2027-04").report;
    assert_eq!(column(&report, "cps-notify-72h", "due"), ["2027-04-05T05:00:00.000000000Z"; 5]);
    assert_eq!(column(&report, "cps-notify-72h", "state"), ["met", "late", "met", "unclear", "overdue"]);
    assert_has(control(&report, "cps-notify-72h"), json!({"passed": 2, "failed": 2, "open": 1}));
}

#[test]
fn twenty_four_hours_start_at_the_first_breach_of_a_tolerance() {
    let operator = Operator::founded_in("2027-10-02T01:00:00Z", Sydney);
    let during = operator.at("2027-10-02T01:00:00Z");
    during
        .load(
            "operations",
            "Name,Longest disruption (hours),Most data loss (hours),Minimum service level (%)\nPayments,4,1,50",
        )
        .unwrap();
    during.load("incidents", "Id,Title,Became aware,Operation disrupted,Disruption began,Disruption ended,Data lost (hours),Service level on fallback (%)
        long,T,2027-10-02 07:00,Payments,2027-10-02 06:00,,,
        lossy,T,2027-10-02 07:00,Payments,2027-10-02 06:00,2027-10-02 06:30,\"1,5\",80
        within,T,2027-10-02 07:00,Payments,2027-10-02 06:00,2027-10-02 10:00,1,50").unwrap();
    let report = during.pack("2027-10").report;
    assert_eq!(
        column(&report, "cps-notify-24h", "due"),
        ["2027-10-03T00:00:00.000000000Z", "2027-10-02T20:00:00.000000000Z"]
    );
    assert_eq!(
        column(&report, "cps-notify-24h", "stricter_due"),
        [json!("2027-10-02T20:00:00.000000000Z"), Value::Null]
    );
    assert_has(control(&report, "cps-notify-24h"), json!({"result": "open", "population": 2}));
    assert_has(control(&report, "cps-tolerance-watch"), json!({"population": 3, "passed": 1, "failed": 2}));
    assert_eq!(during.unmet_clocks(), ["lossy", "long"]);
}

#[test]
fn an_unmet_clock_shows_whichever_register_its_rule_reads() {
    let operator = Operator::founded("2026-07-01T00:00:00Z");
    let now = operator.at("2026-07-03T00:00:00Z");
    now.add_framework(
        r#"id = "house"
        name = "House rules"
        edition = [{ id = "1", name = "First", from = "2026-01-01" }]
        [[control]]
        id = "house-reported"
        title = "Reviews are reported"
        cite.1 = "rule 1"
        requirement = "Senior management hears of a review within ten days."
        [[control.rule]]
        deadline = { of.register = "review", from = "reviewed_at", done = ["reported_on"], limit.days = 10 }"#,
    );
    now.load("reviews", "Type,Reviewer,Reviewed\nControl test,Ann,2026-07-02").unwrap();
    assert_eq!(now.unmet_clocks(), ["Control test · Ann · 2026-07-02"]);
}

#[test]
fn twenty_business_days_skip_weekends_and_holidays_and_count_in_the_period_in_which_they_end() {
    let operator = Operator::founded_in("2027-02-01T00:00:00Z", Sydney);
    let later = operator.at("2027-02-01T00:00:00Z");
    later.load("holidays", "Day,Name\n2026-12-25,Christmas\n2026-12-28,Boxing Day\n2027-01-01,New Year").unwrap();
    later
        .load(
            "agreements",
            "Id,Provider,Signed,Critical operations,APRA notified
        A1,P,2026-12-11,Payments,2027-01-13T12:59:59Z
        A2,P,2026-12-11,Payments,2027-01-13T13:00:00Z
        A3,P,2026-12-11,none,",
        )
        .unwrap();
    for period in ["2026-Q4", "2027-Q1"] {
        let report = later.pack(period).report;
        assert_eq!(column(&report, "cps-notify-20bd", "due"), ["2027-01-13"; 2]);
        assert_eq!(column(&report, "cps-notify-20bd", "state"), ["met", "late"]);
    }
    assert_eq!(control(&later.pack("2027-02").report, "cps-notify-20bd")["result"], "no-evidence");
}

#[test]
fn article_73_takes_the_shortest_limit_and_flags_a_report_in_the_gap() {
    let operator = Operator::founded_in("2028-04-10T00:00:00Z", Berlin);
    let later = operator.at("2028-04-10T00:00:00Z");
    let reports = [
        ("Death; Critical infrastructure", "2028-03-18T22:59:59Z"),
        ("Widespread infringement", "2028-03-18T23:00:00Z"),
        ("Death", "2028-03-26T21:59:59Z"),
        ("Death", "2028-03-28"),
        ("Health", "2028-03-31T21:59:59Z"),
        ("", "2028-03-31T22:00:00Z"),
    ];
    let rows = (1..).zip(reports).map(|(id, (harm, sent))| format!("\n{id},T,2028-03-16 14:00,CRO,Yes,{harm},{sent}"));
    later
        .load(
            "incidents",
            &format!(
                "Id,Title,Became aware,Decided by,Serious,Kind of harm,Authority told{}",
                rows.collect::<String>()
            ),
        )
        .unwrap();
    let report = later.pack("2028-03").report;
    let of = |member| Value::from(column(&report, "eu-report", member));
    assert_eq!(of("due"), json!(["2028-03-18", "2028-03-18", "2028-03-26", "2028-03-26", "2028-03-31", "2028-03-31"]));
    assert_eq!(of("moved_to"), json!(["2028-03-20", "2028-03-20", "2028-03-27", "2028-03-27", null, null]));
    assert_eq!(of("state"), json!(["met", "in-gap", "met", "late", "met", "late"]));
}

#[test]
fn a_clock_that_started_in_the_period_before_counts_when_it_falls_due() {
    let operator = Operator::founded("2026-07-10T00:00:00Z");
    let later = operator.at("2026-07-10T00:00:00Z");
    later
        .load(
            "incidents",
            "Id,Title,Became aware,Decided by,Material\nI1,T,2026-06-29 12:00,CRO,Yes\nI2,T,2026-06-27 12:00,CRO,Yes",
        )
        .unwrap();
    assert_has(
        control(&later.pack("2026-07").report, "cps-notify-72h"),
        json!({"result": "exception", "population": 1}),
    );
}

fn column(report: &Value, id: &str, member: &str) -> Vec<Value> {
    control(report, id)["clocks"].as_array().unwrap().iter().map(|clock| clock[member].clone()).collect()
}
