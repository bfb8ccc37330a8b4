//! Asking an outside authority to time-stamp a checkpoint.

use anyhow::{Context, Error, Result};
use reqwest::Url;

use super::Workspace;
use crate::{ledger::Checkpoint, remote::authority, store::Append};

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
        let token = authority::stamp(url, checkpoint.message().as_bytes())?;
        let mut append = self.begin()?;
        append.save_stamp(checkpoint.size, token.der())?;
        append.commit().map(drop)
    }
}
