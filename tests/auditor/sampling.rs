//! `tickmark sample`.

use std::{collections::BTreeSet, fs, process::Command};

use serde_json::{Value, json};
use tickmark::sheet;

use crate::{
    harness::{
        assert_has,
        forger::Forger,
        operator::Operator,
        runs::{JULY, JUNE, brief_runs, recorder, rival, run, running, stranger, tampered, whole},
    },
    support::{
        Ran, Sandbox,
        records::{events, sha256, unsigned},
    },
};

pub fn draw(sandbox: &Sandbox, options: &str) -> Value {
    sandbox.run(&format!("sample pack.zip --trust workspace.pem --json {options}")).exits(0).json()
}

pub fn members(items: &Value, name: &str) -> Vec<Value> {
    items.as_array().unwrap().iter().map(|item| item[name].clone()).collect()
}

/// The rows of the worksheet whose first column has this heading, without it.
pub fn worksheet(sandbox: &Sandbox, file: &str, heading: &str) -> Vec<Vec<String>> {
    let table = sheet::read(&fs::read(sandbox.path(file)).unwrap(), |cells| cells[0] == heading).unwrap();
    table.rows.into_iter().skip(1).map(|row| row.cells).collect()
}

fn ids(sandbox: &Sandbox, options: &str) -> Vec<Value> {
    members(&draw(sandbox, options)["items"], "run_id")
}

#[test]
fn the_draw_follows_from_the_population_file_and_the_formula() {
    let operator = Operator::holding(&brief_runs(30));
    operator.import(&[
        recorder().run("june", "billing", JUNE),
        recorder().sign(running("twice")),
        run("twice"),
        run("disputed"),
        recorder().sign(rival("disputed")),
        tampered(run("broken")),
        unsigned(Vec::new()),
        recorder().receipt("r1", "billing", JULY),
    ]);
    // A record with no time belongs to the day on which it came.
    let pack = operator.pack("2026-07-01..2999-01-01").pack;
    let [seq, kind, id, start, digest, standing] =
        ["seq", "type", "run_id", "started_at", "content_digest", "standing"].map(|name| pack.column(name));
    let mut ranked = Vec::new();
    for row in (0..seq.len()).filter(|row| standing[*row] != "copy") {
        let id = if id[row].is_empty() { &digest[row] } else { &id[row] };
        let rank = sha256(format!("sample:{}:{}:{}:{id}", sha256("heron"), kind[row], start[row]));
        ranked.push((rank, &digest[row], seq[row].parse::<u64>().unwrap()));
    }
    ranked.sort();
    let expected: Vec<_> = ranked.iter().map(|(.., seq)| json!(seq)).collect();

    let all = draw(&operator, "--seed heron --size 1000");
    assert_eq!((&all["population"], members(&all["items"], "seq")), (&json!(36), expected.clone()));
    let standings: BTreeSet<_> = members(&all["items"], "standing").iter().map(Value::to_string).collect();
    assert_eq!(Vec::from_iter(standings), ["\"conflict\"", "\"contested\"", "\"counted\"", "\"unusable\""]);
    for size in [1, 7, 35] {
        let smaller = draw(&operator, &format!("--seed heron --size {size}"));
        assert_eq!(members(&smaller["items"], "seq"), expected[..size]);
    }
    assert_ne!(members(&draw(&operator, "--seed egret --size 1000")["items"], "seq"), expected);
}

#[test]
fn nothing_that_the_operator_chooses_moves_the_draw() {
    let names: Vec<_> = (0..20).map(|number| format!("r{number}")).collect();
    let first = Operator::holding(&names.iter().map(|id| run(id)).collect::<Vec<_>>());
    first.pack("2026-Q3");
    let drawn = ids(&first, "--seed heron --size 5");

    // Another ledger with other salts, in the opposite order, holding unfinished downloads under another key.
    let second = Operator::holding(&names.iter().rev().map(|id| stranger().sign(running(id))).collect::<Vec<_>>());
    second.pack("2026-07 --content withheld --challenge again");
    assert_eq!(ids(&second, "--seed heron --size 5"), drawn);

    // Knowing the seed, the operator replaces a drawn run with a longer version, and issues the pack again.
    let mut longer = whole(drawn[0].as_str().unwrap());
    longer.push(json!({"type": "note", "ts_start": JULY}));
    first.import(&[recorder().sign(longer)]);
    assert_eq!(first.pack("2026-Q3").report["totals"]["copies"], 1);
    assert_eq!(ids(&first, "--seed heron --size 5"), drawn);
}

#[test]
fn a_bad_pack_gives_no_sample_and_an_unpinned_one_says_so() {
    let mut forger = Forger::new();
    let auditor = forger.hand_over();
    let unpinned =
        auditor.run("sample pack.zip --seed heron --size 3 --json").exits(2).says("anyone could have made it");
    assert_has(
        &unpinned.json(),
        json!({"verdict": "unverified", "items": draw(&auditor, "--seed heron --size 3")["items"]}),
    );
    let fingerprint = unpinned.json()["pack"]["signer"].as_str().unwrap().to_owned();
    auditor
        .run(&format!("sample pack.zip --seed heron --size 3 --fingerprint {fingerprint}"))
        .exits(0)
        .says("3 of 9 records");

    // This is the last thing to be checked, so every record has been seen by then.
    forger.pack.replace("population.csv", "r3", "r9");
    let auditor = forger.sign().hand_over();
    let ran =
        auditor.run("sample pack.zip --trust workspace.pem --seed heron --size 3 --json --out w.xlsx --extract drawn");
    assert_has(&ran.exits(1).json(), json!({"verdict": "invalid", "items": null}));
    assert!(!auditor.path("w.xlsx").exists() && !auditor.path("drawn").exists());
}

