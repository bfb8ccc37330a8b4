//! Packs that are built in the background.

use std::fs;

use crate::{
    harness::{Server, run, runs, tampered},
    support::records::sha256,
};

#[test]
fn a_downloaded_pack_verifies_and_never_changes() {
    let server = Server::holding(&[run("a"), tampered(run("b"))]);
    let (admin, terms) = (server.admin(), [("period", "2026-Q3")]);
    let pack = admin.pack(&terms);
    let zip = admin.get(&format!("{pack}/zip")).is(200).bytes;
    let key = admin.get(&pack).says(&sha256(&zip)).between("href=\"/keys/", '"');
    server.sandbox.write("pack.zip", &zip);
    server.sandbox.write("key.pem", server.stranger().get(&format!("/keys/{key}")).bytes);
    let records = &server.sandbox.run("verify pack.zip --trust key.pem --json").exits(0).json()["records"];
    assert_eq!([&records["valid"], &records["invalid"]], [1, 1]);
    admin.get("/evidence?period=2026-Q3").says("Valid <b>1</b>").says("Invalid <b>1</b>").says(&sha256(&zip));
    assert!(admin.get(&format!("{pack}/pdf")).bytes.starts_with(b"%PDF"));

    assert_eq!(admin.pack(&terms), pack, "nothing is new, so nothing is built");
    admin.upload("/upload", &[("file:c.json", run("c").to_string().as_bytes())]).says("New <b>1</b>");
    assert_ne!(admin.pack(&terms), pack);
    assert_eq!(admin.get(&format!("{pack}/zip")).bytes, zip);

    let files = walkdir::WalkDir::new(server.sandbox.path("data/packs")).into_iter().map(Result::unwrap);
    files.filter(|file| file.file_type().is_file()).for_each(|file| fs::write(file.path(), "replaced").unwrap());
    admin.get(&format!("{pack}/zip")).is(500).says("is not the pack that was issued");
}

#[test]
fn a_job_survives_a_restart() {
    let mut server = Server::holding(&runs(200));
    let mut admin = server.admin();
    let job = admin
        .post("/evidence/report", &[("period", "2026-Q3")])
        .goes_to("/evidence/jobs/")
        .header("location")
        .to_owned();
    let mut restart_with = |server: &mut Server, state: &str| {
        server.kill();
        // However far it got before the kill, this leaves it unfinished.
        server.sandbox.tamper(&format!("UPDATE pack_jobs SET pack = NULL, error = NULL, percent = 40, {state}"));
        server.start(&[]);
        server.reconnect(&mut admin);
        admin.client.clone()
    };
    let held = restart_with(&mut server, "attempts = 1, lease = 9000000000000000").get(&job).says("40%");
    assert!(!held.header("refresh").is_empty());

    restart_with(&mut server, "attempts = 3, lease = 0");
    admin.settled(&job).says("stopped three times");

    server.kill();
    server.sandbox.tamper("UPDATE pack_jobs SET error = NULL, attempts = 1, lease = 0");
    server.start(&[]);
    server.reconnect(&mut admin);
    server.sandbox.write("pack.zip", admin.get(&format!("{}/zip", admin.finished(&job))).bytes);
    server.sandbox.write("key.pem", server.run("Acme", "key export").stdout);
    assert_eq!(server.sandbox.run("verify pack.zip --trust key.pem --json").exits(0).json()["records"]["total"], 200);
    server.run("Acme", "check").exits(0);
}
