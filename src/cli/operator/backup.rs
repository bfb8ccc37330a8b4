//! `backup`, `restore` and `move-to-postgres`.

use std::path::PathBuf;

use anyhow::{Result, ensure};

use crate::{
    app::{Config, Copied, Deployment},
    cli::{Exit, files::check_folder_of, output::Out, progress::Progress},
    text::counted,
};

#[derive(clap::Args)]
pub struct BackupArgs {
    /// A new folder. It will hold the signing keys and every record, so keep it as safe as the data folder
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
}

impl BackupArgs {
    pub fn run(self, config: Config, out: &mut Out) -> Result<Exit> {
        check_folder_of(&self.out)?;
        let has_outside_key = config.signing_key.is_some();
        let copied = with_progress(|progress| Deployment::open(config)?.back_up(&self.out, progress))?;
        out.line(format_args!("Backed up to {}, and checked the copy", self.out.display()))?;
        show(&copied, out)?;
        if has_outside_key {
            out.line("The key in AUDIT_ED25519_PRIVATE_KEY is not in the backup, and a restore needs it.")?;
        }
        Ok(Exit::Done)
    }
}

#[derive(clap::Args)]
pub struct RestoreArgs {
    /// A folder that `tickmark backup` made
    #[arg(value_name = "DIR")]
    backup: PathBuf,
}

impl RestoreArgs {
    pub fn run(self, config: Config, out: &mut Out) -> Result<Exit> {
        let is_backup = self.backup.join("tickmark.db").exists();
        ensure!(is_backup, "{} is not a backup; give the folder that `tickmark backup` made", self.backup.display());
        let copied = with_progress(|progress| Deployment::create(config)?.restore(&self.backup, progress))?;
        out.line(format_args!("Checked and restored {}", self.backup.display()))?;
        show(&copied, out)?;
        for Copied { name, .. } in copied.iter().filter(|copied| copied.is_behind) {
            out.line(format_args!(
                "{name} had later entries, which are lost. Appends and packs wait for `tickmark accept-restore`."
            ))?;
        }
        Ok(Exit::Done)
    }
}

pub fn move_to_postgres(config: Config, out: &mut Out) -> Result<Exit> {
    let copied = with_progress(|progress| Deployment::move_to_postgres(config, progress))?;
    out.line("Moved to PostgreSQL, and checked the copy. The SQLite database now refuses every write")?;
    show(&copied, out)?;
    Ok(Exit::Done)
}

fn with_progress(copy: impl FnOnce(&dyn Fn(u64, u64)) -> Result<Vec<Copied>>) -> Result<Vec<Copied>> {
    Progress::during("Copying", |progress| copy(&progress.counter("Copying and checking:")))
}

fn show(copied: &[Copied], out: &mut Out) -> std::io::Result<()> {
    copied.iter().try_for_each(|Copied { name, head, .. }| {
        out.field(name, format_args!("{}, root {}", counted(head.size, "entry"), head.root))
    })
}
