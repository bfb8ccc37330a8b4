//! Probes, metrics, the log, and client addresses.

use serde_json::json;

use crate::{
    harness::{PASSWORD, Person, Site, private_pem, run, workspace_key},
    support::Sandbox,
};

#[test]
fn metrics_are_only_on_their_own_listener_and_follow_the_store() {
    let site = Site::new();
    let node = site.serve("--metrics-listen 127.0.0.1:0");
    node.client().get("/metrics").is(404);
    node.client().get("/made-up-by-a-stranger").is(404);
    assert!(node.submit("first") && node.submit("second"));
    site.import("by-command", 2);

    let metrics = node.metrics();
    assert_eq!(sample(&metrics, r#"tickmark_http_requests_total{route="POST /api/records",status="200"}"#), 2);
    assert_eq!(sample(&metrics, r#"tickmark_http_requests_total{route="unknown",status="404"}"#), 2);
    assert_eq!(sample(&metrics, r#"tickmark_http_request_duration_seconds_count{route="POST /api/records"}"#), 2);
    assert_eq!(sample(&metrics, "tickmark_ledger_entries{"), site.integer("SELECT COUNT(*) FROM entries"));
    assert_eq!(sample(&metrics, "tickmark_head_intact{"), 1);
    assert!(!metrics.contains("stranger") && !metrics.contains("Acme"), "{metrics}");
    assert_eq!(site.serve("").logged("started")[0]["metrics"], json!(null));
}

#[test]
fn a_damaged_workspace_shows_in_the_metrics_and_leaves_the_node_ready() {
    let site = Site::new();
    let node = site.serve("--metrics-listen 127.0.0.1:0");
    assert!(node.submit("first"));
    site.tamper("DELETE FROM entries WHERE kind = 'run'");
    assert_eq!(sample(&node.metrics(), "tickmark_head_intact{"), 0);
    node.client().get("/readyz").is(200);
    assert!(!node.submit("second"));
}

#[test]
fn a_node_whose_database_fails_is_alive_but_not_ready() {
    let site = Site::new();
    let node = site.serve("--metrics-listen 127.0.0.1:0");
    node.client().get("/readyz").is(200).says("ready");
    site.integers("ALTER TABLE workspaces RENAME TO elsewhere");
    node.client().get("/readyz").is(503).lacks("workspaces");
    node.client().get("/healthz").is(200);
    assert_eq!(sample(&node.metrics(), "tickmark_ready "), 0);
    site.integers("ALTER TABLE elsewhere RENAME TO workspaces");
    node.client().get("/readyz").is(200);
}

#[test]
fn the_log_is_json_and_holds_no_secret_link_or_record_content() {
    let site = Site::with_outside_key(Sandbox::new());
    let (node, link) = (site.serve(""), site.invite());
    let admin = Person::accept(node.client(), &link, "admin@example.com");
    admin.sign_in(&node.client(), "a wrong password", "123456").is(400);
    assert!(node.submit("marked-run"));
    admin.upload("/upload", &[("file:marked-file.json", format!("{},", run("marked-upload")).as_bytes())]);
    let seq = admin.seq_of("marked-run");
    admin.get(&format!("/runs/{seq}")).is(200).says("prompt of marked-run");
    admin.pack(&[("period", "2026-Q3")]);
    node.client().get("/sign-in/sso/callback?code=marked-code");
    node.client().get(&format!("{link}/mistyped")).is(404);
    site.tamper("UPDATE entries SET facts = replace(facts, 'billing', 'marked-agent') WHERE kind = 'run'");
    admin.get(&format!("/runs/{seq}")).is(500);

    let routes: Vec<_> = node.logged("request").into_iter().map(|mut line| line["route"].take()).collect();
    assert!(routes.contains(&json!("POST /invite/{token}")) && !routes.contains(&json!("GET /healthz")), "{routes:?}");
    assert!(!node.logged("failure").is_empty() && !node.logged("pack built").is_empty());
    let (log, key, cookies) = (node.log_text(), private_pem(&workspace_key()), admin.cookies.borrow());
    let secrets = [&link["/invite/".len()..], &site.token, PASSWORD, "wrong password", key.lines().nth(1).unwrap()];
    for secret in secrets.into_iter().chain(["marked", "example.com"]).chain(cookies.values().map(String::as_str)) {
        assert!(!log.contains(secret), "{secret} is in the log:\n{log}");
    }
}

#[test]
fn a_forwarded_address_is_believed_only_from_a_named_proxy() {
    let site = Site::new();
    for (options, client) in [
        ("", "127.0.0.1"),
        ("--behind-proxy 198.51.100.0/24", "127.0.0.1"),
        ("--behind-proxy", "198.51.100.7"),
        ("--behind-proxy 127.0.0.1,198.51.100.0/24", "192.0.2.1"),
    ] {
        let node = site.serve(options);
        node.client().with_header("X-Forwarded-For", "203.0.113.5, 192.0.2.1:4711, 198.51.100.7").get("/keys").is(200);
        assert_eq!(node.logged("request")[0]["client"], client, "{options}");
    }
    site.run("serve --behind-proxy proxy.example").exits(3).says("10.1.0.0/24");
}

#[track_caller]
fn sample(metrics: &str, start: &str) -> i64 {
    let line = metrics.lines().find(|line| line.starts_with(start)).unwrap_or_else(|| panic!("no {start}:\n{metrics}"));
    line.rsplit(' ').next().unwrap().parse().unwrap()
}
