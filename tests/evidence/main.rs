#![cfg(feature = "operator")]
//! The ledger and its packs, from the operator's side and the auditor's.

#[path = "../support/mod.rs"]
mod support;

mod harness;

mod clock;
mod controls;
mod deadlines;
mod erasure;
mod exports;
mod frameworks;
mod history;
mod import;
mod init;
mod key_holder;
mod keys;
mod outsider;
mod pdf;
mod registers;
mod rules;
mod samples;
mod scope;
mod stamps;
mod store_edits;
mod trust_later;
mod versions;
mod writers;
