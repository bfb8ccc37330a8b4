//! `import`.

use std::path::PathBuf;

use anyhow::Result;

use crate::{
    app::{ImportCounts, ImportEvent, Workspace},
    cli::{
        Exit,
        output::{Out, warn},
        progress::Progress,
    },
    input,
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
    /// Count this as a delivery from a feed of this name, which is warned about if it goes quiet
    #[arg(long, value_name = "NAME", value_parser = clap::builder::NonEmptyStringValueParser::new())]
    feed: Option<String>,
}

impl Args {
    pub fn run(self, workspace: &Workspace, out: &mut Out) -> Result<Exit> {
        let (progress, mut exit) = (Progress::new("Importing"), Exit::Done);
        let read = |sink: &mut dyn input::Sink<_>| self.paths.iter().try_for_each(|path| input::read_path(path, sink));
        let report = workspace.import_reporting(read, &mut |event| {
            event.problem().inspect(|problem| progress.pause(|| warn(problem)));
            match *event {
                ImportEvent::Failed(..) => exit = exit.max(Exit::Invalid),
                ImportEvent::Unreadable(_, cause) => exit = exit.max(cause.into()),
                ImportEvent::Sealed(counts) => progress.update(|| summary(counts)),
            }
        })?;
        drop(progress);
        self.feed.as_ref().map(|feed| workspace.note_import(feed, &report)).transpose()?;

        if self.json {
            out.json(&report)?;
            return Ok(exit);
        }
        let counts = report.counts;
        out.line(summary(&counts))?;
        if counts.conflicts > 0 {
            let records = counted(counts.conflicts, "record");
            out.line(format_args!(
                "Conflicts: {records} had the id of an earlier one, with other content. Both are kept."
            ))?;
        }
        if counts.unconfirmed > 0 {
            out.line("Unconfirmed records are kept, but no trusted key vouches for them. Give their signer's key to `tickmark trust add`; there is no need to import again.")?;
        }
        if let Some(dates) = super::status::dates(workspace)?.filter(|_| counts.new > 0) {
            out.note(format_args!("The workspace now has records {dates}."))?;
        }
        Ok(exit)
    }
}

pub fn summary(counts: &ImportCounts) -> String {
    let [new, duplicate, unconfirmed, failed, unreadable] =
        [counts.new, counts.duplicate, counts.unconfirmed, counts.failed, counts.unreadable].map(with_commas);
    format!("{new} new, {duplicate} duplicate, {unconfirmed} unconfirmed, {failed} failed, {unreadable} unreadable")
}
