//! The heads that the latest one is known to continue, because this process built on them or proved it. A busy server's
//! head file is a commit or two behind, and would otherwise cost every append a proof from the database.

use std::{
    collections::VecDeque,
    sync::{Arc, Mutex, MutexGuard, PoisonError},
};

use crate::ledger::Checkpoint;

/// Oldest first. The last continues all the others.
#[derive(Clone, Default)]
pub struct Ancestry(Arc<Mutex<VecDeque<Checkpoint>>>);

impl Ancestry {
    pub fn shows(&self, earlier: &Checkpoint, head: &Checkpoint) -> bool {
        let heads = self.heads();
        earlier == head || (heads.back() == Some(head) && heads.contains(earlier))
    }

    /// `head` must continue `earlier`.
    pub fn note(&self, earlier: &Checkpoint, head: &Checkpoint) {
        const KEPT: usize = 32;
        let mut heads = self.heads();
        if !heads.pop_back().is_some_and(|latest| latest == *earlier || latest == *head) {
            heads.clear();
        }
        heads.extend([earlier.clone(), head.clone()]);
        if heads.len() > KEPT {
            heads.pop_front();
        }
    }

    fn heads(&self) -> MutexGuard<'_, VecDeque<Checkpoint>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{
        digest::Digest,
        keys::SigningKey,
        ledger::{Chain, WorkspaceId},
    };

    #[test]
    fn a_head_on_another_branch_inherits_nothing() {
        let (workspace, key, ancestry) = (WorkspaceId::generate(), SigningKey::generate(), Ancestry::default());
        let [a, ab, abc, ax] = ["a", "ab", "abc", "ax"].map(|entries| {
            let mut chain = Chain::default();
            entries.bytes().for_each(|entry| chain.push(Digest::of([entry]), |_, _| {}));
            chain.sign(workspace, &key).unwrap()
        });
        ancestry.note(&a, &ab);
        ancestry.note(&ab, &abc);
        assert!(ancestry.shows(&a, &abc) && !ancestry.shows(&abc, &ab) && !ancestry.shows(&ab, &ax));
        ancestry.note(&a, &ax);
        assert!(ancestry.shows(&a, &ax) && !ancestry.shows(&ab, &ax) && !ancestry.shows(&abc, &ax));
    }
}
