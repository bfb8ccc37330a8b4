//! A signed-in person, in one workspace.

use std::{
    collections::HashMap,
    sync::{Arc, Mutex},
};

use anyhow::Result;
use chrono::{Datelike, TimeDelta};

use super::{Portal, locked};
use crate::{
    app::{Access, Grant, NotFound, Workspace},
    digest::Digest,
    ledger::{Action, Content, Genesis},
    period::Period,
    timestamp::Timestamp,
};

pub struct Viewer {
    pub(super) portal: Arc<Portal>,
    /// Unrestricted, and so handed out only by `as_member` and `as_admin`.
    pub(super) workspace: Workspace,
    pub email: String,
    /// While previewing, the auditor's.
    pub access: Access,
    /// The auditor whose view an admin is previewing.
    pub previewing: Option<String>,
    pub other_workspaces: Vec<Genesis>,
    pub(super) account: String,
    pub(super) sign_in: Digest,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Permission {
    /// See what one's access covers, and manage one's own sign-in.
    Read,
    /// Ask for a pack or a verification. Neither changes evidence, but a preview may do neither.
    Request,
    Contribute,
    Administer,
}

/// When each sign-in last had each page recorded.
#[derive(Default)]
pub(super) struct Openings(Mutex<HashMap<(Digest, i64, Action), Timestamp>>);

impl Viewer {
    pub fn may(&self, permission: Permission) -> bool {
        match permission {
            Permission::Read => true,
            Permission::Request => self.previewing.is_none(),
            Permission::Contribute => matches!(self.access, Access::Admin | Access::Member),
            Permission::Administer => self.access == Access::Admin,
        }
    }

    pub fn as_member(&self) -> Result<&Workspace, NotFound> {
        self.may(Permission::Contribute).then_some(&self.workspace).ok_or(NotFound)
    }

    pub fn as_admin(&self) -> Result<&Workspace, NotFound> {
        self.may(Permission::Administer).then_some(&self.workspace).ok_or(NotFound)
    }

    pub fn genesis(&self) -> &Genesis {
        self.workspace.genesis()
    }

    pub fn public_key(&self) -> Result<crate::keys::PublicKey> {
        self.workspace.public_key()
    }

    pub fn now(&self) -> Timestamp {
        self.workspace.now()
    }

    pub fn grant(&self) -> Option<&Grant> {
        self.access.grant()
    }

    pub fn sees_content(&self) -> bool {
        self.grant().is_none_or(|grant| grant.content == Content::Full)
    }

    /// The named period, if all of it may be seen. Without a name, the latest that has records.
    pub fn period(&self, name: Option<&str>) -> Result<Period> {
        let calendar = self.genesis().calendar;
        match (name, self.grant()) {
            (Some(name), grant) => {
                let period = calendar.period(name)?;
                Ok(grant.is_none_or(|grant| grant.covers_period(&period)).then_some(period).ok_or(NotFound)?)
            }
            (None, Some(grant)) => Ok(grant.periods.last().ok_or(NotFound)?.clone()),
            (None, None) => {
                let latest = self.workspace.ledger.time_span()?.map_or(self.now(), |(_, latest)| latest);
                Ok(calendar.period(&calendar.quarter_of(latest))?)
            }
        }
    }

    /// The periods to offer, newest first: the granted ones, or the quarters and then the years since the first record.
    pub fn periods(&self) -> Result<Vec<Period>> {
        const QUARTERS: usize = 24;
        if let Some(grant) = self.grant() {
            return Ok(grant.periods.iter().rev().cloned().collect());
        }
        let (calendar, now) = (self.genesis().calendar, self.now());
        let first = self.workspace.ledger.time_span()?.map_or(now, |(first, _)| first);
        let quarter = |time| calendar.period(&calendar.quarter_of(time)).ok();
        let earlier =
            |later: &Period| (first < later.start).then(|| quarter(later.start.plus(TimeDelta::days(-1)))).flatten();
        let mut periods: Vec<_> = std::iter::successors(quarter(now), earlier).take(QUARTERS).collect();
        let since = periods.last().map_or(now, |oldest| oldest.start);
        // A fiscal year is named after the year in which it ends.
        let years = (calendar.day_of(since).year()..=calendar.day_of(now).year() + 1).rev();
        let prefixes = if calendar.fiscal_year_start.is_some_and(|month| month != 1) { &["", "FY"][..] } else { &[""] };
        let names = prefixes.iter().flat_map(|prefix| years.clone().map(move |year| format!("{prefix}{year}")));
        periods
            .extend(names.flat_map(|name| calendar.period(&name)).filter(|year| since < year.end && year.start <= now));
        Ok(periods)
    }

    /// The agents that have records which may be seen.
    pub fn agents(&self) -> Result<Vec<String>> {
        let mut names = Vec::new();
        for name in self.workspace.ledger.agents()? {
            let agent = vec![self.genesis().id.agent(&name)];
            let is_seen = match self.filter_within_grant(Vec::new(), agent).filter(|_| self.grant().is_some()) {
                Some(filter) => self.workspace.ledger.count(&filter, 1)? > 0,
                None => self.grant().is_none(),
            };
            names.extend(is_seen.then_some(name));
        }
        Ok(names)
    }

    /// Records that an auditor opened a page, before it is shown. Coming back within the hour is not recorded again.
    pub fn note_opened(&self, page: &str, period: Option<&Period>, entry: Option<u64>) -> Result<()> {
        if self.grant().is_none() || self.previewing.is_some() {
            return Ok(());
        }
        let action = Action::Opened { page: page.into(), period: period.map(|period| period.name.clone()), entry };
        let (key, now) = ((self.sign_in, self.workspace.ledger.number, action.clone()), self.now());
        let is_recent = |time: &Timestamp| now < time.plus(TimeDelta::hours(1));
        if !locked(&self.portal.openings.0).get(&key).is_some_and(is_recent) {
            self.workspace.record(action)?;
            let mut openings = locked(&self.portal.openings.0);
            openings.retain(|_, time| is_recent(time));
            openings.insert(key, now);
        }
        Ok(())
    }

    /// Records a download, by anyone, before it is sent.
    pub(super) fn note_downloaded(&self, file: &str, entry: u64) -> Result<()> {
        self.workspace.record(Action::Downloaded { file: file.into(), entry })
    }
}
