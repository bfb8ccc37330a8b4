//! Several nodes that keep nothing themselves: PostgreSQL, a bucket, and the key in the environment.

use std::{env, fs, io::Read, thread};

use crate::{
    backup::restore,
    harness::{Node, Site, recorder},
    support::{Backend, Ran, Sandbox, records::events},
};

#[test]
#[ignore = "needs PostgreSQL, and an S3 server in TICKMARK_TEST_S3_ENDPOINT"]
fn a_sign_in_a_document_and_a_pack_from_one_node_are_there_on_a_new_one() {
    let site = stateless();
    let first = node(&site, "first");
    let mut admin = site.admin(&first);
    add_document(&site);
    // Large enough that the pack goes up and comes down in several parts.
    let mut large = events("large", "billing", "2026-07-15T10:00:00Z");
    large[0]["input"] = std::iter::repeat_with(fastrand::alphanumeric).take(13 << 20).collect::<String>().into();
    site.write("large.json", recorder().sign(large).to_string());
    site.run("import large.json").exits(0);
    assert!(first.submit("r1"));
    let pack = admin.pack(&[("period", "2026-Q3")]);
    drop(first);

    let second = node(&site, "second");
    admin.client.address = second.address.clone();
    site.assert_whole(&admin, &pack);
    assert!(site.path("downloaded.zip").metadata().unwrap().len() > 8 << 20);
    site.run("check").exits(0).says("of which 0 no longer");
    for folder in ["data", "first", "second"] {
        let kept =
            walkdir::WalkDir::new(site.path(folder)).into_iter().flatten().find(|entry| entry.file_type().is_file());
        assert!(kept.is_none(), "{kept:?}");
    }
}

#[test]
#[ignore = "needs PostgreSQL, and an S3 server in TICKMARK_TEST_S3_ENDPOINT"]
fn thirty_two_writers_across_two_nodes_and_the_command_line_give_one_ledger() {
    let site = &stateless();
    let nodes = &[node(site, "first"), node(site, "second")];
    site.write_runs("retried", 1);
    let write = move |writer: usize| match nodes.get(writer % 3) {
        Some(node) => {
            let ids: Vec<_> = (0..5).map(|number| format!("writer{writer}-{number}")).collect();
            assert!(node.submit("retried-0") && ids.iter().all(|id| node.submit(id)));
            ids
        }
        None => {
            let ids = site.import(&format!("writer{writer}"), 5);
            site.run("import retried.jsonl").exits(0);
            site.run("checkpoint").exits(0);
            ids
        }
    };
    let acknowledged: Vec<_> = thread::scope(|scope| {
        let writers: Vec<_> = (0..32).map(|writer| scope.spawn(move || write(writer))).collect();
        let admin = site.admin(&nodes[0]);
        site.assert_whole(&admin, &admin.pack(&[("period", "2026-Q3")]));
        writers.into_iter().flat_map(|writer| writer.join().unwrap()).collect()
    });
    assert_eq!(site.assert_holds(&acknowledged).len(), 32 * 5 + 1);
    assert_eq!(site.integer("SELECT COUNT(*) FROM records"), 32 * 5 + 1);
}

#[test]
#[ignore = "needs PostgreSQL, and an S3 server in TICKMARK_TEST_S3_ENDPOINT"]
fn a_rolled_back_database_is_caught_by_the_node_that_wrote_and_by_the_bucket() {
    let site = stateless();
    let (kept, writer) = (site.import("kept", 1), node(&site, "writer"));
    let mut admin = site.admin(&writer);
    site.keep_tables();
    assert!(writer.submit("lost"));
    site.roll_tables_back();
    assert!(!writer.submit("on top"));
    drop(writer);

    // This node has written nothing, and has just read the bucket's earlier head.
    let idle = node(&site, "idle");
    admin.client.address = idle.address.clone();
    admin.post("/audit-log/seal", &[]).is(303);
    site.keep_tables();
    site.import("sealed", 2);
    site.run("checkpoint").exits(0);
    site.roll_tables_back();
    admin.post("/audit-log/seal", &[]).is(500).says("rolled back");
    assert!(!idle.submit("on top"));
    drop(idle);

    site.run("import kept.jsonl").exits(1).says("accept-restore");
    site.run("accept-restore").exits(0).says("Recorded the gap");
    assert_eq!(site.assert_holds(&kept).len(), 1);
}

