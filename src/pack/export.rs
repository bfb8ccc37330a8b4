//! Cuts a stored ledger into shards that hold exactly what a scope discloses.

use crate::{
    digest::Digest,
    ledger::{
        Disclosure, Entry, Header, Scope, SeqSet,
        audit::{Fault, Halt, Part, Shard, Shards, Span, Stage},
    },
};

/// Where entries are stored.
pub trait EntrySource: Sync {
    /// The next headers from `from`, below `until`, each with the size of its facts and text. Empty at the end.
    fn headers(&self, from: u64, until: u64) -> anyhow::Result<Vec<(String, usize)>>;

    /// Those of these entries that exist, in order.
    fn entries(&self, seqs: &[u64], with_texts: bool) -> anyhow::Result<Vec<StoredEntry>>;

    /// The records whose texts the first `size` entries erase.
    fn erased(&self, size: u64) -> anyhow::Result<Vec<u64>>;

    /// The time-stamp token for the checkpoint of this size.
    fn stamp(&self, size: u64) -> anyhow::Result<Option<Vec<u8>>>;

    /// Fails unless the file has this hash.
    fn document(&self, hash: Digest) -> anyhow::Result<Vec<u8>>;

    /// Appends a record's text, from the form in which it is stored.
    fn unpack_text(&self, stored: &[u8], out: &mut Vec<u8>) -> std::io::Result<()>;
}

pub struct StoredEntry {
    pub seq: u64,
    pub facts: Vec<u8>,
    pub text: Option<Vec<u8>>,
}

/// One shard's headers, and which of its entries to load.
pub struct Export {
    pub span: Span,
    headers: Vec<u8>,
    disclosed: Vec<u64>,
}

impl Export {
    /// Passes over the headers of entries `0..size`, and yields each shard as it fills.
    pub fn plan(
        source: &impl EntrySource,
        scope: &Scope,
        size: u64,
        mut take: impl FnMut(Self) -> Result<(), Halt>,
    ) -> Result<(), Halt> {
        let (mut disclosure, mut export, mut seq) = (Disclosure::new(scope), Self::empty(0), 0);
        while seq < size {
            let page = source.headers(seq, size)?;
            if page.is_empty() {
                return Err(missing(seq, size));
            }
            for (text, bytes) in page {
                let header = Header::parse_again(text.as_bytes());
                let header = header.map_err(|error| Fault::at_entry(Stage::Ledger, seq, error))?;
                if header.seq != seq {
                    return Err(missing(seq, header.seq.clamp(seq + 1, size)));
                }
                export.push_header(&text);
                export.span = Span { last: seq, bytes: export.span.bytes + text.len(), ..export.span };
                if disclosure.admit(&header) {
                    export.disclosed.push(seq);
                    export.span.bytes += bytes;
                }
                seq += 1;
                if export.span.bytes >= SHARD_BYTES || seq == size {
                    take(std::mem::replace(&mut export, Self::empty(seq)))?;
                }
            }
        }
        Ok(())
    }

    /// Loads the facts and texts. A text must be the one that its facts name, so that none is signed unseen.
    pub fn load(self, source: &impl EntrySource, part: Part, erased: &SeqSet) -> Result<Shard, Halt> {
        let mut shard = Shard { headers: self.headers, ..Shard::default() };
        shard.texts.reserve(if part == Part::Texts { self.span.bytes.min(2 * SHARD_BYTES) } else { 0 });
        for StoredEntry { seq, facts, text } in source.entries(&self.disclosed, part == Part::Texts)? {
            shard.push_facts(seq, &facts);
            if part == Part::Texts
                && !erased.contains(seq)
                && let Ok(Entry::Record(record)) = Entry::parse_again(&facts)
            {
                let (start, fault) = (shard.texts.len(), |message| Fault::at_entry(Stage::Record, seq, message));
                let unpacked = source.unpack_text(&text.ok_or(fault("the text is missing"))?, &mut shard.texts);
                if unpacked.is_err() || Digest::of(&shard.texts[start..]) != record.text {
                    return Err(fault("the text is not the one that was sealed").into());
                }
                shard.texts.push(b'\n');
            }
        }
        Ok(shard)
    }

    fn push_header(&mut self, text: &str) {
        self.headers.extend_from_slice(text.as_bytes());
        self.headers.push(b'\n');
    }

    fn empty(first: u64) -> Self {
        Self { span: Span { first, last: first, bytes: 0 }, headers: Vec::new(), disclosed: Vec::new() }
    }
}

/// Shards that are read from the store each time that they are wanted.
pub struct StoredShards<'a, S> {
    source: &'a S,
    spans: Vec<Span>,
    disclosed: SeqSet,
    erased: SeqSet,
}

impl<'a, S: EntrySource> StoredShards<'a, S> {
    pub fn plan(source: &'a S, scope: &Scope, size: u64) -> Result<Self, Halt> {
        let mut shards = Self {
            source,
            spans: Vec::new(),
            disclosed: SeqSet::default(),
            erased: source.erased(size)?.into_iter().collect(),
        };
        Export::plan(source, scope, size, |export| {
            shards.spans.push(export.span);
            export.disclosed.iter().for_each(|seq| shards.disclosed.set(*seq, true));
            Ok(())
        })?;
        Ok(shards)
    }
}

impl<S: EntrySource> Shards for StoredShards<'_, S> {
    fn spans(&self) -> &[Span] {
        &self.spans
    }

    fn load(&self, span: &Span, part: Part) -> Result<Shard, Halt> {
        let (mut export, mut next) = (Export::empty(span.first), span.first);
        while next <= span.last {
            let page = self.source.headers(next, span.last + 1)?;
            next = if page.is_empty() { u64::MAX } else { next + page.len() as u64 };
            page.iter().for_each(|(text, _)| export.push_header(text));
        }
        export.span = *span;
        export.disclosed.extend((span.first..=span.last).filter(|seq| self.disclosed.contains(*seq)));
        export.load(self.source, part, &self.erased)
    }
}

fn missing(first: u64, until: u64) -> Halt {
    Fault::missing(&(first..=until - 1).into()).into()
}

/// A shard ends with the entry that takes it past this size.
const SHARD_BYTES: usize = 4 << 20;
