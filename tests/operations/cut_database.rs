//! The connection to PostgreSQL is cut in the middle of a write.

use std::fs;

use crate::{
    harness::{Cut, Node, Relay, Site},
    support::{Backend, Ran, Sandbox},
};

#[test]
#[ignore = "needs a PostgreSQL server in TICKMARK_TEST_POSTGRES_URL"]
fn at_every_message_of_a_submission() {
    let (site, relay, url) = behind_a_relay();
    let mut command = site.command(&["serve", "--listen", "127.0.0.1:0"]);
    command.env("TICKMARK_DATABASE_URL", url);
    let (node, mut acknowledged, mut refused) = (Node::start(command, &site.token), Vec::new(), Vec::new());
    for (sweep, cut) in [Cut::Request, Cut::Answer].into_iter().enumerate() {
        for message in 0.. {
            // The same server carries on, and its connections are the same at each start.
            acknowledged.push(format!("between-{sweep}-{message}"));
            assert!(node.submit(acknowledged.last().unwrap()));

            let id = format!("cut-{sweep}-{message}");
            relay.cut_after(message, cut);
            (if node.submit(&id) { &mut acknowledged } else { &mut refused }).push(id);
            if !relay.has_cut() {
                break;
            }
        }
    }
    // Background workers send messages too, so a sweep can step over the commit. They also commit, now and then.
    for attempt in 0..5 {
        let id = format!("commit-{attempt}");
        relay.cut_after(0, Cut::Commit);
        (if node.submit(&id) { &mut acknowledged } else { &mut refused }).push(id);
        relay.has_cut();
    }
    let held = site.assert_holds(&acknowledged);
    let committed = refused.iter().filter(|id| held.contains(*id)).count();
    assert!((1..refused.len()).contains(&committed), "the cuts must fall on both sides of a commit: {refused:?}");

    // A client cannot tell whether a refused one was committed, so it sends them all again.
    assert!(refused.iter().all(|id| node.submit(id)));
    acknowledged.extend(refused);
    site.assert_holds(&acknowledged);
    assert_eq!(site.integer("SELECT COUNT(*) FROM records"), acknowledged.len() as i64);
}

#[test]
#[ignore = "needs a PostgreSQL server in TICKMARK_TEST_POSTGRES_URL"]
fn all_through_an_import_and_a_pack() {
    let (site, relay, url) = behind_a_relay();
    let (mut rng, mut acknowledged, mut failures) = (fastrand::Rng::with_seed(7), Vec::new(), 0);
    for arguments in [&["import", "runs.jsonl"][..], &["pack", "--period", "2026-Q3", "--out", "pack.zip"]] {
        let (ids, mut message) = (site.write_runs("runs", 20), 0);
        loop {
            fs::remove_file(site.path("pack.zip")).ok();
            relay.cut_after(message, if rng.bool() { Cut::Request } else { Cut::Answer });
            let ran = Ran::of(site.command(arguments).env("TICKMARK_DATABASE_URL", &url));
            if !relay.has_cut() {
                ran.exits(0);
                break;
            }
            if ran.code != Some(0) {
                // A lost connection is no reason to call the ledger damaged.
                ran.exits(3);
                assert!(!site.path("pack.zip").exists());
                failures += 1;
            }
            site.run("check").exits(0);
            message += rng.u64(1..16);
        }
        acknowledged.extend(ids);
        site.assert_holds(&acknowledged);
    }
    assert!(failures > 5);
    let node = site.serve("");
    site.assert_packs_are_whole_or_absent(&site.admin(&node));
}

/// With the URL that goes through the relay.
fn behind_a_relay() -> (Site, Relay, String) {
    let site = Site::init(Sandbox::on(Backend::Postgres));
    let url = site.database_url().unwrap();
    let server = url.rsplit('@').next().unwrap().split(['/', '?']).next().unwrap();
    let relay = Relay::to(server);
    let url = url.replacen(server, &relay.address, 1);
    (site, relay, url)
}
