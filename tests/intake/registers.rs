//! `POST /api/registers/{kind}`.

use serde_json::{Value, json};

use crate::harness::{Client, Server};

/// The facts of the entry that the answer's head ends with.
fn last_facts(program: &Client, answer: &Value) -> String {
    let seq = answer["head"]["size"].as_u64().unwrap() - 1;
    program.get(&format!("/api/entries/{seq}/proof")).is(200).json()["facts"].as_str().unwrap().into()
}

#[test]
fn rows_are_added_and_corrected_and_a_retry_adds_nothing() {
    let server = Server::holding(&[]);
    let program = server.program();
    let rows = json!([
        {"agent": "claims"},
        {"agent": "billing", "owner": "Pat", "overseer": "Sam", "models": ["m1", "m2"], "biometric": false},
    ]);
    let [first, again] = [(); 2].map(|()| program.post_json("/api/registers/systems", &rows).is(200).json());
    assert_eq!((&first["new"], &again["unchanged"], &again["head"]), (&2.into(), &2.into(), &first["head"]));

    let correction = json!({"agent": "billing", "risk": "high", "overseer": null});
    let corrected = program.post_json("/api/registers/systems", correction).is(200).json();
    assert_eq!(corrected["corrected"], 1);
    let facts = last_facts(&program, &corrected);
    for kept in
        [r#""owner":"Pat""#, r#"["m1","m2"]"#, r#""biometric":"no""#, r#""risk":"high""#, r#""api-token":"program""#]
    {
        assert!(facts.contains(kept), "{kept} in {facts}");
    }
    assert!(!facts.contains("Sam"), "{facts}");
    server.run("Acme", "check").exits(0);
}

#[test]
fn one_mistake_saves_nothing_and_is_named() {
    let server = Server::holding(&[]);
    let (program, before) = (server.program(), server.entries());
    for (row, cause) in [
        (json!({"agent": "b", "ownr": "Pat"}), "there is no field"),
        (json!({"agent": "b", "risk": "enormous"}), "Risk class"),
        (json!({"agent": "b", "owner": ["Pat"]}), "must be text or a number"),
        (json!({"owner": "Pat"}), "Agent"),
        (json!({"agent": "a", "owner": "Pat"}), "is also in row 1"),
        (json!(7), "a row must be an object"),
    ] {
        program.post_json("/api/registers/systems", json!([{"agent": "a"}, row])).is(400).says("row 2").says(cause);
    }
    program.post_json("/api/registers/sistems", "{}").is(400).says("there is no such register");
    program.post_json("/api/registers/systems", "agent,owner").is(400).says("not the expected JSON");
    assert_eq!(server.entries(), before);
}

#[test]
fn a_token_cannot_place_or_release_a_legal_hold() {
    let server = Server::holding(&[]);
    let refused =
        server.program().post_json("/api/registers/holds", json!({"id": "H1", "reason": "A claim"})).is(400).json();
    assert!(refused["error"].as_str().unwrap().contains("only an admin"), "{refused}");
}
