//! A framework file: its editions, and for each control a citation and a rule.

use std::{
    collections::{BTreeMap, BTreeSet, HashSet},
    sync::LazyLock,
};

use chrono::NaiveDate;
use serde::Deserialize;

use super::{
    Rule,
    filter::{Filter, Fit},
};
use crate::{
    digest::Digest,
    ledger::FrameworkRef,
    period::Period,
    register::{Register, Row},
};

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Framework {
    pub id: String,
    pub name: String,
    pub note: Option<String>,
    /// Oldest first. Each is in force until the next begins.
    #[serde(rename = "edition")]
    pub editions: Vec<Edition>,
    /// The AI systems that its duties bind. Each control's own filter adds to it.
    #[serde(default)]
    pub(super) binds: Filter,
    pub(super) deferred: Option<Deferral>,
    #[serde(default, rename = "control")]
    pub controls: Vec<Control>,
    #[serde(default, rename = "reference")]
    pub references: Vec<Reference>,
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
    /// How we read the text, where that is not confirmed.
    pub reading: Option<String>,
    /// The likely day from which it applies, if that is not its edition's. The operator may choose another.
    pub unconfirmed_from: Option<NaiveDate>,
    #[serde(default)]
    pub(super) binds: Filter,
    /// What "timely" means here. The law gives no number, so the operator may set another.
    pub within_hours: Option<u32>,
    /// What would show the part of the requirement that the rules do not test. The control cannot pass without it.
    pub supporting_document: Option<String>,
    #[serde(default, rename = "rule")]
    pub rules: Vec<Rule>,
}

/// Some systems are bound only from a later day.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Deferral {
    #[serde(rename = "where")]
    pub filter: Filter,
    until: NaiveDate,
}

/// A clause for which other frameworks' controls are supporting evidence. It has no result of its own.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Reference {
    pub id: String,
    pub title: String,
    pub supported_by: Vec<String>,
}

impl Framework {
    /// The frameworks that ship with this release.
    pub fn built_in() -> Vec<Self> {
        static PARSED: LazyLock<[Framework; 5]> = LazyLock::new(|| {
            BUILT_IN.map(|text| Framework::parse(text.into()).expect("the built-in frameworks are tested"))
        });
        PARSED.to_vec()
    }

    pub fn parse(text: String) -> Result<Self, FrameworkError> {
        let line_of = |offset: usize| 1 + text.bytes().take(offset).filter(|byte| *byte == b'\n').count();
        let mut framework: Self = toml::from_str(&text).map_err(|error: toml::de::Error| FrameworkError {
            line: line_of(error.span().map_or(0, |span| span.start)),
            cause: error.message().into(),
        })?;
        if let Some((id, cause)) = framework.first_mistake() {
            return Err(FrameworkError { line: line_of(text.rfind(&format!("\"{id}\"")).unwrap_or(0)), cause });
        }
        for control in &mut framework.controls {
            control.binds.0 = framework.binds.0.clone().into_iter().chain(control.binds.0.clone()).collect();
        }
        Ok(Self { text, ..framework })
    }

    pub fn controls_of(frameworks: &[Self]) -> impl Iterator<Item = &Control> {
        frameworks.iter().flat_map(|framework| &framework.controls)
    }

    pub fn control_in<'a>(frameworks: &'a [Self], id: &str) -> Option<&'a Control> {
        Self::controls_of(frameworks).find(|control| control.id == id)
    }

    /// Fails if the frameworks of one pack share an id, one refers to a control that none has, or an interval is set
    /// for a control that has none.
    pub fn check_together(frameworks: &[Self], intervals: &BTreeMap<String, u32>) -> Result<(), String> {
        let controls = || Self::controls_of(frameworks);
        let mut ids = frameworks.iter().map(|framework| &framework.id).chain(controls().map(|control| &control.id));
        let mut seen = HashSet::new();
        if let Some(id) = ids.find(|id| !seen.insert(*id)) {
            return Err(format!("the id {id} is used twice"));
        }
        let mut supporters =
            frameworks.iter().flat_map(|framework| &framework.references).flat_map(|reference| &reference.supported_by);
        if let Some(id) = supporters.find(|id| Self::control_in(frameworks, id).is_none()) {
            return Err(format!("a reference is supported by {id}, but there is no such control"));
        }
        let timed: Vec<_> =
            controls().filter(|control| control.within_hours.is_some()).map(|control| &*control.id).collect();
        match intervals.keys().find(|id| !timed.contains(&id.as_str())) {
            Some(id) => Err(format!("{id} has no interval to set; these controls do: {}", timed.join(", "))),
            None => Ok(()),
        }
    }

    /// The registers that a pack under these frameworks discloses, each with the days before the period that it reaches.
    pub fn inputs(frameworks: &[Self], intervals: &BTreeMap<String, u32>) -> BTreeMap<Register, u32> {
        let mut inputs =
            BTreeMap::from([Register::System, Register::Document, Register::Response].map(|register| (register, 0)));
        for control in Self::controls_of(frameworks) {
            let hours = intervals.get(&control.id).copied().or(control.within_hours).unwrap_or_default();
            for (register, days) in control.rules.iter().flat_map(|rule| rule.inputs(hours)) {
                inputs.entry(register).and_modify(|known| *known = days.max(*known)).or_insert(days);
            }
        }
        inputs
    }

    /// The registers from which the frameworks' clocks follow.
    pub fn clock_inputs(frameworks: &[Self]) -> BTreeSet<Register> {
        let rules = Self::controls_of(frameworks).flat_map(|control| &control.rules);
        let inputs = rules.filter(|rule| matches!(rule, Rule::Deadline(_))).flat_map(|rule| rule.inputs(0));
        inputs.map(|(register, _)| register).chain([Register::System]).collect()
    }

    pub fn reference(&self) -> FrameworkRef {
        FrameworkRef { id: self.id.clone(), sha256: Digest::of(&self.text) }
    }

    /// Whether Tickmark published this very file. If not, the operator chose its rules.
    pub fn is_released(&self) -> bool {
        BUILT_IN.contains(&self.text.as_str())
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

    /// The day from which the control's duty applies. `chosen` is the operator's, and counts only where the file
    /// leaves the day open.
    pub(super) fn start_of(&self, control: &Control, chosen: Option<NaiveDate>, is_deferred: bool) -> NaiveDate {
        let usual =
            self.deferred.as_ref().filter(|_| is_deferred).map_or(self.editions[0].from, |deferral| deferral.until);
        control.unconfirmed_from.map_or(usual, |likely| chosen.unwrap_or(likely))
    }

    pub(super) fn defers(&self, system: Option<&Row>) -> bool {
        self.deferred.as_ref().zip(system).is_some_and(|(deferral, system)| deferral.filter.fit(system) == Fit::Yes)
    }
}

impl Control {
    pub(super) fn with_intervals(&self, intervals: &BTreeMap<String, u32>) -> Self {
        Self { within_hours: intervals.get(&self.id).copied().or(self.within_hours), ..self.clone() }
    }
}

#[derive(Debug, thiserror::Error)]
#[error("line {line}: {cause}")]
pub struct FrameworkError {
    pub line: usize,
    pub cause: String,
}

const BUILT_IN: [&str; 5] = [
    include_str!("../../frameworks/eu-ai-act.toml"),
    include_str!("../../frameworks/apra-cps-230.toml"),
    include_str!("../../frameworks/iso-42001.toml"),
    include_str!("../../frameworks/nist-ai-rmf.toml"),
    include_str!("../../frameworks/soc-2.toml"),
];
