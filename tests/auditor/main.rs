//! The auditor's own tools, and the formats that they read.

mod cells;
mod tables;
