//! Streams a pack into a ZIP. Nothing is signed until what was written has been audited against the signed head.

use std::{
    collections::{BTreeMap, HashMap},
    fs::File,
    io::{self, BufWriter, Read, Seek, SeekFrom, Write},
    sync::Mutex,
};

use chrono::{Datelike, Timelike};
use zip::{CompressionMethod, ZipWriter, write::SimpleFileOptions};

use super::{
    EntrySource, Summary,
    derive::{Derivation, Terms},
    export::Export,
    layout,
    manifest::{ControlsFile, pretty},
    member::{Member, PERMISSIONS},
    population::RowSink,
    stamps,
};
use crate::{
    controls::Framework,
    digest::{Digest, Hasher},
    keys::SigningKey,
    ledger::{
        Checkpoint, Scope, SeqSet,
        audit::{Audited, Fault, Halt, Part, Recheck, Shard, Shards, Span, Stage},
    },
    parallel::pipeline,
    timestamp::Timestamp,
};

/// The files of a pack that are for people. They are signed, but a verifier does not recompute them.
pub struct Documents {
    pub readme: String,
    pub pdf: Vec<u8>,
    pub html: String,
    pub workbook: Vec<u8>,
    pub oscal: Vec<u8>,
    pub oscal_plan: Vec<u8>,
}

/// What to write. The ledger's last entry under `checkpoints` must be the pack's closing entry.
pub struct Order<'a> {
    pub scope: Scope,
    pub checkpoints: Vec<Checkpoint>,
    pub frameworks: Vec<Framework>,
    pub as_at: Timestamp,
    pub key: &'a SigningKey,
}

/// On an error `out` may still look like a ZIP, so write to a temporary name. `spool` is an empty scratch file.
/// `progress` is told how many entries have been written.
pub fn write(
    source: &impl EntrySource,
    order: Order<'_>,
    (out, spool): (&File, File),
    render: impl FnOnce(&Summary) -> anyhow::Result<Documents>,
    progress: &dyn Fn(u64),
) -> Result<Summary, Halt> {
    let Order { scope, checkpoints, frameworks, as_at, key } = order;
    let mut archive = Archive::new(out, as_at);
    let mut spool = Spool { file: Mutex::new(spool), spans: Vec::new(), places: HashMap::new() };
    let size = checkpoints.last().map_or(0, |last| last.size);
    archive.erased = source.erased(size)?.into_iter().collect();
    let erased = archive.erased.clone();
    pipeline(
        |feed| {
            Export::plan(source, &scope, size, |export| {
                let bytes = export.span.bytes;
                feed(export, bytes)
            })
        },
        |export| {
            // Withheld texts are read too, since the pack says that they are still held.
            let (span, mut shard) = (export.span, export.load(source, Part::Texts, &erased)?);
            shard.texts.truncate(if scope.has_texts() { usize::MAX } else { 0 });
            compress(span, shard)
        },
        |compressed| {
            let Compressed { span, shard, files } = compressed?;
            files.into_iter().try_for_each(|file| archive.add_member(file))?;
            progress(span.last + 1);
            Ok(spool.push(span, &shard)?)
        },
    )?;

    let mut stamps = BTreeMap::new();
    for checkpoint in &checkpoints {
        if let Some((token, time)) = stamps::stored(source, checkpoint)? {
            stamps.insert(checkpoint.size, time);
            archive.add(&layout::stamp(checkpoint.size), &token)?;
        }
    }
    let derivation = Derivation { shards: &spool, checkpoints, stamps, frameworks, recheck: Recheck::No, kept: None };
    let (summary, _) = derivation.run(Terms::read(&spool)?, &mut archive)?;
    archive.end_population()?;

    let documents = render(&summary)?;
    for (name, framework) in summary.framework_files() {
        archive.add(&name, framework.text.as_bytes())?;
    }
    for (name, hash) in summary.document_files() {
        archive.add(&name, &source.document(hash)?)?;
    }
    archive.add(layout::MANIFEST, &pretty(&summary.manifest))?;
    archive.add(layout::CONTROLS, &pretty(&ControlsFile { controls: &summary.controls }))?;
    archive.add(layout::SIGNER, key.public().pem().as_bytes())?;
    archive.add(layout::README, documents.readme.as_bytes())?;
    archive.add(layout::REPORT, &documents.pdf)?;
    archive.add(layout::INDEX, documents.html.as_bytes())?;
    archive.add(layout::WORKBOOK, &documents.workbook)?;
    archive.add(layout::OSCAL, &documents.oscal)?;
    archive.add(layout::OSCAL_PLAN, &documents.oscal_plan)?;
    archive.sign(key)?;
    Ok(summary)
}

struct Compressed {
    span: Span,
    /// Without its texts.
    shard: Shard,
    files: Vec<Member>,
}

