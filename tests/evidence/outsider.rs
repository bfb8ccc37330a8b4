//! Changes by someone without the key, and what the auditor's own keys do and do not vouch for.

use std::fs;

use serde_json::json;

use crate::{
    harness::{
        assert_has,
        forger::{Forger, assert_invalid},
        operator::Operator,
        pack::Pack,
        runs::{recorder, run, stranger, whole},
    },
    support::records::Source,
};

#[test]
fn a_pack_signed_again_with_a_fresh_key_is_never_valid() {
    let (mut forger, fresh) = (Forger::new(), Source::new(9));
    forger.key = fresh.0.clone();
    forger.sign().assert_invalid("signature", "SHA256SUMS.sig");

    forger.pack.files.insert("signer.pem".into(), fresh.pem().into());
    forger.sign().assert_invalid("signature", "signer.pem");

    let key = json!(const_hex::encode(fresh.0.verifying_key().as_bytes()));
    forger.entries[0].facts.as_mut().unwrap()["entry"]["workspace"]["key"] = key.clone();
    forger.pack.edit_json("manifest.json", |manifest| {
        manifest["signers"][0]["key"] = key.clone();
        (manifest["signer"], manifest["workspace"]["key"]) = (key.clone(), key);
    });
    let report = forger.rebuild().sign().verify().exits(2).json();
    assert_has(&report, json!({"verdict": "unverified", "signer": {"pinned": false}}));
}

#[test]
fn deleting_any_one_file_is_invalid_and_names_it() {
    for name in Forger::new().pack.files.keys() {
        let mut forger = Forger::new();
        forger.pack.files.remove(name);
        forger.assert_invalid("files", name);
    }
}

#[test]
fn changing_any_one_file_is_invalid_and_names_it() {
    let names = Forger::new().pack.files.into_keys();
    for name in names.filter(|name| !name.starts_with("SHA256SUMS")) {
        let mut forger = Forger::new();
        forger.pack.files.get_mut(&name).unwrap().push(b'\n');
        forger.assert_invalid("files", name);
    }
}

#[test]
fn a_pack_stripped_to_its_records_does_not_pass_as_records() {
    let mut forger = Forger::new();
    forger.pack.files.retain(|name, _| name.starts_with("records/"));
    let auditor = forger.hand_over();
    auditor.write("recorder.pem", recorder().pem());
    assert_invalid(auditor.run("verify pack.zip --trust recorder.pem --json"), "files", "SHA256SUMS");
}

#[test]
fn an_added_file_is_invalid_and_named() {
    let mut forger = Forger::new();
    forger.pack.files.insert("records/extra.jsonl".into(), run("r9").to_string().into());
    assert_eq!(forger.assert_invalid("files", "records/extra.jsonl"), "not in SHA256SUMS");
}

#[test]
fn a_repeated_zip_name_is_invalid_and_named() {
    // The ZIP writer refuses a repeat, so the name is changed afterwards. One stand-in sorts first and one last.
    for stand_in in ["Report.pdf", "report.pdg"] {
        let mut forger = Forger::new();
        forger.pack.files.insert(stand_in.into(), b"another report".into());
        let (auditor, mut zip) = (forger.hand_over(), forger.pack.zip());
        for start in memchr::memmem::find_iter(&zip.clone(), stand_in) {
            zip[start..][..stand_in.len()].copy_from_slice(b"report.pdf");
        }
        auditor.write("pack.zip", zip);
        assert_invalid(auditor.run("verify pack.zip --trust workspace.pem --json"), "files", "report.pdf");
    }
}

#[test]
fn a_flipped_bit_is_invalid_unless_every_file_is_unchanged() {
    let operator = Operator::holding(&[run("r1")]);
    let honest = operator.pack("2026-Q3").pack;
    let (zip, mut random, mut caught) = (fs::read(operator.path("pack.zip")).unwrap(), fastrand::Rng::with_seed(1), 0);
    for round in 0..120 {
        // Every other flip is near the end, where the ZIP's directory is.
        let (mut flipped, from) = (zip.clone(), if round % 2 == 0 { 0 } else { zip.len() - 1000 });
        let offset = random.usize(from..zip.len());
        flipped[offset] ^= 1 << random.u8(..8);
        operator.write("flipped.zip", flipped);
        let ran = operator.run("verify flipped.zip --trust workspace.pem");
        match ran.code {
            Some(0) => assert!(Pack::read(&operator.path("flipped.zip")) == honest, "offset {offset}"),
            Some(1) => caught += 1,
            _ => panic!("{} bytes from the end: {ran:?}", zip.len() - offset),
        }
    }
    assert!(caught >= 60, "{caught}");
}

#[test]
fn a_download_that_was_cut_short_is_invalid() {
    let forger = Forger::new();
    let (auditor, zip) = (forger.hand_over(), forger.pack.zip());
    for length in [zip.len() - 30, zip.len() / 2, 10] {
        auditor.write("pack.zip", &zip[..length]);
        auditor.run("verify pack.zip --trust workspace.pem").exits(1).says("pack.zip");
    }
}

#[test]
fn only_trust_pins_a_pack_and_only_trust_records_confirms_its_records() {
    let operator = Operator::new();
    let own = Source(operator.signing_key()).sign(whole("own"));
    operator.import(&[run("r1"), run("r2"), stranger().sign(whole("r3")), own]);
    operator.pack("2026-Q3");
    operator.write("recorder.pem", recorder().pem());
    operator.write("stranger.pem", stranger().pem());
    for (options, verdict, code, confirmed) in [
        ("", "unverified", 2, 0),
        ("--trust recorder.pem", "unverified", 2, 0),
        ("--trust-records workspace.pem", "unverified", 2, 1),
        ("--trust workspace.pem --trust recorder.pem", "valid", 0, 0),
        ("--trust workspace.pem --trust-records recorder.pem", "valid", 0, 2),
        ("--trust workspace.pem --trust-records stranger.pem", "valid", 0, 1),
    ] {
        let report = operator.run(&format!("verify pack.zip --json {options}")).exits(code).json();
        let records = json!({"valid": 3, "unverified": 1, "confirmed": confirmed});
        assert_has(&report, json!({"verdict": verdict, "records": records, "totals": {"signed_by_workspace": 1}}));
    }
}

#[test]
fn an_unpacked_folder_verifies_and_an_edit_in_it_is_named() {
    let forger = Forger::new();
    let auditor = forger.hand_over();
    forger.pack.files.iter().for_each(|(name, content)| auditor.write(&format!("unpacked/{name}"), content));
    let verify = || auditor.run("verify unpacked --trust workspace.pem --json");
    assert_eq!(verify().exits(0).json()["totals"], forger.verify().json()["totals"]);
    assert!(!auditor.path("data").exists());

    auditor.write("unpacked/index.html", "<p>All is well.</p>");
    assert_invalid(verify(), "files", "index.html");
}
