//! The public verifier: its page, its API and its limits.

use serde_json::json;

use crate::harness::{JULY, Server, recorder, run, runs, tampered};

#[test]
fn the_api_answers_in_runbacks_shape() {
    let server = Server::holding(&[]);
    let ask = |body: &dyn ToString| server.stranger().post_json("/api/audit/verify", body.to_string());
    // The workspace trusts this signer, but a stranger has no reason to.
    let checks = json!({"schema": true, "consistent": true, "chain": true, "digest": true, "cassette": true, "signature": "valid-unpinned"});
    let expected = json!({"valid": false, "verdict": "unverified", "integrity": true, "checks": checks, "consistencyFailures": []});
    assert_eq!(ask(&run("a")).is(200).json(), expected);
    let edited = ask(&tampered(run("a"))).is(200).json();
    assert_eq!((&edited["verdict"], &edited["checks"]["chain"]), (&json!("invalid"), &json!(false)));
    for (body, error) in [("{", "Invalid JSON"), ("", "Invalid JSON"), ("{}", "Not a Runback audit record")] {
        assert_eq!(ask(&body).is(400).json(), json!({"error": error}));
    }
}

#[test]
fn the_page_checks_records_receipts_and_packs_under_the_visitors_key() {
    let server = Server::holding(&[run("a")]);
    let admin = server.admin();
    let pack = admin.get(&format!("{}/zip", admin.pack(&[("period", "2026-Q3")]))).bytes;
    let (stranger, before) = (server.stranger(), server.entries());
    let fingerprint = stranger.get("/keys").json()["keys"][0]["fingerprint"].as_str().unwrap().to_owned();
    let verdict = |content: &[u8], key: &str| {
        let page = stranger.upload("/verify", &[("file:given", content), ("key", key.as_bytes())]).is(200);
        page.between("<span class=\"badge ", '<').split('>').nth(1).unwrap().to_owned()
    };
    let (record, key) = (run("a").to_string(), recorder().pem());
    assert_eq!([verdict(record.as_bytes(), ""), verdict(record.as_bytes(), &key)], ["Unverified", "Valid"]);
    assert_eq!(verdict(tampered(run("a")).to_string().as_bytes(), &key), "Invalid");
    let receipt = recorder().receipt("r", "billing", JULY).to_string();
    assert_eq!(verdict(receipt.as_bytes(), &recorder().text_records("billing")), "Valid");
    assert_eq!(["", &key, &fingerprint].map(|key| verdict(&pack, key)), ["Unverified", "Unverified", "Valid"]);
    let mut changed = pack.clone();
    changed[pack.len() / 2] ^= 1;
    assert_eq!(verdict(&changed, &fingerprint), "Invalid");
    stranger.upload("/verify", &[]).is(400).says("Choose a file");
    assert_eq!(server.entries(), before);
}

#[test]
fn it_is_limited_in_size() {
    let server = Server::holding(&[]);
    let stranger = server.stranger();
    for (path, mib) in [("/api/audit/verify", 8), ("/verify", 64), ("/sign-in", 1)] {
        stranger
            .exchange("POST", path, &format!("Content-Length: {}", (mib << 20) + 1), b"")
            .is(413)
            .says(&format!("{mib} MiB"));
    }
    // A body that does not declare its length is cut off too.
    let length = (8 << 20) + 1;
    let chunked = format!("{length:x}\r\n{}\r\n0\r\n\r\n", " ".repeat(length));
    stranger.exchange("POST", "/api/audit/verify", "Transfer-Encoding: chunked", chunked.as_bytes()).is(413);
    let many: String = runs(101).iter().map(|record| format!("{record}\n")).collect();
    stranger.upload("/verify", &[("text", many.as_bytes())]).is(400).says("up to 100 records");
}

#[test]
fn it_is_limited_in_rate_whatever_address_a_client_claims() {
    let server = Server::holding(&[]);
    let from = |number| server.stranger().with_header("X-Forwarded-For", &format!("192.0.2.{number}"));
    (0..20).for_each(|number| drop(from(number).post_json("/api/audit/verify", "{}").is(400)));
    let refused = from(20).post_json("/api/audit/verify", "{}").is(429);
    assert!(refused.json()["error"].is_string() && refused.header("retry-after").parse::<u64>().unwrap() <= 61);
    from(21).upload("/verify", &[("text", b"{}")]).is(429);
}
