//! A framework file: its editions, and for each control a citation and a rule.

use std::collections::{BTreeMap, HashSet};

use chrono::NaiveDate;
use serde::Deserialize;

use super::Rule;
use crate::{digest::Digest, ledger::FrameworkRef, period::Period};

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Framework {
    pub id: String,
    pub name: String,
    pub note: Option<String>,
    /// Oldest first. Each is in force until the next begins.
    #[serde(rename = "edition")]
    pub editions: Vec<Edition>,
    #[serde(rename = "control")]
    pub controls: Vec<Control>,
    /// The file itself, which packs carry and hash.
    #[serde(skip)]
    pub text: String,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Edition {
    pub id: String,
    pub name: String,
    /// The day from which its duties apply.
    pub from: NaiveDate,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Control {
    pub id: String,
    pub title: String,
    /// By edition id.
    pub cite: BTreeMap<String, String>,
    /// The editions whose citation was checked against secondary sources only.
    #[serde(default)]
    pub secondary_sources: Vec<String>,
    pub requirement: String,
    /// The part of the requirement that the rule does not test.
    pub beyond_logs: Option<String>,
    pub rule: Rule,
}

impl Framework {
    /// The frameworks that ship with this release.
    pub fn built_in() -> Vec<Self> {
        BUILT_IN.map(|text| Self::parse(text.into()).expect("the built-in frameworks are tested")).into()
    }

    pub fn parse(text: String) -> Result<Self, FrameworkError> {
        let line_of = |offset: usize| 1 + text.bytes().take(offset).filter(|byte| *byte == b'\n').count();
        let framework: Self = toml::from_str(&text).map_err(|error: toml::de::Error| FrameworkError {
            line: line_of(error.span().map_or(0, |span| span.start)),
            cause: error.message().into(),
        })?;
        match framework.first_mistake() {
            Some((id, cause)) => {
                Err(FrameworkError { line: line_of(text.rfind(&format!("\"{id}\"")).unwrap_or(0)), cause })
            }
            None => Ok(Self { text, ..framework }),
        }
    }

    /// Fails if the frameworks of one pack share an id, or an interval is set for a control that has none.
    pub fn check_together(frameworks: &[Self], intervals: &BTreeMap<String, u32>) -> Result<(), String> {
        let controls = || frameworks.iter().flat_map(|framework| &framework.controls);
        let mut ids = frameworks.iter().map(|framework| &framework.id).chain(controls().map(|control| &control.id));
        let mut seen = HashSet::new();
        if let Some(id) = ids.find(|id| !seen.insert(*id)) {
            return Err(format!("the id {id} is used twice"));
        }
        let timed: Vec<_> =
            controls().filter(|control| control.rule.interval().is_some()).map(|control| &*control.id).collect();
        match intervals.keys().find(|id| !timed.contains(&id.as_str())) {
            Some(id) => Err(format!("{id} has no interval to set; these controls do: {}", timed.join(", "))),
            None => Ok(()),
        }
    }

    pub fn reference(&self) -> FrameworkRef {
        FrameworkRef { id: self.id.clone(), sha256: Digest::of(&self.text) }
    }

    /// Whether Tickmark published this very file. If not, the operator chose its rules.
    pub fn is_released(&self) -> bool {
        BUILT_IN.contains(&self.text.as_str())
    }

    /// Whether the period starts before any duty applies, so that results show only readiness.
    pub fn is_readiness(&self, period: &Period) -> bool {
        period.first_day < self.editions[0].from
    }

    /// The editions in force during the period. For a period before them all, the first.
    pub fn editions_in(&self, period: &Period) -> &[Edition] {
        let in_force_on = |day| self.editions.partition_point(|edition| edition.from <= day).saturating_sub(1);
        &self.editions[in_force_on(period.first_day)..=in_force_on(period.last_day)]
    }

    /// Such as `paragraph 33 (2025); paragraph 32 (2026)`. `None` if no edition in force has the control.
    pub fn citation(&self, control: &Control, period: &Period) -> Option<String> {
        let cite = |edition: &Edition| {
            let citation = control.cite.get(&edition.id)?;
            Some(if self.editions.len() > 1 { format!("{citation} ({})", edition.id) } else { citation.clone() })
        };
        let citations: Vec<_> = self.editions_in(period).iter().filter_map(cite).collect();
        (!citations.is_empty()).then(|| citations.join("; "))
    }

    /// The id near which the mistake is, and what it is.
    fn first_mistake(&self) -> Option<(&str, String)> {
        let mut ids = HashSet::new();
        let is_edition = |id: &&String| self.editions.iter().any(|edition| edition.id == **id);
        if !is_plain_id(&self.id) {
            return Some((&self.id, PLAIN_ID.into()));
        }
        if self.editions.is_empty() || !self.editions.is_sorted_by(|a, b| a.from < b.from) {
            return Some((&self.id, "a framework needs editions, oldest first".into()));
        }
        self.controls.iter().find_map(|control| {
            let unknown = control.cite.keys().chain(&control.secondary_sources).find(|id| !is_edition(id));
            let cause = match unknown {
                _ if !is_plain_id(&control.id) => PLAIN_ID.into(),
                _ if !ids.insert(&control.id) => format!("the control id {} is used twice", control.id),
                Some(edition) => format!("{} cites the edition {edition}, which is not defined", control.id),
                None => format!("{}: {}", control.id, control.rule.mistake()?),
            };
            Some((control.id.as_str(), cause))
        })
    }
}

#[derive(Debug, thiserror::Error)]
#[error("line {line}: {cause}")]
pub struct FrameworkError {
    pub line: usize,
    pub cause: String,
}

/// An id becomes a file name in a pack, and so must be safe on every system.
fn is_plain_id(id: &str) -> bool {
    let is_allowed = |c: char| c.is_ascii_lowercase() || c.is_ascii_digit() || c == '-';
    let is_windows_device =
        matches!(id.trim_end_matches(|c: char| c.is_ascii_digit()), "con" | "prn" | "aux" | "nul" | "com" | "lpt");
    id.len() <= 48
        && id.starts_with(|c: char| c.is_ascii_lowercase())
        && id.chars().all(is_allowed)
        && !is_windows_device
}

const PLAIN_ID: &str =
    "an id is up to 48 lower-case letters, digits and hyphens, starts with a letter, and is not a Windows device name";

const BUILT_IN: [&str; 2] =
    [include_str!("../../frameworks/eu-ai-act.toml"), include_str!("../../frameworks/apra-cps-230.toml")];
