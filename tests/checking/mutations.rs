//! Damaged records and receipts never crash the checker, and never pass with other signed content.

use fastrand::Rng;
use serde_json::Value;
use tickmark::{
    canonical::Json,
    keys::{TrustList, Verdict, parse_trust_file},
    record::{Facts, Record},
};

use crate::{
    envelopes::{agent_1_0, countersigned, hash_1_0, proof_1_2, proof_six, scoped},
    fixtures::{AGENT, RAIL, agent, good_run, rail, recorder, results, sandbox, stranger},
    spelling::{mutated, random_value},
};

#[test]
fn damaged_text_is_valid_only_if_its_signed_facts_are_unchanged() {
    check_mutants(1500, |rng, original| mutated(rng, &original.to_string()));
}

#[test]
fn a_member_of_the_wrong_type_is_valid_only_if_the_signed_facts_are_unchanged() {
    check_mutants(500, |rng, original| {
        let mut mutant = original.clone();
        replace_a_descendant(rng, &mut mutant);
        mutant.to_string().into_bytes()
    });
}

#[test]
fn a_damaged_line_never_costs_the_whole_line_after_it() {
    let (mut rng, sandbox, originals) = (Rng::with_seed(4), sandbox(), originals());
    let mut file = Vec::new();
    for original in originals.iter().cycle().take(700) {
        let mut damaged = mutated(&mut rng, &original.to_string());
        damaged.retain(|byte| *byte != b'\n');
        file.extend([damaged, format!("\n{}\n", originals[0]).into_bytes()].concat());
    }
    sandbox.write("mixed.jsonl", file);
    let results = results(&sandbox.run("verify mixed.jsonl --trust recorder.pem --json").exits(1));
    let valid: Vec<_> = results.iter().filter(|result| result["valid"] == true).map(|valid| &valid["source"]).collect();
    for source in (1..=700).map(|pair| Value::from(format!("mixed.jsonl:{}", 2 * pair))) {
        assert!(valid.contains(&&source), "{source} was not found VALID");
    }
}

fn check_mutants(count: usize, mutate: impl Fn(&mut Rng, &Value) -> Vec<u8>) {
    let files = [recorder().pem(), agent().text_records(AGENT), rail().text_records(RAIL)];
    let trust: TrustList = files.iter().flat_map(|file| parse_trust_file(file).unwrap()).collect();
    let mut rng = Rng::with_seed(3);
    for original in originals() {
        let (verdict, signed_facts) = check(original.to_string().as_bytes(), &trust).unwrap();
        assert_eq!(verdict, Verdict::Valid);
        let mut invalid = 0;
        for mutant in (0..count).map(|_| mutate(&mut rng, &original)) {
            match check(&mutant, &trust) {
                Some((Verdict::Valid, facts)) => assert_eq!(facts, signed_facts, "{}", mutant.escape_ascii()),
                Some((Verdict::Invalid, _)) => invalid += 1,
                _ => {}
            }
        }
        assert!(invalid > count / 20, "only {invalid} mutants got as far as the checks");
    }
}

fn check(text: &[u8], trust: &TrustList) -> Option<(Verdict, Facts)> {
    let json = Json::parse(text).ok()?;
    let record = Record::read(&json).ok()?;
    let finding = record.check(trust);
    assert_eq!(record.outcome(trust), finding.outcome, "the ledger and `verify` must agree");
    Some((finding.verdict, record.facts()))
}

fn replace_a_descendant(rng: &mut Rng, value: &mut Value) {
    let children: Vec<_> = match value {
        Value::Array(elements) => elements.iter_mut().collect(),
        Value::Object(members) => members.values_mut().collect(),
        _ => Vec::new(),
    };
    match rng.choice(children) {
        Some(child) if rng.u8(..4) > 0 => replace_a_descendant(rng, child),
        Some(child) => *child = random_value(rng, 1),
        None => *value = random_value(rng, 1),
    }
}

fn originals() -> [Value; 7] {
    [good_run("r1"), proof_1_2(), countersigned(&stranger(), "user"), proof_six(), agent_1_0(), hash_1_0(), scoped()]
}
