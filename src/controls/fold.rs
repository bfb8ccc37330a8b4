//! Applies every control's rule to each record in turn. The pack builder and the verifier run this same fold.

use std::{
    collections::{BTreeMap, HashSet},
    fmt,
};

use serde::Serialize;

use super::{Control, Framework, Reason, Rule, rule::Context};
use crate::{
    ledger::{Closing, SeqRanges, SeqSet, audit::Audited},
    timestamp::Timestamp,
};

pub struct Fold {
    context: Context,
    controls: Vec<Running>,
}

struct Running {
    result: ControlResult,
    agents_seen: HashSet<String>,
}

#[derive(Clone, Debug, Serialize)]
pub struct ControlResult {
    pub id: String,
    pub framework: String,
    pub title: String,
    /// `None` if no edition in force during the period has this control.
    pub citation: Option<String>,
    /// The period starts before the duty applies.
    pub readiness: bool,
    pub result: Status,
    pub interval_hours: Option<u32>,
    /// The sum of the next four.
    pub population: u64,
    pub passed: u64,
    /// Would pass, but no trusted key confirms the record.
    pub unconfirmed: u64,
    pub open: u64,
    pub failed: u64,
    /// Members whose record an auditor cannot recheck, and so rest on the operator's word.
    pub asserted: u64,
    pub exceptions: BTreeMap<Reason, Listed>,
    pub open_items: BTreeMap<Reason, Listed>,
    /// The population, so that each record leads to its controls.
    #[serde(skip)]
    pub tested: SeqSet,
    /// With the operator's interval applied.
    #[serde(skip)]
    pub control: Control,
}

#[derive(Clone, Debug, Default, Serialize)]
pub struct Listed {
    pub count: u64,
    pub entries: SeqRanges,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Status {
    Pass,
    Exception,
    /// Not yet due.
    Open,
    NoEvidence,
    NeedsDocument,
    NotApplicable,
}

impl Status {
    pub fn label(self) -> &'static str {
        match self {
            Self::Pass => "Pass",
            Self::Exception => "Exception",
            Self::Open => "Open",
            Self::NoEvidence => "No evidence",
            Self::NeedsDocument => "Needs document",
            Self::NotApplicable => "Not applicable",
        }
    }
}

impl fmt::Display for Status {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

impl Fold {
    pub fn new(frameworks: &[Framework], terms: &Closing, as_at: Timestamp, ledger_created_at: Timestamp) -> Self {
        let start = |framework: &Framework, control: &Control| {
            let mut control = control.clone();
            if let Some(hours) = terms.intervals.get(&control.id) {
                control.rule.set_interval(*hours);
            }
            let result = ControlResult {
                id: control.id.clone(),
                framework: framework.id.clone(),
                title: control.title.clone(),
                citation: framework.citation(&control, &terms.period),
                readiness: framework.is_readiness(&terms.period),
                result: Status::NoEvidence,
                interval_hours: control.rule.interval(),
                population: 0,
                passed: 0,
                unconfirmed: 0,
                open: 0,
                failed: 0,
                asserted: 0,
                exceptions: BTreeMap::new(),
                open_items: BTreeMap::new(),
                tested: SeqSet::default(),
                control,
            };
            Running { result, agents_seen: HashSet::new() }
        };
        let all =
            frameworks.iter().flat_map(|framework| framework.controls.iter().map(move |control| (framework, control)));
        let controls = all.map(|(framework, control)| start(framework, control)).collect();
        Self { context: Context { as_at, ledger_created_at }, controls }
    }

    /// Records must come in ledger order. `on_exception` gets the control and the reasons for each that this one fails.
    pub fn take(&mut self, record: &Audited<'_>, is_asserted: bool, mut on_exception: impl FnMut(&str, &[Reason])) {
        for Running { result, agents_seen } in
            self.controls.iter_mut().filter(|running| running.result.citation.is_some())
        {
            let Some(test) = result.control.rule.test(record, &self.context, agents_seen) else { continue };
            for (reasons, lists) in [(&test.exceptions, &mut result.exceptions), (&test.open, &mut result.open_items)] {
                for reason in reasons {
                    let listed = lists.entry(*reason).or_default();
                    listed.count += 1;
                    listed.entries.push(record.header.seq);
                }
            }
            let counts = result.control.rule.is_met_under(record.verdict);
            result.population += 1;
            result.tested.set(record.header.seq, true);
            result.asserted += u64::from(is_asserted);
            match (test.exceptions.is_empty(), test.open.is_empty(), counts) {
                (false, ..) => {
                    result.failed += 1;
                    on_exception(&result.id, &test.exceptions);
                }
                (true, false, _) => result.open += 1,
                (true, true, false) => result.unconfirmed += 1,
                (true, true, true) => result.passed += 1,
            }
        }
    }

    pub fn finish(self) -> Vec<ControlResult> {
        let finish = |Running { result, .. }| ControlResult { result: result.status(), ..result };
        self.controls.into_iter().map(finish).collect()
    }
}

impl ControlResult {
    fn status(&self) -> Status {
        match self.control.rule {
            _ if self.citation.is_none() => Status::NotApplicable,
            Rule::Document { .. } => Status::NeedsDocument,
            _ if self.failed > 0 => Status::Exception,
            _ if self.open > 0 => Status::Open,
            _ if self.passed > 0 => Status::Pass,
            _ => Status::NoEvidence,
        }
    }
}
