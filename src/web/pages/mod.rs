//! One module for each view. A handler reads the request, asks a use case, and fills a template.

pub mod activity;
mod attention;
pub mod audit_log;
mod checks;
mod clocks;
pub mod control;
mod control_lines;
mod decision;
pub mod entry;
mod erased;
pub mod evidence;
mod feeds;
pub mod fieldwork;
pub mod frameworks;
pub mod invitation;
pub mod packs;
mod period_view;
pub mod problem;
pub mod registers;
pub mod run;
pub mod runs;
pub mod settings;
pub mod sign_in;
pub mod signals;
mod timeline;
pub mod upload;
pub mod verify;
