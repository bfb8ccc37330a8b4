//! RFC 3161 time-stamps: an outside authority's signed word that a message existed at a time.
//!
//! Everything is judged as at the token's own time, so a verdict does not change when a certificate expires.

mod algorithms;
mod asn1;
mod authorities;
mod request;
mod signer;
mod token;

pub use authorities::Authorities;
pub use request::{Request, request};
pub use token::Token;

use crate::timestamp::Timestamp;

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum StampError {
    /// The token is intact, but anyone could have made it.
    #[error("the time-stamp does not chain to your certificates")]
    Untrusted,
    /// The check could not run, so nothing is known either way.
    #[error("the time-stamp uses {0}, which Tickmark cannot check")]
    Unsupported(String),
    #[error("the time-stamp is forged or damaged: {0}")]
    Damaged(String),
    #[error("the time-stamp says {}, but its certificate is valid from {from} to {until}", .time.brief())]
    OutsideValidity { time: Timestamp, from: String, until: String },
    #[error("the time-stamp authority refused with status {status}: {reason:?}")]
    Refused { status: u8, reason: String },
    #[error("the time-stamp answers another request")]
    OtherRequest,
    #[error("expected PEM certificates that begin with -----BEGIN CERTIFICATE-----: {0}")]
    NotCertificates(String),
}

impl StampError {
    fn damaged(cause: &str) -> Self {
        Self::Damaged(cause.into())
    }
}

impl From<der::Error> for StampError {
    fn from(error: der::Error) -> Self {
        Self::Damaged(error.to_string())
    }
}
