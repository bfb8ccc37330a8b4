//! The operator holds the key, and signs a pack that is not true.

use serde_json::{Value, json};

use crate::{
    harness::{
        assert_has,
        forger::{Entry, Forger},
        runs::{recorder, stranger, tampered, whole, with},
    },
    support::records::sha256,
};

#[test]
fn the_forger_with_no_edit_gives_valid_and_the_same_checkpoints() {
    let mut forger = Forger::new();
    let honest = forger.pack.json("manifest.json");
    let report = forger.rebuild().sign().verify().exits(0).json();
    assert_has(&report, json!({"verdict": "valid", "totals": {"runs": 7, "receipts": 1, "conflicts": 1}}));
    assert_eq!(forger.pack.json("manifest.json"), honest);
}

#[test]
fn dropping_a_text() {
    let (mut forger, seq) = forger_at("r2");
    forger.entries[seq].text = None;
    let message = forger.write_shards().sign().assert_invalid("record", format!("entry {seq}"));
    assert_eq!(message, "in scope, but the text is missing");
}

#[test]
fn dropping_a_record_s_facts_and_text() {
    let (mut forger, seq) = forger_at("r2");
    (forger.entries[seq].facts, forger.entries[seq].text) = (None, None);
    forger.write_shards().sign().assert_invalid("scope", format!("entry {seq}"));
}

#[test]
fn closing_the_facts_of_a_trusted_key() {
    let mut forger = Forger::new();
    let seq = forger.entries.iter().position(|entry| entry.header["kind"] == "key").unwrap();
    forger.entries[seq].facts = None;
    forger.write_shards().sign().assert_invalid("scope", format!("entry {seq}"));
}

#[test]
fn dropping_an_entry() {
    let (mut forger, seq) = forger_at("r2");
    forger.entries.remove(seq);
    assert_eq!(forger.write_shards().sign().assert_invalid("ledger", format!("entry {seq}")), "missing");
}

#[test]
fn dropping_the_last_one_four_or_all_entries() {
    let size = Forger::new().entries.len();
    for kept in [size - 1, size - 4, 0] {
        let mut forger = Forger::new();
        forger.entries.truncate(kept);
        let place = if kept == size - 1 { format!("entry {kept}") } else { format!("entries {kept}-{}", size - 1) };
        assert_eq!(forger.write_shards().sign().assert_invalid("ledger", place), "missing");
    }
}

#[test]
fn dropping_the_tail_and_signing_a_checkpoint_for_the_rest() {
    let (mut forger, seq) = forger_at("r4");
    forger.entries.truncate(seq + 1);
    forger.rebuild().sign().assert_invalid("ledger", format!("entry {seq}"));
}

#[test]
fn dropping_two_adjacent_shards_names_the_whole_range() {
    let (mut forger, seq) = forger_at("r2");
    let first = seq & !1;
    let ranges = [first, first + 2].map(|first| format!("{first:09}-{:09}", first + 1));
    forger.write_shards().sign().pack.files.retain(|name, _| !ranges.iter().any(|range| name.contains(range)));
    let range = format!("entries {first}-{}", first + 3);
    forger.verify().exits(1).says(&format!("missing ({range})"));
    forger.sign().assert_invalid("ledger", range);
}

#[test]
fn editing_a_figure_in_the_manifest() {
    for (path, value) in [
        ("totals.records.total", json!(8)),
        ("totals.runs", json!(6)),
        ("totals.errored", json!(0)),
        ("totals.agents.billing.runs", json!(6)),
        ("period.end", json!("2026-07-02T00:00:00.000000000Z")),
        ("as_at", json!("2026-10-01T00:00:00.000000000Z")),
        ("interim", json!(true)),
        ("workspace.name", json!("Other")),
    ] {
        let (mut forger, pointer) = (Forger::new(), format!("/{}", path.replace('.', "/")));
        forger.pack.edit_json("manifest.json", |manifest| *manifest.pointer_mut(&pointer).unwrap() = value);
        forger.sign().assert_invalid("manifest", format!("manifest.json, {path}"));
    }
}

#[test]
fn editing_a_control_result() {
    let mut forger = Forger::new();
    forger.pack.edit_json("controls.json", |file| {
        let mut controls = file["controls"].as_array_mut().unwrap().iter_mut();
        controls.find(|control| control["id"] == "eu-logging").unwrap()["result"] = json!("pass");
    });
    forger.sign().assert_invalid("controls", "controls.json, controls[eu-logging].result");
}

