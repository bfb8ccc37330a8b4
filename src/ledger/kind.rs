//! An entry's coarse type, which its header shows.

use std::fmt;

use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

use crate::register::Register;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// Entry 0.
    Workspace,
    /// A source key became trusted, or its dates were set.
    Key,
    /// The workspace's own key changed.
    Rotation,
    Run,
    Receipt,
    /// A run or receipt that failed its checks on arrival.
    Failed,
    /// A new key changed a record's outcome, to one that is not a failure.
    Recheck,
    /// A new key showed that a record fails.
    Refuted,
    /// A person linked a record's signals to an incident, or dismissed them.
    Decision,
    /// A record's text was removed.
    Erasure,
    /// Closes a pack, and fixes its terms.
    Pack,
    /// Holds a finished pack's hash.
    Issued,
    /// A backup was restored, and later entries were lost.
    Gap,
    /// The workspace's settings, from here on.
    Settings,
    /// Something that a person did.
    Activity,
    Row(Register),
}

impl Kind {
    pub fn is_record(self) -> bool {
        matches!(self, Self::Run | Self::Receipt | Self::Failed)
    }

    /// Whether its entries add something to the record that they are about.
    pub fn is_annotation(self) -> bool {
        matches!(self, Self::Recheck | Self::Refuted | Self::Decision | Self::Erasure)
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Row(register) => register.schema().name,
            _ => NAMES.iter().find(|(kind, _)| *kind == self).expect("every other kind is listed").1,
        }
    }

    fn named(name: &str) -> Option<Self> {
        let row = || Register::ALL.into_iter().map(Self::Row).find(|kind| kind.name() == name);
        NAMES.iter().find(|(_, known)| *known == name).map(|(kind, _)| *kind).or_else(row)
    }
}

impl fmt::Display for Kind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

impl Serialize for Kind {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.name())
    }
}

impl<'de> Deserialize<'de> for Kind {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Self::named(Deserialize::deserialize(deserializer)?).ok_or_else(|| de::Error::custom("unknown kind"))
    }
}

const NAMES: [(Kind, &str); 15] = [
    (Kind::Run, "run"),
    (Kind::Receipt, "receipt"),
    (Kind::Failed, "failed"),
    (Kind::Recheck, "recheck"),
    (Kind::Refuted, "refuted"),
    (Kind::Decision, "decision"),
    (Kind::Erasure, "erasure"),
    (Kind::Workspace, "workspace"),
    (Kind::Key, "key"),
    (Kind::Rotation, "rotation"),
    (Kind::Pack, "pack"),
    (Kind::Issued, "issued"),
    (Kind::Gap, "gap"),
    (Kind::Settings, "settings"),
    (Kind::Activity, "activity"),
];
