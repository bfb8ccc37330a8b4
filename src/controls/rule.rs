//! The rules: each says which records it tests, and what passing means.
//!
//! A released rule's meaning never changes, since old packs must keep verifying. A new meaning is a new rule.

use std::collections::HashSet;

use chrono::{Months, NaiveDate, TimeDelta};
use serde::Deserialize;

use super::Reason;
use crate::{
    keys::Verdict,
    ledger::audit::{Audited, Standing},
    record::{Facts, RunFacts},
    timestamp::Timestamp,
};

#[derive(Clone, Debug, Deserialize)]
#[serde(rename_all = "kebab-case", deny_unknown_fields)]
pub enum Rule {
    SealedRecords {
        registered: bool,
        within_hours: u32,
    },
    RunFields {
        require: Vec<Field>,
        within_hours: u32,
    },
    Retention {
        months: u32,
    },
    Signals {
        kinds: Vec<Signal>,
        within_hours: u32,
    },
    /// Only a document can show it.
    Document {
        what: String,
    },
    /// Its population is not in the logs, so ordinary runs never support it.
    OutsideLogs {
        what: String,
    },
}

#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Field {
    Agent,
    StartTime,
    Status,
    ToolOutcomes,
    ModelIds,
    Actor,
    EventTimes,
}

#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Signal {
    FailedRun,
    PolicyBlock,
    ToolError,
}

/// What a rule may know besides the record.
pub(super) struct Context {
    pub as_at: Timestamp,
    pub ledger_created_at: Timestamp,
}

/// What a rule found wrong with one member of its population.
#[derive(Default)]
pub(super) struct Test {
    pub exceptions: Vec<Reason>,
    /// Not yet due.
    pub open: Vec<Reason>,
}

impl Rule {
    /// `None` if the record is not in the rule's population.
    pub(super) fn test(
        &self,
        record: &Audited<'_>,
        context: &Context,
        agents_seen: &mut HashSet<String>,
    ) -> Option<Test> {
        let (facts, header, mut test) = (&record.entry.facts, record.header, Test::default());
        let is_due = |since: Timestamp| {
            let hours = TimeDelta::hours(self.interval().unwrap_or_default().into());
            context.as_at.utc() - since.utc() > hours
        };
        match self {
            Self::SealedRecords { .. } if record.standing == Standing::Copy => return None,
            Self::SealedRecords { registered, .. } => {
                test.fail_if(record.verdict == Verdict::Invalid, Reason::FailedChecks);
                test.fail_if(record.verdict == Verdict::Unverified, Reason::Unconfirmed);
                if record.standing.is_tested() {
                    test.fail_if(record.standing != Standing::Counted, Reason::ConflictingContent);
                    test.fail_if(facts.agent.is_none(), Reason::NoAgent);
                    // One exception for the agent, at its first record, and not one for each run.
                    let is_first = |name: &String| !agents_seen.contains(name) && agents_seen.insert(name.clone());
                    test.fail_if(*registered && facts.agent.as_ref().is_some_and(is_first), Reason::UnregisteredAgent);
                    test.fail_if(facts.run().is_some_and(|run| !run.has_start), Reason::NoStart);
                    test.await_if(facts.run().is_some_and(|run| !run.has_end), Reason::NoEnd, is_due(header.at));
                }
            }
            Self::RunFields { require, .. } => {
                let run = facts.run().filter(|_| record.standing.is_tested())?;
                for field in require {
                    match (field.lack(facts, run), field) {
                        (Some(_), Field::Status) if !run.has_end => {
                            test.await_if(true, Reason::NoEnd, is_due(header.at))
                        }
                        (Some(reason), _) => test.fail_if(true, reason),
                        (None, _) => {}
                    }
                }
            }
            // Every record in a pack has its text, or the pack is not built, so nothing was deleted early.
            Self::Retention { months } => {
                let is_young = context.as_at.utc().date_naive() <= keep_through(context.ledger_created_at, *months);
                test.await_if(is_young, Reason::RetentionRunning, false);
            }
            Self::Signals { kinds, .. } => {
                for reason in kinds.iter().filter_map(|kind| kind.raised(facts)).filter(|_| record.standing.is_tested())
                {
                    // Nobody could decide on it here before it arrived.
                    test.await_if(true, reason, is_due(header.recorded_at));
                }
                return (test.exceptions.len() + test.open.len() > 0).then_some(test);
            }
            Self::Document { .. } | Self::OutsideLogs { .. } => return None,
        }
        Some(test)
    }

    /// Whether a record with this verdict can pass. Holding a record is shown by the record, whoever signed it.
    pub fn is_met_under(&self, verdict: Verdict) -> bool {
        verdict == Verdict::Valid || matches!(self, Self::Retention { .. })
    }

