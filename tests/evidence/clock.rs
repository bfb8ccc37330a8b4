//! The ledger's own time.

use serde_json::json;

use crate::harness::{
    assert_has,
    operator::Operator,
    runs::{AUGUST, recorder, run, whole},
};

#[test]
fn a_clock_well_behind_the_last_entry_is_an_error_and_seals_nothing() {
    let operator = Operator::founded("2026-10-01T12:00:00Z");
    let error = operator.at("2026-10-01T11:00:00Z").import(&[run("r1")]).unwrap_err().to_string();
    assert!(error.contains("2026-10-01 11:00:00") && error.contains("correct the clock"), "{error}");
    assert_eq!(operator.at("2026-10-01T12:00:00Z").pack("2026-Q3").report["records"]["total"], 0);
}

#[test]
fn a_clock_a_second_behind_reuses_the_last_time() {
    let operator = Operator::founded("2026-10-01T12:00:00Z");
    operator.at("2026-10-01T11:59:59Z").import(&[run("r1")]).unwrap();
    let pack = operator.at("2026-10-02T00:00:00Z").pack("2026-Q3").pack;
    assert_eq!(pack.column("recorded_at"), ["2026-10-01T12:00:00.000000000Z"]);
}

#[test]
fn a_jump_of_over_a_year_needs_confirming() {
    let operator = Operator::founded("2026-10-01T12:00:00Z");
    let error = operator.at("2027-11-01T00:00:00Z").import(&[run("r1")]).unwrap_err().to_string();
    assert!(error.contains("--accept-clock-jump"), "{error}");
    assert_eq!(operator.at("2027-11-01T00:00:00Z").accepting_a_jump().import(&[run("r1")]).unwrap(), 1);
}

#[test]
fn the_command_line_confirms_a_jump_with_a_flag() {
    let operator = Operator::founded("2020-01-01T00:00:00Z");
    operator.run("checkpoint").exits(3).says("--accept-clock-jump");
    operator.run("checkpoint --accept-clock-jump").exits(0);
    operator.assert_intact();
}

#[test]
fn a_run_with_no_time_or_a_future_one_is_placed_by_its_arrival_and_flagged() {
    let mut undated = whole("undated");
    undated.iter_mut().for_each(|event| event["ts_start"] = json!(null));
    let (early, late) = (recorder().sign(undated[..2].to_vec()), recorder().sign(undated));
    let operator = Operator::founded(AUGUST);
    operator.at(AUGUST).import(&[early, recorder().run("future", "billing", "2026-12-01T00:00:00Z")]).unwrap();
    let december = operator.at("2026-12-20T00:00:00Z");
    december.import(&[late]).unwrap();

    assert_has(&december.pack("2026-08").report["totals"], json!({"runs": 2, "undated": 2, "future_dated": 1}));
    assert_eq!(december.pack("2026-12").report["records"]["total"], 0);
}

#[test]
fn a_pack_is_interim_until_the_instant_that_its_period_ends() {
    let operator = Operator::founded(AUGUST);
    for (time, interim) in [("2026-09-30T23:59:59.999999999Z", true), ("2026-10-01T00:00:00.000000000Z", false)] {
        assert_has(&operator.at(time).pack("2026-Q3").report, json!({"interim": interim, "as_at": time}));
    }
}
