//! Why a member of a population is an exception, or is still open.

use std::fmt;

use serde::{Serialize, Serializer};

use crate::register::Field;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Reason {
    FailedChecks,
    Unconfirmed,
    ConflictingContent,
    UnregisteredAgent,
    NoStart,
    NoEnd,
    NoAgent,
    NoStartTime,
    NoEndTime,
    NoStatus,
    NoToolOutcome,
    NoModelId,
    NoActor,
    NoEventTime,
    NoDatabase,
    NoMatchInput,
    NoVerifier,
    TooFewApprovals,
    FailedRun,
    PolicyBlock,
    ToolError,
    DecidedLate,
    UnapprovedModel,
    NoProvider,
    ProviderUndecided,
    NotAssessedFirst,
    RanWhileSuspended,
    ErasedEarly,
    RetentionTooShort,
    RetentionRunning,
    Undecided,
    NotListed,
    NotReviewed,
    NoDocument,
    Lacks(&'static Field),
    Awaited(&'static Field),
    Late(&'static Field),
    LateUnlessMoved(&'static Field),
    HourUnknown(&'static Field),
}

impl Reason {
    /// Whether a person still has to link it to an incident, or dismiss it.
    pub fn is_signal(self) -> bool {
        matches!(self, Self::FailedRun | Self::PolicyBlock | Self::ToolError)
    }

    pub fn description(self) -> String {
        let (_, words, field) = self.parts();
        field.map_or_else(|| words.into(), |field| format!("“{}” {words}", field.label))
    }

    /// Its name in a pack, its description, and the field that both speak of.
    fn parts(self) -> (&'static str, &'static str, Option<&'static Field>) {
        let (name, words) = match self {
            Self::Lacks(field) => return ("lacks", "is blank, or is not what the rule needs", Some(field)),
            Self::Awaited(field) => return ("awaited", "has not happened", Some(field)),
            Self::Late(field) => return ("late", "was late", Some(field)),
            Self::LateUnlessMoved(field) => {
                return ("late-unless-moved", "was late, unless the deadline moves to a working day", Some(field));
            }
            Self::HourUnknown(field) => {
                return (
                    "hour-unknown",
                    "may or may not be in time: the hour decides, and only a day is given",
                    Some(field),
                );
            }
            Self::FailedChecks => ("failed-checks", "The record failed its checks"),
            Self::Unconfirmed => ("unconfirmed", "No trusted key confirms the record"),
            Self::ConflictingContent => ("conflicting-content", "Different content exists under the same id"),
            Self::UnregisteredAgent => ("unregistered-agent", "The agent is not registered as an AI system"),
            Self::NoStart => ("no-start", "The run has no start event"),
            Self::NoEnd => ("no-end", "The run has not ended"),
            Self::NoAgent => ("no-agent", "The record names no agent"),
            Self::NoStartTime => ("no-start-time", "The run has no usable start time"),
            Self::NoEndTime => ("no-end-time", "The run has no end time, or one before its start"),
            Self::NoStatus => ("no-status", "The run ended without a status"),
            Self::NoToolOutcome => ("no-tool-outcome", "A tool call has no outcome"),
            Self::NoModelId => ("no-model-id", "A model call names no model"),
            Self::NoActor => ("no-actor", "The run names no actor"),
            Self::NoEventTime => ("no-event-time", "An event has no time"),
            Self::NoDatabase => ("no-database", "The run names no reference database"),
            Self::NoMatchInput => ("no-match-input", "A match has no input, or only its hash"),
            Self::NoVerifier => ("no-verifier", "A result was checked by nobody who is named"),
            Self::TooFewApprovals => {
                ("too-few-approvals", "Too few people confirmed the identification before it was acted on")
            }
            Self::FailedRun => ("failed-run", "The agent reported a failure, and no decision on it is recorded"),
            Self::PolicyBlock => ("policy-block", "A policy blocked a tool call, and no decision on it is recorded"),
            Self::ToolError => ("tool-error", "A tool call failed, and no decision on it is recorded"),
            Self::DecidedLate => ("decided-late", "The decision on a signal came late"),
            Self::UnapprovedModel => {
                ("unapproved-model", "The agent used a model that is not approved, and nobody reviewed the change")
            }
            Self::NoProvider => ("no-provider", "No registered provider supplies the model"),
            Self::ProviderUndecided => {
                ("provider-undecided", "Nobody has decided whether the model's provider is material")
            }
            Self::NotAssessedFirst => ("not-assessed-first", "The agent's risk was not assessed before it first ran"),
            Self::RanWhileSuspended => ("ran-while-suspended", "The agent ran while its use was to be suspended"),
            Self::ErasedEarly => ("erased-early", "The record was erased early, with no legal ground"),
            Self::RetentionTooShort => ("retention-too-short", "The retention setting has been shorter than this"),
            Self::RetentionRunning => {
                ("retention-running", "Nothing deleted early so far; the ledger is younger than the retention period")
            }
            Self::Undecided => ("undecided", "Whether the duty applies is not yet decided, or not yet known"),
            Self::NotListed => ("not-listed", "It names something that is not in that register"),
            Self::NotReviewed => ("not-reviewed", "No review of the kind needed is recorded for the interval"),
            Self::NoDocument => ("no-document", "No document about it is supplied"),
        };
        (name, words, None)
    }
}

impl fmt::Display for Reason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.parts() {
            (name, _, Some(field)) => write!(f, "{name}:{}", field.name),
            (name, _, None) => f.write_str(name),
        }
    }
}

impl Serialize for Reason {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}
