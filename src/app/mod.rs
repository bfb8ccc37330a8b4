//! The use cases. The command line and the web layer parse a request, call one of these, and show the result.

mod access;
mod backup;
mod check;
mod deadlines;
pub mod demo;
mod deployment;
mod disclose;
mod erase;
mod feeds;
mod import;
mod issue;
mod people;
pub mod portal;
mod pull;
mod registers;
mod sdk;
mod settings;
mod signals;
mod stamping;
mod token;
mod trust;
mod workspace;

use std::sync::Arc;

pub use access::{Access, Email, Grant, GrantRequest};
pub use backup::Copied;
pub use check::Checked;
pub use deployment::{Config, Deployment, NewWorkspace};
pub use disclose::Disclosure;
pub use erase::Erased;
pub use feeds::{Feed, FeedHealth};
pub use import::{ImportCounts, ImportEvent, ImportReport};
pub use issue::{IssuedPack, PackRequest};
pub use people::{Invitation, Member};
pub use pull::{PullReport, PullRequest};
pub use registers::SavedRows;
pub use sdk::Ingested;
pub use signals::Ruling;
pub use stamping::Authority;
pub use token::Token;
pub use trust::{TrustRequest, Trusted};
pub use workspace::Workspace;

pub use crate::report::{daily_chart, silent_days};
pub use crate::store::{ClockJump, Loss, Pending, PulledRun, StoredPack, TokenRow, Trust};
use crate::timestamp::Timestamp;

/// The only source of the time. The demo and the tests bring their own.
pub type Clock = Arc<dyn Fn() -> Timestamp + Send + Sync>;

pub fn system_clock() -> Clock {
    Arc::new(|| Timestamp::new(chrono::Utc::now()).expect("the year is between 1 and 9999"))
}

/// A request that cannot be met as it stands. The message is fit to show to whoever made it.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct Refused(pub String);

impl Refused {
    pub fn unless(holds: bool, message: &str) -> Result<(), Self> {
        if holds { Ok(()) } else { Err(Self(message.into())) }
    }
}

/// It does not exist, or it is outside the viewer's grant. The two look the same, so that a guess reveals nothing.
#[derive(Debug, thiserror::Error)]
#[error("not found")]
pub struct NotFound;
