//! The rules whose population is among the records.

use std::collections::{HashMap, HashSet};

use chrono::{Months, NaiveDate, TimeDelta};

use super::{
    Reason,
    context::Known,
    rule::{ModelList, Rule, RunField, Signal, Test},
};
use crate::{
    keys::Verdict,
    ledger::audit::{Audited, Standing},
    record::{Facts, RunFacts},
    register::{Register, Row, Version},
    timestamp::Timestamp,
};

/// One record, under one control.
pub struct Case<'a> {
    pub record: &'a Audited<'a>,
    /// Its agent's registration at the time.
    pub system: Option<&'a Row>,
    pub interval: TimeDelta,
    pub known: &'a Known<'a>,
}

/// What one rule remembers from record to record.
#[derive(Default)]
pub struct Memory {
    /// By agent, the models that were tested, or just the agent. Each is tested at its first record only.
    seen: HashMap<String, HashSet<String>>,
    /// For runs that were downloaded more than once: when each signal first arrived, and was decided.
    signals: HashMap<(u64, Signal), (Timestamp, Option<Timestamp>)>,
}

impl Memory {
    fn is_first(&mut self, agent: &str, model: &str) -> bool {
        !self.seen.get(agent).is_some_and(|models| models.contains(model))
            && self.seen.entry(agent.into()).or_default().insert(model.into())
    }
}

