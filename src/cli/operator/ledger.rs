//! `init`, `checkpoint`, `check` and `accept-restore`.

use std::path::{Path, PathBuf};

use anyhow::Result;
use chrono_tz::Tz;

use crate::{
    app::{Access, Config, Deployment, NewWorkspace, Pending, Workspace},
    cli::{
        Exit,
        files::{check_output, read_text},
        output::Out,
        progress::Progress,
    },
    ledger::Checkpoint,
    period::Calendar,
    text::{counted, with_commas},
};

#[derive(clap::Args)]
pub struct InitArgs {
    /// The company or unit, as its packs will name it
    #[arg(long)]
    name: String,
    /// The IANA zone whose days make up its periods. It cannot be changed later
    #[arg(long, value_name = "ZONE", default_value = "UTC", value_parser = zone)]
    timezone: Tz,
    /// The month, 1 to 12, in which its fiscal year starts. It cannot be changed later
    #[arg(long, value_name = "MONTH", value_parser = clap::value_parser!(u32).range(1..=12))]
    fiscal_year_start: Option<u32>,
}

impl InitArgs {
    pub fn run(self, config: Config, out: &mut Out) -> Result<Exit> {
        let calendar = Calendar { zone: self.timezone, fiscal_year_start: self.fiscal_year_start };
        let site = super::serve::public_url()?.unwrap_or_default();
        let deployment = Deployment::create(config)?;
        let workspace = deployment.init(NewWorkspace { name: self.name, calendar, sample: false })?;
        out.line(format_args!("Made the workspace {}", workspace.genesis().name))?;
        out.field("id", workspace.genesis().id)?;
        out.field("time zone", format_args!("{}, for good: it decides the period that a record is in", calendar.zone))?;
        out.field("fingerprint", workspace.genesis().key.fingerprint())?;
        super::key::show_key_place(&workspace, workspace.genesis().key, out)?;
        out.line(
            "Next, run `tickmark serve` and open this link, which makes you the admin. It works once, within 7 days:",
        )?;
        out.line(format_args!("  {}", site.invitation(&workspace.invite(None, &Access::Admin)?)))?;
        out.line(
            "Or stay here: `tickmark trust add KEY.pem` for each source of records, then `tickmark import PATH`.",
        )?;
        if deployment.workspace(None).is_err() {
            out.note("warning: there are now several workspaces here, so each command needs --workspace NAME.")?;
        }
        Ok(Exit::Done)
    }
}

#[derive(clap::Args)]
pub struct CheckpointArgs {
    /// Write it to a file, which may replace only an earlier checkpoint
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
}

impl CheckpointArgs {
    pub fn run(self, workspace: &Workspace, out: &mut Out) -> Result<Exit> {
        let is_checkpoint = |path: &Path| {
            read_text(path).is_ok_and(|text| text.is_empty() || serde_json::from_str::<Checkpoint>(&text).is_ok())
        };
        self.out.iter().try_for_each(|path| check_output(path, "json", is_checkpoint))?;
        let checkpoint = workspace.checkpoint()?;
        match self.out {
            None => out.json(&checkpoint)?,
            Some(path) => {
                Pending::write_private(&path, (serde_json::to_string_pretty(&checkpoint)? + "\n").as_bytes())?;
                out.line(format_args!(
                    "Wrote {}: a checkpoint of {}",
                    path.display(),
                    counted(checkpoint.size, "entry")
                ))?;
            }
        }
        Ok(Exit::Done)
    }
}

pub fn check(workspace: &Workspace, out: &mut Out) -> Result<Exit> {
    let checked = Progress::during("Checking", |progress| workspace.check(&progress.counter("Checked")))?;
    out.line(format_args!("The store is intact: {} under the signed head", counted(checked.head.size, "entry")))?;
    out.field("holding", checked.records)?;
    out.field("root", checked.head.root)?;
    out.field(
        "issued packs",
        format_args!("{}, of which {} no longer in the data folder", checked.packs, checked.packs_absent),
    )?;
    Ok(Exit::Done)
}

pub fn accept_restore(workspace: &Workspace, out: &mut Out) -> Result<Exit> {
    match workspace.accept_restore()? {
        None => out.line("The database is not behind its signed head, so nothing was changed.")?,
        Some([lost, head]) => {
            let (had, has) = (counted(lost.size, "entry"), with_commas(head.size - 1));
            out.line(format_args!("Recorded the gap: the ledger had {had}, and the backup has {has}."))?;
            out.line("Import the lost records again. Later packs report the gap, and fail against checkpoints from within it.")?;
        }
    }
    Ok(Exit::Done)
}

fn zone(name: &str) -> Result<Tz, &'static str> {
    Tz::from_str_insensitive(name).map_err(|_| "not an IANA time zone, such as Australia/Sydney or Europe/Berlin")
}
