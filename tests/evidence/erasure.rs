//! Erasure, retention and legal holds.

use std::fs;

use serde_json::{Value, json};

use crate::{
    harness::{
        assert_has, control,
        forger::Forger,
        operator::Operator,
        runs::{JULY, brief_runs, recorder, run, running, tampered},
    },
    support::{Backend, Sandbox},
};

#[test]
fn erasing_around_a_held_record_leaves_every_proof_and_names_the_packs_that_hold_the_text() {
    let operator =
        Operator::holding(&[recorder().sign(running("r1")), run("r1"), tampered(run("r1")), run("r2"), run("r3")]);
    operator.write("holds", "Id,Reason,Runs\nH1,A claim in court,r2");
    operator.run("register import holds holds").exits(0);
    let earlier = operator.pack("2026-Q3").pack;
    operator.copy("pack.zip", "earlier.zip");
    operator.pack("2026-Q3 --content withheld");

    let erased = operator.run("erase r1 r2 r3 --ground GDPR-17").exits(1);
    let erased = erased.says("Erased the text of 4 records").says("1 record under the legal hold H1");
    assert_eq!(erased.stdout.matches("Still in pack").count(), 1);
    operator.assert_intact();
    let issued = operator.pack("2026-Q3");
    assert_eq!(issued.pack.column("standing"), earlier.column("standing"));
    assert_has(&issued.report["totals"], json!({"erased": 4, "asserted": 4, "runs": 3}));
    assert_eq!(control(&issued.report, "eu-retain-provider")["failed"], 0);
    assert_eq!(["r1", "r2", "r3"].map(|id| issued.pack.files_holding(&format!("prompt of {id}")).len()), [0, 1, 0]);
    operator.run("verify pack.zip --trust workspace.pem --since earlier.zip").exits(0).says("4 records erased");

    assert_has(&operator.import(&[run("r1")]), json!({"new": 0, "duplicate": 1}));
    operator.write("holds", "Id,Released\nH1,2026-12-01");
    operator.run("register import holds holds").exits(0);
    operator.run("erase r2 --ground GDPR-17").exits(0);
    operator.run("erase r2 --ground GDPR-17").exits(1).says("no record with the id r2 has a text");
}

#[test]
fn many_ids_are_erased_in_one_commit_and_a_hold_keeps_an_id_with_a_separator_in_it() {
    let operator = Operator::holding(&["r1", "r2", "r3", "sso|7,a"].map(run));
    operator.now().load("holds", "Id,Reason,Runs\nH1,A claim in court,\"sso|7,a\"").unwrap();
    let erased = operator.run("erase r1 r1 r2 gone r3 sso|7,a --ground GDPR-17").exits(1);
    let erased = erased.says("Erased the text of 3 records").says("1 record under the legal hold H1");
    assert_eq!(erased.says("no record with the id gone").stderr.matches("no record with").count(), 1);
    let pack = operator.pack("2026-Q3").pack;
    let headers = pack.lines("ledger/headers-").map(|line| serde_json::from_str::<Value>(line).unwrap());
    let times = Vec::from_iter(
        headers.filter(|header| header["kind"] == "erasure").map(|mut header| header["recorded_at"].take()),
    );
    assert_eq!(times, vec![times[0].clone(); 3]);
}

#[test]
fn an_erased_text_is_in_no_page_or_journal_of_the_database() {
    // PostgreSQL's files are its server's, and out of a test's reach.
    let operator = Operator::init(Sandbox::on(Backend::Sqlite), "");
    operator.import(&[brief_runs(300), vec![run("secret")]].concat());
    operator.import(&[run("later")]);
    let body = operator.blob(&format!("SELECT body FROM texts WHERE seq = {}", operator.seq_of("secret")));
    let holders = || {
        let files = walkdir::WalkDir::new(operator.path("data"))
            .into_iter()
            .filter_map(|entry| fs::read(entry.unwrap().path()).ok());
        files.filter(|bytes| memchr::memmem::find(bytes, &body[body.len() - 60..]).is_some()).count()
    };
    // An open connection keeps the log from being folded away at exit, as a running server would.
    let _server = tickmark::app::Deployment::open(operator.config()).unwrap();
    assert_eq!(holders(), 1);
    operator.run("erase secret --ground GDPR-17").exits(0);
    assert_eq!(holders(), 0);
}

#[test]
fn nothing_expires_by_default_or_before_six_calendar_months_and_a_week() {
    let operator = Operator::founded("2026-08-31T12:00:00Z");
    operator.at("2026-08-31T12:00:00Z").import(&[run("r1")]).unwrap();
    operator.run("erase --expired").says("nothing expires");
    operator.run("settings --retention 5").says("from 6 to");
    assert_eq!(operator.at("2027-06-01T00:00:00Z").erase_expired(None), 0);
    assert_eq!(operator.at("2027-03-07T23:59:59Z").erase_expired(Some(6)), 0);
    assert_eq!(operator.at("2027-03-08T00:00:00Z").erase_expired(Some(6)), 1);
    let report = operator.at("2027-03-08T00:00:00Z").pack("2026-Q3").report;
    assert_has(control(&report, "eu-retain-deployer"), json!({"failed": 0, "open": 0, "asserted": 1}));
}

#[test]
fn an_early_erasure_with_no_legal_ground_is_an_exception() {
    let operator = Operator::founded(JULY);
    operator.at(JULY).import(&[run("r1")]).unwrap();
    assert_eq!(operator.at("2027-02-01T00:00:00Z").erase_expired(Some(6)), 1);
    let year = crate::frameworks::OWN
        .replace("within_hours = 24\n", "")
        .replace("sealed-records = {}", "retention.months = 12");
    operator.at("2027-02-01T00:00:00Z").add_framework(&year);
    let expected = json!({"exceptions": {"erased-early": {"count": 1}, "retention-too-short": {"count": 1}}});
    assert_has(control(&operator.at("2027-02-01T00:00:00Z").pack("2026-Q3").report, "house-sealed"), expected);
}

#[test]
fn a_pack_cannot_hide_an_erasure() {
    let operator = Operator::holding(&[run("r1")]);
    operator.run("erase r1 --ground GDPR-17").exits(0);
    let mut forger = Forger::of(&operator, operator.pack("2026-Q3").pack);
    let seq = forger.entries.iter().position(|entry| entry.header["kind"] == "erasure").unwrap();
    forger.entries[seq].facts = None;
    forger.write_shards().sign().assert_invalid("scope", format!("entry {seq}"));
}

#[test]
fn an_erasure_that_takes_several_commits_misses_nothing() {
    let operator = Operator::founded(JULY);
    operator.at(JULY).import(&brief_runs(2001)).unwrap();
    assert_eq!(operator.at("2027-03-01T00:00:00Z").erase_expired(Some(6)), 2001);
}
