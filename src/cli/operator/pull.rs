//! `pull`.

use std::{path::PathBuf, thread, time::Duration};

use anyhow::{Context, Result};
use chrono::{NaiveDate, TimeDelta};
use serde_json::json;

use super::{import::summary, variable};
use crate::{
    app::{Loss, PullRequest, Workspace},
    cli::{
        Exit, complain,
        files::read_text,
        output::{Out, warn},
        progress::Progress,
    },
    keys::Secret,
    remote::runback::Runback,
    text::{counted, with_commas},
};

#[derive(clap::Args)]
pub struct Args {
    /// The deployment's address, such as https://runback.example.com
    url: String,
    /// A file that holds the Runback API key, read at each pull [default: the key in $TICKMARK_RUNBACK_KEY]
    #[arg(long, value_name = "FILE")]
    key_file: Option<PathBuf>,
    /// List runs from this day [default: all at first, and then from the last pull]
    #[arg(long, value_name = "YYYY-MM-DD", value_parser = super::day)]
    since: Option<NaiveDate>,
    /// How far to look behind the last pull, for runs that were reported long after they started
    #[arg(long, value_name = "HOURS", default_value_t = 24)]
    overlap: u16,
    /// Keep pulling, with this pause between pulls
    #[arg(long, value_name = "SECONDS", value_parser = clap::value_parser!(u32).range(1..))]
    every: Option<u32>,
    /// Pull nothing, and list the runs that were pruned or deleted before they could be copied
    #[arg(long, conflicts_with_all = ["key_file", "since", "every"])]
    list_pruned: bool,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

impl Args {
    pub fn run(mut self, workspace: &Workspace, out: &mut Out) -> Result<Exit> {
        if self.list_pruned {
            return self.list_lost(workspace, out);
        }
        // A wrong address or a missing key stops a schedule before it starts.
        let mut source = self.source()?;
        let Some(seconds) = self.every else { return self.pull(&source, workspace, out) };
        loop {
            match self.pull(&source, workspace, out) {
                Ok(_) => self.since = None,
                Err(error) => complain(&error),
            }
            out.flush()?;
            thread::sleep(Duration::from_secs(seconds.into()));
            match self.source() {
                Ok(fresh) => source = fresh,
                Err(error) => complain(&error),
            }
        }
    }

    /// The key is never an argument, which other users of the machine could see.
    fn source(&self) -> Result<Runback> {
        let key = match &self.key_file {
            Some(path) => read_text(path)?,
            None => variable("TICKMARK_RUNBACK_KEY").context("set TICKMARK_RUNBACK_KEY, or give --key-file")?,
        };
        Runback::new(&self.url, &Secret::new(key.trim().into()))
    }

    fn pull(&self, source: &Runback, workspace: &Workspace, out: &mut Out) -> Result<Exit> {
        let day = self.since.map(|day| workspace.genesis().calendar.period(&format!("{day}..{day}"))).transpose()?;
        let overlap = TimeDelta::hours(self.overlap.into());
        let request = PullRequest { source, since: day.map(|day| day.start), overlap };
        let report = Progress::during("Pulling", |progress| {
            workspace.pull(&request, &mut |text| progress.pause(|| warn(text)))
        })?;
        if self.json {
            out.json(&report)?;
        } else {
            let [running, lost, postponed] = [report.running, report.lost, report.postponed].map(with_commas);
            let counts = summary(&report.counts);
            out.line(format_args!(
                "{counts}; {running} still running, {lost} pruned or deleted, {postponed} postponed"
            ))?;
        }
        Ok(match (report.postponed, report.counts.failed + report.counts.unreadable) {
            (0, 0) => Exit::Done,
            (0, _) => Exit::Invalid,
            _ => Exit::CouldNotRun,
        })
    }

    fn list_lost(&self, workspace: &Workspace, out: &mut Out) -> Result<Exit> {
        let runs = workspace.lost_runs(&Runback::address_of(&self.url)?)?;
        let rows = runs.iter().map(|run| (&run.id, run.started, run.loss.map_or("", Loss::name)));
        if self.json {
            let rows = rows.map(|(id, started, loss)| json!({"run_id": id, "started_at": started, "cause": loss}));
            out.json(&rows.collect::<Vec<_>>())?;
        } else {
            rows.into_iter()
                .try_for_each(|(id, started, loss)| out.line(format_args!("{}  {loss:7}  {id}", started.brief())))?;
            out.note(format_args!("{} could not be copied.", counted(runs.len() as u64, "run")))?;
        }
        Ok(Exit::Done)
    }
}
