//! The evidence pack: writing one, and verifying one offline. `docs/pack.md` is its format.

mod compare;
mod container;
mod derive;
mod export;
mod layout;
mod manifest;
mod member;
mod pins;
mod population;
mod preview;
mod signed_files;
mod stamps;
mod summary;
mod totals;
mod verify;
mod visit;
mod write;

pub use container::{Container, is_pack};
pub use export::{EntrySource, StoredEntry, StoredShards};
pub use layout::REPORT;
pub use manifest::Manifest;
pub use pins::Pins;
pub use preview::preview;
pub use stamps::{OutsideTime, stored as stored_stamp};
pub use summary::Summary;
pub use totals::{AgentTotals, RecordCounts, RowCounts, Totals};
pub use verify::{Auditor, History, Kept, Verification, Verified, verify, verify_visiting};
pub use visit::Visitor;
pub use write::{Documents, Order, write};
