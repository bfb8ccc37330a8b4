//! Someone with access to the database, but not to the key.

use std::fs;

use serde_json::json;

use crate::harness::{
    assert_has,
    forger::assert_invalid,
    operator::Operator,
    runs::{JULY, brief_runs, recorder, run},
};

#[test]
fn edited_facts_are_named_and_never_packed() {
    let (operator, seq) = store();
    operator.tamper(&format!("UPDATE entries SET facts = replace(facts, 'billing', 'other') WHERE seq = {seq}"));
    assert_caught(&operator, &format!("entry {seq}: the facts do not match the header"));
}

#[test]
fn a_swapped_text_is_named_and_never_packed() {
    let (operator, seq) = store();
    operator
        .tamper(&format!("UPDATE texts SET body = (SELECT body FROM texts WHERE seq = {seq} + 1) WHERE seq = {seq}"));
    assert_caught(&operator, &format!("entry {seq}: the text is not the one that was sealed"));
}

#[test]
fn a_deleted_text_is_named_and_never_packed() {
    let (operator, seq) = store();
    operator.tamper(&format!("DELETE FROM texts WHERE seq = {seq}"));
    assert_caught(&operator, &format!("entry {seq}: the text is missing"));
}

/// Such a pack would report under the retention controls that the record is still held.
#[test]
fn a_deleted_text_stops_a_pack_that_withholds_content_too() {
    let (operator, seq) = store();
    operator.tamper(&format!("DELETE FROM texts WHERE seq = {seq}"));
    operator.run("pack --period 2026-Q3 --content withheld --out pack.zip").exits(1).says(&format!("entry {seq}"));
}

#[test]
fn deleted_entries_are_named_and_never_packed() {
    let (operator, seq) = store();
    operator.tamper(&format!("DELETE FROM entries WHERE seq IN ({seq}, {seq} + 1)"));
    assert_caught(&operator, &format!("entries {seq}-{}: missing", seq + 1));
}

#[test]
fn a_header_moved_to_another_period_is_caught_and_never_packed() {
    let (operator, seq) = store();
    operator
        .tamper(&format!("UPDATE entries SET header = replace(header, '2026-07-15', '2026-06-15') WHERE seq = {seq}"));
    operator.run("check").exits(1).says(&format!("entry {seq}: the header's time is not the record's"));
    assert_no_pack(&operator, "one of them was changed");
}

#[test]
fn a_cut_tail_stops_checks_packs_and_imports() {
    let (operator, _) = store();
    operator.tamper("DELETE FROM entries WHERE seq = (SELECT MAX(seq) FROM entries)");
    assert_caught(&operator, "removed at the end");
    operator.run("import records.jsonl").exits(1).says("the stored head");
}

#[test]
fn a_head_with_a_wrong_signature_is_never_built_on() {
    let (operator, _) = store();
    let mut head: serde_json::Value = operator.column::<String>("SELECT head FROM workspaces")[0].parse().unwrap();
    head["checkpoint"]["signature"] = json!("00".repeat(64));
    operator.tamper(&format!("UPDATE workspaces SET head = '{head}'"));
    assert_caught(&operator, "the stored head: is not signed by the workspace's key");
}

#[test]
fn a_deleted_checkpoint_is_noticed_even_after_later_ones() {
    let (operator, _) = store();
    operator.run("checkpoint").exits(0);
    operator.tamper("DELETE FROM checkpoints");
    assert_caught(&operator, "table checkpoints");
    operator.run("check").exits(1).says("that the signed head counts");
}

#[test]
fn an_edited_index_is_named() {
    for (table, change) in [("records", "identity = 1"), ("records", "depends_on = 2"), ("entries", "about = 0")] {
        let (operator, seq) = store();
        operator.tamper(&format!("UPDATE {table} SET {change} WHERE seq = {seq}"));
        operator.run("check").exits(1).says(&format!("entry {seq}: its row in {table} is missing or changed"));
    }
}

