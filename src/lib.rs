//! Tickmark seals AI agents' signed records in a ledger, and issues evidence packs that can be checked offline.
//!
//! `docs/architecture.md` explains the layers.

#[cfg(feature = "operator")]
pub mod app;
pub mod canonical;
pub mod cli;
pub mod controls;
pub mod digest;
pub mod fieldwork;
pub mod input;
pub mod keys;
pub mod ledger;
pub mod pack;
pub mod parallel;
pub mod period;
pub mod record;
pub mod register;
#[cfg(feature = "operator")]
pub mod remote;
#[cfg(feature = "operator")]
mod report;
pub mod sheet;
pub mod stamp;
#[cfg(feature = "operator")]
mod store;
pub mod text;
pub mod timestamp;
#[cfg(feature = "operator")]
pub mod web;
