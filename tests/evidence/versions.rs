//! Several records under one id: which of them counts, and which are conflicts.

use serde_json::{Value, json};

use crate::{
    harness::{
        assert_has, control,
        operator::Operator,
        runs::{AUGUST, JULY, JUNE, recorder, rival, run, running, stranger, tampered, whole, with},
    },
    support::records::{events, unsigned, with_hmac},
};

#[test]
fn a_finished_run_supersedes_its_running_download_in_either_order() {
    let (early, late) = (recorder().sign(running("r1")), run("r1"));
    assert_eq!(standings(&[early.clone(), late.clone()]), ["copy", "counted"]);
    assert_eq!(standings(&[late.clone(), early.clone()]), ["counted", "copy"]);
    let report = Operator::holding(&[early, late]).pack("2026-Q3").report;
    assert_has(&report["totals"], json!({"runs": 1, "copies": 1, "conflicts": 0, "unfinished": 0}));
}

#[test]
fn of_copies_under_several_keys_the_trusted_one_counts() {
    let copies = [stranger().sign(whole("r1")), run("r1"), with_hmac(whole("r1"), "secret")];
    assert_eq!(standings(&copies), ["copy", "counted", "copy"]);
}

#[test]
fn an_unsigned_extension_does_not_displace_the_signed_run() {
    let (signed, extension) = (recorder().sign(running("r1")), unsigned(whole("r1")));
    assert_eq!(standings(&[signed.clone(), extension.clone()]), ["contested", "conflict"]);
    assert_eq!(standings(&[extension.clone(), signed.clone()]), ["conflict", "contested"]);
    let report = Operator::holding(&[signed, extension]).pack("2026-Q3").report;
    assert_has(&report["totals"], json!({"runs": 1, "unfinished": 1}));
}

#[test]
fn two_contents_under_one_id_are_both_kept_as_one_run_and_a_conflict() {
    let operator = Operator::holding(&[run("r1")]);
    assert_has(&operator.import(&[recorder().sign(rival("r1"))]), json!({"new": 1, "conflicts": 1}));
    let issued = operator.pack("2026-Q3");
    assert_eq!(issued.pack.column("standing"), ["contested", "conflict"]);
    assert_has(&issued.report["totals"], json!({"runs": 1, "conflicts": 1}));
    assert_eq!(control(&issued.report, "eu-logging")["exceptions"]["conflicting-content"]["count"], 2);
}

#[test]
fn two_endings_of_one_running_download_conflict() {
    let records = [running("r1"), whole("r1"), rival("r1")].map(|events| recorder().sign(events));
    assert_eq!(standings(&records), ["copy", "contested", "conflict"]);
}

#[test]
fn a_conflict_across_periods_shows_in_both_packs() {
    let operator = Operator::holding(&[recorder().run("r1", "billing", JUNE), run("r1")]);
    for period in ["2026-Q2", "2026-Q3"] {
        assert_eq!(operator.pack(period).pack.column("standing"), ["contested"], "{period}");
    }
    assert_eq!(operator.pack("2026").pack.column("standing"), ["contested", "conflict"]);
}

#[test]
fn a_conflict_across_agents_shows_in_both_packs_without_the_other_name() {
    let operator = Operator::holding(&["agent-one", "agent-two"].map(|agent| recorder().run("r1", agent, JULY)));
    for (agent, other) in [("agent-one", "agent-two"), ("agent-two", "agent-one")] {
        let pack = operator.pack(&format!("2026-Q3 --agent {agent}")).pack;
        assert_eq!(pack.column("standing"), ["contested"]);
        assert_eq!(pack.files_holding(other), [""; 0]);
    }
}

#[test]
fn a_rival_in_another_period_does_not_make_one_id_two_runs() {
    let operator = Operator::holding(&[run("r1"), recorder().run("r1", "billing", JUNE), recorder().sign(rival("r1"))]);
    assert_has(&operator.pack("2026-Q3").report["totals"], json!({"runs": 1, "conflicts": 1}));
}

#[test]
fn forty_earlier_downloads_of_a_finished_run_are_all_copies() {
    let mut events = whole("r1");
    events.splice(1..1, vec![events[1].clone(); 40]);
    events.iter_mut().enumerate().for_each(|(seq, event)| event["seq"] = json!(seq));
    let downloads = [events.len()].into_iter().chain(1..=40).map(|length| recorder().sign(events[..length].to_vec()));
    let report = Operator::holding(&downloads.collect::<Vec<_>>()).pack("2026-Q3").report;
    assert_has(&report["totals"], json!({"runs": 1, "copies": 40, "conflicts": 0}));
}

#[test]
fn any_mix_of_versions_and_keys_in_any_order_gives_a_valid_pack_and_an_intact_store() {
    for seed in 0..8 {
        let mut random = fastrand::Rng::with_seed(seed);
        let operator = Operator::trusting_nobody();
        let mut steps = ["recorder", "stranger", "secret", "other secret", "import", "import", "import", "import"];
        random.shuffle(&mut steps);
        let mut sealed = 0;
        for step in steps {
            match step {
                "recorder" => drop(operator.trust(&recorder().pem())),
                "stranger" => drop(operator.trust(&stranger().text_records("billing"))),
                "secret" | "other secret" => drop(operator.trust_secret(step)),
                _ => {
                    let records: Vec<_> = (0..15).map(|_| any_version(&mut random)).collect();
                    sealed += operator.import(&records)["new"].as_u64().unwrap();
                }
            }
        }
        println!("seed {seed}: {steps:?}");
        operator.assert_intact();
        operator.pack("2026-Q3 --agent billing --content withheld");
        let totals = ["2026-07", "2026-08"].map(|month| operator.pack(month).report["records"]["total"].as_u64());
        assert_eq!(totals.into_iter().sum::<Option<u64>>(), Some(sealed));
    }
}

fn any_version(random: &mut fastrand::Rng) -> Value {
    let id = format!("r{}", random.u8(..3));
    let (agent, time) =
        [("claims", JULY), ("billing", AUGUST)].get(random.usize(..6)).copied().unwrap_or(("billing", JULY));
    let mut events = with(events(&id, agent, time), 2, "output", json!(random.bool()));
    events.truncate(random.usize(1..=4));
    match random.u8(..9) {
        0 | 1 => recorder().sign(events),
        2 => stranger().sign(events),
        3 => unsigned(events),
        4 => with_hmac(events, "secret"),
        5 => with_hmac(events, "other secret"),
        6 => tampered(recorder().run(&id, agent, time)),
        7 => recorder().receipt(&id, agent, time),
        _ => stranger().receipt(&id, agent, time),
    }
}

/// Imports the records one at a time.
fn standings(records: &[Value]) -> Vec<String> {
    let operator = Operator::new();
    records.chunks(1).for_each(|record| assert_eq!(operator.import(record)["new"], 1));
    operator.assert_intact();
    operator.pack("2026-Q3").pack.column("standing")
}
