//! Which of a receipt's members a signature covers. A reader would take the others for part of what was signed.

use std::{collections::HashSet, fmt};

use super::{Envelope, Receipt};
use crate::canonical::Value;

impl Receipt<'_> {
    /// The receipt's members, and whether a signature covers each. Those in `metadata` are named `metadata.NAME`,
    /// and those around a wrapped receipt `outer.NAME`.
    pub fn members(&self) -> Vec<(String, Value<'_>, bool)> {
        self.marked().into_iter().map(|(path, value, is_signed)| (path.to_string(), value, is_signed)).collect()
    }

    /// Those that no signature covers, leaving out what makes up the proofs.
    pub(super) fn unsigned_members(&self) -> Vec<String> {
        let (holders, parts): (&[_], &[_]) = match self.signed.envelope {
            Envelope::Proof12 => (&[PROOF], &[]),
            Envelope::ProofSix => (&[PROOF], &["signer_id"]),
            Envelope::Scoped => (&[(Within::Receipt, "proofs")], &["type", "covers", "signer", "signer_id", "ens"]),
            Envelope::Agent10 => (&[PROOF, (Within::Receipt, "signature")], &["hash_sha256", "sig"]),
            Envelope::Hash10A => (&[PROOF], &["canonical", "signer_id", "hash_sha256", "signature_b64"]),
            _ => return Vec::new(),
        };
        let mut unsigned = Vec::new();
        for (path, value, _) in self.marked().into_iter().filter(|(.., is_signed)| !is_signed) {
            match holders.iter().any(|holder| path.is(*holder)) {
                true => list_extras(&path.to_string(), value, parts, &mut unsigned),
                false => unsigned.push(path.to_string()),
            }
        }
        unsigned
    }

    fn marked(&self) -> Vec<(Path<'_>, Value<'_>, bool)> {
        let parts = [self.part(0), self.part(1)];
        let signed: HashSet<_> =
            parts.iter().flat_map(|part| members(part.root())).map(|(path, _)| path.key()).collect();
        let outer = self.wrapper.into_iter().flat_map(Value::members).filter(|(name, _)| !name.is("receipt"));
        let all = members(self.body).chain(outer.map(|(name, value)| (Path { within: Within::Wrapper, name }, value)));
        // Where part of the proof is signed, the rest of it is not.
        all.map(|(path, value)| (path, value, signed.contains(&path.key()) && !path.is(PROOF))).collect()
    }
}

#[derive(Clone, Copy)]
struct Path<'a> {
    within: Within,
    name: Value<'a>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Within {
    Wrapper,
    Receipt,
    Metadata,
}

impl Path<'_> {
    fn is(self, (within, name): (Within, &str)) -> bool {
        self.within == within && self.name.is(name)
    }

    /// The whole name, since a shortened or dotted one could be mistaken for another's.
    fn key(self) -> (Within, Vec<u8>) {
        (self.within, self.name.canonical())
    }
}

impl fmt::Display for Path<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.within {
            Within::Wrapper => write!(f, "outer.{}", self.name),
            Within::Receipt => write!(f, "{}", self.name),
            Within::Metadata => write!(f, "metadata.{}", self.name),
        }
    }
}

fn members(receipt: Value<'_>) -> impl Iterator<Item = (Path<'_>, Value<'_>)> {
    let path = |within| move |(name, value)| (Path { within, name }, value);
    let top = receipt.members().filter(|(name, value)| !(name.is("metadata") && value.is_object()));
    top.map(path(Within::Receipt)).chain(receipt.get("metadata").members().map(path(Within::Metadata)))
}

/// Lists what a proof holds besides `parts` and the parts that every proof has.
fn list_extras(path: &str, proof: Value<'_>, parts: &[&str], extras: &mut Vec<String>) {
    // No proof nests this far, and stopping keeps the list no larger than a small multiple of the receipt.
    if path.len() > LONGEST_PATH {
        return extras.push(path.into());
    }
    for (index, element) in proof.elements().enumerate() {
        list_extras(&format!("{path}.{index}"), element, parts, extras);
    }
    for (name, value) in proof.members() {
        match COMMON_PARTS.iter().chain(parts).any(|part| name.is(part)) {
            true => list_extras(&format!("{path}.{name}"), value, parts, extras),
            false => extras.push(format!("{path}.{name}")),
        }
    }
}

const PROOF: (Within, &str) = (Within::Metadata, "proof");
const COMMON_PARTS: [&str; 7] = ["canonicalization", "hash", "signature", "alg", "kid", "value", "role"];
const LONGEST_PATH: usize = 60;
