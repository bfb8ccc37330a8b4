//! Finds the JSON texts in what people hand over: files, folders, JSON Lines, arrays, ZIP files and streams.

mod marks;
mod split;

use std::{
    ffi::OsStr,
    fmt,
    fs::File,
    io::{self, BufRead, BufReader, Read, Seek},
    path::Path,
    sync::Arc,
};

use encoding_rs_io::DecodeReaderBytesBuilder;
use split::{Piece, Splitter};
use tempfile::NamedTempFile;
use walkdir::WalkDir;
use zip::{ZipReadOptions, read::Config, result::ZipError, unstable::read::ZipIterable};

use crate::{
    canonical::{Cause, Json, ParseError},
    record::{NotARecord, Record},
};

/// One thing found, and where.
pub struct Found {
    pub place: Place,
    pub content: Result<Vec<u8>, Unreadable>,
}

impl Found {
    pub fn size(&self) -> usize {
        self.content.as_ref().map_or(0, Vec::len)
    }

    /// Reads the text as a record and lends it to `examine`.
    pub fn examine<T>(self, examine: impl FnOnce(&Json<'_>, &Record<'_>) -> T) -> (Place, Result<T, Unreadable>) {
        let mut place = self.place;
        let result = self.content.and_then(|text| {
            let json = Json::parse(&text).map_err(|error| place.move_to(&error))?;
            Ok(examine(&json, &Record::read(&json)?))
        });
        (place, result)
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Place {
    pub file: Arc<str>,
    /// From 1. `None` for the file as a whole.
    pub line: Option<u64>,
    /// The position within a JSON array, from 1, since an array may be all on one line.
    pub item: Option<u64>,
}

impl Place {
    pub fn whole(file: &str) -> Self {
        Self { file: file.into(), line: None, item: None }
    }

    fn move_to(&mut self, error: &ParseError) -> Unreadable {
        self.line = self.line.map(|line| line + error.line - 1);
        Unreadable::Json(error.cause)
    }
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.file)?;
        self.line.map_or(Ok(()), |line| write!(f, ":{line}"))?;
        self.item.map_or(Ok(()), |item| write!(f, " (item {item})"))
    }
}

#[derive(Debug, thiserror::Error)]
pub enum Unreadable {
    #[error("cannot be opened: {0}")]
    CannotOpen(io::Error),
    #[error("cannot be read to its end: {0}; it may have been cut short on the way, so get it again")]
    Damaged(io::Error),
    #[error("the file is empty")]
    Empty,
    #[error("a ZIP inside a ZIP; unpack the outer one first")]
    NestedZip,
    #[error("an evidence pack, not records; check it with `tickmark verify`")]
    Pack,
    #[error(transparent)]
    Json(Cause),
    #[error(transparent)]
    NotARecord(#[from] NotARecord),
    /// Met in a folder or ZIP. This alone is no failure.
    #[error("skipped, since it is not named .json, .jsonl, .ndjson or .zip")]
    OtherFile,
}

/// Receives what is found. An error from it ends the search.
pub trait Sink<E> {
    fn take(&mut self, found: Found) -> Result<(), E>;

