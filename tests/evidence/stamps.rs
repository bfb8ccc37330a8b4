//! Time-stamps from an authority on loopback, in the ledger and in packs.

use serde_json::json;

use crate::{
    harness::{assert_has, forger::Forger, operator::Operator, runs::run},
    support::tsa::{KeyKind, Tsa},
};

#[test]
#[ignore = "needs openssl"]
fn checkpoints_are_stamped_and_an_outage_blocks_nothing() {
    for kind in [KeyKind::Rsa, KeyKind::P256] {
        let (tsa, mut operator) = (Tsa::new(kind), Operator::holding(&[run("r1")]));
        operator.write("root.pem", tsa.pem("root"));
        operator.write("other.pem", Tsa::new(KeyKind::P256).pem("root"));
        let verify = |operator: &Operator, root| {
            operator.run(&format!("verify pack.zip --trust workspace.pem --trust-time {root}"))
        };
        let served = tsa.serve();
        operator.pack("2026-Q3");
        verify(&operator, "root.pem").exits(2).says("the pack has no time-stamp");
        assert_eq!(served.requests(), 0);

        operator.0.environment.push(("TICKMARK_TSA_URL".into(), served.url()));
        served.set_down(true);
        operator.run("checkpoint").exits(0).says("sealed, but has no time-stamp");
        served.set_down(false);
        operator.import(&[run("r2")]);
        operator.run("checkpoint").exits(0);
        let issued = operator.pack("2026-Q3");
        assert_has(&issued.report, json!({"outside_time": "not-checked"}));
        assert!(issued.pack.text("index.html").contains("2 of 4 checkpoints"));
        verify(&operator, "root.pem")
            .exits(0)
            .says("your authority confirms")
            .says("2 checkpoints without an outside time-stamp");
        verify(&operator, "other.pem").exits(2).says("do not vouch");

        let names: Vec<_> = issued.pack.files.keys().filter(|name| name.starts_with("timestamps/")).cloned().collect();
        let closing = &issued.report["checkpoint"];
        let [workspace, head, root] = ["workspace", "head", "root"].map(|name| closing[name].as_str().unwrap());
        operator.write("message", format!("ledger:{workspace}:{}:{head}:{root}", closing["size"]));
        operator.write("token", &issued.pack.files[&names[1]]);
        let mut openssl = std::process::Command::new("openssl");
        openssl
            .args("ts -verify -data message -token_in -in token -CAfile root.pem".split(' '))
            .current_dir(operator.path(""));
        crate::support::Ran::of(&mut openssl).exits(0).says("Verification: OK");

        let mut forger = Forger::of(&operator, issued.pack);
        forger.pack.files.insert(names[1].clone(), forger.pack.files[&names[0]].clone());
        assert_eq!(forger.sign().assert_invalid("timestamp", &names[1]), "does not cover its checkpoint");
    }
}

#[test]
#[ignore = "needs openssl"]
fn a_swapped_or_deleted_stamp_is_named_and_never_packed() {
    let (tsa, mut operator) = (Tsa::new(KeyKind::P256), Operator::holding(&[run("r1")]));
    let served = tsa.serve();
    operator.0.environment.push(("TICKMARK_TSA_URL".into(), served.url()));
    operator.run("checkpoint").exits(0);
    operator.pack("2026-Q3");
    operator.run("check").exits(0);
    for (edit, fault) in [
        ("UPDATE stamps SET token = (SELECT token FROM stamps ORDER BY size LIMIT 1)", "does not cover its checkpoint"),
        ("DELETE FROM stamps", "table stamps"),
    ] {
        operator.tamper(edit);
        operator.run("check").exits(1).says(fault);
        operator.run("pack --period 2026-Q3 --out other.zip").exits(1).says(fault);
    }
}
