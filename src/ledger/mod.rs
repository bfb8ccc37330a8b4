//! The append-only ledger: entries, the chain and tree over them, and signed heads. `docs/ledger.md` is its format.

mod activity;
pub mod audit;
mod entry;
mod head;
mod header;
mod scope;
mod seq_set;
pub mod tree;

pub use activity::{AccessFacts, Action, Activity, Actor, SignInMethod};
pub use entry::{
    Closing, Content, Draft, Entry, FrameworkRef, Genesis, Issued, Link, RecordEntry, Settings, facts_hash,
};
pub use head::{Chain, Checkpoint, LedgerHashing};
pub use header::{Header, HeaderError, Kind, WorkspaceId, leaf};
pub use scope::{Disclosure, Scope};
pub use seq_set::{SeqRanges, SeqSet};
