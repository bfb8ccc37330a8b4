//! The commands that need a data folder.

mod backup;
mod demo;
mod disclose;
mod ens;
mod erase;
mod feed;
mod import;
mod key;
mod ledger;
mod logging;
mod pack;
mod pull;
mod register;
mod serve;
mod settings;
mod status;
mod token;
mod trust;

use std::{env, path::PathBuf};

use anyhow::{Result, anyhow};
use chrono::{Datelike, NaiveDate};
use clap::Subcommand;

use super::{Exit, output::Out};
use crate::{
    app::{Authority, ClockJump, Config, Deployment, Workspace},
    keys::SigningKey,
};

#[derive(clap::Args)]
#[command(next_help_heading = "Store")]
pub struct StoreArgs {
    /// The data folder [default: $TICKMARK_DATA, or ./tickmark-data]
    #[arg(long, global = true, value_name = "DIR")]
    data: Option<PathBuf>,
    /// A workspace's name or id, needed only when there are several
    #[arg(long, global = true, value_name = "NAME", env = "TICKMARK_WORKSPACE")]
    workspace: Option<String>,
    /// Confirm that the clock is right, though over a year has passed since the last entry
    #[arg(long, global = true, hide = true)]
    accept_clock_jump: bool,
}

#[derive(Subcommand)]
pub enum Command {
    /// Make a sample workspace in a folder of its own, build and verify a pack, and serve the portal
    #[command(after_help = "Example:\n  tickmark demo")]
    Demo(demo::Args),
    /// Make a workspace and its signing key
    #[command(after_help = "Example:\n  tickmark init --name \"Example Mutual\" --timezone Australia/Sydney")]
    Init(ledger::InitArgs),
    /// Show the workspace, its fingerprint, and the dates and agents of its records
    #[command(after_help = "Example:\n  tickmark status")]
    Status,
    /// Choose whose signatures on records count
    #[command(subcommand)]
    Trust(trust::Command),
    /// The workspace's signing key
    #[command(subcommand)]
    Key(key::Command),
    /// Check records and receipts, and seal them in the ledger
    #[command(
        after_help = "Examples:\n  tickmark import exports/ receipts.zip\n  zcat runs.jsonl.gz | tickmark import -"
    )]
    Import(import::Args),
    /// Keep the ledger's signed head, and print it for an auditor to keep
    #[command(after_help = "Example:\n  tickmark checkpoint --out checkpoint.json")]
    Checkpoint(ledger::CheckpointArgs),
    /// Re-derive the whole store, and name anything that was changed. For a pack, use `verify`
    #[command(after_help = "Example:\n  tickmark check")]
    Check,
    /// Copy the database, keys, heads, packs and documents to a new folder, while the server runs
    #[command(after_help = "Example:\n  tickmark backup --out /backups/2026-10-01")]
    Backup(backup::BackupArgs),
    /// Fill an empty database from a backup
    #[command(after_help = "Example:\n  tickmark restore /backups/2026-10-01")]
    Restore(backup::RestoreArgs),
    /// Move the data folder's SQLite database to the empty one in TICKMARK_DATABASE_URL
    #[command(after_help = "Example:\n  TICKMARK_DATABASE_URL=postgres://db/tickmark tickmark move-to-postgres")]
    MoveToPostgres,
    /// Carry on after restoring a backup, and record in the ledger what was lost
    #[command(after_help = "Example:\n  tickmark accept-restore")]
    AcceptRestore,
    /// Build the signed evidence pack for a period
    #[command(after_help = "Example:\n  tickmark pack --period 2026-Q3 --out 2026-Q3.zip")]
    Pack(pack::Args),
    /// The registers: AI systems, incidents, providers, documents and more
    #[command(subcommand)]
    Register(register::Command),
    /// Frameworks of your own
    #[command(subcommand)]
    Framework(settings::FrameworkCommand),
    /// Show or change the intervals, start days and retention
    #[command(after_help = "Example:\n  tickmark settings --interval cps-incidents=72 --retention 84")]
    Settings(settings::Args),
    /// Remove records' texts for good. The ledger still verifies
    #[command(after_help = "Example:\n  tickmark erase run_8f3a --ground \"GDPR Article 17, request 2026-114\"")]
    Erase(erase::Args),
    /// Serve the portal
    #[command(after_help = "Example:\n  TICKMARK_PUBLIC_URL=https://audit.example.com tickmark serve")]
    Serve(serve::ServeArgs),
    /// Print a one-time link to the portal. It is also the way back in after a lost password
    #[command(after_help = "Example:\n  tickmark invite pat@auditors.example --role auditor --period 2026-Q3")]
    Invite(serve::InviteArgs),
    /// API tokens
    #[command(subcommand)]
    Token(token::Command),
    /// Copy runs from a Runback deployment, once or on a schedule
    #[command(after_help = "Example:\n  tickmark pull https://runback.example.com --key-file runback.key")]
    Pull(pull::Args),
    /// Watch the sources that should keep sending
    #[command(subcommand)]
    Feed(feed::Command),
    /// Write out the records that an auditor's sample drew from a withheld pack
    #[command(after_help = "Example:\n  tickmark disclose Q3.zip --seed \"blue heron 41\" --size 25 --out drawn.jsonl")]
    Disclose(disclose::Args),
}

