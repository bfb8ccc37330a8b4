//! Packs, records, checkpoints and proofs over the API.

use serde_json::{Value, json};
use tickmark::{
    digest::Digest,
    ledger::{Checkpoint, LedgerHashing, tree::verify_consistency},
};

use crate::{
    harness::{Server, run, runs},
    support::records::sha256,
};

#[test]
fn a_program_gets_a_pack_that_verifies_against_the_head_that_it_was_given() {
    let server = Server::holding(&runs(3));
    let program = server.program();
    server.sandbox.write("head.json", program.post_json("/api/records", run("last")).json()["head"].to_string());
    let (pack, bytes) = program.pack(json!({"period": "2026-Q3"}));
    assert_eq!(pack["sha256"], sha256(&bytes));
    server.sandbox.write("pack.zip", bytes);
    server.sandbox.write("key.pem", server.run("Acme", "key export").stdout);
    let verified = server.sandbox.run("verify pack.zip --trust key.pem --since head.json --json").exits(0).json();
    assert_eq!(verified["records"]["valid"], 4);

    assert_eq!(program.post_json("/api/packs", json!({"period": "2026-Q3"})).is(200).json()["pack"], pack);
    assert_eq!(program.get("/api/packs").json(), json!([pack]));
    server.admin().get("/activity?by=API+token+program").says("Downloaded pack").lacks("Invited");
    for (terms, cause) in [
        (json!({"period": "soon"}), "is not a period"),
        (json!({"period": "2026", "agents": ["nobody"]}), "nobody"),
        (json!({"period": "2026", "agent": "billing"}), "unknown field `agent`"),
    ] {
        program.post_json("/api/packs", terms).is(400).says(cause);
    }
}

#[test]
fn proofs_lead_to_signed_heads() {
    let server = Server::holding(&runs(40));
    let program = server.program();
    let kept = server.run("Acme", "checkpoint").exits(0).json();
    assert_eq!(program.get("/api/checkpoints").json()["checkpoints"][0], kept);

    let proof = program.get("/api/entries/17/proof").is(200).json();
    let step = |hash: String, sibling: &Value| match (sibling["side"].as_str(), sibling["hash"].as_str().unwrap()) {
        (Some("left"), left) => sha256(format!("node:{left}{hash}")),
        (_, right) => sha256(format!("node:{hash}{right}")),
    };
    let leaf = sha256(format!("leaf:{}", proof["header"].as_str().unwrap()));
    assert_eq!(proof["path"].as_array().unwrap().iter().fold(leaf, step), proof["checkpoint"]["root"]);

    let earlier: Checkpoint = serde_json::from_value(kept).unwrap();
    let grown = program.get(&format!("/api/consistency?from={}", earlier.size)).is(200).json();
    let (path, head): (Vec<Digest>, Checkpoint) =
        serde_json::from_value(json!([grown["path"], grown["head"]])).unwrap();
    assert!(head.size > earlier.size);
    assert!(verify_consistency::<LedgerHashing>((earlier.size, &earlier.root), (head.size, &head.root), &path));
    for query in ["from=0", "from=9999", "from=x", ""] {
        program.get(&format!("/api/consistency?{query}")).is(400);
    }
    program.get("/api/entries/9999/proof").is(404);
}

#[test]
fn the_list_is_paged_to_its_end_and_holds_only_the_token_s_workspace() {
    let server = Server::holding(&runs(60));
    server.add_workspace("Rival", &[run("rival")]);
    let program = server.program();
    let first = program.get("/api/records").lacks("rival").json();
    let second = program.get(&format!("/api/records?after={}", first["next"].as_str().unwrap())).lacks("rival").json();
    assert_eq!([&first, &second].map(|page| page["records"].as_array().unwrap().len()), [50, 10]);
    assert_eq!(second["next"], Value::Null);
    assert_eq!(program.versions("filler-007")[0].json(), run("filler-007"));
}
