//! The auditor's own tools, and the formats that they read.

#[path = "../support/mod.rs"]
mod support;

mod cells;
mod stamps;
mod tables;
