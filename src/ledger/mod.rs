//! The append-only ledger: entries, the chain and tree over them, and signed heads. `docs/ledger.md` is its format.

mod activity;
pub mod audit;
mod entry;
mod head;
mod header;
mod kind;
mod rotation;
mod scope;
mod seq_set;
mod terms;
mod token_scope;
pub mod tree;

pub use activity::{AccessFacts, Action, Activity, Actor, SignInMethod};
pub use entry::{
    Decision, Draft, Entry, Erasure, Genesis, Ground, Issued, Link, RecordEntry, RowEntry, Settings, facts_hash,
};
pub use head::{Chain, Checkpoint, LedgerHashing};
pub use header::{Header, HeaderError, WorkspaceId, leaf};
pub use kind::Kind;
pub use rotation::{Lineage, Rotation, Signer};
pub use scope::{Disclosure, Scope};
pub use seq_set::{SeqRanges, SeqSet};
pub use terms::{Closing, Content, FrameworkRef, Superseded};
pub use token_scope::TokenScope;
