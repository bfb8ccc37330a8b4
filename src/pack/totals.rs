//! The figures of a pack.

use std::{collections::BTreeMap, fmt};

use chrono::NaiveDate;
use serde::Serialize;

use crate::{
    keys::Verdict,
    ledger::audit::{Audited, Standing, Survey},
    record::Outcome,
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
    /// Records that an auditor cannot recheck: withheld, or signed with HMAC.
    pub asserted: u64,
    pub signed_by_workspace: u64,
    /// Records that are placed by their arrival, since they have no time or one in the future.
    pub undated: u64,
    pub future_dated: u64,
    /// Among the runs and receipts that count.
    pub errored: u64,
    pub unfinished: u64,
    pub policy_blocks: u64,
    pub tool_errors: u64,
    /// Failed records that claim to lie outside the scope.
    pub failed_outside: u64,
    /// Entries that were lost when a backup was restored.
    pub entries_lost: u64,
    /// Records that name no agent are under the empty name.
    pub agents: BTreeMap<String, AgentTotals>,
    /// Records for each day, in the workspace's zone, that has any.
    pub days: BTreeMap<NaiveDate, u64>,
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
}

impl Totals {
    /// What a reader must weigh with the figures. The report and `verify` both say these.
    pub fn cautions(&self) -> Vec<String> {
        [
            (
                self.asserted,
                "record",
                "asserted by the operator: withheld or signed with HMAC, so not open to a recheck",
            ),
            (self.signed_by_workspace, "record", "signed by the workspace's own key, not by an independent source"),
            (
                self.failed_outside,
                "failed record",
                "claiming a time or agent outside this scope, which may not be true",
            ),
            (self.undated, "record", "without a signed time, placed by arrival"),
            (self.future_dated, "record", "dated in the future on arrival, placed by arrival"),
            (self.entries_lost, "ledger entry", "lost when the operator restored a backup"),
        ]
        .into_iter()
        .filter(|(count, ..)| *count > 0)
        .map(|(count, noun, caution)| format!("{} {caution}", counted(count, noun)))
        .collect()
    }

    pub(super) fn begin(survey: &Survey) -> Self {
        let lost = survey.gaps.iter().map(|(seq, size)| size.saturating_sub(*seq));
        Self {
            failed_outside: survey.failed_outside,
            entries_lost: lost.fold(0, u64::saturating_add),
            ..Self::default()
        }
    }

    pub(super) fn add(&mut self, record: &Audited<'_>, survey: &Survey, is_withheld: bool, is_asserted: bool) {
        let (facts, name) = (&record.entry.facts, record.entry.facts.agent.as_deref().unwrap_or_default());
        if !self.agents.contains_key(name) {
            self.agents.insert(name.into(), AgentTotals::default());
        }
        let agent = self.agents.get_mut(name).expect("just inserted");
        for counts in [&mut self.records, &mut agent.records] {
            counts.add(record.verdict);
            counts.withheld += u64::from(is_withheld);
        }
        *self.days.entry(survey.genesis.calendar.day_of(record.header.at)).or_default() += 1;
        self.asserted += u64::from(is_asserted);
        self.signed_by_workspace +=
            u64::from(matches!(record.outcome, Outcome::SignedBy(key) if survey.trust.is_own(key)));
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
                self.unfinished += u64::from(!run.has_end);
                self.tool_errors = self.tool_errors.saturating_add(run.tool_errors);
                self.policy_blocks = self.policy_blocks.saturating_add(run.block_count());
                agent.policy_blocks = agent.policy_blocks.saturating_add(run.block_count());
            }
        }
        self.errored += u64::from(facts.errored);
        agent.errored += u64::from(facts.errored);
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
