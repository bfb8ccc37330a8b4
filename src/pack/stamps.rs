//! The time-stamps in a pack. Each shows that a checkpoint, and so every entry before it, existed by its time.

use std::collections::BTreeMap;

use serde::Serialize;

use super::{EntrySource, layout, signed_files::SignedFiles};
use crate::{
    ledger::{
        Checkpoint,
        audit::{Fault, Halt, Stage},
    },
    stamp::{Authorities, StampError, Token},
    timestamp::Timestamp,
};

/// What the auditor's certificates made of a pack's time-stamps.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum OutsideTime {
    /// The auditor gave no certificate.
    NotChecked,
    Confirmed,
    /// The pack has no time-stamp, or one that those certificates do not vouch for.
    NotConfirmed,
}

/// Fails unless the token is intact and covers the checkpoint. Also returns whether the authorities vouch for it.
fn read(checkpoint: &Checkpoint, der: &[u8], authorities: &Authorities) -> Result<(Timestamp, bool), Fault> {
    let fault = |message: String| Fault::new(Stage::Timestamp, layout::stamp(checkpoint.size), message);
    let token = Token::parse(der).map_err(|error| fault(error.to_string()))?;
    match token.verify(authorities) {
        _ if !token.covers(checkpoint.message().as_bytes()) => Err(fault("does not cover its checkpoint".into())),
        Ok(()) => Ok((token.time(), true)),
        Err(StampError::Untrusted | StampError::Unsupported(_)) => Ok((token.time(), false)),
        Err(error) => Err(fault(error.to_string())),
    }
}

/// The token that the store has for a checkpoint, which must be intact, and its time.
pub fn stored(source: &impl EntrySource, checkpoint: &Checkpoint) -> Result<Option<(Vec<u8>, Timestamp)>, Halt> {
    let Some(token) = source.stamp(checkpoint.size)? else { return Ok(None) };
    let (time, _) = read(checkpoint, &token, &Authorities::default())?;
    Ok(Some((token, time)))
}

/// Each stamped checkpoint's time, by its size.
pub fn check_all(
    files: &SignedFiles<'_>,
    checkpoints: &[Checkpoint],
    authorities: &Authorities,
) -> Result<(BTreeMap<u64, Timestamp>, OutsideTime), Halt> {
    let (mut times, mut are_vouched_for) = (BTreeMap::new(), true);
    for checkpoint in checkpoints.iter().filter(|checkpoint| files.hash_of(&layout::stamp(checkpoint.size)).is_ok()) {
        let (time, is_vouched_for) =
            read(checkpoint, &files.read(&layout::stamp(checkpoint.size), 1 << 20)?, authorities)?;
        times.insert(checkpoint.size, time);
        are_vouched_for &= is_vouched_for;
    }
    let outside = match are_vouched_for && !times.is_empty() {
        _ if authorities.is_empty() => OutsideTime::NotChecked,
        true => OutsideTime::Confirmed,
        false => OutsideTime::NotConfirmed,
    };
    Ok((times, outside))
}
