//! The use cases. Interfaces such as the command line parse a request, call one of these, and show the result.

mod check;
pub mod demo;
mod deployment;
mod import;
mod issue;
mod trust;

use std::sync::Arc;

pub use check::Checked;
pub use deployment::{Config, Deployment, NewWorkspace, Workspace};
pub use import::{ImportCounts, ImportEvent};
pub use issue::{IssuedPack, PackRequest};
pub use trust::{TrustRequest, Trusted};

pub use crate::store::{ClockJump, Pending};
use crate::timestamp::Timestamp;

/// The only source of the time. The demo and the tests bring their own.
pub type Clock = Arc<dyn Fn() -> Timestamp + Send + Sync>;

pub fn system_clock() -> Clock {
    Arc::new(|| Timestamp::new(chrono::Utc::now()).expect("the year is between 1 and 9999"))
}
