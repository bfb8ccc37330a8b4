//! Why a record is an exception, or is still open.

use serde::Serialize;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Reason {
    FailedChecks,
    Unconfirmed,
    ConflictingContent,
    UnregisteredAgent,
    NoStart,
    NoEnd,
    NoAgent,
    NoStartTime,
    NoStatus,
    NoToolOutcome,
    NoModelId,
    NoActor,
    NoEventTime,
    FailedRun,
    PolicyBlock,
    ToolError,
    RetentionRunning,
}

impl std::fmt::Display for Reason {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.serialize(f)
    }
}

impl Reason {
    pub fn description(self) -> &'static str {
        match self {
            Self::FailedChecks => "The record failed its checks",
            Self::Unconfirmed => "No trusted key confirms the record",
            Self::ConflictingContent => "Different content exists under the same id",
            Self::UnregisteredAgent => "The agent is not registered as an AI system",
            Self::NoStart => "The run has no start event",
            Self::NoEnd => "The run has not ended",
            Self::NoAgent => "The record names no agent",
            Self::NoStartTime => "The run has no usable start time",
            Self::NoStatus => "The run ended without a status",
            Self::NoToolOutcome => "A tool call has no outcome",
            Self::NoModelId => "A model call names no model",
            Self::NoActor => "The run names no actor",
            Self::NoEventTime => "An event has no time",
            Self::FailedRun => "The agent reported a failure, and no decision on it is recorded",
            Self::PolicyBlock => "A policy blocked a tool call, and no decision on it is recorded",
            Self::ToolError => "A tool call failed, and no decision on it is recorded",
            Self::RetentionRunning => "Nothing deleted early so far; the ledger is younger than the retention period",
        }
    }
}
