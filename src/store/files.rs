//! The data folder: signing keys, the latest head of each workspace, documents and issued packs.
//! Its owner alone may read it.

use std::{
    fs::{self, DirBuilder, File, OpenOptions},
    io::{self, Write},
    path::{Path, PathBuf},
};

use anyhow::{Context, Result};
use tempfile::NamedTempFile;

use crate::{
    digest::Digest,
    keys::{PublicKey, SigningKey},
    ledger::{
        Checkpoint, WorkspaceId,
        audit::{Fault, Stage},
    },
};

#[derive(Clone)]
pub struct Files {
    root: PathBuf,
}

impl Files {
    pub fn new(root: PathBuf) -> Self {
        Self { root }
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    pub fn database(&self) -> PathBuf {
        self.root.join("tickmark.db")
    }

    /// Makes the empty file first, since SQLite would let everyone read one that it made, and its logs too.
    pub fn create_database(&self) -> Result<()> {
        self.folder("")?;
        private_file().open(self.database()).with_context(|| format!("cannot create {}", self.database().display()))?;
        Ok(())
    }

    pub fn key_path(&self, workspace: WorkspaceId, key: PublicKey) -> PathBuf {
        self.root.join("keys").join(format!("{workspace}-{:.16}.pem", key.fingerprint().to_string()))
    }

    pub fn save_key(&self, workspace: WorkspaceId, key: &SigningKey) -> Result<()> {
        self.folder("keys")?;
        Pending::write_private(&self.key_path(workspace, key.public()), key.pem().as_bytes())
    }

    /// Moves the key out of use. It is kept, since a backup from before the rotation opens only with it.
    pub fn retire_key(&self, workspace: WorkspaceId, key: PublicKey) -> Result<()> {
        let path = self.key_path(workspace, key);
        match path.file_name().filter(|_| path.exists()) {
            Some(name) => Ok(fs::rename(&path, self.folder("retired-keys")?.join(name))?),
            None => Ok(()),
        }
    }

    /// Documents and framework files are kept under their hash.
    pub fn document_path(&self, workspace: WorkspaceId, hash: Digest) -> PathBuf {
        self.root.join("documents").join(format!("{workspace}-{hash}"))
    }

    pub fn save_document(&self, workspace: WorkspaceId, bytes: &[u8]) -> Result<Digest> {
        let hash = Digest::of(bytes);
        self.folder("documents")?;
        Pending::write_private(&self.document_path(workspace, hash), bytes).map(|()| hash)
    }

    /// Fails unless the file has its hash.
    pub fn document(&self, workspace: WorkspaceId, hash: Digest) -> Result<Vec<u8>> {
        let path = self.document_path(workspace, hash);
        let fault = |message| Err(Fault::new(Stage::Files, path.display(), message).into());
        match fs::read(&path) {
            Ok(bytes) if Digest::of(&bytes) == hash => Ok(bytes),
            Ok(_) => fault("is not the document that was sealed"),
            Err(error) if error.kind() == io::ErrorKind::NotFound => fault("is missing; upload the document again"),
            Err(error) => Err(error).with_context(|| format!("cannot read {}", path.display())),
        }
    }

    pub fn pack_path(&self, workspace: WorkspaceId, closing: u64) -> PathBuf {
        self.root.join("packs").join(format!("{workspace}-{closing}.zip"))
    }

    /// Starts a pack's file, with a scratch file beside it.
    pub fn begin_pack(&self, workspace: WorkspaceId, closing: u64) -> Result<(Pending, File)> {
        let folder = self.folder("packs")?;
        Ok((Pending::private(&self.pack_path(workspace, closing))?, tempfile::tempfile_in(folder)?))
    }

    /// The latest head that this folder has seen. It shows when the database has been rolled back.
    pub fn head(&self, workspace: WorkspaceId) -> Result<Option<Checkpoint>> {
        let path = self.head_path(workspace);
        match fs::read(&path) {
            Ok(text) => {
                Ok(serde_json::from_slice(&text).map_err(|error| Fault::new(Stage::History, path.display(), error))?)
            }
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
            Err(error) => Err(error).with_context(|| format!("cannot read {}", path.display())),
        }
    }

    /// Never moves the head back, though writers reach here in any order.
    pub(super) fn advance_head(&self, head: &Checkpoint) -> Result<()> {
        self.replace_head(head, |known| known.size < head.size)
    }

    /// Replaces the head if there is none, or if `may_replace` accepts the one that is there.
    pub(super) fn replace_head(&self, head: &Checkpoint, may_replace: impl Fn(&Checkpoint) -> bool) -> Result<()> {
        let lock = private_file().open(self.folder("heads")?.join("lock"))?;
        lock.lock()?;
        match self.head(head.workspace)?.is_none_or(|known| may_replace(&known)) {
            true => Pending::write_private(&self.head_path(head.workspace), &serde_json::to_vec(head)?),
            false => Ok(()),
        }
    }

    fn head_path(&self, workspace: WorkspaceId) -> PathBuf {
        self.root.join("heads").join(format!("{workspace}.json"))
    }

    pub(super) fn folder(&self, name: &str) -> Result<PathBuf> {
        let (folder, mut builder) = (self.root.join(name), DirBuilder::new());
        #[cfg(unix)]
        std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
        if !folder.is_dir() {
            builder.recursive(true).create(&folder).with_context(|| format!("cannot create {}", folder.display()))?;
            sync_folder(&folder.join(".."))?;
        }
        Ok(folder)
    }
}

/// A file under a temporary name. It takes its real name only when whole and on disk, and is deleted if dropped.
pub struct Pending {
    file: NamedTempFile,
    target: PathBuf,
}

impl Pending {
    /// Readable by its owner only, since a pack holds prompts and outputs.
    pub fn private(target: &Path) -> Result<Self> {
        let cannot_write = || format!("cannot write {}", target.display());
        anyhow::ensure!(!target.is_dir(), "{}: it is a folder", cannot_write());
        let folder = folder_of(target);
        remove_abandoned(folder);
        let file = tempfile::Builder::new().prefix(PENDING_PREFIX).suffix(PENDING_SUFFIX).tempfile_in(folder);
        // The error would name the temporary file, which means nothing to the user.
        let file = file.map_err(|error| io::Error::from(error.kind())).with_context(cannot_write)?;
        #[cfg(unix)]
        file.as_file().lock().with_context(cannot_write)?;
        Ok(Self { file, target: target.into() })
    }

