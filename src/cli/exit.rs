//! Exit codes, on which scripts rely.

use std::process::ExitCode;

use crate::{
    controls::FrameworkError,
    input::Unreadable,
    keys::{KeyError, TrustFileError, Verdict},
    ledger::audit::Fault,
};

/// Over several inputs, the greatest wins.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Exit {
    Done,
    Unverified,
    /// Also content that is not what it should be.
    Invalid,
    CouldNotRun,
}

impl Exit {
    pub(super) fn for_error(error: &anyhow::Error) -> Self {
        let is_wrong_content = error.is::<Fault>()
            || error.is::<TrustFileError>()
            || error.is::<KeyError>()
            || error.is::<FrameworkError>();
        if is_wrong_content { Self::Invalid } else { Self::CouldNotRun }
    }
}

impl From<Verdict> for Exit {
    fn from(verdict: Verdict) -> Self {
        match verdict {
            Verdict::Valid => Self::Done,
            Verdict::Unverified => Self::Unverified,
            Verdict::Invalid => Self::Invalid,
        }
    }
}

impl From<&Unreadable> for Exit {
    fn from(cause: &Unreadable) -> Self {
        match cause {
            Unreadable::OtherFile => Self::Done,
            Unreadable::CannotOpen(_) => Self::CouldNotRun,
            _ => Self::Invalid,
        }
    }
}

impl From<Exit> for ExitCode {
    fn from(exit: Exit) -> Self {
        Self::from(match exit {
            Exit::Done => 0,
            Exit::Invalid => 1,
            Exit::Unverified => 2,
            Exit::CouldNotRun => 3,
        })
    }
}
