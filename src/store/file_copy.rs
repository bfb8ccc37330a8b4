//! Copies the files beside the database, for a backup, a restore or a move.

use std::{
    fs::{self, File},
    io,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, ensure};
use tempfile::TempDir;

use super::{
    Files, Pending,
    files::{folder_of, sync_folder},
};

impl Files {
    /// Copies what `target` lacks. Nothing there is replaced, so a later head still shows what a restore lost.
    pub fn copy_into(&self, target: &Files, folders: &[&str]) -> Result<()> {
        for folder in folders.iter().filter(|folder| self.root().join(folder).is_dir()) {
            for entry in self.root().join(folder).read_dir()? {
                let entry = entry?;
                let (name, copy) = (entry.file_name(), target.folder(folder)?.join(entry.file_name()));
                if name.as_encoded_bytes().starts_with(b".") || name == "lock" || copy.exists() {
                    continue;
                }
                let (pending, cannot) =
                    (Pending::private(&copy)?, || format!("cannot copy {}", entry.path().display()));
                File::open(entry.path())
                    .and_then(|mut file| io::copy(&mut file, &mut pending.file()))
                    .with_context(cannot)?;
                pending.finish()?;
            }
        }
        Ok(())
    }
}

/// A new folder under a temporary name. It takes its real name only when whole, and is deleted if dropped.
pub struct PendingFolder {
    folder: TempDir,
    target: PathBuf,
}

impl PendingFolder {
    pub fn private(target: &Path) -> Result<Self> {
        ensure!(!target.exists(), "{} already exists; name a new folder", target.display());
        let mut builder = tempfile::Builder::new();
        #[cfg(unix)]
        builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700));
        let folder = builder.prefix(".tickmark-backup-").tempdir_in(folder_of(target));
        // The error would name the temporary folder, which means nothing to the user.
        let folder = folder.map_err(|error| io::Error::from(error.kind()));
        Ok(Self {
            folder: folder.with_context(|| format!("cannot create {}", target.display()))?,
            target: target.into(),
        })
    }

    pub fn path(&self) -> &Path {
        self.folder.path()
    }

    pub fn finish(mut self) -> Result<()> {
        let mut finish = || {
            sync_folder(self.folder.path())?;
            fs::rename(self.folder.path(), &self.target)?;
            self.folder.disable_cleanup(true);
            sync_folder(folder_of(&self.target))
        };
        finish().with_context(|| format!("cannot create {}", self.target.display()))
    }
}
