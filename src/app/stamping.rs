//! Asking an outside authority to time-stamp a checkpoint. It learns a hash, and nothing else.

use std::{io::Read, time::Duration};

use anyhow::{Context, Error, Result};
use oauth2::reqwest::{Url, blocking::Client, redirect::Policy};

use super::Workspace;
use crate::{ledger::Checkpoint, stamp, store::Append};

/// An RFC 3161 authority.
#[derive(Clone)]
pub struct Authority {
    pub url: Url,
    /// Is told when a checkpoint goes unstamped.
    pub complain: fn(&Error),
}

impl Workspace {
    /// Commits, keeps the head as a checkpoint, and then has it stamped. An outage so never blocks sealing.
    pub(super) fn keep_checkpoint(&self, append: Append<'_>) -> Result<Checkpoint> {
        let checkpoint = append.commit_keeping_checkpoint()?;
        if let Some(Authority { url, complain }) = &self.config.authority {
            self.stamp(&checkpoint, url)
                .context("the checkpoint is sealed, but has no time-stamp")
                .inspect_err(complain)
                .ok();
        }
        Ok(checkpoint)
    }

    fn stamp(&self, checkpoint: &Checkpoint, url: &Url) -> Result<()> {
        if self.ledger.stamp(checkpoint.size)?.is_some() {
            return Ok(());
        }
        let (request, mut answer) = (stamp::request(checkpoint.message().as_bytes()), Vec::new());
        let client = Client::builder().timeout(Duration::from_secs(10)).redirect(Policy::none()).build()?;
        let sent = client
            .post(url.clone())
            .header("content-type", "application/timestamp-query")
            .body(request.der().to_vec())
            .send();
        // The address may hold a password.
        let response = sent.and_then(|response| response.error_for_status()).map_err(|error| error.without_url())?;
        response.take(1 << 20).read_to_end(&mut answer)?;
        self.ledger.save_stamp(checkpoint.size, request.accept(&answer)?.der())
    }
}