#[test]
fn editing_a_population_row() {
    let mut forger = Forger::new();
    forger.pack.replace("population.csv", ",r3,", ",r9,");
    forger.sign().assert_invalid("population", "population.csv, line 4");
}

#[test]
fn editing_a_framework_file() {
    let mut forger = Forger::new();
    forger.pack.replace("frameworks/eu-ai-act.toml", "months = 6", "months = 1");
    forger.sign().assert_invalid("controls", "frameworks/eu-ai-act.toml");
}

#[test]
fn narrowing_the_period_s_bounds_under_its_name() {
    let mut forger = Forger::new();
    let closing = forger.entries.len() - 1;
    forger.entries[closing].facts.as_mut().unwrap()["entry"]["pack"]["period"]["end"] =
        json!("2026-07-02T00:00:00.000000000Z");
    forger.rebuild().sign().assert_invalid("scope", format!("entry {closing}"));
}

#[test]
fn editing_a_record() {
    let (mut forger, seq) = forger_at("r2");
    let edited = tampered(recorder().sign(whole("r2")));
    forger.entries[seq].text = Some(edited.to_string());
    forger.write_shards().sign().assert_invalid("record", format!("entry {seq}"));

    swap_text(&mut forger.entries[seq], &edited);
    forger.write_shards().sign().assert_invalid("ledger", format!("entry {seq}"));
    forger.rebuild().sign().assert_invalid("record", format!("entry {seq}"));
}

#[test]
fn swapping_in_a_record_under_another_signature() {
    let (mut forger, seq) = forger_at("r2");
    swap_text(&mut forger.entries[seq], &stranger().sign(whole("r2")));
    forger.rebuild().sign().assert_invalid("record", format!("entry {seq}"));
}

#[test]
fn backdating_a_header_out_of_the_period() {
    let (mut forger, seq) = forger_at("r2");
    let entry = &mut forger.entries[seq];
    (entry.header["at"], entry.facts, entry.text) = (json!("2026-06-01T00:00:00.000000000Z"), None, None);
    let size = forger.entries.len();
    forger.write_shards().sign().assert_invalid("checkpoint", format!("size {size}"));
}

#[test]
fn rebuilding_around_a_false_header() {
    for (member, value, check) in [
        ("at", json!("2026-07-01T00:00:00.000000000Z"), "record"),
        ("recorded_at", json!("2026-07-16T00:00:00.000000000Z"), "ledger"),
        ("agent", json!(sha256("another agent")), "record"),
        ("kind", json!("failed"), "ledger"),
    ] {
        let (mut forger, seq) = forger_at("r2");
        forger.entries[seq].header[member] = value;
        forger.rebuild().sign().assert_invalid(check, format!("entry {seq}"));
    }
}

#[test]
fn misstating_facts() {
    let (mut forger, seq) = forger_at("failed");
    forger.entries[seq].record()["facts"]["errored"] = json!(false);
    let message = forger.rebuild().sign().assert_invalid("record", format!("entry {seq}"));
    assert_eq!(message, "the facts are not those that the record gives");
}

#[test]
fn misstating_an_outcome() {
    let as_failed = json!({"failed": {"check": "signature", "place": null}});
    for (id, outcome, kind) in
        [("failed", as_failed, "failed"), ("c1", json!({"unchecked": "no-trusted-key"}), "receipt")]
    {
        let (mut forger, seq) = forger_at(id);
        forger.entries[seq].record()["outcome"] = outcome;
        forger.entries[seq].header["kind"] = json!(kind);
        let message = forger.rebuild().sign().assert_invalid("record", format!("entry {seq}"));
        assert!(message.starts_with("the ledger says"), "{message}");
    }
}

#[test]
fn refuting_a_good_run_with_a_later_entry() {
    let (mut forger, seq) = forger_at("failed");
    forger.append(recheck(&forger, seq, "refuted", json!({"failed": {"check": "signature", "place": null}})));
    forger.rebuild().sign().assert_invalid("record", format!("entry {seq}"));
}

#[test]
fn linking_two_different_runs_as_versions() {
    let (mut forger, seq) = forger_at("failed");
    forger.entries[seq].header["about"] = json!(forger.seq("r1"));
    forger.entries[seq].record()["link"] = json!("within");
    forger.rebuild().sign().assert_invalid("record", format!("entry {seq}"));
}

