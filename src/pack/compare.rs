//! Compares what a pack states with what its ledger gives, and says where they part.

use std::io::{BufRead, BufReader, Read};

use serde::Serialize;

use super::{Container, layout, manifest::pretty, population::RowSink, signed_files::SignedFiles};
use crate::{
    canonical::{Json, MAX_BYTES, Value},
    digest::{Digest, Hasher},
    ledger::audit::{Fault, Halt, Stage},
};

/// Fails unless the JSON file has the same value as `derived`.
pub fn json(files: &SignedFiles<'_>, name: &str, check: Stage, derived: &impl Serialize) -> Result<(), Halt> {
    let derived = pretty(derived);
    if files.hash_of(name)? == Digest::of(&derived) {
        return Ok(());
    }
    let text = files.read(name, MAX_BYTES)?;
    let stated = Json::parse(&text).map_err(|error| Fault::new(check, name, error))?;
    if let Some(flaw) = stated.flaw() {
        return Err(Fault::new(check, name, flaw).into());
    }
    match first_difference(stated.root(), Json::parse_own(&derived).root()) {
        Some((path, message)) => {
            Err(Fault::new(check, format!("{name}, {}", path.trim_start_matches('.')), message).into())
        }
        None => Ok(()),
    }
}

fn first_difference(stated: Value<'_>, derived: Value<'_>) -> Option<(String, String)> {
    if stated.equals(derived) {
        return None;
    }
    let mut members = stated.members().zip(derived.members()).take_while(|((a, _), (b, _))| a.equals(*b));
    let within = members.find_map(|((name, stated), (_, derived))| {
        first_difference(stated, derived).map(|(path, message)| (format!(".{name}{path}"), message))
    });
    let within = within.or_else(|| {
        stated.elements().zip(derived.elements()).enumerate().find_map(|(index, (stated, derived))| {
            let step = if derived.get("id").exists() { derived.get("id").to_string() } else { index.to_string() };
            first_difference(stated, derived).map(|(path, message)| (format!("[{step}]{path}"), message))
        })
    });
    within.or_else(|| Some((String::new(), format!("states {stated}, but the ledger gives {derived}"))))
}

/// Takes the population as the ledger gives it.
#[derive(Default)]
pub struct DerivedRows {
    /// For each part: its hash, which decides, and a short hash of each line, which only locates a difference.
    parts: Vec<(Hasher, Vec<u16>)>,
}

impl RowSink for DerivedRows {
    fn line(&mut self, part: u64, line: &[u8]) -> Result<(), Halt> {
        self.parts.resize_with(part as usize, Default::default);
        let (hasher, lines) = self.parts.last_mut().expect("parts count from 1");
        hasher.update(line);
        lines.extend(line.split_inclusive(|byte| *byte == b'\n').map(short_hash));
        Ok(())
    }
}

impl DerivedRows {
    pub fn compare(self, files: &SignedFiles<'_>, container: &Container) -> Result<(), Halt> {
        for (name, (hasher, lines)) in (1..).map(layout::population).zip(self.parts) {
            if files.hash_of(&name)? != hasher.finish() {
                let same = container.read(&name, |reader| Ok(count_same(reader, &lines)))?;
                let place = format!("{name}, line {}", same + 1);
                return Err(Fault::new(Stage::Population, place, "is not what the ledger's records give").into());
            }
        }
        Ok(())
    }
}

fn count_same(stated: &mut dyn Read, derived: &[u16]) -> usize {
    const LONGEST_LINE: u64 = 1 << 20;
    let (mut stated, mut line) = (BufReader::new(stated), Vec::new());
    let is_same = |expected: &&u16| {
        line.clear();
        stated.by_ref().take(LONGEST_LINE).read_until(b'\n', &mut line).is_ok() && short_hash(&line) == **expected
    };
    derived.iter().take_while(is_same).count()
}

fn short_hash(line: &[u8]) -> u16 {
    libdeflater::crc32(line) as u16
}
