//! The docs are enough to check a ledger and a pack with tools that share no code with Tickmark.

#![cfg(feature = "operator")]

mod support;

use std::{
    collections::BTreeMap,
    env,
    fs::File,
    io::{Read, Write},
    process::Command,
};

use ed25519_dalek::{Signer, SigningKey, pkcs8::DecodePrivateKey};
use serde_json::{Value, json};
use support::{
    Ran, Sandbox,
    records::{Source, events, sha256, unsigned, with_hmac},
};
use zip::{ZipArchive, ZipWriter, write::SimpleFileOptions};

#[test]
#[ignore = "needs sh, GNU coreutils and OpenSSL 3"]
fn the_worked_example_prints_what_the_doc_says() {
    let (_, example) = include_str!("../docs/ledger.md").split_once("## Worked example").unwrap();
    let blocks: Vec<_> = example.split("```").skip(1).step_by(2).collect();
    assert!(!blocks.is_empty());

    let (mut script, mut expected) = (String::new(), String::new());
    for pair in blocks.chunks(2) {
        script += pair[0].strip_prefix("sh\n").expect("commands come first");
        expected += pair[1].strip_prefix("text\n").expect("their output follows");
        script += "echo end of block\n";
        expected += "end of block\n";
    }
    let sandbox = Sandbox::new();
    let ran = Ran::of(Command::new("sh").args(["-euc", &script]).current_dir(sandbox.path("."))).exits(0);
    assert_eq!(ran.stdout, expected);
}