fn compress(span: Span, shard: Shard) -> Result<Compressed, Halt> {
    let prepare = |part| Member::new(layout::shard(&span, part), shard.part(part));
    let files = layout::PARTS.into_iter().filter(|part| !shard.part(*part).is_empty()).map(prepare);
    let files = files.collect::<io::Result<_>>()?;
    Ok(Compressed { span, shard: Shard { texts: Vec::new(), ..shard }, files })
}

struct Archive<'a> {
    zip: ZipWriter<BufWriter<&'a File>>,
    modified: zip::DateTime,
    sums: BTreeMap<String, Digest>,
    /// The records whose texts were left out, on the word of the store's index.
    erased: SeqSet,
    /// The part of the population that is being written, its hash so far, and its rows not yet passed on.
    population: Option<(u64, Hasher, Vec<u8>)>,
}

impl<'a> Archive<'a> {
    fn new(out: &'a File, as_at: Timestamp) -> Self {
        let time = as_at.utc();
        let [month, day, hour, minute] = [time.month(), time.day(), time.hour(), time.minute()].map(|part| part as u8);
        let modified = zip::DateTime::from_date_and_time(time.year() as u16, month, day, hour, minute, 0);
        Self {
            zip: ZipWriter::new(BufWriter::with_capacity(1 << 20, out)),
            modified: modified.unwrap_or_default(),
            sums: BTreeMap::new(),
            erased: SeqSet::default(),
            population: None,
        }
    }

    fn add(&mut self, name: &str, bytes: &[u8]) -> io::Result<()> {
        self.add_member(Member::new(name.into(), bytes)?)
    }

    fn add_member(&mut self, member: Member) -> io::Result<()> {
        member.add_to(&mut self.zip, self.modified)?;
        self.sums.insert(member.name, member.hash);
        Ok(())
    }

    fn end_population(&mut self) -> io::Result<()> {
        if let Some((part, hasher, pending)) = self.population.take() {
            self.zip.write_all(&pending)?;
            self.sums.insert(layout::population(part), hasher.finish());
        }
        Ok(())
    }

    fn sign(mut self, key: &SigningKey) -> io::Result<()> {
        let sums: String = self.sums.iter().map(|(name, hash)| format!("{hash}  {name}\n")).collect();
        self.add(layout::SUMS, sums.as_bytes())?;
        self.add(layout::SIGNATURE, &key.sign(sums.as_bytes()).0)?;
        self.zip.finish()?.flush()
    }
}

impl RowSink for Archive<'_> {
    fn record(&mut self, record: &Audited<'_>) -> Result<(), Halt> {
        match record.erased.is_some() == self.erased.contains(record.header.seq) {
            true => Ok(()),
            false => {
                Err(Fault::at_entry(Stage::Index, record.header.seq, "the index and the ledger differ on its erasure")
                    .into())
            }
        }
    }

    fn line(&mut self, part: u64, line: &[u8]) -> Result<(), Halt> {
        if self.population.as_ref().is_none_or(|(open, ..)| *open != part) {
            self.end_population()?;
            let options = SimpleFileOptions::default()
                .compression_method(CompressionMethod::Deflated)
                .compression_level(Some(STREAMING_LEVEL))
                .last_modified_time(self.modified)
                .unix_permissions(PERMISSIONS);
            self.zip.start_file(layout::population(part), options).map_err(io::Error::from)?;
        }
        let (_, hasher, pending) = self.population.get_or_insert_with(|| (part, Hasher::default(), Vec::new()));
        hasher.update(line);
        pending.extend_from_slice(line);
        if pending.len() > 64 << 10 {
            self.zip.write_all(pending)?;
            pending.clear();
        }
        Ok(())
    }
}

/// The headers and facts exactly as they went into the ZIP, which cannot be read back while it is being written.
struct Spool {
    file: Mutex<File>,
    spans: Vec<Span>,
    /// By a span's first entry: its offset, and the lengths of its headers and facts.
    places: HashMap<u64, (u64, [usize; 2])>,
}

impl Spool {
    fn push(&mut self, span: Span, shard: &Shard) -> io::Result<()> {
        let file = self.file.get_mut().expect("no reader has run yet");
        let lengths = [shard.headers.len(), shard.facts.len()];
        self.places.insert(span.first, (file.stream_position()?, lengths));
        self.spans.push(Span { bytes: lengths.iter().sum(), ..span });
        file.write_all(&shard.headers)?;
        file.write_all(&shard.facts)
    }
}

impl Shards for Spool {
    fn spans(&self) -> &[Span] {
        &self.spans
    }

    fn load(&self, span: &Span, _: Part) -> Result<Shard, Halt> {
        let (offset, lengths) = self.places[&span.first];
        let [mut headers, mut facts] = lengths.map(|length| vec![0; length]);
        let mut file = self.file.lock().expect("reading cannot panic");
        file.seek(SeekFrom::Start(offset))?;
        file.read_exact(&mut headers)?;
        file.read_exact(&mut facts)?;
        Ok(Shard { headers, facts, texts: Vec::new() })
    }
}

/// The population is too large to hold whole, and is compressed on the thread that derives it.
const STREAMING_LEVEL: i64 = 1;
