//! A pack's files as they were handed over: a ZIP, or the folder that it was unpacked into. Nothing here is trusted.

use std::{
    collections::{BTreeMap, HashSet},
    fs::File,
    io::{self, BufReader, Read, Seek, SeekFrom},
    path::{Path, PathBuf},
    sync::{Arc, Mutex},
};

use walkdir::WalkDir;
use zip::{ZipArchive, read::Config, result::ZipError, unstable::read::ZipIterable};

use super::layout;
use crate::ledger::audit::{Fault, Halt, Stage};

pub struct Container {
    holder: Holder,
    /// Each file's declared size, by its path within the pack.
    pub(super) sizes: BTreeMap<String, u64>,
}

enum Holder {
    /// The pack may sit in one top folder, as it does when it is unpacked and zipped again.
    Zip {
        archive: ZipArchive<SharedFile>,
        folder: String,
    },
    Folder(PathBuf),
}

/// Whether a ZIP or folder is, or once was, a pack. One stripped of its signature must still fail as a pack, and
/// not pass as a heap of records.
pub fn is_pack(path: &Path) -> bool {
    let is_telling = |name: &str| {
        let inner = name.split_once('/').map_or("", |(_, inner)| inner);
        [name, inner].into_iter().any(|name| TELLING_NAMES.contains(&name) || layout::parse_shard(name).is_some())
    };
    if path.is_dir() {
        let holds_shard = |folder: &str| {
            let mut files = path.join(folder).read_dir().into_iter().flatten().flatten().take(MAX_GLANCES);
            files.any(|file| is_telling(&format!("{folder}/{}", file.file_name().to_string_lossy())))
        };
        return TELLING_NAMES.iter().any(|name| path.join(name).exists())
            || ["ledger", "records"].into_iter().any(holds_shard);
    }
    // Opening a pipe to look would use up its content.
    let Some(mut file) = path.is_file().then(|| File::open(path).ok()).flatten() else { return false };
    let mut start = [0; 4];
    file.read_exact(&mut start).is_ok()
        && crate::input::is_zip(&start)
        && zip_names(file).is_ok_and(|mut names| names.any(|name| is_telling(&name)))
}

impl Container {
    pub fn open(path: &Path) -> Result<Self, Halt> {
        if !path.is_dir() {
            return Self::from_zip(File::open(path)?);
        }
        let mut sizes = BTreeMap::new();
        for entry in
            WalkDir::new(path).into_iter().filter(|entry| !entry.as_ref().is_ok_and(|entry| entry.file_type().is_dir()))
        {
            let entry = entry.map_err(io::Error::from)?;
            let parts = entry.path().strip_prefix(path).unwrap_or(entry.path()).iter();
            let name = parts.map(|part| part.to_string_lossy()).collect::<Vec<_>>().join("/");
            if !entry.file_type().is_file() {
                return Err(Fault::new(Stage::Files, name, "is not an ordinary file").into());
            }
            sizes.insert(name, entry.metadata().map_err(io::Error::from)?.len());
        }
        Ok(Self { holder: Holder::Folder(path.into()), sizes })
    }

    pub fn from_zip(file: File) -> Result<Self, Halt> {
        let damaged = |error: ZipError| Fault::new(Stage::Files, "the ZIP", format!("is damaged: {error}"));
        let file = SharedFile { file: Arc::new(Mutex::new(file)), position: 0 };
        let mut archive = ZipArchive::new(file.clone()).map_err(damaged)?;
        crate::input::check_member_count(file.clone()).map_err(damaged)?;
        if archive.has_duplicate_names() {
            let mut seen = HashSet::new();
            let repeated = zip_names(file).map_err(damaged)?.find(|name| !seen.insert(name.clone()));
            return Err(Fault::new(Stage::Files, repeated.unwrap_or_default(), "is in the ZIP twice").into());
        }
        // Otherwise another unzip tool could show the auditor files that were not the ones checked.
        archive.validate_header_consistency().map_err(damaged)?;

        let mut sizes = BTreeMap::new();
        for index in 0..archive.len() {
            let member = archive.by_index_data(index).map_err(damaged)?;
            let name = String::from_utf8_lossy(member.name_raw()).into_owned();
            if member.is_symlink() {
                return Err(Fault::new(Stage::Files, name, "is not an ordinary file").into());
            }
            if !name.ends_with('/') || member.size() > 0 {
                sizes.insert(name, member.size());
            }
        }
        let top = sizes.keys().find_map(|name| name.strip_suffix(layout::SUMS)).unwrap_or_default().to_owned();
        let is_wrapped = top.ends_with('/') && sizes.keys().all(|name| name.starts_with(&top));
        let folder = if is_wrapped { top } else { String::new() };
        let sizes = sizes.into_iter().map(|(name, size)| (name[folder.len()..].to_owned(), size)).collect();
        Ok(Self { holder: Holder::Zip { archive, folder }, sizes })
    }

