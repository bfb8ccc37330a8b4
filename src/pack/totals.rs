//! The figures of a pack.

use std::{collections::BTreeMap, fmt};

use chrono::NaiveDate;
use serde::Serialize;

use crate::{
    keys::Verdict,
    ledger::{
        Closing, Content,
        audit::{Audited, Standing, Survey},
    },
    period::Period,
    register::Register,
    text::{counted, with_commas},
};

#[derive(Clone, Debug, Default, Serialize)]
pub struct Totals {
    /// Every record in scope.
    pub records: RecordCounts,
    /// `records.total` is also the sum of these five.
    pub runs: u64,
    pub receipts: u64,
    pub copies: u64,
    pub conflicts: u64,
    pub unusable: u64,
    /// Records that an auditor cannot recheck: withheld, erased, or signed with HMAC.
    pub asserted: u64,
    pub erased: u64,
    pub signed_by_workspace: u64,
    /// Records that are placed by their arrival, since they have no time or one in the future.
    pub undated: u64,
    pub future_dated: u64,
    /// Records that reached the ledger after the period ended.
    pub late_arrivals: u64,
    /// Among the runs and receipts that count. These began in the period, and ended after it.
    pub straddling: u64,
    pub errored: u64,
    pub unfinished: u64,
    pub policy_blocks: u64,
    pub tool_errors: u64,
    pub records_outside: u64,
    /// Those of them that failed, and so only claim to lie outside the scope.
    pub failed_outside: u64,
    /// Entries that were lost when a backup was restored.
    pub entries_lost: u64,
    pub rows: RowCounts,
    /// Records that name no agent are under the empty name.
    pub agents: BTreeMap<String, AgentTotals>,
    /// Records for each day, in the workspace's zone, that has any.
    pub days: BTreeMap<NaiveDate, u64>,
}

/// The register entries in scope.
#[derive(Clone, Copy, Debug, Default, Serialize)]
pub struct RowCounts {
    pub entries: u64,
    pub corrections: u64,
    pub withdrawn: u64,
    pub after_period: u64,
}

/// The verdicts rest on the keys that the operator trusts.
#[derive(Clone, Copy, Debug, Default, Serialize)]
pub struct RecordCounts {
    pub total: u64,
    pub valid: u64,
    pub unverified: u64,
    pub invalid: u64,
    pub withheld: u64,
}

#[derive(Clone, Debug, Default, Serialize)]
pub struct AgentTotals {
    pub records: RecordCounts,
    pub runs: u64,
    pub receipts: u64,
    pub errored: u64,
    pub policy_blocks: u64,
    /// How many of its runs used each model.
    pub models: BTreeMap<String, u64>,
}

impl Totals {
    pub(super) fn begin(survey: &Survey, period: &Period) -> Self {
        let (lost, mut rows) = (survey.gaps.iter().map(|(seq, size)| size.saturating_sub(*seq)), RowCounts::default());
        for version in Register::ALL.into_iter().flat_map(|register| survey.book.histories(register)).flatten() {
            rows.entries += 1;
            rows.corrections += u64::from(version.is_correction);
            rows.withdrawn += u64::from(version.row.withdrawn.is_some());
            rows.after_period += u64::from(version.recorded_at >= period.end);
        }
        Self {
            records_outside: survey.records_outside,
            failed_outside: survey.failed_outside,
            entries_lost: lost.fold(0, u64::saturating_add),
            rows,
            ..Self::default()
        }
    }

    /// The days before `today` that have no record.
    pub fn silent_days<'a>(&'a self, period: &Period, today: NaiveDate) -> impl Iterator<Item = NaiveDate> + use<'a> {
        period.days().filter(move |day| *day < today && !self.days.contains_key(day))
    }

    pub(super) fn add(&mut self, record: &Audited<'_>, survey: &Survey, terms: &Closing, is_asserted: bool) {
        let (facts, name) = (&record.entry.facts, record.entry.facts.agent.as_deref().unwrap_or_default());
        if !self.agents.contains_key(name) {
            self.agents.insert(name.into(), AgentTotals::default());
        }
        let agent = self.agents.get_mut(name).expect("just inserted");
        for counts in [&mut self.records, &mut agent.records] {
            counts.add(record.verdict);
            counts.withheld += u64::from(terms.content == Content::Withheld);
        }
        *self.days.entry(survey.genesis.calendar.day_of(record.header.at)).or_default() += 1;
        self.asserted += u64::from(is_asserted);
        self.signed_by_workspace += u64::from(record.outcome.is_own(&survey.trust));
        self.erased += u64::from(record.erased.is_some());
        self.late_arrivals += u64::from(record.header.recorded_at >= terms.period.end);
        self.undated += u64::from(facts.started_at.is_none());
        self.future_dated += u64::from(facts.started_at > Some(record.header.at));

        match (record.standing, facts.run()) {
            (Standing::Copy, _) => return self.copies += 1,
            (Standing::Conflict, _) => return self.conflicts += 1,
            (Standing::Unusable, _) => return self.unusable += 1,
            (Standing::Counted | Standing::Contested, None) => {
                self.receipts += 1;
                agent.receipts += 1;
            }
            (Standing::Counted | Standing::Contested, Some(run)) => {
                self.runs += 1;
                agent.runs += 1;
                for model in &run.models {
                    match agent.models.get_mut(&model.id) {
                        Some(runs) => *runs += 1,
                        None => drop(agent.models.insert(model.id.clone(), 1)),
                    }
                }
                self.unfinished += u64::from(!run.has_end);
                self.tool_errors = self.tool_errors.saturating_add(run.tool_errors);
                self.policy_blocks = self.policy_blocks.saturating_add(run.block_count());
                agent.policy_blocks = agent.policy_blocks.saturating_add(run.block_count());
            }
        }
        self.straddling += u64::from(facts.ended_at >= Some(terms.period.end));
        self.errored += u64::from(facts.errored);
        agent.errored += u64::from(facts.errored);
    }
}

impl AgentTotals {
    /// The figures of a table of agents, each with its heading.
    pub fn counts(&self) -> [(&'static str, u64); 6] {
        let RecordCounts { total, valid, unverified, invalid, .. } = self.records;
        [
            ("Records", total),
            ("Valid", valid),
            ("Unverified", unverified),
            ("Invalid", invalid),
            ("Failures", self.errored),
            ("Blocks", self.policy_blocks),
        ]
    }
}

impl RecordCounts {
    pub fn add(&mut self, verdict: Verdict) {
        self.total += 1;
        match verdict {
            Verdict::Valid => self.valid += 1,
            Verdict::Unverified => self.unverified += 1,
            Verdict::Invalid => self.invalid += 1,
        }
    }
}

impl fmt::Display for RecordCounts {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [valid, unverified, invalid] = [self.valid, self.unverified, self.invalid].map(with_commas);
        write!(f, "{}: {valid} VALID, {unverified} UNVERIFIED, {invalid} INVALID", counted(self.total, "record"))
    }
}