impl Command {
    pub fn run(self, store: StoreArgs) -> Result<Exit> {
        let mut out = Out::new();
        let exit = match self {
            Self::Demo(args) => args.run(store.data, &mut out),
            Self::Init(args) => args.run(store.config()?, &mut out),
            Self::Status => store.with(|workspace| status::run(workspace, &mut out)),
            Self::Trust(command) => store.with(|workspace| command.run(workspace, &mut out)),
            Self::Key(command) => store.with(|workspace| command.run(workspace, &mut out)),
            Self::Import(args) => store.with(|workspace| args.run(workspace, &mut out)),
            Self::Checkpoint(args) => store.with(|workspace| args.run(workspace, &mut out)),
            Self::Check => store.with(|workspace| ledger::check(workspace, &mut out)),
            Self::Backup(args) => args.run(store.config()?, &mut out),
            Self::Restore(args) => args.run(store.config()?, &mut out),
            Self::MoveToPostgres => backup::move_to_postgres(store.config()?, &mut out),
            Self::AcceptRestore => store.with(|workspace| ledger::accept_restore(workspace, &mut out)),
            Self::Disclose(args) => store.with(|workspace| args.run(workspace, &mut out)),
            Self::Pack(args) => store.with(|workspace| args.run(workspace, &mut out)),
            Self::Register(command) => command.run(&store, &mut out),
            Self::Framework(command) => store.with(|workspace| command.run(workspace, &mut out)),
            Self::Settings(args) => store.with(|workspace| args.run(workspace, &mut out)),
            Self::Erase(args) => store.with(|workspace| args.run(workspace, &mut out)),
            Self::Serve(args) => args.run(Deployment::open(store.config()?)?, &mut out),
            Self::Invite(args) => store.with(|workspace| args.run(workspace, &mut out)),
            Self::Pull(args) => store.with(|workspace| args.run(workspace, &mut out)),
            Self::Feed(command) => store.with(|workspace| command.run(workspace, &mut out)),
            Self::Token(command) => store.with(|workspace| command.run(workspace, &mut out)),
        }?;
        out.flush()?;
        Ok(exit)
    }
}

impl StoreArgs {
    fn with(&self, run: impl FnOnce(&Workspace) -> Result<Exit>) -> Result<Exit> {
        let deployment = Deployment::open(self.config()?)?;
        run(&deployment.workspace(self.workspace.as_deref())?)
    }

    fn config(&self) -> Result<Config> {
        let data =
            self.data.clone().or(env::var_os("TICKMARK_DATA").filter(|path| !path.is_empty()).map(PathBuf::from));
        // Many secret stores hold a PEM on one line, with its line breaks spelled out.
        let key = variable("AUDIT_ED25519_PRIVATE_KEY")
            .map(|pem| SigningKey::from_pem(&pem.replace("\\n", "\n")))
            .transpose();
        Ok(Config {
            database_url: variable("TICKMARK_DATABASE_URL"),
            bucket_url: variable("TICKMARK_S3_URL"),
            signing_key: key.map_err(|error| anyhow!("AUDIT_ED25519_PRIVATE_KEY: {error}"))?,
            authority: authority()?,
            clock_jump: if self.accept_clock_jump { ClockJump::Accept } else { ClockJump::Refuse },
            ..Config::new(data.unwrap_or_else(|| "tickmark-data".into()))
        })
    }
}

fn authority() -> Result<Option<Authority>> {
    let url = variable("TICKMARK_TSA_URL")
        .map(|url| url.parse())
        .transpose()
        .map_err(|error| anyhow!("TICKMARK_TSA_URL: {error}"))?;
    Ok(url.map(|url| Authority {
        url,
        complain: |error| super::output::warn(format_args!("warning: {}", super::causes(error))),
    }))
}

fn day(text: &str) -> Result<NaiveDate, &'static str> {
    text.parse().ok().filter(|day: &NaiveDate| day.year() >= 1000).ok_or("write a day as 2026-12-31")
}

/// An empty variable counts as one that is not set.
fn variable(name: &str) -> Option<String> {
    env::var_os(name).filter(|value| !value.is_empty()).map(|value| value.to_string_lossy().into_owned())
}