#[test]
fn the_workpaper_holds_the_pack_the_method_the_items_and_the_limits() {
    let operator = Operator::holding(&brief_runs(70));
    operator.pack("2026-Q3");
    let options = "--seed =heron --confidence 95 --tolerable 5% --expected 0 --deviations 1";
    let drawn = draw(&operator, &format!("{options} --out w.xlsx"));
    assert_has(&drawn, json!({"size": 59, "evaluation": {"upper_limit": 7.79}}));
    let unpinned = operator.run(&format!("sample pack.zip {options} --out unpinned.xlsx"));
    unpinned.exits(2).says("is 7.79%, which is ABOVE the tolerable 5%");
    assert!(worksheet(&operator, "unpinned.xlsx", "Subject").iter().any(|row| row[1].starts_with("UNVERIFIED")));

    let summary = worksheet(&operator, "w.xlsx", "Subject");
    for fact in [
        ["Pack SHA-256", &sha256(fs::read(operator.path("pack.zip")).unwrap())],
        ["Pack signer", drawn["pack"]["signer"].as_str().unwrap()],
        ["Seed", "=heron"],
        ["Items drawn", "59"],
        ["Upper deviation limit", "7.79%"],
    ] {
        assert!(summary.iter().any(|row| *row == fact), "no {fact:?} in {summary:?}");
    }
    let listed: Vec<_> = worksheet(&operator, "w.xlsx", "Item").iter().map(|row| json!(row[3])).collect();
    assert_eq!(listed, members(&drawn["items"], "run_id"));
    assert_eq!(worksheet(&operator, "w.xlsx", "Deviations")[..2], [["0", "4.95%", "yes"], ["1", "7.79%", "no"]]);

    operator.run("sample pack.zip --seed heron --size 1 --out w.xlsx").exits(3).says("may hold your notes");
    assert_eq!(worksheet(&operator, "w.xlsx", "Subject"), summary);
}

#[test]
fn extracted_records_are_the_sealed_texts() {
    let operator = Operator::holding(&["../up", "CON", "a:b", "r4", "r5", "r6"].map(run));
    operator.pack("2026-Q3");
    let drawn = draw(&operator, "--seed heron --size 4 --extract drawn");
    let mut files: Vec<_> = fs::read_dir(operator.path("drawn")).unwrap().map(|file| file.unwrap().path()).collect();
    files.sort();
    let hashes: Vec<_> = files.iter().map(|file| json!(sha256(fs::read(file).unwrap()))).collect();
    assert_eq!((hashes.len(), hashes), (4, members(&drawn["items"], "text_sha256")));
    operator.run("sample pack.zip --seed egret --size 4 --extract drawn").exits(3).says("not an empty folder");
}

#[test]
fn an_empty_period_and_wrong_usage_are_said_plainly() {
    let operator = Operator::holding(&[run("r1")]);
    operator.pack("2026-Q1");
    assert_has(&draw(&operator, "--seed heron --size 5 --out w.xlsx"), json!({"population": 0, "items": []}));
    for options in ["--size 0", "", "--size 5 --tolerable 5", "--size 5 --expected 1", "--size 5 --deviations 1"] {
        operator.run(&format!("sample pack.zip --seed heron {options}")).exits(3);
    }
    Ran::of(&mut operator.command(&["sample", "pack.zip", "--size", "1", "--seed", "heron "])).exits(3);
    operator.run("sample absent.zip --seed heron --size 1").exits(3).says("cannot read absent.zip");
}

#[test]
#[ignore = "needs sh and GNU coreutils"]
fn the_worked_example_prints_what_the_doc_and_the_command_say() {
    let (_, example) = include_str!("../../docs/sampling.md").split_once("### Worked example").unwrap();
    let blocks: Vec<_> = example.split("```").skip(1).step_by(2).collect();
    let printed = Ran::of(Command::new("sh").args(["-euc", blocks[0].strip_prefix("sh\n").unwrap()])).exits(0).stdout;
    assert_eq!(Some(printed.as_str()), blocks[1].strip_prefix("text\n"));

    let runs = ["r1", "r2", "r3", "r4"].map(|id| recorder().sign(events(id, "claims", "2026-08-03T09:30:00Z")));
    let operator = Operator::holding(&runs);
    operator.pack("2026-Q3");
    let arguments = ["sample", "pack.zip", "--json", "--size", "2", "--seed", "blue heron 41"];
    let drawn = Ran::of(&mut operator.command(&arguments)).exits(2).json();
    let line = |item: &Value| format!("{} {}\n", item["rank"], item["run_id"]).replace('"', "");
    assert_eq!(drawn["items"].as_array().unwrap().iter().map(line).collect::<String>(), printed);
}
