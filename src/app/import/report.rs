//! An import's outcome, as every interface gives it.

use anyhow::{Error, Result};
use serde::Serialize;

use super::{ImportCounts, ImportEvent};
use crate::{
    app::{Refused, Workspace},
    input::Sink,
};

#[derive(Default, Serialize, utoipa::ToSchema)]
pub struct ImportReport {
    #[serde(flatten)]
    pub counts: ImportCounts,
    /// The first files and records that failed, were unreadable or were skipped, each with its place and cause.
    pub problems: Vec<String>,
    pub problems_not_listed: u64,
}

impl ImportReport {
    pub(super) fn list(&mut self, event: &ImportEvent<'_>) {
        match event.problem() {
            Some(problem) if self.problems.len() < PROBLEMS_LISTED => self.problems.push(problem),
            problem => self.problems_not_listed += u64::from(problem.is_some()),
        }
    }
}

impl ImportEvent<'_> {
    pub fn problem(&self) -> Option<String> {
        match self {
            Self::Failed(place, problem) => Some(format!("{place}: INVALID, kept as an exception: {problem}")),
            Self::Unreadable(place, cause) => Some(format!("{place}: {cause}")),
            Self::Sealed(_) => None,
        }
    }
}

impl Workspace {
    /// Like `import`, and also lists the problems. Finding nothing at all is an error.
    pub fn import_reporting(
        &self,
        read: impl FnOnce(&mut dyn Sink<Error>) -> Result<()>,
        watch: &mut dyn FnMut(&ImportEvent<'_>),
    ) -> Result<ImportReport> {
        let mut report = ImportReport::default();
        let counts = self.import(read, &mut |event| {
            watch(&event);
            report.list(&event);
        })?;
        Refused::unless(counts.new + counts.duplicate + counts.unreadable > 0, "found no records to import")?;
        Ok(ImportReport { counts, ..report })
    }
}

const PROBLEMS_LISTED: usize = 1000;
