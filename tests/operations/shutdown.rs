//! Stopping the server on purpose.

use std::net::TcpStream;

use serde_json::json;

use crate::harness::{Node, Site, run, wait_for};

#[test]
fn a_request_under_way_is_finished_and_new_ones_are_refused() {
    let site = Site::new();
    for signal in ["TERM", "INT"] {
        let (node, body) = (site.serve(""), run(signal).to_string());
        let under_way = node.begin_submission("/api/records", body.len()).unwrap();
        node.signal(signal);
        wait_for("the listener to close", || TcpStream::connect(&node.address).err());
        assert!(Node::finish_submission(under_way, &body).unwrap());
        assert!(node.wait().success());
        assert_eq!(node.logged("stopped")[0]["finished_work"], json!(true));
        assert!(!site.path("data/tickmark.db-wal").exists(), "the database was not closed");
    }
    site.assert_holds(&["TERM".into(), "INT".into()]);
}

#[test]
fn a_pack_that_is_being_built_is_finished() {
    let site = Site::new();
    site.import("runs", 1000);
    let node = site.serve("");
    site.admin(&node).post("/evidence/report", &[("period", "2026-Q3")]).is(303);
    wait_for("the build to start", || (site.integer("SELECT attempts FROM pack_jobs") == 1).then_some(()));
    node.signal("TERM");
    assert!(node.wait().success());
    assert_eq!(site.integer("SELECT COUNT(pack) FROM pack_jobs"), 1);
}
