//! Backing up, restoring, and moving to PostgreSQL. A backup is itself a data folder, whatever it was made from.

use std::path::Path;

use anyhow::{Context, Result, ensure};

use super::{Config, Deployment};
use crate::{
    ledger::{Checkpoint, audit::Fault},
    store::{PendingFolder, WorkspaceRow},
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
        // written before the entry that names them, so none is missed if they are read last. They are also read first,
        // since a key may be retired meanwhile.
        self.copy_files_into(&backup)?;
        self.database.copy_into(&backup.database)?;
        self.files.copy_content_into(&backup.files)?;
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
        backup.copy_files_into(self)?;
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

    /// Moves the data folder's SQLite database into the PostgreSQL one that `config` names, and its files into any
    /// bucket.
    pub fn move_to_postgres(config: Config, progress: &dyn Fn(u64, u64)) -> Result<Vec<Copied>> {
        ensure!(config.database_url.is_some(), "set TICKMARK_DATABASE_URL to the empty database to move to");
        let source = Deployment::open(config.for_folder(&config.data))?;
        source.check_workspaces()?;
        let target = Deployment::open(config)?;
        target.database.ensure_empty()?;
        source.copy_files_into(&target)?;
        source.database.move_into(&target.database)?;
        source.files.copy_content_into(&target.files)?;
        target.check_all(progress).context("the deployment was moved, but fails its check")
    }

    fn check_all(&self, progress: &dyn Fn(u64, u64)) -> Result<Vec<Copied>> {
        self.check_workspaces()?;
        let check = |row: WorkspaceRow| {
            let name = row.name.clone();
            Ok(Copied { name, head: self.open_row(row)?.check(progress)?.head, is_behind: false })
        };
        self.database.workspaces()?.into_iter().map(check).collect()
    }

    fn copy_files_into(&self, target: &Self) -> Result<()> {
        self.files.copy_heads_into(&target.files)?;
        self.files.copy_content_into(&target.files)
    }
}

impl Config {
    /// For a folder that holds everything itself.
    fn for_folder(&self, data: &Path) -> Self {
        Self { data: data.into(), database_url: None, bucket_url: None, ..self.clone() }
    }
}
