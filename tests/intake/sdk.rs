//! `POST /api/ingest`, with what the SDKs really send.

use std::fs;

use serde_json::{Value, json};

use crate::{
    harness::{Client, JULY, Server, recorder, wait_for},
    support::records::{canonical, unsigned},
};

/// A start, tool calls and an end.
pub fn events(id: &str, count: usize) -> Vec<Value> {
    let event = |seq| {
        let mut event = match seq {
            0 => json!({"type": "run", "phase": "start", "name": "agent", "input": "go"}),
            _ if seq == count - 1 => json!({"type": "run", "phase": "end", "name": "agent", "status": "success"}),
            _ => json!({"type": "tool", "tool_name": "pay", "input": {"step": seq}, "output": "paid", "error": null}),
        };
        (event["run_id"], event["span_id"]) = (json!(id), json!(format!("span-{seq}")));
        (event["seq"], event["ts_start"]) = (json!(seq), json!(JULY));
        event
    };
    (0..count).map(event).collect()
}

/// The chain's end in each version of the run.
fn digests(program: &Client, id: &str) -> Vec<Value> {
    program.versions(id).iter().map(|record| record.json()["manifest"]["content_digest"].clone()).collect()
}

fn digest_of(events: &[Value]) -> Value {
    unsigned(events.to_vec())["manifest"]["content_digest"].clone()
}

/// The runs, copies and conflicts that a pack counts.
fn standings(program: &Client) -> [u64; 3] {
    let mut zip = zip::ZipArchive::new(std::io::Cursor::new(program.pack(json!({"period": "2026-Q3"})).1)).unwrap();
    let manifest: Value = serde_json::from_reader(zip.by_name("manifest.json").unwrap()).unwrap();
    ["runs", "copies", "conflicts"].map(|name| manifest["totals"][name].as_u64().unwrap())
}

#[test]
fn captured_requests_give_one_record_in_every_order() {
    let server = Server::holding(&[]);
    let (program, mut replays) = (server.program(), 0);
    for (capture, orders) in [
        ("simple", &[&[""][..]][..]),
        ("policy-error", &[&[""]]),
        ("batched", &[&["-1", "-2"], &["-2", "-1"]]),
        ("retry", &[&["-1", "-2", "-3"], &["-1", "-3", "-2"], &["-2", "-1", "-3"]]),
        ("retry", &[&["-2", "-3", "-1"], &["-3", "-1", "-2"], &["-3", "-2", "-1"]]),
    ] {
        for order in orders {
            let folder = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/intake/captured");
            let (id, mut sent) = (format!("replay-{replays:02}"), Vec::<Value>::new());
            for part in order.iter().chain(*order) {
                let body = fs::read_to_string(format!("{folder}/sdk-ingest-{capture}{part}.json")).unwrap();
                let captured_id = body.split("\"run_id\": ").nth(1).unwrap().split(',').next().unwrap();
                let body = body.replace(&format!("\"run_id\": {captured_id}"), &format!("\"run_id\": \"{id}\""));
                assert_eq!(program.post_json("/api/ingest", &body).is(200).json()["differing"], 0);
                sent.extend(serde_json::from_str::<Value>(&body).unwrap()["events"].as_array().unwrap().clone());
            }
            sent.sort_by_key(|event| event["seq"].as_u64());
            sent.dedup();
            let [record] = &program.versions(&id)[..] else { panic!("{capture} {order:?} is not one record") };
            let mut record = record.json();
            // The SDK worked this digest out for itself.
            let stated = &sent.last().unwrap()["metadata"]["cassette_digest"];
            assert_eq!(&record["manifest"]["replay"]["cassette_digest"], stated, "{capture} {order:?}");
            for event in record["events"].as_array_mut().unwrap() {
                event.as_object_mut().unwrap().remove("_hash");
            }
            assert_eq!(canonical(&record["events"]), canonical(&json!(sent)), "{capture} {order:?}");
            replays += 1;
        }
    }
    assert_eq!(server.sandbox.integer("SELECT COUNT(*) FROM staged_events"), 0);
    server.run("Acme", "check").exits(0).says("10 records: 10 VALID");
}

