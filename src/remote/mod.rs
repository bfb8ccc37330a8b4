//! Clients for other people's servers. No verification uses them.

pub(crate) mod authority;
pub mod ens;
pub(crate) mod http;
pub mod runback;
