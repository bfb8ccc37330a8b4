//! Scopes, expiry and revocation, and the OpenAPI document that states them.

use tickmark::{ledger::TokenScope, web::routes};

use crate::harness::{Server, run};

#[test]
fn each_scope_opens_only_its_own_addresses_and_the_default_is_to_submit() {
    let server = Server::holding(&[]);
    let document = server.stranger().get("/api/openapi.json").is(200).json();
    let opened_by = |terms: &str| {
        let program = server.holder_of(&server.token(terms));
        let mut opened = Vec::new();
        for route in routes().iter().filter(|route| route.rule.scope().is_some()) {
            let answer = program.send(route.method.as_str(), &route.path.replace(['{', '}'], ""), "text/plain", b"");
            match answer.status {
                403 => drop(answer.says("lacks the scope")),
                _ => opened.push(route),
            }
        }
        opened
    };
    let by_default: Vec<_> =
        opened_by("plain").iter().map(|route| format!("{} {}", route.method, route.path)).collect();
    assert_eq!(by_default, ["POST /api/records", "POST /api/ingest", "POST /api/policies/decide"]);
    for scope in TokenScope::ALL {
        let opened = opened_by(&format!("scoped --scope {scope}"));
        assert!(!opened.is_empty(), "{scope}");
        for route in opened {
            let operation = &document["paths"][route.path][route.method.as_str().to_lowercase()];
            assert_eq!(operation["security"][0]["token"][0], scope.to_string(), "{}", route.path);
        }
    }
    server.run("Acme", "token create x --scope admin").exits(3).says("the scopes are submit, registers");
}

#[test]
fn the_document_describes_exactly_the_api_that_is_served() {
    let answer = Server::holding(&[]).stranger().get("/api/openapi.json").is(200);
    let (document, mut described) = (answer.json(), Vec::new());
    for (path, item) in document["paths"].as_object().unwrap() {
        described.extend(item.as_object().unwrap().keys().map(|method| format!("{} {path}", method.to_uppercase())));
    }
    let served = routes().iter().filter(|route| route.path.starts_with("/api/"));
    let mut served: Vec<_> = served.map(|route| format!("{} {}", route.method, route.path)).collect();
    served.sort();
    described.sort();
    assert_eq!(described, served);
    for name in answer.all_between("\"#/components/schemas/", '"') {
        assert!(document["components"]["schemas"][&name].is_object(), "{name} is not defined");
    }
}

#[test]
fn a_token_that_has_ended_keeps_nothing_from_its_next_request() {
    let server = Server::holding(&[]);
    let [revoked, expired] = ["revoked", "expired"].map(|name| server.holder_of(&server.token(name)));
    let large = run("large").to_string() + &" ".repeat(1 << 20);
    revoked.post_json("/api/records", run("a")).is(200);
    server.run("Acme", "token revoke revoked").exits(0);
    expired.post_json("/api/records", run("b")).is(200);
    server.sandbox.tamper("UPDATE api_tokens SET expires = 1");
    for program in [revoked, expired] {
        assert_eq!(program.post_json("/api/records", run("late")).is(401).header("www-authenticate"), "Bearer");
        program.ingest(&crate::sdk::events("late", 2)).is(401).says("expired or revoked");
        program.post_json("/api/records", &large).is(401);
    }
    assert_eq!(server.records(), 2);
}

#[test]
fn tokens_that_share_a_name_are_revoked_by_id() {
    let server = Server::holding(&[]);
    let [old, new] = ["agent", "agent --scope ledger"].map(|terms| server.token(terms));
    server.run("Acme", "token revoke agent").exits(3).says("several tokens");
    let listed = server.run("Acme", "token list").exits(0).stdout;
    assert!(!listed.contains(&old[3..]) && !listed.contains(&new[3..]));
    let id = &listed.lines().find(|line| line.ends_with("agent: submit")).unwrap()[..12];
    server.run("Acme", &format!("token revoke {id}")).exits(0);
    server.holder_of(&old).get("/api/head").is(401);
    server.holder_of(&new).get("/api/head").is(200);
}