    pub fn write_private(target: &Path, bytes: &[u8]) -> Result<()> {
        let pending = Self::private(target)?;
        pending.file().write_all(bytes).with_context(|| format!("cannot write {}", target.display()))?;
        pending.finish()
    }

    pub fn file(&self) -> &File {
        self.file.as_file()
    }

    pub fn finish(self) -> Result<()> {
        let finish = || {
            self.file.as_file().sync_all()?;
            self.file.persist(&self.target)?;
            sync_folder(folder_of(&self.target))
        };
        finish().with_context(|| format!("cannot write {}", self.target.display()))
    }
}

/// Deletes what a killed process left half written. A live writer holds a lock on its file, from before it writes.
fn remove_abandoned(folder: &Path) {
    let is_ours = |name: &str| name.starts_with(PENDING_PREFIX) && name.ends_with(PENDING_SUFFIX);
    let is_abandoned = |file: File| file.metadata().is_ok_and(|found| found.len() > 0) && file.try_lock().is_ok();
    for entry in folder.read_dir().into_iter().flatten().flatten().filter(|_| cfg!(unix)) {
        if is_ours(&entry.file_name().to_string_lossy()) && File::open(entry.path()).is_ok_and(is_abandoned) {
            // Another process may be tidying too.
            fs::remove_file(entry.path()).ok();
        }
    }
}

fn private_file() -> OpenOptions {
    let mut options = OpenOptions::new();
    options.write(true).create(true);
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    options
}

pub(super) fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

/// Makes a rename or a new name survive a power cut. Windows cannot open a folder, and does not need this.
pub(super) fn sync_folder(folder: &Path) -> io::Result<()> {
    if cfg!(unix) { File::open(folder)?.sync_all() } else { Ok(()) }
}

const PENDING_PREFIX: &str = ".tickmark-";
const PENDING_SUFFIX: &str = ".partial";
