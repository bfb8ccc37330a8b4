//! What falls inside a pack, and what must stay out of it.

use serde_json::json;

use crate::{
    harness::{
        assert_has, control,
        forger::{leaf, root},
        operator::Operator,
        runs::{JULY, JUNE, brief_runs, recorder, run, tampered},
    },
    support::Sandbox,
};

#[test]
fn ten_thousand_and_one_records_all_arrive_and_the_root_recomputes() {
    let operator = Operator::new();
    assert_eq!(operator.import(&brief_runs(10_001))["new"], 10_001);
    let issued = operator.pack("2026-Q3");
    assert_has(&issued.report["totals"], json!({"records": {"total": 10_001, "valid": 10_001}, "runs": 10_001}));
    assert!(issued.pack.column("run_id").into_iter().eq((0..10_001).map(|number| format!("r{number}"))));
    assert_eq!(issued.pack.lines("records/").count(), 10_001);
    let leaves: Vec<_> = issued.pack.lines("ledger/headers-").map(leaf).collect();
    assert_eq!(issued.report["checkpoint"]["root"], root(&leaves));
}

#[test]
fn nothing_from_another_workspace_period_or_agent_is_in_a_pack() {
    let mut operator = Operator::holding(&[
        run("wanted"),
        recorder().run("MARKER-period", "billing", JUNE),
        tampered(recorder().run("MARKER-failed", "billing", JUNE)),
        recorder().run("MARKER-run", "MARKER-agent", JULY),
        recorder().receipt("MARKER-receipt", "MARKER-agent", JULY),
    ]);
    assert_ne!(operator.pack("2026 --agent MARKER-agent --challenge MARKER").pack.files_holding("MARKER"), [""; 0]);
    operator.run("init --name MARKER-workspace").exits(0);
    operator.write_lines("other.jsonl", &[run("MARKER-tenant"), run("wanted")]);
    operator.run("import other.jsonl --workspace MARKER-workspace").exits(0).says("2 new");

    operator.0.environment.push(("TICKMARK_WORKSPACE".into(), "Acme".into()));
    let issued = operator.pack("2026-Q3 --agent billing");
    assert_eq!(issued.pack.column("run_id"), ["wanted"]);
    assert_eq!(issued.pack.files_holding("MARKER"), [""; 0]);
    assert_eq!(issued.report["totals"]["failed_outside"], 1);
}

#[test]
fn a_mistyped_agent_or_period_gives_no_pack() {
    let operator = Operator::holding(&[run("r1")]);
    operator.run("pack --period 2026-Q3 --agent biling --out pack.zip").exits(3).says("\"biling\"");
    operator.run("pack --period 2026-Q5 --out pack.zip").exits(3).says("2026-Q5");
    assert!(!operator.path("pack.zip").exists());
}

#[test]
fn adjacent_periods_share_and_lose_nothing_to_the_nanosecond() {
    let times = [
        "2026-06-30T23:59:59.999999999Z",
        "2026-07-01T00:00:00.000000000Z",
        "2026-08-01T12:00:00.123456789Z",
        "2026-09-30T23:59:59.999999999Z",
        "2026-10-01T00:00:00.000000000Z",
    ];
    let operator = Operator::holding(&times.map(|time| recorder().run(time, "billing", time)));
    for (period, inside) in [("2026-Q2", 0..1), ("2026-Q3", 1..4), ("2026-07-01..2026-09-30", 1..4), ("2026-Q4", 4..5)]
    {
        let pack = operator.pack(period).pack;
        assert_eq!(pack.column("at"), times[inside.clone()], "{period}");
        assert_eq!(pack.column("started_at"), times[inside], "{period}");
    }
}

#[test]
fn sydney_s_quarter_is_the_same_under_any_server_zone() {
    let (start, end) = ("2026-09-30T14:00:00.000000000Z", "2026-12-31T13:00:00.000000000Z");
    let times = ["2026-09-30T13:59:59.999999999Z", start, "2026-12-31T12:59:59.999999999Z", end];
    let mut operator = Operator::init(Sandbox::new(), "--timezone Australia/Sydney");
    operator.import(&times.map(|time| recorder().run(time, "billing", time)));
    for zone in ["UTC", "America/Los_Angeles", "Pacific/Kiritimati"] {
        operator.0.environment.push(("TZ".into(), zone.into()));
        let issued = operator.pack("2026-Q4");
        assert_has(&issued.report["period"], json!({"start": start, "end": end}));
        assert_eq!(issued.pack.column("at"), times[1..3]);
        assert_eq!(issued.report["totals"]["days"], json!({"2026-10-01": 1, "2026-12-31": 1}));
    }
}

#[test]
fn withheld_content_leaves_every_result_and_no_prompt() {
    let operator = Operator::holding(&[run("r1"), run("r2"), tampered(run("r3"))]);
    let (full, withheld) = (operator.pack("2026-Q3"), operator.pack("2026-Q3 --content withheld"));
    assert_eq!(full.pack.files_holding("prompt of").len(), 1);
    assert_eq!(withheld.pack.files_holding("prompt of"), [""; 0]);
    assert_eq!(withheld.pack.files_holding("\"u1\""), [""; 0]);
    assert_eq!(withheld.pack.text("population.csv"), full.pack.text("population.csv"));
    assert_has(control(&withheld.report, "eu-log-risk"), json!({"result": "pass", "passed": 2, "asserted": 2}));

    let verify = "verify pack.zip --trust workspace.pem --trust-records source.txt";
    let report = operator.run(&format!("{verify} --json")).exits(0).json();
    assert_has(&report["records"], json!({"total": 3, "valid": 2, "withheld": 3, "confirmed": 0}));
    operator.run(verify).says("3 records asserted by the operator");
}
