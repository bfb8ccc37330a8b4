//! The admin's pages.

pub mod access;
pub mod keys;
pub mod people;
pub mod tokens;
pub mod workspace;
