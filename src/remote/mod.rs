//! Clients for other people's servers. Only `pull` and `trust add --ens` use them; no verification does.

pub mod ens;
mod http;
pub mod runback;
