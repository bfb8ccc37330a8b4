//! `move-to-postgres`.

use crate::{
    harness::{PASSWORD, Site},
    support::{Backend, Sandbox},
};

#[test]
#[ignore = "needs a PostgreSQL server in TICKMARK_TEST_POSTGRES_URL"]
fn the_head_and_every_table_arrive_and_the_old_database_takes_no_more() {
    let old = Site::init(Sandbox::on(Backend::Sqlite));
    let (mut ids, old_node) = (old.import("runs", 1100), old.serve(""));
    let admin = old.admin(&old_node);
    let pack = admin.pack(&[("period", "2026-Q3")]);
    // Its rows have a null of each type.
    old.tamper("INSERT INTO accounts (id, email) VALUES ('unused', 'nobody@example.com')");
    let head = old.run("checkpoint").exits(0).json();

    let new = sharing_the_folder_of(&old);
    new.run("move-to-postgres").exits(0).says(head["root"].as_str().unwrap());
    assert_eq!(new.run("checkpoint").exits(0).json(), head);
    let tables = old.tables();
    assert!(tables.len() > 10);
    for count in tables.iter().map(|table| format!("SELECT COUNT(*) FROM {table}")) {
        assert_eq!(new.integer(&count), old.integer(&count), "{count}");
    }

    assert!(!old_node.submit("too late"));
    old.run("token create late").exits(3).says("moved to PostgreSQL");
    drop(old_node);

    let node = new.serve("");
    let browser = node.client();
    admin.sign_in(&browser, PASSWORD, &admin.next_code()).goes_to("/evidence");
    new.assert_whole(&browser, &pack);
    assert!(node.submit("after"));
    ids.push("after".into());
    assert_eq!(new.assert_holds(&ids).len(), ids.len());
}

#[test]
#[ignore = "needs a PostgreSQL server in TICKMARK_TEST_POSTGRES_URL"]
fn a_move_that_fails_leaves_both_databases_as_they_were() {
    let old = Site::init(Sandbox::on(Backend::Sqlite));
    old.run("move-to-postgres").exits(3).says("TICKMARK_DATABASE_URL");
    let new = sharing_the_folder_of(&old);
    old.integers("CREATE TABLE unknown (id TEXT)");
    old.tamper("INSERT INTO unknown VALUES ('PostgreSQL has no such table')");
    new.run("move-to-postgres").exits(3).says("cannot copy the table unknown");
    assert_eq!(new.integer("SELECT COUNT(*) FROM entries"), 0);

    new.run("init --name Other").exits(0);
    new.run("move-to-postgres").exits(3).says("already holds a workspace");
    old.assert_holds(&old.import("still", 1));
}

fn sharing_the_folder_of(old: &Site) -> Site {
    let mut sandbox = Sandbox::on(Backend::Postgres);
    sandbox.environment = vec![("TICKMARK_DATA".into(), old.path("data").display().to_string())];
    old.elsewhere(sandbox)
}
