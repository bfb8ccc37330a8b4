//! The rules, as a framework file gives them: each says what it tests, and what passing means.
//!
//! A released rule's meaning never changes, since old packs must keep verifying. A new meaning is a new rule.

use serde::Deserialize;

use super::{
    Reason,
    deadline::{Deadline, Limit},
    filter::{Filter, Selection},
};
use crate::register::{Need, Register};

#[derive(Clone, Debug, Deserialize)]
#[serde(rename_all = "kebab-case", deny_unknown_fields)]
pub enum Rule {
    SealedRecords {},
    RunFields {
        require: Vec<RunField>,
    },
    Retention {
        months: u32,
    },
    Signals {
        kinds: Vec<Signal>,
    },
    /// Only an agent that fails this is in its population, so it can never make a control pass.
    Registered {},
    /// Likewise for a run.
    Suspended {},
    Agents {
        require: Filter,
    },
    NewAgents {},
    Models {
        listed_by: ModelList,
    },
    Approvals {
        people: usize,
    },
    Rows {
        of: Selection,
        require: Filter,
        /// Every version in effect during the period must pass, and not just the last.
        #[serde(default)]
        throughout: bool,
    },
    Linked {
        of: Selection,
        field: String,
        to: Register,
    },
    Deadline(Deadline),
    Reviewed {
        of: Selection,
        /// What a review must be, to count.
        by: Filter,
        /// One review of anything in these months is enough, in place of one of each row in each interval.
        any_within_months: Option<u32>,
    },
    Document {
        what: String,
        /// One is needed for each of these, and not one for the period.
        of: Option<Selection>,
        max_age_months: Option<u32>,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum RunField {
    Agent,
    StartTime,
    EndTime,
    Status,
    ToolOutcomes,
    ModelIds,
    Actor,
    EventTimes,
    ReferenceDatabase,
    MatchInputs,
    Verifiers,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Signal {
    FailedRun,
    PolicyBlock,
    ToolError,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum ModelList {
    System,
    Provider,
}

impl Rule {
    pub(super) fn is_over_records(&self) -> bool {
        self.selection().is_none() && !matches!(self, Self::Document { .. })
    }

    pub(super) fn selection(&self) -> Option<&Selection> {
        match self {
            Self::Rows { of, .. } | Self::Linked { of, .. } | Self::Reviewed { of, .. } => Some(of),
            Self::Deadline(deadline) => Some(&deadline.of),
            Self::Document { of, .. } => of.as_ref(),
            _ => None,
        }
    }

    /// Whether it needs the control's `within_hours`.
    pub(super) fn is_timed(&self) -> bool {
        match self {
            Self::RunFields { require } => require.contains(&RunField::Status) || require.contains(&RunField::EndTime),
            Self::SealedRecords {} | Self::Signals { .. } | Self::Reviewed { any_within_months: None, .. } => true,
            Self::Deadline(deadline) => matches!(deadline.limit, Limit::Interval),
            _ => false,
        }
    }

    /// The registers that it reads, each with how many days before the period. A pack discloses no others.
    pub(super) fn inputs(&self, interval_hours: u32) -> Vec<(Register, u32)> {
        let interval_days = interval_hours.div_ceil(24).saturating_add(1);
        let mut inputs = match self {
            Self::Signals { .. } => vec![(Register::Incident, 0)],
            Self::Suspended {} => vec![(Register::Suspension, 0)],
            Self::Models { listed_by: ModelList::System } => vec![(Register::Model, 0)],
            Self::Models { listed_by: ModelList::Provider } => vec![(Register::Provider, 0)],
            Self::Approvals { .. } => vec![(Register::Review, 7)],
            Self::Linked { to, .. } => vec![(*to, 0)],
            Self::Deadline(deadline) => {
                vec![(deadline.of.register, deadline.limit.longest_days(interval_days)), (Register::Holiday, 0)]
            }
            Self::Reviewed { any_within_months: months, .. } => {
                vec![(Register::Review, months.map_or(interval_days, |months| months.saturating_mul(31)))]
            }
            Self::Document { .. } => vec![(Register::Document, 0)],
            _ => Vec::new(),
        };
        if let Some(Selection { register, filter }) = self.selection() {
            let is_tolerance = |name: &String| {
                name != "reportable" && register.field(name).is_some_and(|field| field.need == Need::Derived)
            };
            let mut fields = filter.0.keys().chain(self.fields());
            inputs.push((*register, 0));
            inputs.extend(fields.any(is_tolerance).then_some((Register::Operation, 0)));
        }
        inputs
    }

    /// The fields of the selected rows that it reads, besides those that select them.
    pub(super) fn fields(&self) -> Vec<&String> {
        match self {
            Self::Rows { require, .. } => require.0.keys().collect(),
            Self::Linked { field, .. } => vec![field],
            Self::Deadline(deadline) => deadline.fields().collect(),
            _ => Vec::new(),
        }
    }
}

/// What the rules found wrong with one member of a population.
#[derive(Default)]
pub(super) struct Test {
    pub exceptions: Vec<Reason>,
    /// Not yet due, or not yet decided.
    pub open: Vec<Reason>,
}

impl Test {
    pub fn fail_if(&mut self, fails: bool, reason: Reason) {
        self.await_if(fails, reason, true);
    }

    pub fn await_if(&mut self, is_lacking: bool, reason: Reason, is_due: bool) {
        let list = if is_due { &mut self.exceptions } else { &mut self.open };
        if is_lacking && !list.contains(&reason) {
            list.push(reason);
        }
    }
}
