//! The files beside the database: signing keys, heads, documents and issued packs. They are in the data folder, which
//! its owner alone may read. With a bucket, all but the keys are there, and the folder is only scratch space.

use std::{
    fs::{self, DirBuilder, File, OpenOptions},
    io::{self, Read, Seek, Write},
    path::{Path, PathBuf},
    sync::Arc,
};

use anyhow::{Context, Result};
use tempfile::NamedTempFile;

use super::{bucket::Bucket, known_heads::Remembered};
use crate::{
    digest::Digest,
    keys::{PublicKey, SigningKey},
    ledger::{
        WorkspaceId,
        audit::{Fault, Stage},
    },
};

#[derive(Clone)]
pub struct Files {
    root: PathBuf,
    pub(super) bucket: Option<Arc<Bucket>>,
    pub(super) remembered: Arc<Remembered>,
}

impl Files {
    pub fn new(root: PathBuf) -> Self {
        Self { root, bucket: None, remembered: Arc::default() }
    }

    pub fn with_bucket(self, url: &str) -> Result<Self> {
        let bucket = Bucket::open(url).with_context(|| format!("cannot open the bucket {url}"))?;
        Ok(Self { bucket: Some(Arc::new(bucket)), ..self })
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
        // Other nodes could not sign, and the key would be lost with this one.
        anyhow::ensure!(
            self.bucket.is_none(),
            "with a bucket, make the signing key yourself, and give it in AUDIT_ED25519_PRIVATE_KEY"
        );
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
    pub fn save_document(&self, workspace: WorkspaceId, bytes: &[u8]) -> Result<Digest> {
        let hash = Digest::of(bytes);
        self.write(&document_name(workspace, hash), bytes).map(|()| hash)
    }

    pub fn holds_document(&self, workspace: WorkspaceId, hash: Digest) -> Result<bool> {
        self.holds(&document_name(workspace, hash))
    }

    /// Fails unless the file has its hash.
    pub fn document(&self, workspace: WorkspaceId, hash: Digest) -> Result<Vec<u8>> {
        let name = document_name(workspace, hash);
        let fault = |message| Err(Fault::new(Stage::Files, self.place(&name), message).into());
        match self.read(&name)? {
            Some(bytes) if Digest::of(&bytes) == hash => Ok(bytes),
            Some(_) => fault("is not the document that was sealed"),
            None => fault("is missing; upload the document again"),
        }
    }

    /// Starts a pack's file, with a scratch file beside it.
    pub fn begin_pack(&self, workspace: WorkspaceId, closing: u64) -> Result<(Pending, File)> {
        let folder = self.folder("packs")?;
        Ok((Pending::private(&self.root.join(pack_name(workspace, closing)))?, tempfile::tempfile_in(folder)?))
    }

    /// Durable on return.
    pub fn keep_pack(&self, workspace: WorkspaceId, closing: u64, pack: Pending) -> Result<()> {
        if self.bucket.is_none() {
            return pack.finish();
        }
        pack.file().rewind()?;
        self.write(&pack_name(workspace, closing), pack.file())
    }

    pub fn holds_pack(&self, workspace: WorkspaceId, closing: u64) -> Result<bool> {
        self.holds(&pack_name(workspace, closing))
    }

    /// `None` if it is gone. A file that does not have the hash that it was issued with is never handed out.
    pub fn pack(&self, workspace: WorkspaceId, closing: u64, sha256: Digest) -> Result<Option<File>> {
        let name = pack_name(workspace, closing);
        let Some(mut file) = self.open(&name)? else { return Ok(None) };
        if Digest::of_stream(&file)? != sha256 {
            return Err(Fault::new(Stage::Files, self.place(&name), "is not the pack that was issued").into());
        }
        file.rewind()?;
        Ok(Some(file))
    }

    /// Where a file is, for messages.
    pub(super) fn place(&self, name: &str) -> String {
        let in_folder = || self.root.join(name).display().to_string();
        self.bucket.as_ref().map_or_else(in_folder, |bucket| format!("{}/{name}", bucket.url))
    }

    pub(super) fn holds(&self, name: &str) -> Result<bool> {
        match &self.bucket {
            Some(bucket) => Ok(bucket.size(name)?.is_some()),
            None => Ok(self.root.join(name).try_exists()?),
        }
    }

    pub(super) fn open(&self, name: &str) -> Result<Option<File>> {
        let open = || match &self.bucket {
            Some(bucket) => {
                let mut copy = tempfile::tempfile_in(self.folder("")?)?;
                let exists = bucket.download(name, &mut copy)?;
                copy.rewind()?;
                anyhow::Ok(exists.then_some(copy))
            }
            None => match File::open(self.root.join(name)) {
                Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
                file => Ok(Some(file?)),
            },
        };
        open().with_context(|| format!("cannot read {}", self.place(name)))
    }

    pub(super) fn read(&self, name: &str) -> Result<Option<Vec<u8>>> {
        let (Some(mut file), mut bytes) = (self.open(name)?, Vec::new()) else { return Ok(None) };
        file.read_to_end(&mut bytes).with_context(|| format!("cannot read {}", self.place(name)))?;
        Ok(Some(bytes))
    }

    /// Durable on return, and never seen half written.
    pub(super) fn write(&self, name: &str, mut content: impl Read) -> Result<()> {
        let cannot_write = || format!("cannot write {}", self.place(name));
        if let Some(bucket) = &self.bucket {
            return bucket.upload(name, content).with_context(cannot_write);
        }
        self.folder(name.rsplit_once('/').map_or("", |(folder, _)| folder))?;
        let pending = Pending::private(&self.root.join(name))?;
        io::copy(&mut content, &mut pending.file()).with_context(cannot_write)?;
        pending.finish()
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
        Self::holding(target, bytes)?.finish()
    }

    pub(super) fn holding(target: &Path, bytes: &[u8]) -> Result<Self> {
        let pending = Self::private(target)?;
        pending.file().write_all(bytes).with_context(|| format!("cannot write {}", target.display()))?;
        Ok(pending)
    }

    pub fn file(&self) -> &File {
        self.file.as_file()
    }

    /// For reading from the start, with a position of its own.
    pub fn reopen(&self) -> io::Result<File> {
        self.file.reopen()
    }

    pub fn finish(self) -> Result<()> {
        let target = self.target.clone();
        self.rename()?;
        sync_folder(folder_of(&target)).with_context(|| format!("cannot write {}", target.display()))
    }

    /// Like `finish`, but after a power cut the name may still be the old file's.
    pub(super) fn rename(self) -> Result<()> {
        let renamed = self.file.as_file().sync_all().and_then(|()| Ok(self.file.persist(&self.target)?));
        renamed.map(drop).with_context(|| format!("cannot write {}", self.target.display()))
    }
}

fn document_name(workspace: WorkspaceId, hash: Digest) -> String {
    format!("documents/{workspace}-{hash}")
}

fn pack_name(workspace: WorkspaceId, closing: u64) -> String {
    format!("packs/{workspace}-{closing}.zip")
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

pub(super) fn private_file() -> OpenOptions {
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
