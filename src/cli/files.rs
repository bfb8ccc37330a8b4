//! The files that a command line names: reading the small ones, and checking where output may go.

use std::{
    fs::{self, File},
    io::{Read, Write},
    path::Path,
};

use anyhow::{Context, Result, bail, ensure};

use crate::{
    digest::Digest,
    input,
    keys::{TrustedKey, parse_trust_file},
    sheet::MAX_FILE_BYTES,
};

pub fn read_text(path: &Path) -> Result<String> {
    ensure!(!path.is_dir(), "cannot read {}: it is a folder; name the file in it", path.display());
    input::read_text(path).with_context(|| format!("cannot read {}", path.display()))
}

pub fn read_keys(path: &Path) -> Result<Vec<TrustedKey>> {
    ensure!(!is_fingerprint(path), "{} is a fingerprint, not a key file; {FINGERPRINT_USE}", path.display());
    ensure!(!has_ending(path, "pdf"), "{} is a PDF, not a key file; {FINGERPRINT_USE}", path.display());
    let text = read_text(path)?;
    ensure!(
        Digest::from_typed(&text).is_none(),
        "{} holds a fingerprint, not a key; {FINGERPRINT_USE}",
        path.display()
    );
    parse_trust_file(&text).with_context(|| path.display().to_string())
}

/// Whether a fingerprint was typed where a file's name belongs.
pub fn is_fingerprint(path: &Path) -> bool {
    path.to_str().and_then(Digest::from_typed).is_some() && !path.exists()
}

/// Reads one byte past the limit at most, which is enough for the sheet to be refused.
pub fn read_sheet(path: &Path) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    let read = File::open(path).and_then(|file| {
        // Growing by doubling would take three times the limit to find that a file is past it.
        bytes.reserve_exact(file.metadata()?.len().min(MAX_FILE_BYTES + 1) as usize);
        file.take(MAX_FILE_BYTES + 1).read_to_end(&mut bytes)
    });
    read.with_context(|| format!("cannot read {}", path.display()))?;
    Ok(bytes)
}

/// Checks, before any work, that a new file in the format of `ending` can go to `path`.
pub fn check_new(path: &Path, ending: &str) -> Result<()> {
    check_output(path, ending, |_| false)
}

/// Like [`check_new`], but a file may be there already if it `is_replaceable`.
pub fn check_output(path: &Path, ending: &str, is_replaceable: fn(&Path) -> bool) -> Result<()> {
    const FORMATS: [&str; 8] = ["csv", "docx", "html", "ods", "pdf", "xls", "xlsx", "zip"];
    let name = path.display();
    ensure!(!path.is_dir(), "cannot write {name}: it is a folder; name a .{ending} file in it");
    if FORMATS.iter().any(|format| *format != ending && has_ending(path, format)) {
        bail!("{name} would not open under that name; end it in .{ending}");
    }
    check_folder_of(path)?;
    let is_in_use = path.metadata().is_ok_and(|found| !(found.is_file() && is_replaceable(path)));
    ensure!(!is_in_use, "{name} already exists, and may hold your notes or evidence; choose another name");
    Ok(())
}

pub fn check_folder_of(path: &Path) -> Result<()> {
    match path.parent().filter(|folder| !folder.as_os_str().is_empty() && !folder.is_dir()) {
        Some(folder) => {
            bail!("cannot write {}: there is no folder {}; make it first", path.display(), folder.display())
        }
        None => Ok(()),
    }
}

pub fn has_ending(path: &Path, ending: &str) -> bool {
    path.extension().is_some_and(|found| found.eq_ignore_ascii_case(ending))
}

pub fn is_new_or_empty(folder: &Path) -> bool {
    !folder.exists() || folder.read_dir().is_ok_and(|mut entries| entries.next().is_none())
}

/// Readable by its owner only, since it may hold prompts and outputs.
pub fn write_new(path: &Path, bytes: &[u8]) -> Result<()> {
    let mut options = fs::OpenOptions::new();
    options.write(true).create_new(true);
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    let written = options.open(path).and_then(|mut file| file.write_all(bytes));
    written.with_context(|| format!("cannot write {}", path.display()))
}

pub const FINGERPRINT_USE: &str = "the fingerprint of a pack's signer goes after --fingerprint";
