//! The canonicaliser, against a second implementation and the published vectors.

use std::fs;

use fastrand::Rng;
use serde::de::IgnoredAny;
use serde_json::Value;
use tickmark::canonical::{Cause, Flaw, FlawKind, Json, ParseError};

use crate::{
    fixtures::{read_json, text},
    spelling::{mutated, random_tokens, random_value, with_white_space},
    support::{records, sample},
};

#[test]
fn any_spelling_of_a_value_gives_the_second_implementations_text() {
    let mut rng = Rng::with_seed(8785);
    for _ in 0..3000 {
        let value = random_value(&mut rng, 3);
        let tokens = random_tokens(&mut rng, &value);
        let spelled = with_white_space(&mut rng, &tokens);
        assert_eq!(canonical(&spelled), records::canonical(&value), "{spelled}");
        assert_eq!(flaw(&spelled), None, "{spelled}");
    }
}

#[test]
fn compact_text_loses_only_the_white_space_between_tokens() {
    let mut rng = Rng::with_seed(1);
    for _ in 0..1000 {
        let value = random_value(&mut rng, 3);
        let tokens = random_tokens(&mut rng, &value);
        let spelled = with_white_space(&mut rng, &tokens);
        let compact = Json::parse(spelled.as_bytes()).unwrap().compact();
        assert_eq!(String::from_utf8_lossy(&compact), tokens.concat());
    }
}

#[test]
fn damaged_text_is_accepted_exactly_when_serde_json_accepts_it() {
    let (mut rng, mut accepted) = (Rng::with_seed(2), 0);
    for _ in 0..10_000 {
        let value = random_value(&mut rng, 2);
        let tokens = random_tokens(&mut rng, &value);
        let spelled = with_white_space(&mut rng, &tokens);
        let bytes = mutated(&mut rng, &spelled);
        let (ours, shown) = (Json::parse(&bytes), String::from_utf8_lossy(&bytes));
        // Skipping a value checks its grammar alone, and so allows lone surrogates and overflow, as we do.
        let is_json = str::from_utf8(&bytes).is_ok_and(|text| serde_json::from_str::<IgnoredAny>(text).is_ok());
        assert_eq!(ours.is_ok(), is_json, "{shown}");
        if let (Ok(ours), Ok(theirs)) = (ours, serde_json::from_slice::<Value>(&bytes)) {
            assert_eq!(String::from_utf8(ours.root().canonical()).unwrap(), records::canonical(&theirs), "{shown}");
            accepted += 1;
        }
    }
    assert!((1000..9000).contains(&accepted), "both answers must be common, but {accepted} were accepted");
}

#[test]
fn integers_are_rounded_to_doubles() {
    let spelled = "[9007199254740993,1.2345678901234567e19,999999999999999,-0,-0.0,1E21,1e20,1e-999]";
    let rounded = "[9007199254740992,12345678901234567000,999999999999999,0,0,1e+21,100000000000000000000,0]";
    assert_eq!(canonical(spelled), rounded);
}

#[test]
fn lone_surrogates_are_written_and_sorted_as_javascript_does() {
    assert_eq!(canonical(r#""a\uD83D""#), r#""a\ud83d""#);
    assert_eq!(canonical(r#""\uDE00\uD83D\u0041""#), r#""\ude00\ud83dA""#);
    assert_eq!(canonical(r#""\ud83d\ud83d\ude00\ude00""#), r#""\ud83d😀\ude00""#);
    assert_eq!(canonical(r#""\ud83d\\ude00""#), r#""\ud83d\\ude00""#);

    let names = r#"{"\ufffd":4,"\udc00":3,"😀":2,"\ud83d":1}"#;
    assert_eq!(canonical(names), "{\"\\ud83d\":1,\"😀\":2,\"\\udc00\":3,\"\u{fffd}\":4}");
    assert_eq!(flaw(names), None);
}

#[test]
fn a_repeated_name_keeps_its_last_value_and_is_reported_with_its_path() {
    for (spelled, kept, path) in [
        (r#"{"a":1,"b":2,"a":3}"#, r#"{"a":3,"b":2}"#, "a"),
        (r#"{"a":1,"\u0061":2,"a":3}"#, r#"{"a":3}"#, "a"),
        (r#"{"😀":1,"\ud83d\ude00":2}"#, r#"{"😀":2}"#, "😀"),
        (r#"{"e":[{},{"o":{"v":1,"v":2}},[{}]],"z":[[]]}"#, r#"{"e":[{},{"o":{"v":2}},[{}]],"z":[[]]}"#, "e[1].o.v"),
        (r#"[[0,{"a":1,"a":1}],{"b":1,"b":2}]"#, r#"[[0,{"a":1}],{"b":2}]"#, "[0][1].a"),
    ] {
        assert_eq!(canonical(spelled), kept);
        assert_eq!(flaw(spelled), Some(Flaw { kind: FlawKind::RepeatedName, path: path.into() }));
    }
}

#[test]
fn an_overflowing_number_becomes_null_and_is_reported_with_its_path() {
    let spelled = r#"{"a":[1,-1e999]}"#;
    assert_eq!(canonical(spelled), r#"{"a":[1,null]}"#);
    assert_eq!(flaw(spelled), Some(Flaw { kind: FlawKind::NumberOverflow, path: "a[1]".into() }));
}

#[test]
fn nesting_may_be_200_levels_deep_and_no_more() {
    for (open, close) in [("[", "]"), (r#"{"a":"#, "}")] {
        let nested = |depth| format!("{}0{}", open.repeat(depth), close.repeat(depth));
        assert_eq!(canonical(&nested(200)), nested(200));
        for depth in [201, 100_000] {
            assert_eq!(Json::parse(nested(depth).as_bytes()).err().map(|error| error.cause), Some(Cause::TooDeep));
        }
    }
}

#[test]
fn a_syntax_error_is_placed_by_line_and_character() {
    let expected = ParseError { cause: Cause::Expected("':'"), line: 2, column: 7 };
    assert_eq!(Json::parse("{\n \"é😀\" 1}".as_bytes()).err(), Some(expected));
}

#[test]
#[ignore = "needs the public samples"]
fn the_rfc_8785_vectors_give_their_exact_bytes() {
    let names: Vec<_> = fs::read_dir(sample("jcs/input")).unwrap().map(|file| file.unwrap().file_name()).collect();
    for name in &names {
        let read = |folder| fs::read_to_string(sample(folder).join(name)).unwrap();
        assert_eq!(canonical(&read("jcs/input")), read("jcs/output"), "{name:?}");
    }
    assert_eq!(names.len(), 6);
}

#[test]
#[ignore = "needs the public samples"]
fn the_clas_vectors_give_their_text_and_hash() {
    let vectors: Vec<Value> = serde_json::from_value(read_json(&sample("clas/canonical-vectors.json"))).unwrap();
    for vector in &vectors {
        let ours = canonical(text(&vector["input_json"]));
        assert_eq!(ours, vector["canonical"]);
        assert_eq!(records::sha256(ours), vector["sha256"]);
    }
    assert_eq!(vectors.len(), 17);
}

fn canonical(spelled: &str) -> String {
    let json = Json::parse(spelled.as_bytes()).unwrap_or_else(|error| panic!("{error}: {spelled}"));
    String::from_utf8(json.root().canonical()).unwrap()
}

fn flaw(spelled: &str) -> Option<Flaw> {
    Json::parse(spelled.as_bytes()).unwrap().flaw().cloned()
}
