//! The auditor's tests of an issued pack.

pub mod reconcile;
pub mod sample;

use anyhow::Result;

use crate::{
    app::{Refused, portal::Viewer},
    digest::Digest,
    web::{request::Request, throttle::Seat},
};

/// Each test verifies a whole pack, so few run at once, and no one person can keep them all busy for long.
fn take_turn<'a>(request: &'a Request, viewer: &Viewer) -> Result<Seat<'a>> {
    let limits = &request.site.limits;
    let seat = limits.running_file_work.take()?;
    limits.pack_tests.admit(&format!("{}:{}", viewer.genesis().id, viewer.email))?;
    Ok(seat)
}

fn fingerprint(request: &Request) -> Result<Option<Digest>, Refused> {
    let read = |text| Digest::from_typed(text).ok_or_else(|| Refused("a fingerprint is 64 hex digits".into()));
    request.form().filled("fingerprint").map(read).transpose()
}
