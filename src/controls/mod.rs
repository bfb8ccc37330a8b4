//! Frameworks, and the fold that turns a period's records and registers into each control's result.

mod context;
mod deadline;
mod derived;
mod documents;
mod filter;
mod fold;
mod framework;
mod mistakes;
mod reason;
mod record_rules;
mod result;
mod row_rules;
mod rule;
mod wording;

pub use context::Context;
pub use deadline::{Clock, ClockState};
pub use documents::Documented;
pub use fold::Fold;
pub use framework::{Control, Edition, Framework, FrameworkError, Reference};
pub use reason::Reason;
pub use record_rules::keep_through;
pub use result::{ControlResult, Exhibit, Listed, Status, Why};
pub use rule::Rule;
