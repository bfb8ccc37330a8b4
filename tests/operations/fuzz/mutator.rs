//! Makes damaged copies of good inputs, and keeps the one that fails.

use std::{
    fs,
    panic::{self, AssertUnwindSafe},
    path::Path,
    time::{Duration, Instant},
};

use fastrand::Rng;

use crate::harness::number_in;

/// Gives `test` `rounds` mutants, each with the position of its original, or as many as fit in
/// `TICKMARK_FUZZ_SECONDS`. `test` returns whether the mutant got past the first checks, as some must.
pub fn fuzz(name: &str, rounds: u64, originals: &[Vec<u8>], mut test: impl FnMut(usize, &[u8]) -> bool) {
    let end = number_in("TICKMARK_FUZZ_SECONDS").map(|seconds| Instant::now() + Duration::from_secs(seconds));
    let seed = number_in("TICKMARK_FUZZ_SEED").unwrap_or_else(|| end.map_or(7, |_| fastrand::u64(..)));
    let (mut rng, mut round, mut deep) = (Rng::with_seed(seed), 0, 0);
    while round < rounds || end.is_some_and(|end| Instant::now() < end) {
        let index = rng.usize(..originals.len());
        let mut mutant = originals[index].clone();
        for _ in 0..1 << rng.u8(..3) {
            mutate(&mut rng, &mut mutant, originals);
        }
        let Ok(is_deep) = panic::catch_unwind(AssertUnwindSafe(|| test(index, &mutant))) else {
            let path = Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("fuzz-{name}-{seed}-{round}"));
            fs::write(&path, mutant).unwrap();
            panic!("TICKMARK_FUZZ_SEED={seed} fails on a mutant of original {index}, kept in {}", path.display());
        };
        (round, deep) = (round + 1, deep + u64::from(is_deep));
    }
    println!("{name}: {round} mutants from seed {seed}, of which {deep} got past the first checks");
    assert!(deep > round / 100, "the mutants test too little");
}

fn mutate(rng: &mut Rng, bytes: &mut Vec<u8>, originals: &[Vec<u8>]) {
    let at = rng.usize(..=bytes.len());
    let piece = |rng: &mut Rng, from: &[u8]| {
        let start = rng.usize(..=from.len());
        from[start..][..rng.usize(..=200.min(from.len() - start))].to_vec()
    };
    let (length, new) = match rng.u8(..16) {
        0 => (bytes.len(), Vec::new()),
        1 => (rng.usize(1..40), Vec::new()),
        2 => (0, piece(rng, bytes).repeat(rng.usize(1..300))),
        3 => {
            let other = &originals[rng.usize(..originals.len())];
            (rng.usize(..40), piece(rng, other))
        }
        4 | 5 => (rng.usize(..2), rng.choice(WORDS).unwrap().into()),
        6 | 7 => {
            let number = rng.choice(NUMBERS).unwrap();
            (number.len(), number.into())
        }
        8..11 => return replace_value(rng, bytes, at),
        11 => (1, vec![rng.u8(..)]),
        _ => (1, bytes.get(at).map(|byte| byte ^ (1 << rng.u8(..7))).into_iter().collect()),
    };
    bytes.splice(at..bytes.len().min(at + length), new);
}

/// Keeps JSON well formed more often than not, so that the code behind the parser is reached.
fn replace_value(rng: &mut Rng, bytes: &mut Vec<u8>, from: usize) {
    let Some(start) = memchr::memmem::find(&bytes[from..], b"\":").map(|found| from + found + 2) else { return };
    let end = memchr::memchr2(b',', b'}', &bytes[start..]).map_or(bytes.len(), |found| start + found);
    bytes.splice(start..end, rng.choice(VALUES).unwrap().bytes());
}

const WORDS: [&str; 16] =
    ["\"", "\\", "{", "}", "[", "]", ",", ":", "\n", " ", "\\ud800", "\\u0000", "\u{feff}", "é", "😀", "\"a\":1,"];
const VALUES: [&str; 14] = [
    "null",
    "true",
    "0",
    "-1",
    "0.5",
    "1e999",
    "4294967296",
    "18446744073709551615",
    "\"\"",
    "\"\\udc00\"",
    "\"9999-12-31T23:59:60.999999999Z\"",
    "\"0001-01-01T00:00:00.000000000Z\"",
    "[]",
    "{}",
];
/// The lengths and counts at which binary formats go wrong.
const NUMBERS: [&[u8]; 7] = [&[0], &[0x7f], &[0x80], &[0xff; 2], &[0; 4], &[0xff; 4], &[0x84, 0x7f, 0xff, 0xff, 0xff]];