#[test]
fn any_cutting_mixing_and_resending_of_runs_gives_the_same_records() {
    let server = Server::holding(&[]);
    let (program, mut random) = (server.program(), fastrand::Rng::with_seed(6));
    let mut runs: Vec<_> = (0..20).map(|number| events(&format!("run-{number:02}"), random.usize(2..12))).collect();
    // After an outage one batch can pass Runback's own limit of 500.
    runs.push(events("run-20", 700));
    let mut stream = [runs.concat(), runs[..10].concat()].concat();
    random.shuffle(&mut stream);
    let (mut rest, mut stored) = (stream.as_slice(), 0);
    while !rest.is_empty() {
        let size = if rest.len() == 600 { 510 } else { random.usize(1..40).min(rest.len()) };
        let size = if rest.len() > 600 { size.min(rest.len() - 600) } else { size };
        stored += program.ingest(rest.split_off(..size).unwrap()).is(200).json()["ingested"].as_u64().unwrap();
    }
    assert_eq!(stored as usize, runs.concat().len());
    for (number, run) in runs.iter().enumerate() {
        assert_eq!(digests(&program, &format!("run-{number:02}")), [digest_of(run)]);
    }
}

#[test]
fn staged_events_outlive_the_server_and_late_ones_extend_the_record() {
    let mut server = Server::holding(&[]);
    let run = events("run", 5);
    let pick = |order: &[usize]| order.iter().map(|seq| run[*seq].clone()).collect::<Vec<_>>();
    server.program().ingest(&pick(&[1, 0])).is(200);
    assert_eq!(server.records(), 0);
    server.run("Acme", "feed list").says("1 SDK run not yet sealed");

    // The agent seems to have crashed, and then its end comes with a gap before it.
    server.start(&[]);
    server.seal_idle_runs();
    server.start(&["--seal-idle-after", "0"]);
    let program = server.program();
    assert_eq!(program.versions("run")[0].json()["run"]["status"], "running");
    program.ingest(&pick(&[0, 1, 3, 4])).is(200).says("\"duplicate\": 2");
    server.wait_until_sealed();
    program.ingest(&pick(&[2])).is(200);
    server.wait_until_sealed();

    let expected = [&[0, 1][..], &[0, 1, 3, 4], &[0, 1, 3, 4, 2]].map(|order| digest_of(&pick(order)));
    assert_eq!(digests(&program, "run"), expected);
    assert_eq!(standings(&program), [1, 2, 0]);
    let activity = server.admin().get("/activity?by=Server");
    assert_eq!(activity.text.matches("without 1 event that never came").count(), 1);
    server.run("Acme", "check").exits(0);
}

#[test]
fn an_event_that_differs_is_kept_as_a_conflict() {
    let server = Server::holding(&[]);
    let program = server.program();
    let [(before, changed_before), (after, changed_after)] = ["before", "after"].map(|id| {
        let mut changed = events(id, 3);
        changed[1]["output"] = json!("refused");
        (events(id, 3), changed)
    });
    program.ingest(&before[..2]).is(200);
    program.ingest(&after).is(200);
    for changed in [&changed_before, &changed_after] {
        assert_eq!(program.ingest(changed).is(200).json()["differing"], 1);
    }
    server.seal_idle_runs();
    for (id, first, changed) in [("before", &before, &changed_before), ("after", &after, &changed_after)] {
        assert_eq!(program.ingest(changed).is(200).json()["duplicate"], 3);
        assert_eq!(digests(&program, id), [digest_of(first), digest_of(changed)]);
    }
    assert_eq!(standings(&program), [2, 0, 2]);
}

