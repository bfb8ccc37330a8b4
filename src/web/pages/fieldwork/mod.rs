//! The auditor's tests of an issued pack.

pub mod reconcile;
pub mod sample;

use anyhow::Result;

use super::{
    packs::{PackRow, file_stem},
    problem::show_again,
};
use crate::{
    app::{Refused, portal::Viewer},
    digest::Digest,
    web::{reply::Reply, request::Request},
};

/// Someone's request to test one pack.
struct Test<'a> {
    request: &'a Request,
    viewer: &'a Viewer,
    row: PackRow,
}

impl<'a> Test<'a> {
    fn new(request: &'a Request, viewer: &'a Viewer) -> Result<Self> {
        Ok(Self { request, viewer, row: PackRow::new(viewer.pack(request.segment("pack")?)?) })
    }

    /// Gives `act` the signer's fingerprint, if the form has one. `form` shows what it refuses.
    fn run(
        &self,
        act: impl FnOnce(Option<Digest>) -> Result<Reply>,
        form: impl FnOnce(&str) -> Result<Reply>,
    ) -> Result<Reply> {
        let attempt = || {
            let read = |text| Digest::from_typed(text).ok_or_else(|| Refused("a fingerprint is 64 hex digits".into()));
            let pin = self.request.form().filled("fingerprint").map(read).transpose()?;
            // Each test verifies a whole pack, so few run at once, and no one person can keep them all busy for long.
            let limits = &self.request.site.limits;
            let _seat = limits.running_file_work.take()?;
            limits.pack_tests.admit(&format!("{}:{}", self.viewer.genesis().id, self.viewer.email))?;
            act(pin)
        };
        attempt().or_else(|error| show_again(error, form))
    }

    fn pack(&self) -> u64 {
        self.row.pack.closing
    }

    /// For a download, without its extension.
    fn file_name(&self, what: &str) -> String {
        format!("{}-{what}", file_stem(&self.row.pack))
    }
}
