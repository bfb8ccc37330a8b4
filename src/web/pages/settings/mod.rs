//! The admin's pages.

pub mod access;
pub mod frameworks;
pub mod keys;
pub mod people;
pub mod retention;
pub mod signing_key;
pub mod tokens;
pub mod workspace;