    /// What its files declare. None can expand past that.
    pub fn unpacked_bytes(&self) -> u64 {
        self.sizes.values().copied().fold(0, u64::saturating_add)
    }

    /// Lends a file's content to `read`. Threads may call this at once.
    pub(super) fn read<T>(&self, name: &str, read: impl FnOnce(&mut dyn Read) -> io::Result<T>) -> Result<T, Halt> {
        let Some(&size) = self.sizes.get(name) else { return Err(Fault::new(Stage::Files, name, "is missing").into()) };
        match &self.holder {
            Holder::Folder(folder) => Ok(read(&mut File::open(folder.join(name))?.take(size))?),
            Holder::Zip { archive, folder } => {
                let mut archive = archive.clone();
                // The zip crate fails a member that expands past its declared size.
                let member = archive.by_name(&format!("{folder}{name}")).map_err(io::Error::from);
                member.and_then(|mut member| read(&mut member)).map_err(|error| match error.raw_os_error() {
                    Some(_) => error.into(),
                    None => Fault::new(Stage::Files, name, format!("is damaged: {error}")).into(),
                })
            }
        }
    }

    pub(super) fn read_all(&self, name: &str, limit: usize) -> Result<Vec<u8>, Halt> {
        let size = self.sizes.get(name).copied().unwrap_or_default();
        if size > limit as u64 {
            return Err(
                Fault::new(Stage::Files, name, format!("is larger than the limit of {} MiB", limit >> 20)).into()
            );
        }
        let mut bytes = Vec::with_capacity(size as usize);
        self.read(name, |reader| reader.read_to_end(&mut bytes))?;
        Ok(bytes)
    }
}

/// Every name in the directory, repeats included.
fn zip_names(file: impl Read + Seek) -> Result<impl Iterator<Item = String>, ZipError> {
    let mut archive = ZipIterable::try_new(BufReader::new(file), Config::default())?;
    let members = archive.files()?.map_while(Result::ok).take(MAX_GLANCES);
    Ok(members.map(|member| String::from_utf8_lossy(member.name_raw()).into_owned()).collect::<Vec<_>>().into_iter())
}

/// One open file, with a position for each clone, so that every thread reads the same file.
#[derive(Clone)]
struct SharedFile {
    file: Arc<Mutex<File>>,
    position: u64,
}

impl SharedFile {
    fn with<T>(&mut self, act: impl FnOnce(&mut File) -> io::Result<T>) -> io::Result<T> {
        let mut file = self.file.lock().expect("file calls do not panic");
        file.seek(SeekFrom::Start(self.position))?;
        let result = act(&mut file)?;
        self.position = file.stream_position()?;
        Ok(result)
    }
}

impl Read for SharedFile {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.with(|file| file.read(buffer))
    }
}

impl Seek for SharedFile {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        self.with(|file| file.seek(to))
    }
}

/// `SHA256SUMS` and `manifest.json` are left out, since people's own folders have those too.
const TELLING_NAMES: [&str; 3] = [layout::CONTROLS, layout::SIGNER, "population.csv"];
/// More names than any pack has. A ZIP of a million records need not be listed to tell that it is none.
const MAX_GLANCES: usize = 100_000;
