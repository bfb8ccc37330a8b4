//! Keys over the years: rotation, validity dates and revocation.

use std::fs;

use serde_json::json;

use crate::{
    harness::{
        assert_has,
        forger::Forger,
        operator::Operator,
        runs::{AUGUST, JULY, JUNE, recorder, run},
    },
    support::{Ran, records::Source},
};

#[test]
fn rotating_inside_a_period_and_at_its_edge_is_no_tampering() {
    let operator = Operator::founded(JULY);
    operator.at(JULY).import(&[run("r1")]).unwrap();
    operator.at(JULY).pack("2026-Q2");
    operator.copy("pack.zip", "earlier.zip");
    operator.at(AUGUST).rotate();
    operator.at(AUGUST).import(&[run("r2")]).unwrap();
    operator.at("2026-10-01T00:00:00Z").rotate();
    operator.assert_intact();

    let issued = operator.pack("2026-Q3");
    assert_eq!(issued.pack.json("manifest.json")["signers"].as_array().unwrap().len(), 3);
    operator.run("verify pack.zip --trust workspace.pem --since earlier.zip").exits(0).says("continues");
    operator.write("new.pem", operator.run("key export").stdout);
    operator.run("verify pack.zip --trust new.pem").exits(0);
    operator.run("verify earlier.zip --trust new.pem").exits(2);
    operator.run("verify earlier.zip --trust workspace.pem --since pack.zip").exits(2).says("later than this pack");
    operator.run("key sheet --out sheet.pdf").exits(0);
    assert!(fs::read(operator.path("sheet.pdf")).unwrap().starts_with(b"%PDF"));
}

#[test]
fn a_retired_key_signs_nothing_later_and_a_rotation_cannot_be_made_without_the_old_key() {
    let operator = Operator::holding(&[run("r1")]);
    let old = operator.signing_key();
    operator.run("key rotate").exits(0);
    operator.import(&[Source(old.clone()).run("late", "billing", JULY)]);
    let issued = operator.pack("2026-Q3");
    assert_eq!(issued.pack.column("verdict"), ["valid", "unverified"]);

    let honest = Forger::of(&operator, issued.pack);
    let seq = honest.entries.iter().position(|entry| entry.header["kind"] == "rotation").unwrap();
    let mut forger = honest.clone();
    forger.key = old;
    forger.pack.files.insert("signer.pem".into(), Source(forger.key.clone()).pem().into());
    forger.sign().assert_invalid("signature", "signer.pem");
    forger.rebuild().sign().assert_invalid("checkpoint", format!("size {}", seq + 1));

    let mut forger = honest;
    let rotation = &mut forger.entries[seq].facts.as_mut().unwrap()["entry"]["rotation"];
    rotation["by_old"] = rotation["by_new"].clone();
    forger.rebuild().sign().assert_invalid("signature", format!("entry {seq}"));
}

#[test]
fn a_pinned_key_that_is_revoked_or_past_its_dates_vouches_for_no_pack() {
    let operator = Operator::founded(JULY);
    operator.at(AUGUST).rotate();
    operator.pack("2026-Q3");
    operator.write("new.pem", operator.run("key export").stdout);
    let under = |limit: &str, key: &str| {
        operator.write("limited.pem", format!("{limit}\n{}", fs::read_to_string(operator.path(key)).unwrap()));
        operator.run("verify pack.zip --trust limited.pem").code.unwrap()
    };
    let limits = ["valid-until: 2026-08-15", "valid-until: 2026-08-14", "revoked: 2026-12-01"];
    assert_eq!(limits.map(|limit| under(limit, "workspace.pem")), [0, 2, 2]);
    assert_eq!(under("revoked: 2026-12-01", "new.pem"), 2);
    operator.run("verify pack.zip --trust workspace.pem --trust limited.pem").exits(2);
}

#[test]
fn a_source_key_vouches_only_within_its_dates_and_for_what_came_before_its_revocation() {
    let operator = Operator::founded(JULY);
    let dated = |id, time| recorder().run(id, "billing", time);
    operator
        .at(AUGUST)
        .import(&[
            dated("june", JUNE),
            run("july"),
            dated("august", AUGUST),
            recorder().receipt("c1", "billing", AUGUST),
        ])
        .unwrap();
    operator.at("2026-09-02T00:00:00Z").import(&[run("backdated")]).unwrap();
    let fingerprint = operator.run("trust list").stdout[..64].to_owned();
    let limit = |options: &str| -> Ran { operator.run(&format!("trust limit {fingerprint} {options}")).exits(0) };
    let valid = || {
        operator.assert_intact();
        let pack = operator.pack("2026").pack;
        let rows = pack.column("run_id").into_iter().zip(pack.column("verdict"));
        rows.filter(|(_, verdict)| verdict == "valid").map(|(id, _)| id).collect::<Vec<_>>().join(" ")
    };
    limit("--from 2026-07-01 --until 2026-08-14");
    assert_eq!(valid(), "july backdated");
    limit("--until 2026-08-15 --revoked 2026-09-01");
    limit("--revoked 2026-12-01");
    assert_eq!(valid(), "july august c1");
    assert_has(&operator.import(&[run("new")]), json!({"unconfirmed": 1}));
    operator.run("trust list").says("revoked from 2026-09-01");
    operator
        .run(&format!("trust limit {} --revoked 2026-09-01", "0".repeat(64)))
        .says("no trusted key has that fingerprint");
}
