//! Backing up, restoring, and moving to PostgreSQL. A backup is itself a data folder, whatever it was made from.

use std::path::Path;

use anyhow::{Context, Result, ensure};

use super::{Config, Deployment};
use crate::{
    ledger::{Checkpoint, audit::Fault},
    store::{Files, PendingFolder},
};

/// A workspace that was copied, and checked.
pub struct Copied {
    pub name: String,
    pub head: Checkpoint,
    /// The file store has seen a later head, so appends wait for `accept-restore`.
    pub is_behind: bool,
}

impl Deployment {
    /// Writers can carry on meanwhile. The folder appears only once the copy has passed `check`.
    pub fn back_up(&self, out: &Path, progress: &dyn Fn(u64, u64)) -> Result<Vec<Copied>> {
        self.check_workspaces()?;
        let folder = PendingFolder::private(out)?;
        let backup = Deployment::create(self.config.for_folder(folder.path()))?;
        // A head is written after its commit, so one that is read first cannot be ahead of the copy. Other files are
        // written before the entry that names them, so none is missed if they are read last.
        self.files().copy_into(&backup.files(), &["heads", "keys"])?;
        self.database.copy_into(&backup.database)?;
        self.files().copy_into(&backup.files(), &CONTENT)?;
        let copied = backup.check_all(progress).context("no backup was made")?;
        drop(backup);
        folder.finish().map(|()| copied)
    }

    /// Fills this deployment's empty database from a backup.
    pub fn restore(&self, backup: &Path, progress: &dyn Fn(u64, u64)) -> Result<Vec<Copied>> {
        self.database.ensure_empty()?;
        let backup = Deployment::open(self.config.for_folder(backup))?;
        let mut copied = backup.check_all(progress).context("nothing was restored")?;
        // The files go first, so that running this again finishes a restore that was cut off.
        backup.files().copy_into(&self.files(), &["heads"])?;
        backup.files().copy_into(&self.files(), &CONTENT)?;
        backup.database.copy_into(&self.database)?;
        for copied in &mut copied {
            match self.workspace(Some(&copied.head.workspace.to_string()))?.ledger.head() {
                Err(error) if error.is::<Fault>() => copied.is_behind = true,
                Err(error) => return Err(error),
                Ok(_) => {}
            }
        }
        Ok(copied)
    }

    /// Moves the data folder's SQLite database into the PostgreSQL one that `config` names.
    pub fn move_to_postgres(config: Config, progress: &dyn Fn(u64, u64)) -> Result<Vec<Copied>> {
        ensure!(config.database_url.is_some(), "set TICKMARK_DATABASE_URL to the empty database to move to");
        let source = Deployment::open(config.for_folder(&config.data))?;
        source.check_workspaces()?;
        let target = Deployment::open(config)?;
        source.database.move_into(&target.database)?;
        target.check_all(progress).context("the deployment was moved, but fails its check")
    }

    fn check_all(&self, progress: &dyn Fn(u64, u64)) -> Result<Vec<Copied>> {
        self.check_workspaces()?;
        let check = |row: crate::store::WorkspaceRow| {
            let name = row.name.clone();
            Ok(Copied { name, head: self.open_row(row)?.check(progress)?.head, is_behind: false })
        };
        self.database.workspaces()?.into_iter().map(check).collect()
    }

    fn files(&self) -> Files {
        Files::new(self.config.data.clone())
    }
}

impl Config {
    /// For a folder that holds everything itself.
    fn for_folder(&self, data: &Path) -> Self {
        Self { data: data.into(), database_url: None, ..self.clone() }
    }
}

const CONTENT: [&str; 4] = ["keys", "retired-keys", "packs", "documents"];
