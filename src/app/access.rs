//! Roles, and what an auditor's grant lets them see.

use std::{fmt, str::FromStr};

use anyhow::Result;
use chrono::{Days, NaiveDate};
use serde::{Deserialize, Serialize};

use super::{Refused, Workspace};
use crate::{
    ledger::{AccessFacts, Content, Header, WorkspaceId},
    period::Period,
    timestamp::Timestamp,
};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Access {
    /// Everything, including people, keys and settings.
    Admin,
    /// Reads everything, uploads records and issues packs.
    Member,
    Auditor(Grant),
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Grant {
    /// At least one.
    pub periods: Vec<Period>,
    /// Empty for every agent.
    pub agents: Vec<String>,
    pub content: Content,
    /// The first instant without access.
    pub expires: Timestamp,
}

pub struct GrantRequest {
    pub periods: Vec<String>,
    pub agents: Vec<String>,
    pub content: Content,
    /// The last day of access. By default 90 days from now.
    pub until: Option<NaiveDate>,
}

impl Access {
    pub fn role(&self) -> &'static str {
        match self {
            Self::Admin => "admin",
            Self::Member => "member",
            Self::Auditor(_) => "auditor",
        }
    }

    pub fn grant(&self) -> Option<&Grant> {
        if let Self::Auditor(grant) = self { Some(grant) } else { None }
    }

    pub fn is_live(&self, now: Timestamp) -> bool {
        self.grant().is_none_or(|grant| now < grant.expires)
    }

    pub(super) fn facts(&self, workspace: WorkspaceId) -> AccessFacts {
        match self {
            Self::Admin => AccessFacts::Admin,
            Self::Member => AccessFacts::Member,
            Self::Auditor(Grant { periods, agents, content, expires }) => AccessFacts::Auditor {
                periods: periods.iter().map(|period| period.name.clone()).collect(),
                agents: agents.iter().map(|name| workspace.agent(name)).collect(),
                content: *content,
                expires: *expires,
            },
        }
    }
}

impl Grant {
    pub fn covers_period(&self, period: &Period) -> bool {
        self.periods.iter().any(|granted| granted.covers(period))
    }

    pub fn covers_time(&self, time: Timestamp) -> bool {
        self.periods.iter().any(|period| period.contains(time))
    }

    pub fn covers_record(&self, header: &Header, workspace: WorkspaceId) -> bool {
        let is_granted = |name: &String| header.agent == Some(workspace.agent(name));
        self.covers_time(header.at) && (self.agents.is_empty() || self.agents.iter().any(is_granted))
    }

    /// Whether a pack of these agents, where none means all, holds nothing outside the grant.
    pub fn covers_pack(&self, period: &Period, agents: &[String], content: Content) -> bool {
        let has_agents = !agents.is_empty() && agents.iter().all(|name| self.agents.contains(name));
        self.covers_period(period)
            && (self.agents.is_empty() || has_agents)
            && (self.content == Content::Full || content == Content::Withheld)
    }
}

impl Workspace {
    pub fn grant(&self, GrantRequest { periods, mut agents, content, until }: GrantRequest) -> Result<Grant> {
        let calendar = self.genesis().calendar;
        Refused::unless(!periods.is_empty(), "an auditor's grant needs at least one period")?;
        Refused::unless(periods.len() <= 100, "a grant may name up to 100 periods")?;
        let mut periods = periods.iter().map(|name| calendar.period(name)).collect::<Result<Vec<_>, _>>()?;
        periods.sort_by_key(|period| (period.start, period.end));
        periods.dedup();
        agents.sort_unstable();
        agents.dedup();
        self.check_agents(&agents)?;

        let last_day = until.unwrap_or(calendar.day_of(self.now()) + Days::new(90));
        let expires = calendar.period(&format!("{last_day}..{last_day}"))?.end;
        Refused::unless(self.now() < expires, "the grant's last day has already passed")?;
        Ok(Grant { periods, agents, content, expires })
    }
}

/// An e-mail address in lower case. Tickmark sends no mail; the address only names a person.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Email(String);

impl Email {
    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl FromStr for Email {
    type Err = Refused;

    fn from_str(text: &str) -> Result<Self, Refused> {
        // Only ASCII is folded: Unicode would turn the Kelvin sign into a k, and one address into another.
        let email = text.trim().to_ascii_lowercase();
        let is_plain =
            email.len() <= 254 && !email.contains(char::is_whitespace) && crate::text::visible(&email) == email;
        let has_parts = matches!(email.split('@').collect::<Vec<_>>()[..], [local, domain] if !local.is_empty() && !domain.is_empty());
        Refused::unless(is_plain && has_parts, "that is not an e-mail address").map(|()| Self(email))
    }
}

impl fmt::Display for Email {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}
