//! Seeded mutation fuzzing of the parsers that we wrote. Nothing may panic, and nothing changed may pass.
//!
//! `TICKMARK_FUZZ_SECONDS=60` runs each for that long from a new seed, and `TICKMARK_FUZZ_SEED` repeats one.

mod mutator;
mod packs;

use std::convert::Infallible;

use mutator::fuzz;
use serde_json::{Value, json};
use tickmark::{
    canonical::Json,
    input::{self, Found, Sink},
    keys::{TrustList, Verdict, parse_trust_file},
    record::Facts,
    stamp::{Authorities, Token},
};

use crate::{
    harness::{recorder, run},
    support::records::canonical,
};

#[test]
fn canonical_json_agrees_with_a_second_implementation() {
    let odd =
        r#"{"\u20ac":[1e21,1E-7,-0,0.10,333333333.33333329],"\ud83d\ude00":{"\r":"\u000f\/"},"דּ":[[[],{}],null]}"#;
    fuzz("canonical", 4000, &[odd.into(), run("r1").to_string().into()], |_, text| {
        let (Ok(ours), theirs) = (Json::parse(text), serde_json::from_slice::<Value>(text)) else {
            return serde_json::from_slice::<Value>(text).map(|_| panic!("good JSON was refused")).unwrap_or(false);
        };
        let written = ours.root().canonical();
        assert_eq!(Json::parse(&written).unwrap().root().canonical(), written);
        match theirs {
            Ok(theirs) => assert_eq!(String::from_utf8(written).unwrap(), canonical(&theirs)),
            // Lone surrogates, numbers past a double and 128 levels are all that serde_json alone refuses.
            Err(_) => drop(serde_json::from_str::<serde::de::IgnoredAny>(str::from_utf8(text).unwrap()).unwrap()),
        }
        true
    });
}

#[test]
fn a_damaged_stream_gives_no_valid_record_that_was_not_signed() {
    let trust: TrustList =
        parse_trust_file(&(recorder().pem() + &recorder().text_records("billing"))).unwrap().into_iter().collect();
    let (run, receipt) = (run("r1"), recorder().receipt("c1", "billing", "2026-07-15T10:00:00Z"));
    let originals = [format!("{run}\n{receipt}\n"), format!("{:#}", json!([receipt, run])), receipt.to_string()];
    let check = |stream: &[u8]| {
        let mut checker = Checker { trust: &trust, findings: Vec::new() };
        let Ok(()) = input::read_json("mutant", stream, &mut checker);
        checker.findings
    };
    let signed = check(originals[0].as_bytes());
    assert!(matches!(signed[..], [(Verdict::Valid, _), (Verdict::Valid, _)]));
    fuzz("records", 2000, &originals.map(Vec::from), |_, stream| {
        let findings = check(stream);
        findings.iter().for_each(|finding| assert!(finding.0 != Verdict::Valid || signed.contains(finding)));
        findings.iter().any(|(verdict, _)| *verdict == Verdict::Invalid)
    });
}

#[test]
fn a_damaged_trust_file_is_refused_or_gives_a_key() {
    let (lines, key) = (recorder().text_records("billing"), "ed25519:2hX/RcsHsMboOh+TEiDLl714rYXMyWGVnRGwmcj7Dlw=");
    let json = json!([{"cl.sig.pub": key, "cl.sig.kid": "k1", "cl.receipt.signer": "billing"}]).to_string();
    fuzz("trust", 4000, &[recorder().pem() + &lines, lines, json].map(Vec::from), |_, text| {
        parse_trust_file(&String::from_utf8_lossy(text)).inspect(|keys| assert!(!keys.is_empty())).is_ok()
    });
}

#[test]
fn a_damaged_time_stamp_that_verifies_says_what_the_authority_said() {
    let (der, root) = (include_bytes!("../../auditor/stamps/token.der"), include_str!("../../auditor/stamps/root.pem"));
    let (honest, authorities) = (Token::parse(der).unwrap(), Authorities::from_pem(root).unwrap());
    fuzz("stamps", 4000, &[der.into()], |_, der| {
        let Ok(token) = Token::parse(der) else { return false };
        if token.verify(&authorities).is_ok() {
            assert!(token.time() == honest.time() && token.covers(b"ledger head"));
        }
        true
    });
}

struct Checker<'a> {
    trust: &'a TrustList,
    findings: Vec<(Verdict, Facts)>,
}

impl Sink<Infallible> for Checker<'_> {
    fn take(&mut self, found: Found) -> Result<(), Infallible> {
        self.findings.extend(found.examine(|_, record| (record.check(self.trust).verdict, record.facts())).1);
        Ok(())
    }

    fn take_whole(&mut self, _: &str, _: &std::path::Path) -> Result<bool, Infallible> {
        Ok(false)
    }
}
