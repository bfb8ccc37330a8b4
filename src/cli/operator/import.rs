//! `import`.

use std::{fmt::Display, path::PathBuf};

use anyhow::{Result, ensure};
use serde::Serialize;

use crate::{
    app::{ImportCounts, ImportEvent, Workspace},
    cli::{
        Exit,
        output::{Out, Progress, warn},
    },
    input::{self, Place},
    text::{counted, with_commas},
};

#[derive(clap::Args)]
pub struct Args {
    /// Files, folders, JSON Lines, arrays, ZIP, or - for standard input
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Print the counts as JSON
    #[arg(long)]
    json: bool,
}

#[derive(Default, Serialize)]
struct Outcome {
    #[serde(flatten)]
    counts: ImportCounts,
    /// The first of the lines that went to standard error.
    problems: Vec<String>,
    problems_not_listed: u64,
}

impl Args {
    pub fn run(self, workspace: &Workspace, out: &mut Out) -> Result<Exit> {
        let (progress, mut outcome, mut exit) = (Progress::new(), Outcome::default(), Exit::Done);
        let mut complain = |place: &Place, cause: &dyn Display, severity: Exit| {
            let line = format!("{place}: {cause}");
            progress.pause(|| warn(&line));
            exit = exit.max(severity);
            match outcome.problems.len() < PROBLEMS_LISTED {
                true => outcome.problems.push(line),
                false => outcome.problems_not_listed += 1,
            }
        };
        let read = |sink: &mut dyn input::Sink<_>| self.paths.iter().try_for_each(|path| input::read_path(path, sink));
        let counts = workspace.import(read, &mut |event| match event {
            ImportEvent::Failed(place, problem) => {
                complain(place, &format_args!("INVALID, kept as an exception: {problem}"), Exit::Invalid)
            }
            ImportEvent::Unreadable(place, cause) => complain(place, cause, cause.into()),
            ImportEvent::Sealed(counts) => progress.update(|| summary(counts)),
        })?;
        drop(progress);
        ensure!(counts.new + counts.duplicate + counts.unreadable > 0, "found no records to import");

        if self.json {
            out.json(&Outcome { counts, ..outcome })?;
            return Ok(exit);
        }
        out.line(summary(&counts))?;
        if counts.conflicts > 0 {
            let records = counted(counts.conflicts, "record");
            out.line(format_args!(
                "Conflicts: {records} had the id of an earlier one, with other content. Both are kept."
            ))?;
        }
        if counts.unconfirmed > 0 {
            out.line("No trusted key confirms the unconfirmed records. `tickmark verify` says why; `tickmark trust add` confirms them later.")?;
        }
        Ok(exit)
    }
}

fn summary(counts: &ImportCounts) -> String {
    let [new, duplicate, unconfirmed, failed, unreadable] =
        [counts.new, counts.duplicate, counts.unconfirmed, counts.failed, counts.unreadable].map(with_commas);
    format!("{new} new, {duplicate} duplicate, {unconfirmed} unconfirmed, {failed} failed, {unreadable} unreadable")
}

const PROBLEMS_LISTED: usize = 1000;