#[test]
fn odd_text_is_sealed_as_it_came() {
    let server = Server::holding(&[]);
    let program = server.program();
    let odd = r"a\u0000b\ud800c\udfff";
    for mut event in events("odd-ODD", 3) {
        (event["name"], event["input"], event["_hash"]) = (json!("ODD"), json!({"ODD": ["ODD"]}), json!("stale"));
        event.as_object_mut().unwrap().remove("status");
        program.post_json("/api/ingest", json!({"events": [event]}).to_string().replace("ODD", odd)).is(200);
    }
    let record = program.versions("odd-").remove(0).says(&format!(r#""input":{{"{odd}":["{odd}"]}}"#)).lacks("stale");
    server.sandbox.write("record.json", record.bytes);
    server.sandbox.write("key.pem", server.run("Acme", "key export").stdout);
    server.sandbox.run("verify record.json --trust key.pem").exits(0);
    program.post_json("/api/ingest", r#"{"events": [{"\u0000": 1, "\u0000": 2}]}"#).is(422);
}

#[test]
fn an_event_that_cannot_be_kept_is_named_and_the_others_are_kept() {
    let server = Server::holding(&[]);
    let program = server.program();
    let with = |members: &str| format!(r#"{{"run_id": "deep", "span_id": "s", "seq": 0, {members}}}"#);
    let nested = |depth| {
        with(&format!(r#""type": "run", "phase": "end", "output": {}{}"#, "[".repeat(depth), "]".repeat(depth)))
    };
    for (number, (event, cause)) in [
        ("7".into(), "events[0]: an event must be an object"),
        (r#"{"span_id": "s", "seq": 0}"#.into(), "run_id must be a string"),
        (r#"{"run_id": "r", "span_id": "s", "seq": -1}"#.into(), "seq must be a whole number"),
        (with(r#""a": 1, "a": 2"#), "events[0]: a appears twice"),
        (with(r#""a": 1e999"#), "too large for a number"),
        (nested(198), "limit of 200 levels"),
        (nested(100_000), "limit of 200 levels"),
    ]
    .into_iter()
    .enumerate()
    {
        let good = events(&format!("good-{number}"), 2);
        let body = format!(r#"{{"events": [{event}, {}, {}]}}"#, good[0], good[1]);
        let answer = program.post_json("/api/ingest", body).is(422).says(cause).json();
        assert_eq!([&answer["ingested"], &answer["refused"]], [2, 1]);
    }
    server.run("Acme", "feed list").exits(1).says("limit of 200 levels");
    program.post_json("/api/ingest", format!(r#"{{"events": [{}]}}"#, nested(197))).is(200);
    for body in ["", "{", "{}", r#"{"events": [{"a": NaN}]}"#] {
        program.post_json("/api/ingest", body).is(400).says("the body must be JSON");
    }
    program.ingest(&vec![json!(0); 300_001]).is(400).says("limit of 300000 events");
    server.run("Acme", "check").exits(0).says("8 records: 8 VALID");
}

#[test]
fn a_run_that_outgrows_a_record_keeps_what_came_before() {
    let server = Server::holding(&[]);
    let (program, run) = (server.program(), events("long", 4));
    program.ingest(&run[..2]).is(200);
    set_progress(&server, "1 = 1", "bytes", (64 * 1024 * 1024 - 4200).into());
    program.ingest(&run).is(422).says("run long would pass the limit of 64 MiB");
    server.seal_idle_runs();
    assert_eq!(digests(&program, "long"), [digest_of(&run[..2])]);
}

#[test]
fn staged_rows_that_were_changed_are_never_signed() {
    let foreign = recorder().sign(events("foreign", 2));
    let server = Server::holding(&[foreign]);
    let (program, database) = (server.program(), &server.sandbox);
    let row_of = |id: &str| format!("run = '{}'", crate::support::records::sha256(format!("\"{id}\"")));
    for id in ["edited", "thinned", "redirected", "untouched"] {
        program.ingest(&events(id, 4)[..3]).is(200);
    }
    let event = format!("seq = 2 AND {}", row_of("edited"));
    let body = database.column::<Vec<u8>>(&format!("SELECT body FROM staged_events WHERE {event}")).remove(0);
    let edited = const_hex::encode(String::from_utf8(body).unwrap().replace("paid", "lost"));
    let edited = if database.database_url().is_some() { format!("'\\x{edited}'") } else { format!("X'{edited}'") };
    database.tamper(&format!("UPDATE staged_events SET body = {edited} WHERE {event}"));
    database.tamper(&format!("DELETE FROM staged_events WHERE seq = 2 AND {}", row_of("thinned")));
    let facts = database.column::<String>("SELECT facts FROM entries WHERE kind = 'run'").remove(0);
    let record = facts.parse::<serde_json::Value>().unwrap()["entry"]["record"].take();
    assert!(record["identity"].is_string(), "{facts}");
    let key = json!({"kin": {"named": record["facts"]["id"]}, "hash": record["identity"]});
    set_progress(&server, &row_of("redirected"), "sealed", key);
    program.ingest(&events("edited", 4)).is(200);

    database.tamper("UPDATE sdk_runs SET due = 0");
    wait_for("the sweep", || (database.integer("SELECT COUNT(*) FROM sdk_runs WHERE due = 0") == 0).then_some(()));
    assert_eq!((server.records(), program.versions("untouched").len()), (2, 1));
    let log = fs::read_to_string(server.sandbox.path("server.log")).unwrap();
    assert!(log.contains("changed after they came") && log.contains("a record that we did not sign"), "{log}");
}

#[test]
fn a_run_is_extended_under_the_key_that_signs_now() {
    let server = Server::holding(&[]);
    let (program, run) = (server.program(), events("run", 4));
    program.ingest(&run[..2]).is(200);
    server.seal_idle_runs();
    server.run("Acme", "key rotate").exits(0);
    program.ingest(&run[2..]).is(200);
    program.ingest(&events("whole", 2)).is(200);
    server.wait_until_sealed();

    let key = server.run("Acme", "key export").stdout;
    let versions = program.versions("run").into_iter().chain(program.versions("whole"));
    let is_by_new_key = versions.map(|record| record.json()["manifest"]["signature"]["pubkey"] == key);
    assert_eq!(is_by_new_key.collect::<Vec<_>>(), [false, true, true]);
    assert_eq!(standings(&program), [2, 1, 0]);
}

#[test]
fn resending_an_erased_run_does_not_bring_it_back() {
    let server = Server::holding(&[]);
    let (program, mut run) = (server.program(), events("run", 4));
    run[0]["input"] = json!("a private matter");
    program.ingest(&run[..3]).is(200);
    server.seal_idle_runs();
    server.run("Acme", "erase run --ground consent").exits(0);
    assert_eq!(program.ingest(&run).is(200).json()["duplicate"], 3);
    server.wait_until_sealed();

    let head = program.get("/api/head").json()["size"].as_u64().unwrap();
    let late = program.get(&format!("/api/records/{}", head - 1)).is(200).lacks("private matter").json();
    assert_eq!(late["manifest"]["content_digest"], digest_of(&run[3..]));
    server.run("Acme", "check").exits(0);
}

/// Edits one member of a staged run's progress, behind the server's back.
fn set_progress(server: &Server, row: &str, member: &str, value: serde_json::Value) {
    let stored = server.sandbox.column::<String>(&format!("SELECT progress FROM sdk_runs WHERE {row}")).remove(0);
    let mut progress: serde_json::Value = stored.parse().unwrap();
    progress[member] = value;
    server.sandbox.tamper(&format!("UPDATE sdk_runs SET progress = '{progress}' WHERE {row}"));
}