#[test]
#[ignore = "needs PostgreSQL, and an S3 server in TICKMARK_TEST_S3_ENDPOINT"]
fn files_go_into_a_bucket_with_a_move_or_a_restore_and_out_of_it_with_a_backup() {
    let single = Site::with_outside_key(Sandbox::on(Backend::Sqlite));
    let ids = single.import("runs", 2);
    add_document(&single);
    single.run("pack --period 2026-Q3 --out pack.zip").exits(0);
    let like_it = || {
        let mut sandbox = with_bucket();
        sandbox.environment.extend(single.environment.iter().filter(|(name, _)| name.starts_with("AUDIT")).cloned());
        single.elsewhere(sandbox)
    };

    let (moved, restored) = (like_it(), like_it());
    Ran::of(moved.command(&["move-to-postgres", "--data"]).arg(single.path("data"))).exits(0);
    fs::remove_dir_all(single.path("data")).unwrap();
    moved.run("backup --out backup").exits(0);
    restore(&restored, &moved).exits(0);
    restored.run("check").exits(0).says("1, of which 0 no longer");
    restored.assert_holds(&ids);
    let mut pack = zip::ZipArchive::new(fs::File::open(restored.path("whole.zip")).unwrap()).unwrap();
    assert!((0..pack.len()).any(|index| {
        let mut content = Vec::new();
        pack.by_index(index).unwrap().read_to_end(&mut content).unwrap();
        content == POLICY.as_bytes()
    }));
}

#[test]
#[ignore = "needs PostgreSQL, and an S3 server in TICKMARK_TEST_S3_ENDPOINT"]
fn a_wrong_bucket_or_secret_stops_every_command_and_no_key_is_left_on_one_node() {
    let site = stateless();
    for (name, value) in [("TICKMARK_S3_URL", "s3://mistyped"), ("AWS_SECRET_ACCESS_KEY", "mistyped")] {
        Ran::of(site.command(&["checkpoint"]).env(name, value)).exits(3).says("cannot open the bucket");
    }
    site.run("key rotate").exits(3).says("AUDIT_ED25519_PRIVATE_KEY");
    with_bucket().run("init --name Acme").exits(3).says("AUDIT_ED25519_PRIVATE_KEY");
    site.run("check").exits(0);
}

fn stateless() -> Site {
    Site::with_outside_key(with_bucket())
}

/// With an endpoint and credentials, the client has no reason to ask any other host.
fn with_bucket() -> Sandbox {
    let mut sandbox = Sandbox::on(Backend::Postgres);
    let variables = [
        ("TICKMARK_S3_URL", &*format!("s3://tickmark/test-{:016x}", fastrand::u64(..))),
        ("AWS_ENDPOINT", &env::var("TICKMARK_TEST_S3_ENDPOINT").expect("TICKMARK_TEST_S3_ENDPOINT names a server")),
        ("AWS_ALLOW_HTTP", "true"),
        ("AWS_ACCESS_KEY_ID", "tickmark"),
        ("AWS_SECRET_ACCESS_KEY", "only-for-tests"),
    ]
    .map(|(name, value)| (name.to_owned(), value.to_owned()));
    sandbox.environment.extend(variables);
    sandbox
}

fn node(site: &Site, folder: &str) -> Node {
    site.serve(&format!("--data {folder}"))
}

fn add_document(site: &Site) {
    site.write("files/policy.txt", POLICY);
    site.write("documents.csv", DOCUMENTS);
    site.run("register import documents documents.csv --files files").exits(0);
}

const POLICY: &str = "We keep logs.";
pub const DOCUMENTS: &str =
    "Id,Title,Controls,Approver,Approved,File\nbcp,Plan,cps-bcp,The Board,2026-01-05,policy.txt\n";
