//! Changing the workspace's key. Trust flows forward from a pinned key, through entries that both keys signed.

use serde::{Deserialize, Serialize};

use super::WorkspaceId;
use crate::{
    digest::Digest,
    keys::{PublicKey, Signature, SigningKey},
    timestamp::Timestamp,
};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Rotation {
    /// It signs every head that covers this entry.
    pub key: PublicKey,
    by_old: Signature,
    by_new: Signature,
}

impl Rotation {
    /// `head` is the chain's hash before this entry, so that the signatures fit no other history.
    pub fn sign(workspace: WorkspaceId, head: Digest, old: &SigningKey, new: &SigningKey) -> Self {
        let message = message(workspace, head, old.public(), new.public());
        Self { key: new.public(), by_old: old.sign(message.as_bytes()), by_new: new.sign(message.as_bytes()) }
    }

    pub fn holds(&self, workspace: WorkspaceId, head: Digest, old: PublicKey) -> bool {
        let message = message(workspace, head, old, self.key);
        old.verifies(message.as_bytes(), &self.by_old) && self.key.verifies(message.as_bytes(), &self.by_new)
    }
}

fn message(workspace: WorkspaceId, head: Digest, old: PublicKey, new: PublicKey) -> String {
    format!("rotate:{workspace}:{head}:{}:{}", const_hex::encode(old.0), const_hex::encode(new.0))
}

/// One of the workspace's keys, with the entry that brought it in.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub struct Signer {
    pub key: PublicKey,
    pub entry: u64,
    pub since: Timestamp,
}

/// The workspace's keys, oldest first. There is always one.
#[derive(Clone, Debug, Serialize)]
pub struct Lineage(Vec<Signer>);

impl Lineage {
    pub fn begin(key: PublicKey, since: Timestamp) -> Self {
        Self(vec![Signer { key, entry: 0, since }])
    }

    pub fn push(&mut self, signer: Signer) {
        self.0.push(signer);
    }

    pub fn all(&self) -> &[Signer] {
        &self.0
    }

    pub fn current(&self) -> PublicKey {
        self.at_size(u64::MAX)
    }

    /// The only key that may sign a head of this size.
    pub fn at_size(&self, size: u64) -> PublicKey {
        self.0[self.0.partition_point(|signer| signer.entry < size).saturating_sub(1)].key
    }
}
