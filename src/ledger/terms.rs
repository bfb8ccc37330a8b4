//! A pack's terms, which its closing entry fixes.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::{digest::Digest, period::Period, register::Register};

/// The entry's `recorded_at` is the pack's "as at", and the only clock that rules use.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Closing {
    pub period: Period,
    /// Empty for every agent.
    pub agents: Vec<String>,
    pub content: Content,
    pub frameworks: Vec<FrameworkRef>,
    /// Hours that the operator set in place of a control's default interval, by control id.
    pub intervals: BTreeMap<String, u32>,
    /// Text from the auditor, which shows that the pack was made after they chose it.
    pub challenge: Option<String>,
    /// The registers that the frameworks' rules read, each with how many days before the period they look back.
    pub registers: BTreeMap<Register, u32>,
    /// The entry is then about that pack's closing entry.
    pub supersedes: Option<Superseded>,
}

impl Closing {
    /// Whether a pack on these terms takes the place of one on the others.
    pub fn has_scope_of(&self, other: &Self) -> bool {
        (self.period.start, self.period.end, &self.agents, self.content)
            == (other.period.start, other.period.end, &other.agents, other.content)
    }
}

/// An earlier pack on the same period and scope.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Superseded {
    pub sha256: Digest,
    pub reason: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Content {
    Full,
    /// Every proof and result, but no record's text.
    Withheld,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct FrameworkRef {
    pub id: String,
    pub sha256: Digest,
}
