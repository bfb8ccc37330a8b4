//! `manifest.json` and `controls.json`. A verifier works out both afresh, and takes only the checkpoints from them.

use std::collections::BTreeMap;

use serde::Serialize;

use super::Totals;
use crate::{
    controls::ControlResult,
    keys::PublicKey,
    ledger::{Checkpoint, Closing, Genesis, Lineage},
    text::counted,
    timestamp::Timestamp,
};

#[derive(Clone, Debug, Serialize)]
pub struct Manifest {
    pub format: u64,
    /// The key that signed the pack. It vouches for nothing until an auditor pins it.
    pub signer: PublicKey,
    /// That key, after those that it took over from.
    pub signers: Lineage,
    pub workspace: Genesis,
    #[serde(flatten)]
    pub terms: Closing,
    pub as_at: Timestamp,
    /// The pack closed before its period ended.
    pub interim: bool,
    pub totals: Totals,
    /// The entries in scope that came after the superseded pack, by kind.
    pub changes: BTreeMap<&'static str, u64>,
    /// Every checkpoint that was kept. The last closes the pack.
    pub checkpoints: Vec<Checkpoint>,
    /// The time that each time-stamp states, by its checkpoint's size.
    pub stamps: BTreeMap<u64, Timestamp>,
}

impl Manifest {
    pub const FORMAT: u64 = 1;

    pub fn closing_checkpoint(&self) -> &Checkpoint {
        self.checkpoints.last().expect("an audited ledger ends on a checkpoint")
    }

    /// Which pack this one replaces, why, and what changed.
    pub fn supersession_in_words(&self) -> Option<String> {
        let earlier = self.terms.supersedes.as_ref()?;
        let changes: Vec<_> =
            self.changes.iter().map(|(kind, count)| counted(*count, &format!("{kind} entry"))).collect();
        let changes = if changes.is_empty() { "no new evidence".into() } else { changes.join(", ") };
        let reason = earlier.reason.as_deref().unwrap_or("none was given");
        Some(format!("The pack with SHA-256 {}. Since then: {changes}. Reason: {reason}", earlier.sha256))
    }

    /// Which agents the pack covers, in words.
    pub fn scope_in_words(&self) -> String {
        if self.terms.agents.is_empty() {
            "All agents".into()
        } else {
            format!("Only {}", self.terms.agents.join(", "))
        }
    }
}

#[derive(Serialize)]
pub struct ControlsFile<'a> {
    pub controls: &'a [ControlResult],
}

pub fn pretty(value: &impl Serialize) -> Vec<u8> {
    let mut text = serde_json::to_vec_pretty(value).expect("our types have string keys");
    text.push(b'\n');
    text
}
