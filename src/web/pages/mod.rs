//! One module for each view. A handler reads the request, asks a use case, and fills a template.

pub mod activity;
pub mod audit_log;
mod checks;
pub mod entry;
pub mod evidence;
mod feeds;
pub mod frameworks;
pub mod invitation;
pub mod packs;
mod period_view;
pub mod problem;
pub mod run;
pub mod runs;
pub mod settings;
pub mod sign_in;
mod timeline;
pub mod upload;
pub mod verify;
