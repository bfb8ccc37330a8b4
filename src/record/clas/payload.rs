//! Cuts the signed payload out of a receipt, in canonical form.

use crate::canonical::{ObjectWriter, Value};

/// The members that `proof-six` and `agent-1.0` sign.
pub const SIX: [&str; 6] = ["signer", "verb", "input", "output", "execution", "ts"];

/// An object of just the named members.
pub fn only(object: Value<'_>, names: &[&str]) -> Vec<u8> {
    let mut out = Vec::with_capacity(512);
    object.write_members(&mut out, |name| names.iter().any(|kept| name.is(kept)));
    out
}

pub fn first_missing<'n>(object: Value<'_>, names: &[&'n str]) -> Option<&'n str> {
    names.iter().copied().find(|name| !object.get(name).exists())
}

#[derive(Clone, Copy)]
pub enum Edit<'a> {
    Remove,
    /// The member's value, if it is there, becomes this canonical text.
    Set(&'a [u8]),
}

/// The object with the named members edited, and the others as they are.
pub fn edited(object: Value<'_>, edits: &[(&str, Edit<'_>)]) -> Vec<u8> {
    let mut out = Vec::with_capacity(512);
    let mut writer = ObjectWriter::open(&mut out);
    for (name, value) in object.members() {
        match edits.iter().find(|(edited, _)| name.is(edited)) {
            None => value.write(writer.member(name)),
            Some((_, Edit::Set(text))) => writer.member(name).extend_from_slice(text),
            Some((_, Edit::Remove)) => {}
        }
    }
    writer.close();
    out
}
