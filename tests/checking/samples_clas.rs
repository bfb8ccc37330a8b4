//! CommandLayer's published receipts, and those made from its rules.

use serde_json::Value;

use crate::{
    fixtures::{exit_code, read_rows, verify_file},
    support::{Ran, Sandbox, sample},
};

#[test]
#[ignore = "needs the public samples"]
fn a_supported_receipt_gets_its_verdict_and_error_codes() {
    let cases: Vec<_> = cases().into_iter().filter(Case::is_supported).collect();
    for case in &cases {
        let verdict = if case.status == "VERIFIED" { "valid" } else { "invalid" };
        let result = case.verify("--trust signers.txt --json").exits(exit_code(verdict)).json();
        assert_eq!([&result["verdict"], &result["status"]], [verdict, &case.status], "{}", case.file);
        assert_eq!(result["ok"], verdict == "valid", "{}", case.file);
        let errors = result["errors"].as_array().unwrap();
        if verdict == "valid" {
            assert_eq!((&result["envelope"], errors), (&Value::from(&*case.envelope), &vec![]), "{}", case.file);
            continue;
        }
        assert!(!errors.is_empty(), "{}", case.file);
        for code in case.noted_codes() {
            assert!(errors.contains(&code.into()), "{}: {code} is not among {errors:?}", case.file);
        }
    }
    assert_eq!(cases.len(), 56);
}

#[test]
#[ignore = "needs the public samples"]
fn an_unsupported_receipt_is_named_and_never_valid() {
    let cases: Vec<_> = cases().into_iter().filter(|case| !case.is_supported()).collect();
    for case in &cases {
        case.verify("--trust signers.txt").exits(2).says(&format!("the {} envelope is unsupported", case.envelope));
    }
    assert_eq!(cases.len(), 9);
}

#[test]
#[ignore = "needs the public samples"]
fn with_no_key_an_intact_receipt_is_unverified_and_a_broken_one_is_invalid() {
    let only_a_key_shows_the_fault = [
        "upstream/hash-zero-signature.json",
        "generated/proof-multi-bad-secondary.json",
        "generated/proof-edited-and-rehashed.json",
        "generated/proof-signed-hex.json",
        "generated/proof-signed-digest.json",
        "generated/proof-kid-mismatch.json",
        "generated/proof-signer-mismatch.json",
    ];
    for case in cases() {
        let looks_intact =
            case.status == "VERIFIED" || !case.is_supported() || only_a_key_shows_the_fault.contains(&&*case.file);
        let verdict = if looks_intact { "unverified" } else { "invalid" };
        let ran = case.verify("--json");
        assert_eq!(ran.json()["verdict"], verdict, "{}", case.file);
        assert_eq!(ran.exits(exit_code(verdict)).json()["ok"], false, "{}", case.file);
    }
}

#[test]
#[ignore = "needs the public samples"]
fn the_unsigned_members_of_published_receipts_are_listed() {
    for (file, member) in [
        ("upstream/six-unsigned-extras-valid.json", "family"),
        ("upstream/six-unsigned-extras-valid.json", "version"),
        ("upstream/hash-valid.json", "metadata.receipt_id"),
        ("generated/scoped-unsigned-extra-valid.json", "status"),
    ] {
        let result = verify_file(&Sandbox::new(), &sample("clas").join(file), "--json").json();
        assert!(result["unsigned"].as_array().unwrap().contains(&member.into()), "{file}: {result}");
    }
}

struct Case {
    file: String,
    envelope: String,
    text_records: String,
    status: String,
    note: String,
}

impl Case {
    fn is_supported(&self) -> bool {
        ["proof-1.2", "scoped", "proof-six", "agent-1.0", "hash-1.0/a"].contains(&&*self.envelope)
    }

    fn verify(&self, options: &str) -> Ran {
        let sandbox = Sandbox::new();
        sandbox.write("signers.txt", &self.text_records);
        verify_file(&sandbox, &sample("clas").join(&self.file), options)
    }

    fn noted_codes(&self) -> Vec<&str> {
        let words = self.note.split([' ', ',', ';']).map(|word| word.trim_end_matches(':'));
        let in_prose = self.note.contains("hash mismatch").then_some("ERR_HASH_MISMATCH");
        words.filter(|word| word.starts_with("ERR_")).chain(in_prose).collect()
    }
}

fn cases() -> Vec<Case> {
    let case = |row: &csv::StringRecord| {
        let signers = row[2].split(',').zip(row[3].split(',')).zip(row[4].split(','));
        let records = |((key, kid), name)| format!("cl.sig.pub={key}\ncl.sig.kid={kid}\ncl.receipt.signer={name}\n");
        let [file, envelope, status, note] = [0, 1, 5, 8].map(|column| row[column].to_owned());
        Case { file, envelope, text_records: signers.map(records).collect(), status, note }
    };
    let cases: Vec<_> = read_rows(&sample("clas/expected.tsv")).iter().map(case).collect();
    assert_eq!(cases.len(), 65);
    cases
}
