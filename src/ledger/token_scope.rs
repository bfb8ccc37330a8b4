//! What an API token may do. No scope includes another.

use std::{fmt, str::FromStr};

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum TokenScope {
    Submit,
    Registers,
    Ledger,
    Export,
}

impl TokenScope {
    pub const ALL: [Self; 4] = [Self::Submit, Self::Registers, Self::Ledger, Self::Export];

    pub fn description(self) -> &'static str {
        match self {
            Self::Submit => "Send records, receipts and SDK events",
            Self::Registers => "Write register rows",
            Self::Ledger => "Read checkpoints, proofs and the list of records, without prompts or outputs",
            Self::Export => "Request and download packs and records, with prompts and outputs",
        }
    }

    pub fn list(scopes: &[Self]) -> String {
        scopes.iter().map(Self::to_string).collect::<Vec<_>>().join(", ")
    }
}

impl fmt::Display for TokenScope {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

impl FromStr for TokenScope {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let scope = Self::ALL.into_iter().find(|scope| scope.to_string() == text);
        scope.ok_or_else(|| format!("the scopes are {}", Self::list(&Self::ALL)))
    }
}