/// The builder must not sign what `verify` will call INVALID.
#[test]
fn a_key_hidden_from_the_index_does_not_lead_to_a_pack_that_fails() {
    let operator = Operator::new();
    operator.tamper("UPDATE entries SET kind = 'hidden' WHERE kind = 'key'");
    operator.write_lines("receipt.json", &[recorder().receipt("c1", "billing", JULY)]);
    operator.run("import receipt.json");
    operator.run("check").exits(1).says("its row in entries is missing or changed");
    if operator.run("pack --period 2026-Q3 --out pack.zip").code == Some(0) {
        operator.valid_pack("pack.zip");
    }
}

/// The ledger is append-only, so a run that was sealed twice must not stop that period's packs for good.
#[test]
fn a_row_hidden_from_the_index_does_not_let_a_run_count_twice() {
    let operator = Operator::holding(&[run("r1")]);
    operator.tamper("DELETE FROM records");
    operator.run("check").exits(1).says("its row in records is missing or changed");
    operator.run("import records.jsonl");
    assert_has(&operator.pack("2026-Q3").report["totals"], json!({"runs": 1, "conflicts": 1}));
}

#[test]
fn an_edited_copy_of_an_issued_pack_is_named() {
    let operator = Operator::holding(&[run("r1")]);
    operator.pack("2026-Q3");
    let kept = fs::read_dir(operator.path("data/packs")).unwrap().next().unwrap().unwrap();
    fs::write(kept.path(), "other").unwrap();
    operator.run("check").exits(1).says(kept.file_name().to_str().unwrap()).says("is not the pack that was issued");
}

#[test]
fn a_rolled_back_database_stops_until_the_restore_is_accepted_and_then_packs_report_the_gap() {
    let operator = Operator::holding(&[run("r1")]);
    let size = || operator.integers("SELECT COUNT(*) FROM entries")[0];
    let backed_up = size();
    operator.keep_tables();
    operator.import(&[run("r2"), run("r3")]);
    operator.run("checkpoint --out kept.json").exits(0);
    let (lost, kept) = (size() - backed_up, operator.integers("SELECT MAX(size) FROM checkpoints")[0]);
    operator.roll_tables_back();

    assert_caught(&operator, "rolled back");
    operator.run("import records.jsonl").exits(1).says("accept-restore");
    operator.run("accept-restore").exits(0).says("Recorded the gap");
    operator.run("accept-restore").exits(0).says("nothing was changed");
    assert_eq!(operator.import(&[run("r2"), run("r3")])["new"], 2);
    operator.assert_intact();
    assert_has(&operator.pack("2026-Q3").report["totals"], json!({"runs": 3, "entries_lost": lost}));
    let since = operator.run("verify pack.zip --trust workspace.pem --since kept.json --json");
    assert_invalid(since, "history", &format!("the kept checkpoint of size {kept}"));
}

#[test]
fn a_head_file_that_a_crash_left_behind_is_caught_up() {
    let operator = Operator::holding(&[run("r1")]);
    operator.copy("data/heads", "earlier-heads");
    operator.keep_tables();
    operator.import(&[run("r2")]);
    operator.copy("earlier-heads", "data/heads");
    operator.assert_intact();
    operator.run("checkpoint").exits(0);

    operator.roll_tables_back();
    operator.run("check").exits(1).says("rolled back");
}

/// A store, and a record in its middle: far from both ends, whose entries every command reads.
fn store() -> (Operator, i64) {
    let operator = Operator::holding(&brief_runs(70));
    let seq = operator.seq_of("r35");
    (operator, seq)
}

#[track_caller]
fn assert_caught(operator: &Operator, fault: &str) {
    operator.run("check").exits(1).says(fault);
    assert_no_pack(operator, fault);
}

#[track_caller]
fn assert_no_pack(operator: &Operator, fault: &str) {
    operator.run("pack --period 2026-Q3 --out pack.zip").exits(1).says(fault);
    assert!(!operator.path("pack.zip").exists());
    assert_eq!(fs::read_dir(operator.path("data/packs")).into_iter().flatten().count(), 0);
}
