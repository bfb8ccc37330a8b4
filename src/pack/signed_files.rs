//! A pack's files under their signed list. Whatever is read through here has the hash that the signer listed.

use std::{
    collections::{BTreeMap, HashSet},
    sync::Mutex,
};

use super::{Container, layout};
use crate::{
    canonical::MAX_BYTES,
    digest::Digest,
    keys::{PublicKey, Signature},
    ledger::{
        SeqRanges,
        audit::{Fault, Halt, Part, Shard, Shards, Span, Stage},
    },
};

pub struct SignedFiles<'a> {
    container: &'a Container,
    pub signer: PublicKey,
    sums: BTreeMap<String, Digest>,
    spans: Vec<Span>,
    /// The files whose hashes have been compared.
    compared: Mutex<HashSet<String>>,
}

impl<'a> SignedFiles<'a> {
    /// Checks the signature under the key that the pack names, and that the list and the files are the same set.
    pub fn open(container: &'a Container) -> Result<Self, Halt> {
        let list = container.read_all(layout::SUMS, MAX_BYTES)?;
        let fault = |place, message: &str| Fault::new(Stage::Signature, place, message);
        let signature = container.read_all(layout::SIGNATURE, MAX_BYTES)?.try_into();
        let signature = Signature(signature.map_err(|_| fault(layout::SIGNATURE, "is not 64 bytes long"))?);
        let signer = PublicKey::from_pem(&String::from_utf8_lossy(&container.read_all(layout::SIGNER, MAX_BYTES)?));
        let signer = signer.map_err(|error| fault(layout::SIGNER, &error.to_string()))?;
        if !signer.verifies(&list, &signature) {
            return Err(fault(layout::SIGNATURE, "is not a signature of SHA256SUMS by the pack's key").into());
        }

        let sums = parse_sums(&list)?;
        let is_listed =
            |name: &&String| sums.contains_key(*name) || [layout::SUMS, layout::SIGNATURE].contains(&name.as_str());
        name_all(container.sizes.keys().filter(|name| !is_listed(name)), "not in SHA256SUMS")?;
        name_all(sums.keys().filter(|name| !container.sizes.contains_key(*name)), "missing")?;

        let size = |span: &Span, part| container.sizes.get(&layout::shard(span, part)).copied().unwrap_or_default();
        let bytes =
            |span: &Span| layout::PARTS.map(|part| size(span, part).min(MAX_SHARD_BYTES as u64) as usize).iter().sum();
        let headers =
            sums.keys().filter_map(|name| layout::parse_shard(name)).filter(|(_, part)| *part == Part::Headers);
        let mut spans: Vec<_> = headers.map(|(span, _)| Span { bytes: bytes(&span), ..span }).collect();
        spans.sort_unstable();
        Ok(Self { container, signer, sums, spans, compared: Mutex::default() })
    }

    pub fn hash_of(&self, name: &str) -> Result<Digest, Fault> {
        self.sums.get(name).copied().ok_or_else(|| Fault::new(Stage::Files, name, "is missing"))
    }

    pub fn read(&self, name: &str, limit: usize) -> Result<Vec<u8>, Halt> {
        let bytes = self.container.read_all(name, limit)?;
        self.compare(name, Digest::of(&bytes))?;
        Ok(bytes)
    }

    /// Hashes each wanted file that has not been read yet.
    pub fn compare_unread(&self, is_wanted: impl Fn(&str) -> bool) -> Result<(), Halt> {
        let compared = self.compared.lock().expect("inserting does not panic").clone();
        self.sums.keys().filter(|name| is_wanted(name) && !compared.contains(*name)).try_for_each(|name| {
            Ok(self.compare(name, self.container.read(name, |reader| Digest::of_stream(reader))?)?)
        })
    }

    /// Fails unless the pack has exactly these files besides its shards. A signed stray could mislead a reader.
    pub fn expect_only(&self, names: &HashSet<String>) -> Result<(), Fault> {
        let has_headers = |(span, _): (Span, Part)| self.sums.contains_key(&layout::shard(&span, Part::Headers));
        let is_stray = |name: &&String| !names.contains(*name) && !layout::parse_shard(name).is_some_and(has_headers);
        name_all(self.sums.keys().filter(is_stray), "not a file of the pack format")?;
        name_all(names.iter().filter(|name| !self.sums.contains_key(*name)), "missing")
    }

    fn compare(&self, name: &str, hash: Digest) -> Result<(), Fault> {
        if self.hash_of(name)? != hash {
            return Err(Fault::new(Stage::Files, name, "does not match its hash in SHA256SUMS"));
        }
        self.compared.lock().expect("inserting does not panic").insert(name.into());
        Ok(())
    }
}

impl Shards for SignedFiles<'_> {
    fn spans(&self) -> &[Span] {
        &self.spans
    }

    fn load(&self, span: &Span, up_to: Part) -> Result<Shard, Halt> {
        let [headers, facts, texts] = layout::PARTS.map(|part| match layout::shard(span, part) {
            name if part <= up_to && self.sums.contains_key(&name) => self.read(&name, MAX_SHARD_BYTES),
            _ => Ok(Vec::new()),
        });
        Ok(Shard { headers: headers?, facts: facts?, texts: texts? })
    }
}

fn parse_sums(list: &[u8]) -> Result<BTreeMap<String, Digest>, Fault> {
    let mut sums = BTreeMap::new();
    for (number, line) in (1..).zip(String::from_utf8_lossy(list).split_terminator('\n')) {
        let parsed = line.split_once("  ").and_then(|(hash, name)| Some((name.to_owned(), hash.parse().ok()?)));
        if parsed.is_none_or(|(name, hash)| sums.insert(name, hash).is_some()) {
            return Err(Fault::new(
                Stage::Files,
                format!("SHA256SUMS line {number}"),
                "is malformed or repeats a name",
            ));
        }
    }
    Ok(sums)
}

/// Fails if there are any names, giving the first few and the whole range of entries that they hold.
fn name_all<'n>(names: impl Iterator<Item = &'n String>, message: &str) -> Result<(), Fault> {
    const SHOWN: usize = 6;
    let names: Vec<&str> = names.map(String::as_str).collect();
    if names.is_empty() {
        return Ok(());
    }
    let mut place = names[..names.len().min(SHOWN)].join(", ");
    if names.len() > SHOWN {
        place += &format!(" and {} more", names.len() - SHOWN);
    }
    let mut spans: Vec<_> = names.iter().filter_map(|name| layout::parse_shard(name)).map(|(span, _)| span).collect();
    spans.sort_unstable();
    let mut entries = SeqRanges::default();
    spans.iter().for_each(|span| entries.push_range(span.first..=span.last));
    let range = if entries.is_empty() { String::new() } else { format!(" ({})", entries.phrase()) };
    Err(Fault::new(Stage::Files, place, format!("{message}{range}")))
}

/// A full shard, and then one record of the largest size.
const MAX_SHARD_BYTES: usize = MAX_BYTES + (16 << 20);
