#![cfg(feature = "operator")]
//! The portal, over HTTP against the real binary on loopback.

#[path = "../support/mod.rs"]
mod support;

mod harness;

mod browser;
mod evidence;
mod fieldwork;
mod hourly;
mod leaks;
mod packs;
mod people;
mod registers;
mod routes;
mod settings;
mod sign_in;
mod signals;
mod verifier;
