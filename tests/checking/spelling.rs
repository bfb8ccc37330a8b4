//! Random JSON values, random ways to spell one, and random damage to the text.

use fastrand::Rng;
use serde_json::{Value, json};

pub fn random_value(rng: &mut Rng, depth: usize) -> Value {
    match rng.u8(..if depth == 0 { 5 } else { 9 }) {
        0 => json!([None, Some(true), Some(false)][rng.usize(..3)]),
        1 | 2 => json!(random_number(rng)),
        3 | 4 => json!(random_text(rng)),
        5 => (0..rng.usize(..5)).map(|_| random_value(rng, depth - 1)).collect(),
        _ => (0..rng.usize(..7)).map(|_| (random_text(rng), random_value(rng, depth - 1))).collect(),
    }
}

/// The value's tokens, with members in any order and scalars in any of their forms.
pub fn random_tokens(rng: &mut Rng, value: &Value) -> Vec<String> {
    let (open, children, close): (_, Vec<Vec<String>>, _) = match value {
        Value::Array(elements) => ("[", elements.iter().map(|element| random_tokens(rng, element)).collect(), "]"),
        Value::Object(members) => {
            let member = |(name, value): (&String, _)| {
                [vec![spell_text(rng, name), ":".into()], random_tokens(rng, value)].concat()
            };
            let mut members: Vec<_> = members.iter().map(member).collect();
            rng.shuffle(&mut members);
            ("{", members, "}")
        }
        Value::String(text) => return vec![spell_text(rng, text)],
        Value::Number(number) => return vec![spell_number(rng, number.as_f64().unwrap())],
        word => return vec![word.to_string()],
    };
    [vec![open.into()], children.join(&",".to_owned()), vec![close.into()]].concat()
}

pub fn with_white_space(rng: &mut Rng, tokens: &[String]) -> String {
    let mut gap = || pick(rng, &["", "", "", " ", "\t", "\n", "\r\n  "]);
    tokens.iter().flat_map(|token| [gap(), token, gap()]).collect()
}

/// The text with one to three bytes or fragments replaced, removed or inserted, or with its end cut off.
pub fn mutated(rng: &mut Rng, text: &str) -> Vec<u8> {
    const BYTES: &[u8] = b"\"\\{}[],:0123456789eE+-.utfn/ \n\t\x00\x0c\x1f\x7f\xc3\xed\xff";
    let mut bytes = text.as_bytes().to_vec();
    for _ in 0..rng.usize(1..=3) {
        let at = rng.usize(..=bytes.len());
        let (end, new) = match rng.u8(..12) {
            0 => (bytes.len(), vec![]),
            1 => (at, pick(rng, &["\\ud800", "\\udc00", "\\u00", "1e999", "null", "\"a\":1,", "\u{feff}"]).into()),
            2..5 => (at + 1, vec![]),
            5..8 => (at, vec![pick(rng, BYTES)]),
            _ => (at + 1, vec![pick(rng, BYTES)]),
        };
        bytes.splice(at..end.min(bytes.len()), new);
    }
    bytes
}

fn random_number(rng: &mut Rng) -> f64 {
    let magnitude = match rng.u8(..5) {
        0 => f64::from_bits(rng.u64(..f64::INFINITY.to_bits())),
        1 => (rng.u64(..) >> rng.u32(..64)) as f64,
        2 => format!("{}e{}", rng.u32(..1000), rng.i32(-10..24)).parse().unwrap(),
        // Where the notation changes, and where a double runs out.
        3 => pick(rng, &[0.0, 1e-6, 1e-7, 1e15, 999_999_999_999_999.0, 1e21, 2f64.powi(53), 5e-324, f64::MAX]),
        _ => f64::from(rng.u8(..)),
    };
    if rng.bool() { magnitude } else { -magnitude }
}

fn spell_number(rng: &mut Rng, number: f64) -> String {
    match rng.u8(..5) {
        0 => format!("{number}"),
        1 => format!("{number:?}"),
        2 => format!("{number:E}"),
        3 => format!("{number:.25e}"),
        _ if number.abs() >= 1.0 => format!("{number:e}").replace('e', "e+0"),
        _ => format!("{number:e}"),
    }
}

/// Texts share prefixes around eight bytes long, and end in characters whose UTF-8 and UTF-16 orders differ.
fn random_text(rng: &mut Rng) -> String {
    let prefix = pick(rng, &["", "", "a", "1234567", "12345678", "a name that many members share "]);
    let alphabet = pick(
        rng,
        &[
            "aB19 !#/é€",
            "a\"\\/\n\r\t\u{8}\u{c}\0\u{1f}\u{7f}\u{2028}",
            "a\u{d7ff}\u{e000}\u{ffff}😀\u{10000}\u{10ffff}",
        ],
    );
    let alphabet: Vec<char> = alphabet.chars().collect();
    prefix.chars().chain((0..rng.usize(..4)).map(|_| pick(rng, &alphabet))).collect()
}

fn spell_text(rng: &mut Rng, text: &str) -> String {
    let escapes_in_ten = pick(rng, &[0, 0, 2, 10]);
    let spell = |character: char| {
        let units = character.encode_utf16(&mut [0; 2]).to_vec();
        match (rng.u8(..10) < escapes_in_ten, rng.bool()) {
            (true, true) if character == '/' => "\\/".into(),
            (true, true) => units.iter().map(|unit| format!("\\u{unit:04x}")).collect(),
            (true, false) => units.iter().map(|unit| format!("\\u{unit:04X}")).collect(),
            (false, _) => {
                let literal = json!(character).to_string();
                literal[1..literal.len() - 1].to_owned()
            }
        }
    };
    format!("\"{}\"", text.chars().map(spell).collect::<String>())
}

fn pick<T: Copy>(rng: &mut Rng, choices: &[T]) -> T {
    choices[rng.usize(..choices.len())]
}
