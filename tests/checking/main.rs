//! Checking source records: the canonicaliser, the Merkle tree, and `tickmark verify` on runs and receipts.
//!
//! The tests of public samples are ignored by default. To run them, set `TICKMARK_SAMPLES` to their folder and
//! pass `--include-ignored`.

#[path = "../support/mod.rs"]
mod support;

mod archives;
mod canonical;
mod edits;
mod envelopes;
mod exit_codes;
mod fixtures;
mod inputs;
mod mutations;
mod receipts;
mod runs;
mod samples_clas;
mod samples_runback;
mod signers;
mod spelling;
mod terminal;
mod tree;