impl Case<'_> {
    /// Returns whether the record is in the rule's population.
    pub fn apply(&self, rule: &Rule, memory: &mut Memory, test: &mut Test) -> bool {
        let (record, facts) = (self.record, &self.record.entry.facts);
        let agent = facts.agent.as_deref();
        let mut is_first = || agent.is_some_and(|agent| memory.is_first(agent, ""));
        match rule {
            Rule::Retention { months } => self.retention(*months, is_first(), test),
            Rule::SealedRecords {} => self.sealed(test),
            Rule::Signals { kinds } => self.signals(kinds, memory, test),
            _ if !record.standing.is_tested() => false,
            Rule::RunFields { require } => facts.run().is_some_and(|run| self.run_fields(require, run, test)),
            Rule::Registered {} => fail_only(self.system.is_none() && is_first(), Reason::UnregisteredAgent, test),
            Rule::Suspended {} => fail_only(self.is_suspended(), Reason::RanWhileSuspended, test),
            Rule::Agents { require } => {
                // A registration that changes during the period is tested again.
                let version =
                    self.system.map_or("unregistered", |system| system.text("effective_from").unwrap_or_default());
                let is_member = agent.is_some_and(|agent| memory.is_first(agent, version));
                test.fail_if(is_member && self.system.is_none(), Reason::UnregisteredAgent);
                let unmet = self.system.filter(|_| is_member).into_iter().flat_map(|system| require.unmet(system));
                unmet.for_each(|field| test.fail_if(true, Reason::Lacks(field)));
                is_member
            }
            Rule::NewAgents {} => is_first() && self.new_agent(test),
            Rule::Models { listed_by } => self.models(*listed_by, memory, test),
            Rule::Approvals { people } => self.approvals(*people, test),
            Rule::Rows { .. }
            | Rule::Linked { .. }
            | Rule::Deadline(_)
            | Rule::Reviewed { .. }
            | Rule::Document { .. } => false,
        }
    }

    fn is_due(&self, since: Timestamp) -> bool {
        self.known.as_at.utc() - since.utc() > self.interval
    }

    fn sealed(&self, test: &mut Test) -> bool {
        let (record, facts) = (self.record, &self.record.entry.facts);
        if record.standing == Standing::Copy {
            return false;
        }
        test.fail_if(record.verdict == Verdict::Invalid, Reason::FailedChecks);
        test.fail_if(record.verdict == Verdict::Unverified, Reason::Unconfirmed);
        if record.standing.is_tested() {
            test.fail_if(record.standing != Standing::Counted, Reason::ConflictingContent);
            test.fail_if(facts.agent.is_none(), Reason::NoAgent);
            test.fail_if(facts.run().is_some_and(|run| !run.has_start), Reason::NoStart);
            test.await_if(facts.run().is_some_and(|run| !run.has_end), Reason::NoEnd, self.is_due(record.header.at));
        }
        true
    }

    fn run_fields(&self, require: &[RunField], run: &RunFacts, test: &mut Test) -> bool {
        let mut is_member = false;
        for (field, (is_lacking, reason)) in
            require.iter().filter_map(|field| Some((field, field.lack(&self.record.entry.facts, run)?)))
        {
            is_member = true;
            match field {
                RunField::Status | RunField::EndTime if !run.has_end => {
                    test.await_if(true, Reason::NoEnd, self.is_due(self.record.header.at))
                }
                _ => test.fail_if(is_lacking, reason),
            }
        }
        is_member
    }

    fn retention(&self, months: u32, is_agent_s_first: bool, test: &mut Test) -> bool {
        let (known, day) = (self.known, |time: Timestamp| time.utc().date_naive());
        // A record is never dated later than it arrived, so its arrival is the later of the two.
        let is_early = |at| day(at) <= keep_through(self.record.header.recorded_at, months);
        test.fail_if(
            self.record.erased.is_some_and(|erased| !erased.has_legal_ground && is_early(erased.at)),
            Reason::ErasedEarly,
        );
        let was_short =
            || known.settings.iter().any(|settings| settings.retention_months.is_some_and(|set| set < months));
        test.fail_if(is_agent_s_first && was_short(), Reason::RetentionTooShort);
        test.await_if(day(known.as_at) <= keep_through(known.created_at, months), Reason::RetentionRunning, false);
        true
    }

    fn signals(&self, kinds: &[Signal], memory: &mut Memory, test: &mut Test) -> bool {
        let (record, mut is_member) = (self.record, false);
        let raised = kinds.iter().filter_map(|kind| Some((*kind, kind.raised(&record.entry.facts)?)));
        for (kind, reason) in raised.filter(|_| record.standing != Standing::Unusable) {
            let linked = record.entry.facts.id.as_deref().and_then(|id| self.known.incident_links.get(id));
            // Nobody could decide on it here before it arrived, and a longer download does not restart the clock.
            let mut times = (record.header.recorded_at, record.decided_at.into_iter().chain(linked.copied()).min());
            if let Some(line) = record.line {
                let earlier = memory.signals.entry((line, kind)).or_insert(times);
                earlier.1 = earlier.1.into_iter().chain(times.1).min();
                times = *earlier;
            }
            is_member = record.standing.is_tested();
            match times {
                (arrived, None) => test.await_if(is_member, reason, self.is_due(arrived)),
                (arrived, Some(decided)) => {
                    test.fail_if(is_member && decided > arrived.plus(self.interval), Reason::DecidedLate)
                }
            }
        }
        is_member
    }

    fn is_suspended(&self) -> bool {
        let (calendar, at) = (self.known.calendar(), self.record.header.at);
        self.known.all(Register::Suspension).iter().any(|Version { row, .. }| {
            row.agent() == self.record.entry.facts.agent.as_deref()
                && row.when("declared_at").is_some_and(|declared| declared.latest(calendar) < at)
                && row.when("resumed_at").is_none_or(|resumed| at < resumed.earliest(calendar))
        })
    }

    fn new_agent(&self, test: &mut Test) -> bool {
        let calendar = self.known.calendar();
        let day_of = |field| self.system.and_then(|system| system.when(field)).map(|when| when.day(calendar));
        let first_run = self.record.header.agent.and_then(|agent| self.known.first_runs.get(&agent)).copied();
        let first_run = calendar.day_of(first_run.unwrap_or(self.record.header.at).min(self.record.header.at));
        let first_day = day_of("in_service_since").map_or(first_run, |since| since.min(first_run));
        let is_new = first_day >= self.known.terms.period.first_day;
        test.fail_if(
            is_new && day_of("assessed_on").is_none_or(|assessed| assessed > first_day),
            Reason::NotAssessedFirst,
        );
        is_new
    }

    fn models(&self, list: ModelList, memory: &mut Memory, test: &mut Test) -> bool {
        let (facts, mut is_member) = (&self.record.entry.facts, false);
        let agent = facts.agent.as_deref().unwrap_or_default();
        for model in facts.run().into_iter().flat_map(|run| &run.models).map(|model| model.id.as_str()) {
            match (list, self.system) {
                // An agent that is not registered is one exception, and not one more for each of its models.
                (ModelList::System, Some(system)) if !system.has("models", model) && memory.is_first(agent, model) => {
                    let is_review =
                        |Version { row, .. }: &Version| row.agent() == Some(agent) && row.has("model", model);
                    let is_reviewed = self.known.all(Register::Model).iter().any(is_review);
                    test.fail_if(!is_reviewed, Reason::UnapprovedModel);
                    is_member = true;
                }
                (ModelList::Provider, _) if memory.is_first("", model) => {
                    let suppliers = || {
                        self.known.in_period(Register::Provider).filter(|provider| provider.row.has("models", model))
                    };
                    test.fail_if(suppliers().next().is_none(), Reason::NoProvider);
                    test.fail_if(
                        suppliers().any(|provider| provider.row.text("material").is_none()),
                        Reason::ProviderUndecided,
                    );
                    is_member = true;
                }
                _ => {}
            }
        }
        is_member
    }

    fn approvals(&self, people: usize, test: &mut Test) -> bool {
        let facts = &self.record.entry.facts;
        let Some(report) = facts.run().and_then(|run| run.biometric).filter(|report| report.acted) else {
            return false;
        };
        let (calendar, acted_at) = (self.known.calendar(), report.acted_at.unwrap_or(self.record.header.at));
        let approvals = facts.id.as_deref().and_then(|id| self.known.approvals.get(id)).into_iter().flatten();
        let in_time: HashSet<_> =
            approvals.filter(|(_, when)| when.latest(calendar) <= acted_at).map(|(who, _)| who).collect();
        // Approvals that were given after the period ended are not in its pack.
        test.await_if(in_time.len() < people, Reason::TooFewApprovals, acted_at < self.known.terms.period.end);
        true
    }
}

