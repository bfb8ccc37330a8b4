//! What people did. A pack discloses its period's activity, so this holds no network address, and names records
//! only by position and agents only by hash.

use serde::{Deserialize, Serialize};

use super::Content;
use crate::{digest::Digest, timestamp::Timestamp};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Activity {
    pub actor: Actor,
    pub action: Action,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Actor {
    /// Whoever can run commands on the data folder.
    CommandLine,
    /// By e-mail address.
    Person(String),
}

impl Actor {
    pub fn name(&self) -> &str {
        match self {
            Self::CommandLine => "Command line",
            Self::Person(email) => email,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case", deny_unknown_fields)]
pub enum Action {
    SignedIn {
        method: SignInMethod,
    },
    SignedOut,
    /// The first admin's invitation names nobody.
    Invited {
        email: Option<String>,
        access: AccessFacts,
    },
    CancelledInvitation {
        email: Option<String>,
    },
    Joined {
        access: AccessFacts,
    },
    ChangedAccess {
        email: String,
        access: AccessFacts,
    },
    Revoked {
        email: String,
    },
    Previewed {
        email: String,
    },
    CreatedToken {
        name: String,
        expires: Timestamp,
    },
    RevokedToken {
        name: String,
    },
    TrustedKeys {
        fingerprints: Vec<Digest>,
    },
    RotatedKey {
        fingerprint: Digest,
    },
    ChangedSettings,
    Uploaded {
        new: u64,
        duplicate: u64,
        failed: u64,
        unreadable: u64,
    },
    Sealed,
    Verified {
        intact: bool,
    },
    /// Packs are named by their closing entry.
    IssuedPack {
        pack: u64,
    },
    /// The records that a sample drew from a pack were written out for an auditor.
    Disclosed {
        pack: u64,
        seed: String,
        size: u64,
        records: u64,
    },
    Opened {
        page: String,
        period: Option<String>,
        entry: Option<u64>,
    },
    Downloaded {
        file: String,
        entry: u64,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum SignInMethod {
    Password,
    SingleSignOn,
    /// Moved here while signed in to another workspace.
    AnotherWorkspace,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case", deny_unknown_fields)]
pub enum AccessFacts {
    Admin,
    Member,
    Auditor { periods: Vec<String>, agents: Vec<Digest>, content: Content, expires: Timestamp },
}
