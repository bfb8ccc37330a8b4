//! The ledger's running state, and the signed statement of it.

use serde::{Deserialize, Serialize};

use super::{
    WorkspaceId,
    tree::{Frontier, Hashing, NodeId},
};
use crate::{
    digest::Digest,
    keys::{PublicKey, Signature, SigningKey},
};

pub struct LedgerHashing;

impl Hashing for LedgerHashing {
    type Hash = Digest;

    fn node(left: &Digest, right: &Digest) -> Digest {
        Digest::of_parts(&[b"node:", &left.hex(), &right.hex()])
    }
}

/// The hash chain and the tree over the entries so far.
#[derive(Default)]
pub struct Chain {
    /// The chain's hash after the last entry.
    pub head: Option<Digest>,
    pub frontier: Frontier<LedgerHashing>,
}

impl Chain {
    pub fn push(&mut self, leaf: Digest, completed: impl FnMut(NodeId, &Digest)) {
        self.head = Some(Digest::link(self.head, &leaf.hex()));
        self.frontier.push(leaf, completed);
    }

    pub fn size(&self) -> u64 {
        self.frontier.size()
    }

    /// `None` while there are no entries.
    pub fn sign(&self, workspace: WorkspaceId, key: &SigningKey) -> Option<Checkpoint> {
        let (size, head, root) = (self.size(), self.head?, self.frontier.root()?);
        let signature = key.sign(message(workspace, size, head, root).as_bytes());
        Some(Checkpoint { workspace, size, head, root, signature })
    }

    /// Whether the checkpoint describes exactly these entries.
    pub fn is_at(&self, checkpoint: &Checkpoint) -> bool {
        (self.size(), self.head, self.frontier.root())
            == (checkpoint.size, Some(checkpoint.head), Some(checkpoint.root))
    }
}

/// A signed head. Whoever keeps one can later tell whether the entries before it were changed.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Checkpoint {
    pub workspace: WorkspaceId,
    /// How many entries it covers.
    pub size: u64,
    pub head: Digest,
    pub root: Digest,
    pub signature: Signature,
}

impl Checkpoint {
    pub fn is_signed_by(&self, key: &PublicKey) -> bool {
        key.verifies(self.message().as_bytes(), &self.signature)
    }

    /// What is signed, and time-stamped.
    pub fn message(&self) -> String {
        message(self.workspace, self.size, self.head, self.root)
    }
}

fn message(workspace: WorkspaceId, size: u64, head: Digest, root: Digest) -> String {
    format!("ledger:{workspace}:{size}:{head}:{root}")
}