    /// Offered each folder and ZIP before it is searched. Returns whether it dealt with it as a whole.
    fn take_whole(&mut self, name: &str, path: &Path) -> Result<bool, E>;
}

/// Reads a file, or every record file below a folder in the order of their names. `-` is standard input.
pub fn read_path<E>(path: &Path, sink: &mut dyn Sink<E>) -> Result<(), E> {
    if path == Path::new("-") {
        return read_stream("standard input", io::stdin().lock(), sink);
    }
    if !path.is_dir() {
        return read_file(&path.to_string_lossy(), path, sink);
    }
    let walk = WalkDir::new(path).follow_links(true).sort_by(|a, b| a.file_name().cmp(b.file_name()));
    let mut walk = walk.into_iter().filter_entry(|entry| entry.depth() == 0 || !is_clutter(entry.file_name()));
    while let Some(entry) = walk.next() {
        let found = entry.as_ref().map_or_else(|error| error.path().unwrap_or(path), |entry| entry.path());
        let name = found.to_string_lossy().into_owned();
        match entry {
            Ok(entry) if entry.file_type().is_dir() => {
                if sink.take_whole(&name, entry.path())? {
                    walk.skip_current_dir();
                }
            }
            Ok(entry) if entry.file_type().is_file() && is_record_file(entry.path()) => {
                read_file(&name, entry.path(), sink)?
            }
            Ok(_) => refuse(&name, Unreadable::OtherFile, sink)?,
            Err(error) => refuse(&name, Unreadable::CannotOpen(error.into()), sink)?,
        }
    }
    Ok(())
}

/// Reads the file at `path`, and calls it `name`.
pub fn read_file<E>(name: &str, path: &Path, sink: &mut dyn Sink<E>) -> Result<(), E> {
    let mut reader = match File::open(path) {
        Ok(file) => BufReader::new(file),
        Err(error) => return refuse(name, Unreadable::CannotOpen(error), sink),
    };
    // A pipe cannot seek, so it is read as a stream even if it holds a ZIP.
    match reader.fill_buf().is_ok_and(is_zip) && reader.stream_position().is_ok() {
        true if sink.take_whole(name, path)? => Ok(()),
        true => read_zip(name, reader.get_ref(), sink),
        false => read_stream(name, reader, sink),
    }
}

/// Reads a small text file, such as a key or a framework, in any encoding that a byte order mark announces.
pub fn read_text(path: &Path) -> io::Result<String> {
    const LONGEST: u64 = 16 << 20;
    let mut text = String::new();
    decoded(File::open(path)?).take(LONGEST + 1).read_to_string(&mut text)?;
    match text.len() as u64 > LONGEST {
        true => Err(io::Error::other(format!("larger than the limit of {} MiB", LONGEST >> 20))),
        false => Ok(text),
    }
}

pub fn is_zip(start: &[u8]) -> bool {
    start.starts_with(b"PK\x03\x04") || start.starts_with(b"PK\x05\x06")
}

/// Fails if a ZIP's directory goes on past the members that it counts. Some tools would show those, unchecked.
pub fn check_member_count(zip: impl Read + Seek) -> Result<(), ZipError> {
    let mut archive = ZipIterable::try_new(BufReader::new(zip), Config::default())?;
    let (members, mut next) = (archive.files()?, [0; 4]);
    // The zip crate does not look for the directory of a ZIP that counts nothing, but a member would be at the start.
    if members.is_empty() {
        members.reader_mut().rewind()?;
    }
    let first = members
        .try_fold(None, |first, member| member.map(|member| first.into_iter().chain([member.header_start()]).min()))?;
    // A ZIP that was cut short has lost its directory, and one inside it, such as a workbook, would be read in its place.
    if first.is_some_and(|offset| offset > 0) {
        return Err(ZipError::InvalidArchive("it is cut short, or its first member is not in its directory".into()));
    }
    members.reader_mut().read_exact(&mut next)?;
    match &next {
        b"PK\x01\x02" | b"PK\x03\x04" => Err(ZipError::InvalidArchive("it lists more members than it counts".into())),
        _ => Ok(()),
    }
}

/// A ZIP must be spooled first, since its directory is at its end.
pub fn read_stream<E>(name: &str, mut stream: impl BufRead, sink: &mut dyn Sink<E>) -> Result<(), E> {
    if !stream.fill_buf().is_ok_and(is_zip) {
        return read_json(name, stream, sink);
    }
    match NamedTempFile::new().and_then(|mut spool| io::copy(&mut stream, &mut spool).map(|_| spool)) {
        Ok(spool) => read_file(name, spool.path(), sink),
        Err(error) => refuse(name, Unreadable::CannotOpen(error), sink),
    }
}

/// Walks the directory without loading it, so memory stays flat and members that share a name are all read.
fn read_zip<E>(name: &str, mut file: &File, sink: &mut dyn Sink<E>) -> Result<(), E> {
    let damaged = |error: ZipError| Unreadable::Damaged(error.into());
    let mut archive = match check_member_count(file).and_then(|()| ZipIterable::try_new(file, Config::default())) {
        Ok(archive) => archive,
        Err(error) => return refuse(name, damaged(error), sink),
    };
    let members = match archive.files() {
        Ok(members) => members,
        Err(error) => return refuse(name, damaged(error), sink),
    };
    for member in members {
        let member = match member {
            Ok(member) => member,
            Err(error) => return refuse(name, damaged(error), sink),
        };
        let inner = String::from_utf8_lossy(member.name_raw()).replace('\\', "/");
        let full_name = format!("{name}/{inner}");
        if member.is_dir() || Path::new(&inner).iter().any(|part| part != "." && is_clutter(part)) {
            continue;
        }
        if !is_record_file(Path::new(&inner)) {
            refuse(&full_name, Unreadable::OtherFile, sink)?;
            continue;
        }
        // The zip crate fails a member that expands past its declared size.
        match member.with_reader(&mut file, ZipReadOptions::new()).map(BufReader::new) {
            Ok(mut reader) => match reader.fill_buf().map(is_zip) {
                Ok(true) => refuse(&full_name, Unreadable::NestedZip, sink)?,
                Ok(false) => read_json(&full_name, reader, sink)?,
                Err(error) => refuse(&full_name, Unreadable::Damaged(error), sink)?,
            },
            Err(error) => refuse(&full_name, damaged(error), sink)?,
        }
    }
    Ok(())
}

/// Reads a stream that holds JSON, and calls it `name`.
pub fn read_json<E>(name: &str, reader: impl Read, sink: &mut dyn Sink<E>) -> Result<(), E> {
    let (file, mut splitter) = (Arc::<str>::from(name), Splitter::new(decoded(reader)));
    loop {
        match splitter.next() {
            Ok(Some(Piece { line, item, text })) => {
                let place = Place { file: file.clone(), line: Some(line), item };
                sink.take(Found { place, content: text.map_err(Unreadable::Json) })?;
            }
            Ok(None) if splitter.was_blank() => return refuse(name, Unreadable::Empty, sink),
            Ok(None) => return Ok(()),
            Err(error) => return refuse(name, Unreadable::Damaged(error), sink),
        }
    }
}

fn refuse<E>(name: &str, cause: Unreadable, sink: &mut dyn Sink<E>) -> Result<(), E> {
    sink.take(Found { place: Place::whole(name), content: Err(cause) })
}

/// Bytes that are not UTF-8 pass through, so that they are refused and not quietly replaced.
fn decoded(reader: impl Read) -> impl Read {
    DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(reader)
}

fn is_record_file(path: &Path) -> bool {
    let extension = path.extension().unwrap_or_default();
    ["json", "jsonl", "ndjson", "zip"].iter().any(|known| extension.eq_ignore_ascii_case(known))
}

/// What macOS and git leave among people's files.
fn is_clutter(name: &OsStr) -> bool {
    name.as_encoded_bytes().starts_with(b"._") || ["__MACOSX", ".DS_Store", ".git"].iter().any(|known| name == *known)
}
