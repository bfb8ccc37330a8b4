//! Feed health, on the Evidence page and from the command line.

use crate::harness::{Server, run};

const WARNING: &str = "Evidence may not be arriving";

fn let_hours_pass(server: &Server, hours: i64) {
    let micros = hours * 3_600_000_000;
    server.sandbox.tamper(&format!("UPDATE feeds SET heard = heard - {micros}, created = created - {micros}"));
}

#[test]
fn a_feed_that_goes_quiet_is_warned_about_until_it_brings_something_new() {
    let server = Server::holding(&[]);
    let (admin, program) = (server.admin(), server.holder_of(&server.token("nightly-export")));
    server.token("only-reads --scope ledger");
    admin.get("/evidence").says("nightly-export").says("Never heard from").lacks("only-reads").lacks(WARNING);
    program.post_json("/api/records", run("a")).is(200);
    let_hours_pass(&server, 71);
    admin.get("/evidence").says("Last heard from").lacks(WARNING);
    server.run("Acme", "feed list").exits(0);

    // An exporter that is stuck on one file is as dead as a silent one.
    let_hours_pass(&server, 2);
    program.post_json("/api/records", run("a")).is(200);
    admin.get("/evidence").says(WARNING).says("Nothing new for over 72 hours");
    assert_eq!(server.run("Acme", "feed list --json").exits(1).json()["feeds"][0]["is_quiet"], true);
    server
        .person("auditor", "auditor --period 2026-Q3")
        .get("/evidence")
        .is(200)
        .lacks("nightly-export")
        .lacks(WARNING);

    program.ingest(&crate::sdk::events("staged", 3)[..1]).is(200);
    admin.get("/evidence").lacks(WARNING).says("1 SDK run waiting");
}

#[test]
fn a_slow_or_retired_feed_raises_no_alarm() {
    let server = Server::holding(&[]);
    server.token("never-used");
    server.sandbox.write_lines("runs.jsonl", &[run("a")]);
    server.run("Acme", "import runs.jsonl --feed monthly").exits(0);
    let_hours_pass(&server, 100);
    assert_eq!(server.run("Acme", "feed list").exits(1).stdout.matches("Nothing new").count(), 2);

    server.run("Acme", "feed expect monthly --hours 800").exits(0);
    server.run("Acme", "token revoke never-used").exits(0);
    server.run("Acme", "feed list").exits(0).says("1 feed;");
    server.run("Acme", "feed forget monthly").exits(0);
    server.run("Acme", "feed forget monthly").exits(3).says("there is no feed");
    server.admin().get("/activity").says("Stopped watching the feed monthly");
}

#[test]
fn a_token_near_its_end_is_warned_about_until_it_is_replaced() {
    let server = Server::holding(&[]);
    let program = server.holder_of(&server.token("agent --days 5"));
    server.run("Acme", "feed list").exits(0);
    let_hours_pass(&server, 360 * 24);
    program.post_json("/api/records", run("a")).is(200);
    server.run("Acme", "feed list").exits(1).says("Its API token expires at");
    server.sandbox.tamper("UPDATE api_tokens SET expires = 1");
    server.run("Acme", "feed list").exits(1).says("Its API token has expired");
    server.token("agent");
    server.run("Acme", "feed list").exits(0);
}
