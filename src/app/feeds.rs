//! Feed health: when each source was last heard from, so that a dead one is found long before the audit.

use anyhow::Result;
use chrono::TimeDelta;
use serde::Serialize;

use super::{ImportReport, Ingested, Refused, Workspace};
use crate::{
    ledger::{Action, TokenScope},
    store::{Delivery, FeedRow, PullSource},
    text::{counted, shortened},
    timestamp::Timestamp,
};

#[derive(Serialize)]
pub struct FeedHealth {
    /// Those with a warning come first.
    pub feeds: Vec<Feed>,
    /// SDK runs with events that are stored, but not yet in the ledger.
    pub staged_runs: u64,
}

#[derive(Serialize)]
pub struct Feed {
    pub name: String,
    /// When it last brought something new.
    pub heard: Option<Timestamp>,
    pub quiet_hours: u32,
    pub is_quiet: bool,
    pub warnings: Vec<String>,
    /// Pulled runs whose events were gone before they could be copied.
    pub lost_runs: u64,
}

impl FeedHealth {
    /// How many feeds have a warning.
    pub fn ailing(&self) -> u64 {
        self.feeds.iter().filter(|feed| !feed.warnings.is_empty()).count() as u64
    }
}

impl Workspace {
    pub fn feed_health(&self) -> Result<FeedHealth> {
        let (mut session, workspace, now) = (self.ledger.database.session()?, self.ledger.number, self.now());
        let (tokens, mut feeds) = (session.tokens(workspace)?, Vec::new());
        for FeedRow { name, created, heard, quiet_hours, problem } in session.feeds(workspace)? {
            let is_quiet = heard.unwrap_or(created).plus(TimeDelta::hours(quiet_hours.into())) < now;
            let mut warnings = Vec::new();
            warnings.extend(is_quiet.then(|| format!("Nothing new for over {}", counted(quiet_hours.into(), "hour"))));
            warnings.extend(problem.map(|problem| format!("Its latest delivery went wrong: {problem}")));
            let own = tokens.iter().filter(|token| token.name == name && token.scopes.contains(&TokenScope::Submit));
            match own.map(|token| token.expires).max() {
                Some(expires) if expires <= now => warnings.push("Its API token has expired".into()),
                // A token made to last only days is not worth a warning from birth.
                Some(expires) if expires <= now.plus(NOTICE) && created.plus(NOTICE) < now => {
                    warnings.push(format!("Its API token expires at {}", expires.brief()));
                }
                _ => {}
            }
            let lost_runs = session.count_lost_runs(PullSource { workspace, address: &name })?;
            feeds.push(Feed { name, heard, quiet_hours, is_quiet, warnings, lost_runs });
        }
        feeds.sort_by(|a, b| (a.warnings.is_empty(), &a.name).cmp(&(b.warnings.is_empty(), &b.name)));
        Ok(FeedHealth { feeds, staged_runs: session.waiting_runs(workspace)? })
    }

    /// Counts an import as a delivery from the feed of this name.
    pub fn note_import(&self, feed: &str, report: &ImportReport) -> Result<()> {
        self.ledger.database.session()?.note_delivery(self.ledger.number, feed, &report.into(), self.now())
    }

    /// Sets how long the feed may be quiet. `None` stops watching it, until it next delivers.
    pub fn expect_feed(&self, name: &str, hours: Option<u32>) -> Result<()> {
        Refused::unless(
            hours.is_none_or(|hours| (1..=8784).contains(&hours)),
            "a feed may be quiet for 1 to 8,784 hours",
        )?;
        self.change(|session| {
            let is_known = match hours {
                Some(hours) => session.set_quiet_hours(self.ledger.number, name, hours)?,
                None => session.remove_feed(self.ledger.number, name)?,
            };
            Refused::unless(is_known, &format!("there is no feed {name:?}; `tickmark feed list` names them"))?;
            Ok(Action::ExpectedFeed { name: name.into(), hours })
        })
    }
}

impl From<&ImportReport> for Delivery {
    fn from(ImportReport { counts, .. }: &ImportReport) -> Self {
        let problem =
            (counts.unreadable > 0).then(|| format!("{} could not be read", counted(counts.unreadable, "part")));
        Self { is_new: counts.new > 0, problem }
    }
}

impl From<&Ingested> for Delivery {
    fn from(outcome: &Ingested) -> Self {
        Self { is_new: outcome.ingested > 0, problem: outcome.problems.first().map(|cause| shortened(cause, 200)) }
    }
}

/// How long before a token expires its feed is warned of it.
const NOTICE: TimeDelta = TimeDelta::days(14);
