#![cfg(feature = "operator")]
//! The portal, over HTTP against the real binary on loopback.

#[path = "../support/mod.rs"]
mod support;

mod harness;

mod browser;
mod evidence;
mod hourly;
mod leaks;
mod packs;
mod people;
mod routes;
mod sign_in;
mod verifier;