fn fail_only(fails: bool, reason: Reason, test: &mut Test) -> bool {
    test.fail_if(fails, reason);
    fails
}

impl RunField {
    /// Whether the run lacks it, and the reason to give. `None` if the run has no call for it.
    fn lack(self, facts: &Facts, run: &RunFacts) -> Option<(bool, Reason)> {
        let biometric = run.biometric.unwrap_or_default();
        Some(match self {
            Self::Agent => (facts.agent.is_none(), Reason::NoAgent),
            Self::StartTime => (facts.started_at.is_none(), Reason::NoStartTime),
            Self::EndTime => (facts.ended_at.is_none() || facts.ended_at < facts.started_at, Reason::NoEndTime),
            Self::Status => (facts.status.is_none(), Reason::NoStatus),
            Self::ToolOutcomes => (run.gaps.tool_outcome > 0, Reason::NoToolOutcome),
            Self::ModelIds => (run.gaps.model_id > 0, Reason::NoModelId),
            Self::Actor => (run.actor.is_none(), Reason::NoActor),
            Self::EventTimes => (run.gaps.time > 0, Reason::NoEventTime),
            Self::ReferenceDatabase => (!biometric.has_database, Reason::NoDatabase),
            Self::MatchInputs if biometric.matches > 0 => (biometric.matches_without_input > 0, Reason::NoMatchInput),
            Self::Verifiers if biometric.checks > 0 => (biometric.checks_without_verifier > 0, Reason::NoVerifier),
            Self::MatchInputs | Self::Verifiers => return None,
        })
    }
}

impl Signal {
    fn raised(self, facts: &Facts) -> Option<Reason> {
        match self {
            Self::FailedRun => facts.errored.then_some(Reason::FailedRun),
            Self::PolicyBlock => (!facts.run()?.blocks.is_empty()).then_some(Reason::PolicyBlock),
            Self::ToolError => (facts.run()?.tool_errors > 0).then_some(Reason::ToolError),
        }
    }
}

/// The last UTC day on which something from `start` must still be held: the same day `months` calendar months on,
/// or that month's last day.
pub fn keep_through(start: Timestamp, months: u32) -> NaiveDate {
    start.utc().date_naive().checked_add_months(Months::new(months)).unwrap_or(NaiveDate::MAX)
}
