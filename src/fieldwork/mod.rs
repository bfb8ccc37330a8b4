//! The tests that an auditor runs on a pack, offline: sampling, reconciliation, and checking disclosed records.
//! `docs/sampling.md` gives the methods.
//!
//! Each reads the records while the pack is being verified, and has a result only if no check failed.

mod cover;
pub mod disclosed;
pub mod reconcile;
pub mod sample;
mod spool;

pub use cover::Subject;

use crate::pack::{Verification, Verified};

/// A pack's verification, and what a test found in it.
pub struct Examined<T> {
    verification: Verification,
    found: T,
}

impl<T> Examined<T> {
    pub fn verification(&self) -> &Verification {
        &self.verification
    }

    /// `None` unless every check passed. The verdict may still be UNVERIFIED.
    pub fn sound(&self) -> Option<(&Verified, &T)> {
        match &self.verification {
            Verification::Sound(pack) => Some((pack, &self.found)),
            _ => None,
        }
    }
}
