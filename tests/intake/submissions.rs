//! `POST /api/records`.

use std::{collections::HashSet, io::Write, thread};

use flate2::{Compression, write::GzEncoder};
use serde_json::Value;
use tickmark::{keys::PublicKey, ledger::Checkpoint};

use crate::{
    harness::{Client, JULY, Server, run, runs, tampered},
    support::records::Source,
};

fn gzipped(text: impl AsRef<[u8]>) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::fast());
    encoder.write_all(text.as_ref()).unwrap();
    encoder.finish().unwrap()
}

fn lines(records: &[Value]) -> String {
    records.iter().map(|record| format!("{record}\n")).collect()
}

#[test]
fn concurrent_submissions_share_commits_and_each_is_kept_once() {
    let mut server = Server::holding(&[]);
    let (program, records) = (server.program(), runs(120));
    let key = PublicKey::from_pem(&server.run("Acme", "key export").stdout).unwrap();
    // Each record is sent by two clients, as by a retry that overtakes the first attempt.
    let send = |client: Client, first: usize| {
        let share = records.iter().skip(first % 12).step_by(12);
        share.map(|record| (record, client.post_json("/api/records", record).is(200).json())).collect::<Vec<_>>()
    };
    let answers: Vec<_> = thread::scope(|scope| {
        let clients = (0..24).map(|first| (program.clone(), first));
        let clients: Vec<_> = clients.map(|(client, first)| scope.spawn(move || send(client, first))).collect();
        clients.into_iter().flat_map(|client| client.join().unwrap()).collect()
    });
    server.start(&[]);

    let (reader, mut heads) = (server.program(), HashSet::new());
    let new: Vec<_> = answers.iter().filter(|(_, answer)| answer["new"] == 1).collect();
    for (record, answer) in &new {
        let head: Checkpoint = serde_json::from_value(answer["head"].clone()).unwrap();
        let listed = reader.get(&format!("/api/records?id={}", record["events"][0]["run_id"].as_str().unwrap())).json();
        assert!(head.is_signed_by(&key) && listed["records"][0]["seq"].as_u64().unwrap() < head.size, "{answer}");
        heads.insert(head.size);
    }
    assert_eq!((new.len(), answers.iter().filter(|(_, answer)| answer["duplicate"] == 1).count()), (120, 120));
    assert!(heads.len() < new.len(), "every record had a commit of its own");
    server.run("Acme", "check").exits(0).says("120 records: 120 VALID");
}

#[test]
fn every_layout_is_read_and_a_retry_adds_nothing() {
    let server = Server::holding(&[]);
    let (program, records) = (server.program(), runs(8));
    let mut zip = zip::ZipWriter::new(std::io::Cursor::new(Vec::new()));
    zip.start_file("runs.jsonl", zip::write::SimpleFileOptions::default()).unwrap();
    zip.write_all(lines(&records[6..]).as_bytes()).unwrap();
    // Past what is held in memory.
    let large = lines(&[run("large-1"), run("large-2")]) + &" ".repeat(1 << 20);
    for body in [
        lines(&records[..2]).into_bytes(),
        serde_json::to_vec_pretty(&records[2..4]).unwrap(),
        [gzipped(lines(&records[4..5])), gzipped(lines(&records[5..6]))].concat(),
        zip.finish().unwrap().into_inner(),
        gzipped(large),
    ] {
        let [first, again] = [(); 2].map(|()| program.send("POST", "/api/records", "text/plain", &body).is(200).json());
        assert_eq!([&first["new"], &again["duplicate"]], [2, 2]);
        assert_eq!((&again["new"], &again["head"]), (&0.into(), &first["head"]));
    }
    let encoded = program.with_header("Content-Encoding", "gzip");
    encoded.send("POST", "/api/records", "application/json", &gzipped(run("encoded").to_string())).is(200);
    server.run("Acme", "check").exits(0).says("11 records: 11 VALID");
}

#[test]
fn bad_input_is_refused_with_its_cause_and_the_rest_is_kept() {
    let server = Server::holding(&[]);
    let program = server.program();
    let post = |body: &[u8]| program.send("POST", "/api/records", "application/json", body);
    let whole = gzipped(lines(&runs(3)));
    post(&whole[..whole.len() - 9]).is(400).says("gzip data is damaged");
    post(b"").is(422).says("the file is empty");
    post(b"[]").is(400).says("found no records");
    program.clone().with_header("Content-Encoding", "br").post_json("/api/records", "{}").is(415).says("gzip");
    program.exchange("POST", "/api/ingest", "Content-Length: 67108865", b"").is(413).says("limit of 64 MiB");
    let expanding = gzipped(vec![b' '; 1 << 20]).repeat(65);
    program.send("POST", "/api/ingest", "application/json", &expanding).is(413).says("64 MiB when unpacked");
    assert_eq!(server.records(), 0);

    let mixed = format!("{}\n{{\"cut\n{}\n", run("good"), tampered(run("bad")));
    let answer = post(mixed.as_bytes()).is(422).says("request:2: not valid JSON").says("request:3: INVALID").json();
    assert_eq!(["new", "failed", "unreadable"].map(|count| answer[count].as_u64().unwrap()), [2, 1, 1]);
    assert_eq!(server.records(), 2);
}

#[test]
fn a_key_that_was_just_trusted_counts_for_the_next_submission() {
    let server = Server::holding(&[]);
    let (program, signer) = (server.program(), Source::new(9));
    let unconfirmed =
        |id| program.post_json("/api/records", signer.receipt(id, "a.eth", JULY)).json()["unconfirmed"].clone();
    assert_eq!(unconfirmed("before"), 1);
    server.sandbox.write("signer.txt", signer.text_records("a.eth"));
    server.run("Acme", "trust add signer.txt").exits(0);
    assert_eq!(unconfirmed("after"), 0);
    server.run("Acme", "check").exits(0).says("2 records: 2 VALID");
}

#[test]
fn nothing_is_acknowledged_until_the_data_folder_has_its_head() {
    let server = Server::holding(&[]);
    let (program, lock) = (server.program(), server.sandbox.path("data/heads/lock"));
    program.post_json("/api/records", run("a")).is(200);
    std::fs::remove_file(&lock).and_then(|()| std::fs::create_dir(&lock)).unwrap();
    program.post_json("/api/records", run("b")).is(500);
    std::fs::remove_dir(&lock).unwrap();
    assert_eq!(program.post_json("/api/records", run("b")).is(200).json()["duplicate"], 1);
}

#[test]
fn nothing_is_acknowledged_on_top_of_a_changed_ledger() {
    let server = Server::holding(&[]);
    let program = server.program();
    program.post_json("/api/records", run("a")).is(200);
    server.sandbox.tamper("DELETE FROM entries WHERE seq = (SELECT MAX(seq) FROM entries)");
    program.post_json("/api/records", run("b")).is(500).says("the stored head");
    assert_eq!(server.records(), 1);
}