#[test]
#[ignore = "needs OpenSSL 3, and TICKMARK_TEST_PYTHON naming Python 3.11 or later with rfc8785"]
fn a_second_verifier_agrees_and_rejects_edited_packs() {
    let sandbox = mixed_workspace();
    let (_, framework) = include_str!("../docs/frameworks.md").split_once("```toml\n").unwrap();
    sandbox.write("house.toml", framework.split_once("```").unwrap().0);

    let compare = |terms: &str| {
        sandbox.run(&format!("pack --out pack.zip --period {terms}")).exits(0);
        let ours = sandbox.run("verify pack.zip --trust workspace.pem --json").exits(0).json();
        let theirs = second_verifier(&sandbox, "pack.zip").exits(0).json();
        assert_eq!(theirs, json!({"totals": ours["totals"]}), "{terms}");
        theirs
    };
    compare("FY2026 --content withheld --challenge tick");
    compare("2025-08 --agent claims --interval cps-incidents=0 --interval eu-logging=900000");
    compare("2025-06-01..2999-12-31 --framework house.toml");
    compare("2020");
    let totals = &compare("2025-Q3")["totals"];
    assert_eq!(totals["records"], json!({"total": 16, "valid": 11, "unverified": 3, "invalid": 2, "withheld": 0}));
    for figure in ["receipts", "copies", "conflicts", "asserted", "policy_blocks", "tool_errors", "failed_outside"] {
        assert_ne!(totals[figure], 0, "{figure}");
    }

    // All but the first are signed again with the workspace's key, so that only recomputing can catch them.
    let edits = [
        ("records/", "prompt of good", "prompt of evil", "SHA256SUMS"),
        ("records/", "prompt of good", "prompt of evil", "the records' texts"),
        ("ledger/facts", r#""errored":true"#, r#""errored":false"#, "the facts of"),
        ("ledger/headers", r#""at":"2025-05"#, r#""at":"2025-04"#, "the head or root"),
        ("manifest.json", r#""invalid": 2"#, r#""invalid": 0"#, "manifest.json"),
    ];
    for (index, (prefix, from, to, complaint)) in edits.into_iter().enumerate() {
        let mut files = unzip(&sandbox, "pack.zip");
        let (_, content) = files.iter_mut().find(|(name, _)| name.starts_with(prefix)).unwrap();
        *content = str::from_utf8(content).unwrap().replacen(from, to, 1).into_bytes();
        if index > 0 {
            sign_again(&sandbox, &mut files);
        }
        zip(&sandbox, "edited.zip", &files);
        second_verifier(&sandbox, "edited.zip").exits(1).says("INVALID").says(complaint);
        sandbox.run("verify edited.zip --trust workspace.pem").exits(1);
    }
}

fn mixed_workspace() -> Sandbox {
    const AUGUST: &str = "2025-08-03T19:30:00.5Z";
    const MAY: &str = "2025-05-03T09:30:00Z";
    let (recorder, agent, stranger) = (Source::new(1), Source::new(2), Source::new(3));
    let tampered = |time| {
        let mut record = recorder.run("tampered", "claims", time);
        record["events"][2]["output"]["paid"] = json!(false);
        record
    };
    let with_tool = |id, member: &str, value: Value| {
        let mut events = events(id, "loans", AUGUST);
        events[2][member] = value;
        events[3]["status"] = json!("error");
        recorder.sign(events)
    };
    let begun = |id| recorder.sign(events(id, "claims", AUGUST)[..2].to_vec());
    let records = [
        recorder.run("good", "claims", AUGUST),
        tampered(AUGUST),
        unsigned(events("unsigned", "claims", AUGUST)),
        unsigned(Vec::new()),
        begun("extended"),
        recorder.run("extended", "claims", AUGUST),
        begun("unsigned-tail"),
        unsigned(events("unsigned-tail", "claims", AUGUST)),
        recorder.run("rivals", "claims", AUGUST),
        stranger.run("rivals", "loans", AUGUST),
        with_tool("blocked", "policy_block", json!({"rule": "limit"})),
        with_tool("broken", "error", json!({"message": "timeout"})),
        with_hmac(events("shared-secret", "claims", AUGUST), "secret"),
        agent.receipt("receipt", "agent.eth", AUGUST),
        stranger.receipt("forged", "agent.eth", AUGUST),
        recorder.run("two-periods", "claims", AUGUST),
        recorder.run("two-periods", "claims", MAY),
        tampered(MAY),
        // In Sydney, the quarter's last instant and the next one's first.
        recorder.run("last", "claims", "2025-09-30T13:59:59.999999999Z"),
        recorder.run("next", "claims", "2025-09-30T14:00:00Z"),
        recorder.run("future", "claims", "2998-01-01T00:00:00Z"),
    ];

    let sandbox = Sandbox::new();
    sandbox.write_lines("records.jsonl", &records);
    sandbox.write("recorder.pem", recorder.pem());
    sandbox.write("agent.txt", agent.text_records("agent.eth"));
    sandbox.write("secret.txt", "secret");
    sandbox.run("init --name Example --timezone Australia/Sydney --fiscal-year-start 7").exits(0);
    sandbox.run("import records.jsonl").exits(1);
    // Keys come after the records, so that the ledger holds rechecks.
    sandbox.run("trust add recorder.pem agent.txt --secret-file secret.txt").exits(0);
    sandbox.write("workspace.pem", sandbox.run("key export").exits(0).stdout);
    sandbox
}

fn second_verifier(sandbox: &Sandbox, pack: &str) -> Ran {
    let python = env::var_os("TICKMARK_TEST_PYTHON").expect("TICKMARK_TEST_PYTHON names a Python with rfc8785");
    let script = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/second_verifier/verify.py");
    Ran::of(Command::new(python).arg(script).args([sandbox.path(pack), sandbox.path("workspace.pem")]))
}

type Files = BTreeMap<String, Vec<u8>>;

fn unzip(sandbox: &Sandbox, name: &str) -> Files {
    let mut archive = ZipArchive::new(File::open(sandbox.path(name)).unwrap()).unwrap();
    let read = |index| {
        let (mut member, mut content) = (archive.by_index(index).ok()?, Vec::new());
        member.read_to_end(&mut content).unwrap();
        Some((String::from_utf8_lossy(member.name_raw()).into_owned(), content))
    };
    (0..).map_while(read).collect()
}

fn sign_again(sandbox: &Sandbox, files: &mut Files) {
    let key_file = sandbox.path("data/keys").read_dir().unwrap().next().unwrap().unwrap().path();
    let key = SigningKey::from_pkcs8_pem(&std::fs::read_to_string(key_file).unwrap()).unwrap();
    files.retain(|name, _| !name.starts_with("SHA256SUMS"));
    let sums: String = files.iter().map(|(name, content)| format!("{}  {name}\n", sha256(content))).collect();
    files.insert("SHA256SUMS.sig".into(), key.sign(sums.as_bytes()).to_bytes().into());
    files.insert("SHA256SUMS".into(), sums.into());
}

fn zip(sandbox: &Sandbox, name: &str, files: &Files) {
    let mut archive = ZipWriter::new(File::create(sandbox.path(name)).unwrap());
    for (name, content) in files {
        archive.start_file(name, SimpleFileOptions::default()).unwrap();
        archive.write_all(content).unwrap();
    }
    archive.finish().unwrap();
}
