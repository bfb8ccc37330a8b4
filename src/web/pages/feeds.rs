//! The block of the Evidence page that shows when each source was last heard from.

use anyhow::Result;

use crate::app::{FeedHealth, portal::Viewer};

/// `None` if there are no feeds, and for an auditor: they are about today, and lie outside any grant.
pub fn health(viewer: &Viewer) -> Result<Option<FeedHealth>> {
    let health = viewer.as_member().ok().map(|workspace| workspace.feed_health()).transpose()?;
    Ok(health.filter(|health| !health.feeds.is_empty() || health.staged_runs > 0))
}
