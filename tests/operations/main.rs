#![cfg(all(feature = "operator", target_os = "linux"))]
//! Running Tickmark for real: bad input, faults, backups, several nodes, and what an operator's tools see.

#[path = "../support/mod.rs"]
mod support;

mod harness;

mod backup;
mod cut_database;
mod full_disk;
mod fuzz;
mod kills;
mod limits;
mod monitoring;
mod moving;
mod nodes;
mod shutdown;
