//! Uploading records, finding them, and following them to their controls and proofs.

use std::io::{Cursor, Write};

use serde_json::{Value, json};

use crate::{
    harness::{JULY, JUNE, Person, Server, recorder, run, runs, tampered, wait_for},
    support::records::{Source, events, sha256},
};

#[test]
fn files_and_archives_are_uploaded_and_a_key_can_come_later() {
    let server = Server::holding(&[]);
    let (admin, newcomer) = (server.admin(), Source::new(2));
    admin.get("/evidence").says("No evidence for this period");
    admin.get("/frameworks").says("No evidence").lacks("badge good");
    admin.upload("/upload", &[]).is(400).says("Choose at least one file");

    let mut archive = zip::ZipWriter::new(Cursor::new(Vec::new()));
    archive.start_file("b.json", zip::write::SimpleFileOptions::default()).unwrap();
    write!(archive, "{}", newcomer.run("b", "billing", JULY)).unwrap();
    let (archive, lines) =
        (archive.finish().unwrap().into_inner(), format!("{0}\n{0}\n{1}", run("a"), tampered(run("c"))));
    let page = admin
        .upload("/upload", &[("file:a.jsonl", lines.as_bytes()), ("file:b.zip", &archive), ("file:notes.json", b"{}")]);
    let page = page.says("New <b>3</b>").says("Duplicate <b>1</b>").says("Unconfirmed <b>1</b>");
    page.says("Failed <b>1</b>").says("Unreadable <b>1</b>").says("notes.json");
    admin.get("/evidence").says("Unverified <b>1</b>").says("91 silent days").says("1 Jul to 14 Jul, 16 Jul to 30 Sep");

    admin.upload("/settings/keys", &[("text", b"not a key")]).is(400);
    admin.upload("/settings/keys", &[("file:key.pem", newcomer.pem().as_bytes())]).says("Trusted 1 new key");
    admin.get("/evidence").says("Unverified <b>0</b>").says("Valid <b>2</b>");
    admin.get("/runs?verdict=valid").says("2 records");

    let token = admin
        .post("/settings/tokens", &[("name", "nightly"), ("scope", "submit"), ("days", "30")])
        .between("id=\"new-token\">", '<');
    let program = server.stranger().with_header("Authorization", &format!("Bearer {token}"));
    assert_eq!(program.post_json("/api/records", run("d")).is(200).json()["new"], 1);
    assert_eq!(program.post_json("/api/records", "{}").is(422).json()["unreadable"], 1);
    admin.post("/settings/tokens/revoke", &[("id", &admin.get("/settings/tokens").lacks(&token).field("id"))]).is(303);
    program.post_json("/api/records", run("e")).is(401);

    let controls = admin.get("/settings/workspace").all_between("<label for=\"", '"');
    admin.post("/settings/workspace", &Vec::from_iter(controls.iter().map(|id| (id.as_str(), "7")))).is(303);
    admin.get("/frameworks/eu-logging").says("7 hours");
}

#[test]
fn lists_are_filtered_and_paged_without_losing_a_record() {
    let mut failed = events("failed", "claims", JUNE);
    failed[3]["status"] = json!("error");
    let server = Server::holding(&[runs(120), vec![recorder().sign(failed), tampered(run("edited"))]].concat());
    let (admin, auditor) = (server.admin(), server.person("pat", "auditor --period 2026-Q3"));
    for (address, count) in [
        ("/runs", 122),
        ("/runs?period=2026-Q2", 1),
        ("/runs?agent=claims", 1),
        ("/runs?status=error", 1),
        ("/runs?verdict=invalid", 1),
        ("/runs?q=filler-0&verdict=valid&period=2026-Q3", 100),
        ("/frameworks/eu-logging?period=2026-Q3&reason=all", 121),
        ("/frameworks/eu-logging?period=2026-Q3&reason=failed-checks", 1),
        ("/audit-log", 122),
    ] {
        assert_eq!(records_listed(&admin, address), count, "{address}");
    }
    assert_eq!(["/runs", "/audit-log"].map(|address| records_listed(&auditor, address)), [121, 121]);
    admin.get("/evidence").says("?period=2026-Q2\"").says("?period=2026\"").lacks("?period=2025");
    admin.get("/evidence?from=2026-06-01&to=2026-06-15").goes_to("/evidence?period=2026-06-01..2026-06-15");
}

