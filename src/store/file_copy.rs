//! Copies the files beside the database, for a backup, a restore or a move.

use std::{
    fs, io,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, ensure};
use tempfile::TempDir;

use super::{
    Files,
    files::{folder_of, sync_folder},
};

impl Files {
    /// One that `target` has is not replaced, so a later head still shows what a restore lost.
    pub fn copy_heads_into(&self, target: &Files) -> Result<()> {
        self.copy_missing(target, "heads")
    }

    /// Copies the keys, packs and documents that `target` lacks.
    pub fn copy_content_into(&self, target: &Files) -> Result<()> {
        let [from, to] = [self, target].map(|files| Files::new(files.root().into()));
        ["keys", "retired-keys"].iter().try_for_each(|folder| from.copy_missing(&to, folder))?;
        ["packs", "documents"].iter().try_for_each(|folder| self.copy_missing(target, folder))
    }

    fn copy_missing(&self, target: &Files, folder: &str) -> Result<()> {
        let names = self.names(folder).with_context(|| format!("cannot list {}", self.place(folder)))?;
        for name in names.iter().filter(|name| !name.starts_with('.') && *name != "lock") {
            let name = format!("{folder}/{name}");
            if !target.holds(&name)?
                && let Some(file) = self.open(&name)?
            {
                target.write(&name, file)?;
            }
        }
        Ok(())
    }

    fn names(&self, folder: &str) -> Result<Vec<String>> {
        match (&self.bucket, self.root().join(folder)) {
            (Some(bucket), _) => bucket.names(folder),
            (None, path) if !path.try_exists()? => Ok(Vec::new()),
            (None, path) => path.read_dir()?.map(|entry| Ok(entry?.file_name().to_string_lossy().into())).collect(),
        }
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
