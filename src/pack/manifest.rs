//! `manifest.json` and `controls.json`. A verifier works out both afresh, and takes only the checkpoints from them.

use serde::Serialize;

use super::Totals;
use crate::{
    controls::ControlResult,
    keys::PublicKey,
    ledger::{Checkpoint, Closing, Genesis},
    timestamp::Timestamp,
};

#[derive(Clone, Debug, Serialize)]
pub struct Manifest {
    pub format: u64,
    /// The key that signed the pack. It vouches for nothing until an auditor pins it.
    pub signer: PublicKey,
    pub workspace: Genesis,
    #[serde(flatten)]
    pub terms: Closing,
    pub as_at: Timestamp,
    /// The pack closed before its period ended.
    pub interim: bool,
    pub totals: Totals,
    /// Every checkpoint that was kept. The last closes the pack.
    pub checkpoints: Vec<Checkpoint>,
}

impl Manifest {
    pub const FORMAT: u64 = 1;

    pub fn closing_checkpoint(&self) -> &Checkpoint {
        self.checkpoints.last().expect("an audited ledger ends on a checkpoint")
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
