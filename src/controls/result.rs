//! A control's result, with everything behind it.

use std::{collections::BTreeMap, fmt};

use serde::Serialize;

use super::{Clock, Control, Documented, Reason, Rule, rule::Test};
use crate::{
    keys::Verdict,
    ledger::{SeqRanges, SeqSet},
    register::When,
    text::with_commas,
};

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
    pub why: Option<Why>,
    pub interval_hours: Option<u32>,
    #[serde(flatten)]
    pub tally: Tally,
    /// The state of the control's document for the period. `None` if it needs none, or the pack cannot say.
    pub document: Option<Documented>,
    /// The documents and attestations that are tied to it.
    pub documents: SeqRanges,
    pub responses: SeqRanges,
    pub clocks: Vec<Clock>,
    /// With the operator's interval applied.
    #[serde(skip)]
    pub control: Control,
}

impl std::ops::Deref for ControlResult {
    type Target = Tally;

    fn deref(&self) -> &Tally {
        &self.tally
    }
}

#[derive(Clone, Debug, Default, Serialize)]
pub struct Tally {
    /// The sum of the next four.
    pub population: u64,
    pub passed: u64,
    /// Would pass, but no trusted key confirms the record.
    pub unconfirmed: u64,
    pub open: u64,
    pub failed: u64,
    /// Records that an auditor cannot recheck, and so rest on the operator's word.
    pub asserted: u64,
    /// Records of agents that nobody has classified, which are tested as if the duty bound them.
    pub unclassified: u64,
    pub exceptions: BTreeMap<Reason, Listed>,
    pub open_items: BTreeMap<Reason, Listed>,
    /// The population, so that each entry leads to its controls.
    #[serde(skip)]
    pub tested: SeqSet,
}

#[derive(Clone, Debug, Default, Serialize)]
pub struct Listed {
    pub count: u64,
    pub entries: SeqRanges,
    /// The first few, for the report.
    #[serde(skip)]
    pub exhibits: Vec<Exhibit>,
}

#[derive(Clone, Debug)]
pub struct Exhibit {
    pub seq: u64,
    pub id: Option<String>,
    pub agent: Option<String>,
    pub at: Option<When>,
    pub detail: Option<String>,
}

impl Tally {
    /// `can_pass` is false for a record that no trusted key confirms.
    pub(super) fn add(&mut self, seq: u64, test: &Test, can_pass: bool, exhibit: impl Fn(Reason) -> Exhibit) {
        const EXHIBITS: usize = 8;
        for (reasons, lists) in [(&test.exceptions, &mut self.exceptions), (&test.open, &mut self.open_items)] {
            for reason in reasons {
                let listed = lists.entry(*reason).or_default();
                listed.count += 1;
                listed.entries.push(seq);
                listed.exhibits.extend((listed.exhibits.len() < EXHIBITS).then(|| exhibit(*reason)));
            }
        }
        self.population += 1;
        self.tested.set(seq, true);
        *match (test.exceptions.is_empty(), test.open.is_empty(), can_pass) {
            (false, ..) => &mut self.failed,
            (true, false, _) => &mut self.open,
            (true, true, false) => &mut self.unconfirmed,
            (true, true, true) => &mut self.passed,
        } += 1;
    }
}

impl ControlResult {
    /// The result for people.
    pub fn label(&self) -> &'static str {
        if self.result == Status::Pass { self.pass_label() } else { self.result.label() }
    }

    /// Where a document's presence is all that was tested, that is never called a pass.
    pub fn pass_label(&self) -> &'static str {
        let is_on_paper =
            self.population == 0 || self.control.rules.iter().all(|rule| matches!(rule, Rule::Document { .. }));
        if is_on_paper { Documented::Supplied.label() } else { Status::Pass.label() }
    }

    /// Every label, worst first, with its status and how many of these results have it.
    pub fn count_by_label<'a>(results: impl IntoIterator<Item = &'a Self>) -> [(Status, &'static str, usize); 7] {
        use Status::{Exception, NeedsDocument, NoEvidence, NotApplicable, Open, Pass};
        let given: Vec<_> = results.into_iter().map(Self::label).collect();
        let plain = |status: Status| (status, status.label());
        let on_paper = (Pass, Documented::Supplied.label());
        [
            plain(Exception),
            plain(NeedsDocument),
            plain(Open),
            plain(NoEvidence),
            on_paper,
            plain(Pass),
            plain(NotApplicable),
        ]
        .map(|(status, label)| (status, label, given.iter().filter(|given| **given == label).count()))
    }

    /// Each clock of these results, with the result that it belongs to.
    pub fn clocks_of(results: &[Self]) -> impl Iterator<Item = (&Self, &Clock)> {
        results.iter().flat_map(|result| result.clocks.iter().map(move |clock| (result, clock)))
    }

    /// Such as `9 tested, 2 failing`.
    pub fn counts_in_words(&self) -> String {
        let counts = [
            (self.failed, "failing"),
            (self.open, "open"),
            (self.unconfirmed, "unconfirmed by any trusted key"),
            (self.asserted, "asserted by the operator"),
            (self.unclassified, "of unclassified agents"),
        ];
        let others = counts
            .into_iter()
            .filter(|(count, _)| *count > 0)
            .map(|(count, what)| format!(", {} {what}", with_commas(count)));
        format!("{} tested{}", with_commas(self.population), others.collect::<String>())
    }

    /// Whether a record with this verdict can pass. Holding a record is shown by the record, whoever signed it.
    pub fn is_met_under(&self, verdict: Verdict) -> bool {
        verdict == Verdict::Valid || self.control.rules.iter().any(|rule| matches!(rule, Rule::Retention { .. }))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Status {
    Exception,
    NeedsDocument,
    /// Not yet due.
    Open,
    NoEvidence,
    Pass,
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

/// Why a control was not tested, or not in full.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Why {
    NotInEdition,
    BindsNoSystem,
    Declared,
    BeyondScope,
}

impl Why {
    pub fn description(self) -> &'static str {
        match self {
            Self::NotInEdition => "The edition in force does not have this duty",
            Self::BindsNoSystem => "No agent in scope is registered as a system that this duty binds",
            Self::Declared => "Management asserts that this duty does not apply",
            Self::BeyondScope => "It rests on registers of the whole workspace, and this scope is only some agents",
        }
    }
}