    /// The hours that "timely" means here. The law gives no number, so the operator may set another.
    pub fn interval(&self) -> Option<u32> {
        match self {
            Self::SealedRecords { within_hours, .. }
            | Self::RunFields { within_hours, .. }
            | Self::Signals { within_hours, .. } => Some(*within_hours),
            Self::Retention { .. } | Self::Document { .. } | Self::OutsideLogs { .. } => None,
        }
    }

    pub(super) fn set_interval(&mut self, hours: u32) {
        if let Self::SealedRecords { within_hours, .. }
        | Self::RunFields { within_hours, .. }
        | Self::Signals { within_hours, .. } = self
        {
            *within_hours = hours;
        }
    }

    /// The rule in words: its population, and what passes.
    pub fn description(&self) -> String {
        match self {
            Self::SealedRecords { registered, within_hours } => format!(
                "Every run and receipt passes its checks under a trusted key, names {} agent, and has no rival under \
                 its id. A run has a start, and ends within {within_hours} hours.",
                if *registered { "a registered" } else { "its" }
            ),
            Self::RunFields { require, within_hours } => {
                let fields = listed(require.iter().map(|field| field.description()), "and");
                let waits = require.iter().any(|field| matches!(field, Field::Status));
                let grace = format!(" A run that has not ended is open for {within_hours} hours.");
                format!("Every run records {fields}.{}", if waits { grace.as_str() } else { "" })
            }
            Self::Retention { months } => format!(
                "Every record is still held. While the ledger is under {months} calendar months old, this shows only \
                 that nothing was deleted early so far."
            ),
            Self::Signals { kinds, within_hours } => format!(
                "Every record with {} is linked to an incident, or dismissed with a reason, within {within_hours} \
                 hours of reaching the ledger.",
                listed(kinds.iter().map(|kind| kind.description()), "or")
            ),
            Self::Document { what } => format!("Logs cannot show this. It needs {what}."),
            Self::OutsideLogs { what } => {
                format!("Logs cannot show this. It rests on {what}, and the ledger holds none.")
            }
        }
    }

    pub(super) fn mistake(&self) -> Option<&'static str> {
        match self {
            Self::RunFields { require, .. } if require.is_empty() => Some("a rule that requires nothing cannot fail"),
            Self::Signals { kinds, .. } if kinds.is_empty() => Some("name at least one kind of signal"),
            Self::Retention { months } if !(1..=1200).contains(months) => Some("months must be from 1 to 1200"),
            _ => None,
        }
    }
}

impl Test {
    fn fail_if(&mut self, fails: bool, reason: Reason) {
        self.await_if(fails, reason, true);
    }

    fn await_if(&mut self, is_lacking: bool, reason: Reason, is_due: bool) {
        let list = if is_due { &mut self.exceptions } else { &mut self.open };
        if is_lacking && !list.contains(&reason) {
            list.push(reason);
        }
    }
}

impl Field {
    fn lack(self, facts: &Facts, run: &RunFacts) -> Option<Reason> {
        let (is_lacking, reason) = match self {
            Self::Agent => (facts.agent.is_none(), Reason::NoAgent),
            Self::StartTime => (facts.started_at.is_none(), Reason::NoStartTime),
            Self::Status => (facts.status.is_none(), Reason::NoStatus),
            Self::ToolOutcomes => (run.gaps.tool_outcome > 0, Reason::NoToolOutcome),
            Self::ModelIds => (run.gaps.model_id > 0, Reason::NoModelId),
            Self::Actor => (run.actor.is_none(), Reason::NoActor),
            Self::EventTimes => (run.gaps.time > 0, Reason::NoEventTime),
        };
        is_lacking.then_some(reason)
    }

    fn description(self) -> &'static str {
        match self {
            Self::Agent => "its agent",
            Self::StartTime => "when it started",
            Self::Status => "how it ended",
            Self::ToolOutcomes => "the outcome of each tool call",
            Self::ModelIds => "the model behind each model call",
            Self::Actor => "who or what started it",
            Self::EventTimes => "the time of each event",
        }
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

    fn description(self) -> &'static str {
        match self {
            Self::FailedRun => "a failure",
            Self::PolicyBlock => "a policy block",
            Self::ToolError => "a tool error",
        }
    }
}

/// The last UTC day on which something from `start` must still be held: the same day `months` calendar months on,
/// or that month's last day.
pub fn keep_through(start: Timestamp, months: u32) -> NaiveDate {
    start.utc().date_naive().checked_add_months(Months::new(months)).unwrap_or(NaiveDate::MAX)
}

fn listed<'a>(items: impl Iterator<Item = &'a str>, conjunction: &str) -> String {
    match items.collect::<Vec<_>>().as_slice() {
        [first @ .., last] if !first.is_empty() => format!("{} {conjunction} {last}", first.join(", ")),
        items => items.concat(),
    }
}
