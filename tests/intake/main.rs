#![cfg(feature = "operator")]
//! Evidence that arrives by itself: the API, SDK events, `pull` and ENS. Every server here is on loopback.

#[path = "../support/mod.rs"]
mod support;

// This suite uses a part of it.
#[allow(dead_code, unused_imports)]
#[path = "../portal/harness/mod.rs"]
mod harness;

mod loopback;
mod program;

mod ens;
mod exports;
mod feeds;
mod pull;
mod python;
mod registers;
mod runback;
mod sdk;
mod submissions;
mod tokens;