#[test]
fn passing_a_conflict_off_as_a_copy() {
    let (mut forger, seq) = forger_at("disputed");
    let rival = forger.entries.iter_mut().find(|entry| entry.header["about"] == seq).unwrap();
    rival.record()["link"] = json!("within");
    forger.rebuild().sign().assert_invalid("record", format!("entry {seq}"));
}

#[test]
fn counting_a_run_twice_gives_one_run_and_a_conflict_however_it_is_linked() {
    for way in ["unlinked", "about another period's run", "as a failure that a recheck clears"] {
        let (mut forger, seq) = forger_at("r2");
        let (mut again, mut cleared) = (forger.entries[seq].clone(), None);
        if way.starts_with("about") {
            again.header["about"] = json!(forger.entries.iter().position(|entry| entry.header["kind"] == "run"));
            again.record()["link"] = json!("conflicts");
        } else if way.starts_with("as a failure") {
            cleared = Some(again.record()["outcome"].take());
            again.record()["outcome"] = json!({"failed": {"check": "signature", "place": null}});
            again.header["kind"] = json!("failed");
        }
        let again = forger.append(again);
        if let Some(outcome) = cleared {
            forger.append(recheck(&forger, again, "recheck", outcome));
        }
        // The forger copies out each figure that the verifier gives, until the totals agree.
        forger.rebuild();
        loop {
            let fault = forger.sign().verify().exits(1).json()["faults"][0].take();
            let Some(path) = fault["place"].as_str().unwrap().strip_prefix("manifest.json, ") else { break };
            let given: Value = fault["message"].as_str().unwrap().rsplit(' ').next().unwrap().parse().unwrap();
            let pointer = format!("/{}", path.replace('.', "/"));
            forger.pack.edit_json("manifest.json", |manifest| *manifest.pointer_mut(&pointer).unwrap() = given);
        }
        assert_has(
            &forger.pack.json("manifest.json")["totals"],
            json!({"records": {"total": 10}, "runs": 7, "conflicts": 2}),
        );
    }
}

#[test]
fn making_a_run_a_conflict_with_an_entry_that_is_no_record() {
    let (mut forger, seq) = forger_at("r2");
    forger.entries[seq].header["about"] = json!(0);
    forger.entries[seq].record()["link"] = json!("conflicts");
    forger.rebuild().sign().assert_invalid("ledger", format!("entry {seq}"));
}

#[test]
fn adding_a_record_that_no_entry_accounts_for() {
    let (mut forger, seq) = forger_at("r2");
    let extra = recorder().sign(with(whole("r9"), 0, "input", json!("never sealed")));
    *forger.entries[seq | 1].text.as_mut().unwrap() += &format!("\n{extra}");
    let place = format!("the records of entries {}-{}", seq & !1, seq | 1);
    forger.write_shards().sign().assert_invalid("record", place);
}

#[test]
fn adding_a_signed_stray_file() {
    for name in ["summary.pdf", "population-2.csv", "frameworks/extra.toml", "records/000000900-000000901.jsonl"] {
        let mut forger = Forger::new();
        forger.pack.files.insert(name.into(), b"All is well.".into());
        forger.sign().assert_invalid("files", name);
    }
}

#[test]
fn an_unknown_header_version_is_unverified() {
    let (mut forger, seq) = forger_at("r2");
    forger.entries[seq].header["v"] = json!(99);
    forger.entries[seq].header["later"] = json!(true);
    let ran = forger.rebuild().sign().verify().exits(2).says(&format!("entry {seq}: the header has version 99"));
    assert_eq!(ran.json()["verdict"], "unverified");
}

fn forger_at(id: &str) -> (Forger, usize) {
    let forger = Forger::new();
    let seq = forger.seq(id);
    (forger, seq)
}

fn swap_text(entry: &mut Entry, record: &Value) {
    entry.record()["text"] = json!(sha256(record.to_string()));
    entry.text = Some(record.to_string());
}

fn recheck(forger: &Forger, about: usize, kind: &str, outcome: Value) -> Entry {
    let mut header = forger.entries[0].header.clone();
    (header["kind"], header["about"]) = (json!(kind), json!(about));
    Entry { header, facts: Some(json!({"entry": {"recheck": outcome}, "salt": "00".repeat(16)})), text: None }
}
