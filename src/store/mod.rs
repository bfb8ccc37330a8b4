//! All SQL, and the files beside the database. The same queries run on SQLite and PostgreSQL.

mod append;
mod database;
mod files;
mod head;
mod index;
mod ledger;
mod proofs;
mod records;
mod text;

pub use append::{Append, ClockJump, NewRecord};
pub use database::Database;
use database::Session;
pub use files::{Files, Pending};
pub use index::IndexCheck;
pub use ledger::Ledger;
pub use records::{Recheckable, StoredRecord, VERSIONS_COMPARED};
pub use text::StoredText;
