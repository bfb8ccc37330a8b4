//! The auditor's own tools, and the formats that they read.

#[path = "../support/mod.rs"]
mod support;

// The evidence suite uses the rest of it.
#[cfg(feature = "operator")]
#[allow(dead_code)]
#[path = "../evidence/harness/mod.rs"]
mod harness;

mod cells;
#[cfg(feature = "operator")]
mod disclosure;
#[cfg(feature = "operator")]
mod reconciling;
#[cfg(feature = "operator")]
mod sampling;
mod stamps;
mod statistics;
mod tables;