#[test]
fn a_record_leads_to_its_checks_its_text_and_its_proof() {
    let mut receipt = recorder().receipt("paid", "billing", JULY);
    receipt["metadata"]["note"] = json!("added later");
    let server = Server::holding(&[run("sound"), tampered(run("edited")), receipt]);
    let admin = server.admin();
    let [sound, edited, paid] = ["sound", "edited", "paid"].map(|id| format!("/runs/{}", admin.seq_of(id)));
    let page = admin.get(&sound).says("Tool call").says("Automatic event logging");
    assert_eq!(page.text.matches(">Passed<").count(), 6);
    admin.get(&edited).says("The chain breaks here").says("only a claim");
    admin.get(&paid).says("Unsigned</span>").says("added later");

    let download = admin.get(&format!("{sound}/download"));
    assert_eq!(download.header("content-disposition"), "attachment; filename=\"runback-audit-sound.json\"");
    assert_eq!(download.json(), run("sound"));

    admin.post("/audit-log/seal", &[]).goes_to("/audit-log");
    admin.get("/audit-log/checkpoints").says("Holds").lacks("Fails");
    let proof = admin.get(&format!("/audit-log/entries/{}/proof.json", admin.seq_of("sound"))).json();
    let text = |value: &Value| value.as_str().unwrap().to_owned();
    let climb = |hash, step: &Value| match step["side"] == "left" {
        true => sha256(format!("node:{}{hash}", text(&step["hash"]))),
        false => sha256(format!("node:{hash}{}", text(&step["hash"]))),
    };
    let root = proof["path"].as_array().unwrap().iter().fold(sha256(format!("leaf:{}", text(&proof["header"]))), climb);
    assert_eq!(proof["checkpoint"]["root"], root);
    assert!(text(&proof["header"]).contains(&sha256(format!("facts:{}", text(&proof["facts"])))));
}

#[test]
fn a_changed_store_is_found_and_never_shown_as_sound() {
    let server = Server::holding(&[run("sound")]);
    // The server seals what is new when it starts, and then hourly.
    wait_for("a checkpoint", || (server.sandbox.integer("SELECT COUNT(*) FROM checkpoints") > 0).then_some(()));
    let admin = server.admin();
    let seq = admin.seq_of("sound");
    admin.post("/audit-log/verify", &[]).is(303);
    admin.settled("/audit-log").says("The ledger is intact");

    server.sandbox.tamper("DELETE FROM texts");
    admin.post("/audit-log/verify", &[]).is(303);
    admin.settled("/audit-log").is(200).says("The ledger failed a check").says(&format!("entry {seq}"));
    admin.get("/activity").says("Verified the ledger, which FAILED");

    server
        .sandbox
        .tamper(&format!("UPDATE entries SET facts = replace(facts, 'billing', 'payroll') WHERE seq = {seq}"));
    for address in [format!("/runs/{seq}"), format!("/audit-log/entries/{seq}"), "/evidence".into(), "/runs".into()] {
        admin.get(&address).is(500).says("The ledger failed a check").lacks("payroll");
    }
}

#[test]
fn odd_input_is_never_a_server_error() {
    let server = Server::holding(&[run("a")]);
    let (admin, auditor) = (server.admin(), server.person("pat", "auditor --period 2026-Q3 --content full"));
    let record = format!("/runs/{}?event=#", admin.seq_of("a"));
    let addresses = [
        "/runs/#",
        "/runs?at=#&seq=#&q=#&agent=#",
        &record,
        "/packs/#",
        "/evidence/jobs/#",
        "/evidence?period=#",
        "/frameworks/#",
        "/frameworks/eu-logging?reason=all&from-entry=#",
        "/signals?from-entry=#&kind=#&agent=#",
        "/registers/#",
        "/registers/systems?skip=#",
        "/rows/#",
        "/rows/#/file",
        "/audit-log?before=#",
        "/audit-log/checkpoints?before=#",
        "/audit-log/entries/#",
        "/activity?before=#&by=#",
        "/settings/people/access?email=#@example.com",
        "/invite/#",
    ];
    for value in
        ["0", "-1", "9223372036854775807", "18446744073709551615", "%00", "%ff", "9999", "0001-01-01..9998-12-31"]
    {
        for (address, reader) in addresses.iter().flat_map(|address| [(address, &admin), (address, &auditor)]) {
            let address = address.replace('#', value);
            assert!(reader.get(&address).status < 500, "{address} as {}", reader.email);
        }
    }
    for until in ["9999-12-31", "+262142-12-31", "soon"] {
        let fields = [("email", "a@example.com"), ("role", "auditor"), ("period", "2026"), ("until", until)];
        assert!(admin.post("/settings/people/invite", &fields).status < 500, "{until}");
    }
}

/// How many records there are on this page and those after it. None may be listed twice.
fn records_listed(reader: &Person, address: &str) -> usize {
    let (mut listed, mut next) = (std::collections::BTreeSet::new(), Some(address.to_owned()));
    while let Some(page) = next.map(|address| reader.get(&address).is(200)) {
        page.all_between("href=\"/runs/", '"').into_iter().for_each(|seq| assert!(listed.insert(seq)));
        next = page.all_between("rel=\"next\" href=\"", '"').pop();
    }
    listed.len()
}
