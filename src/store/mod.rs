//! All SQL, and the files beside the database. The same queries run on SQLite and PostgreSQL.

/// The condition of the index on `entries.kind`. SQLite uses a partial index only if a query repeats it.
macro_rules! rare_kinds {
    () => {
        "kind NOT IN ('run', 'receipt', 'failed', 'recheck', 'refuted')"
    };
}

mod accounts;
mod ancestry;
mod append;
mod browse;
mod bucket;
mod copy;
mod database;
mod erasure;
mod feeds;
mod file_copy;
mod files;
mod head;
mod index;
mod jobs;
mod keyring;
mod kin;
mod known_heads;
mod ledger;
mod members;
mod proofs;
mod pulls;
mod records;
mod registers;
mod search;
mod session;
mod staging;
mod stamps;
mod text;
mod tokens;
mod tuning;

pub use accounts::Credentials;
pub use append::{Append, ClockJump, NewRecord};
pub use browse::{ActivityFilter, StoredPack};
pub use database::Database;
pub use erasure::Erasable;
pub use feeds::{Delivery, FeedRow};
pub use file_copy::PendingFolder;
pub use files::{Files, Pending};
pub use index::IndexCheck;
pub use jobs::{JobRow, JobState};
pub use keyring::Keyring;
pub use kin::RecordKey;
pub use ledger::{Ledger, Trust, WorkspaceRow};
pub use members::{InvitationRow, MemberRow};
pub use proofs::Proven;
pub use pulls::{Listing, Loss, PullSource, PulledRun};
pub use records::{Recheckable, StoredRecord, Versions};
pub use search::{Cursor, ListedRecord, RecordFilter};
pub use session::Session;
pub use staging::{Mark, RunProgress, SdkRun, StagedEvent};
pub use text::StoredText;
pub use tokens::TokenRow;

use crate::timestamp::Timestamp;

/// Reads a time column.
fn time_at(row: &sqlx::any::AnyRow, column: usize) -> anyhow::Result<Timestamp> {
    let time = chrono::DateTime::from_timestamp_micros(sqlx::Row::try_get(row, column)?);
    time.and_then(Timestamp::new).ok_or_else(|| anyhow::anyhow!("a stored time is out of range"))
}

fn optional_time_at(row: &sqlx::any::AnyRow, column: usize) -> anyhow::Result<Option<Timestamp>> {
    sqlx::Row::try_get::<Option<i64>, _>(row, column)?.map(|_| time_at(row, column)).transpose()
}
