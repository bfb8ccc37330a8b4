//! Frameworks, and the fold that turns a period's records into each control's result.

mod fold;
mod framework;
mod reason;
mod rule;

pub use fold::{ControlResult, Fold, Listed, Status};
pub use framework::{Control, Edition, Framework, FrameworkError};
pub use reason::Reason;
pub use rule::{Rule, keep_through};
