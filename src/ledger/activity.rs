//! What people did. A pack discloses its period's activity, so this holds no network address, and names records
//! only by position and agents only by hash.

use serde::{Deserialize, Serialize};

use super::{Content, TokenScope};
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
    /// By the token's name.
    ApiToken(String),
    /// The server's own background work.
    Server,
}

impl Actor {
    pub fn name(&self) -> String {
        match self {
            Self::CommandLine => "Command line".into(),
            Self::Person(email) => email.clone(),
            Self::ApiToken(name) => format!("API token {name}"),
            Self::Server => "Server".into(),
        }
    }

    /// The reverse of [`Self::name`].
    pub fn named(name: &str) -> Self {
        let fixed = [Self::CommandLine, Self::Server].into_iter().find(|actor| actor.name() == name);
        let token = name.strip_prefix("API token ").map(|name| Self::ApiToken(name.into()));
        fixed.or(token).unwrap_or_else(|| Self::Person(name.to_ascii_lowercase()))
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
        scopes: Vec<TokenScope>,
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
    /// An SDK's run was sealed though some of its events never came.
    SealedWithGaps {
        entry: u64,
        missing: u64,
    },
    /// A pull listed runs whose events the source had already pruned or deleted.
    FoundRunsLost {
        runs: u64,
    },
    /// Without hours, the feed is no longer watched.
    ExpectedFeed {
        name: String,
        hours: Option<u32>,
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
