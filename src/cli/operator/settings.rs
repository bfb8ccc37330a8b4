//! `settings` and `framework`.

use std::{
    path::{Path, PathBuf},
    str::FromStr,
};

use anyhow::{Context, Result, ensure};
use chrono::NaiveDate;

use crate::{
    app::Workspace,
    cli::{Exit, files::read_text, output::Out},
    controls::Framework,
    text::counted,
};

#[derive(clap::Args)]
pub struct Args {
    /// What "timely" means for a control, such as cps-incidents=72
    #[arg(long, value_name = "CONTROL=HOURS", value_parser = for_control::<u32>)]
    interval: Vec<(String, u32)>,
    /// The day from which a duty applies, where the law leaves that open, such as eu-report=2027-12-02
    #[arg(long, value_name = "CONTROL=DAY", value_parser = for_control::<NaiveDate>)]
    start: Vec<(String, NaiveDate)>,
    /// Have `serve` erase records' texts for good, this many calendar months after they arrive. At least 6
    #[arg(long, value_name = "MONTHS")]
    retention: Option<u32>,
    /// Keep records' texts for ever, as at first
    #[arg(long, conflicts_with = "retention")]
    keep_forever: bool,
}

impl Args {
    pub fn run(self, workspace: &Workspace, out: &mut Out) -> Result<Exit> {
        workspace.change_settings(|settings| {
            settings.intervals.extend(self.interval);
            settings.starts.extend(self.start);
            settings.retention_months = self.retention.or(settings.retention_months).filter(|_| !self.keep_forever);
        })?;
        let settings = workspace.settings()?;
        let retention =
            settings.retention_months.map_or("for ever".into(), |months| counted(months.into(), "calendar month"));
        out.line(format_args!("{:<24} {retention}", "retention"))?;
        for control in Framework::controls_of(&workspace.frameworks()?) {
            if let Some(hours) = settings.intervals.get(&control.id).or(control.within_hours.as_ref()) {
                out.line(format_args!("{:<24} within {}", control.id, counted((*hours).into(), "hour")))?;
            }
            if let Some(day) = settings.starts.get(&control.id).or(control.unconfirmed_from.as_ref()) {
                out.line(format_args!("{:<24} applies from {day}", control.id))?;
            }
        }
        if self.retention.is_some() {
            out.note(format_args!("warning: each day, `serve` now erases for good the texts that arrived over {retention} ago. --keep-forever stops that."))?;
        }
        Ok(Exit::Done)
    }
}

#[derive(clap::Subcommand)]
pub enum FrameworkCommand {
    /// Apply a framework file of your own in every pack and page from now on
    #[command(after_help = "Example:\n  tickmark framework add house-rules.toml")]
    Add {
        /// A framework in TOML
        file: PathBuf,
    },
    /// Stop applying one of your own
    #[command(after_help = "Example:\n  tickmark framework remove house")]
    Remove {
        /// As `framework list` prints it
        id: String,
    },
    /// List the frameworks that apply
    #[command(after_help = "Example:\n  tickmark framework list")]
    List,
}

impl FrameworkCommand {
    pub fn run(self, workspace: &Workspace, out: &mut Out) -> Result<Exit> {
        match self {
            Self::Add { file } => workspace.add_framework(&read_framework(&file)?)?,
            Self::Remove { id } => {
                ensure!(
                    workspace.settings()?.frameworks.contains_key(&id),
                    "{id} is not a framework of your own; `tickmark framework list` shows them"
                );
                workspace.change_settings(|settings| _ = settings.frameworks.remove(&id))?;
            }
            Self::List => {}
        }
        for framework in workspace.frameworks()? {
            let [controls, references] =
                [framework.controls.len(), framework.references.len()].map(|count| count as u64);
            let holds =
                if controls > 0 { counted(controls, "control") } else { counted(references, "cross-reference") };
            out.line(format_args!("{:<16} {}, {holds}", framework.id, framework.name))?;
        }
        Ok(Exit::Done)
    }
}

pub fn read_framework(path: &Path) -> Result<Framework> {
    Framework::parse(read_text(path)?).with_context(|| path.display().to_string())
}

pub fn for_control<T: FromStr>(text: &str) -> Result<(String, T), &'static str> {
    let parsed = text.split_once('=').and_then(|(control, value)| Some((control.to_owned(), value.parse().ok()?)));
    parsed.ok_or("write a control's id and a value, such as cps-incidents=72 or eu-report=2027-12-02")
}
