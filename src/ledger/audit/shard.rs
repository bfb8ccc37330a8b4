//! A run of consecutive entries, as three texts of JSON lines. It is the unit of parallel work.

use std::io::Write;

use super::{Fault, Halt, Stage};
use crate::{
    digest::Digest,
    ledger::{Header, HeaderError, SeqRanges},
};

/// Wherever shards come from: a pack, or the store.
pub trait Shards: Sync {
    /// In ledger order.
    fn spans(&self) -> &[Span];

    fn load(&self, span: &Span, parts: Part) -> Result<Shard, Halt>;

    /// A text that the shards lack, but that was handed over apart from them.
    fn disclosed(&self, _text: Digest) -> std::io::Result<Option<Vec<u8>>> {
        Ok(None)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Span {
    pub first: u64,
    pub last: u64,
    /// About how large it is when loaded.
    pub bytes: usize,
}

impl Span {
    /// The shards must cover entries `0..size` once each. Every gap is named, whole.
    pub fn check_tiling(spans: &[Self], size: u64) -> Result<(), Fault> {
        let (mut next, mut gaps) = (0, SeqRanges::default());
        for span in spans {
            if span.first < next || span.last < span.first || span.last >= size {
                let place = format!("entries {}-{}", span.first, span.last);
                return Err(Fault::new(Stage::Ledger, place, "are repeated, or lie past the last checkpoint"));
            }
            if span.first > next {
                gaps.push_range(next..=span.first - 1);
            }
            next = span.last + 1;
        }
        if next < size {
            gaps.push_range(next..=size - 1);
        }
        if gaps.is_empty() { Ok(()) } else { Err(Fault::missing(&gaps)) }
    }
}

/// Loading one part loads those before it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Part {
    Headers,
    Facts,
    Texts,
}

#[derive(Default)]
pub struct Shard {
    /// Every header.
    pub headers: Vec<u8>,
    /// `{"facts":…,"seq":…}` for each entry that is disclosed.
    pub facts: Vec<u8>,
    /// The text of each record in scope.
    pub texts: Vec<u8>,
}

/// One entry of a shard.
pub struct Line<'a> {
    pub header: Header,
    pub header_text: &'a [u8],
    pub facts: Option<&'a [u8]>,
}

impl Shard {
    pub fn part(&self, part: Part) -> &[u8] {
        match part {
            Part::Headers => &self.headers,
            Part::Facts => &self.facts,
            Part::Texts => &self.texts,
        }
    }

    pub fn push_facts(&mut self, seq: u64, facts: &[u8]) {
        self.facts.extend_from_slice(FACTS_OPEN);
        self.facts.extend_from_slice(facts);
        writeln!(self.facts, "{SEQ_OPEN}{seq}}}").expect("writing to a Vec cannot fail");
    }

    /// Pairs each header with its facts, and checks that they are numbered as `span` says.
    pub fn lines(&self, span: &Span, parse: fn(&[u8]) -> Result<Header, HeaderError>) -> Result<Vec<Line<'_>>, Halt> {
        let mut facts = split_lines(&self.facts).map(split_facts).peekable();
        let mut lines = Vec::new();
        for (seq, header_text) in (span.first..).zip(split_lines(&self.headers)) {
            let header = parse(header_text).map_err(|error| match error {
                HeaderError::Newer(_) => Halt::Newer(format!("entry {seq}: {error}")),
                HeaderError::Malformed(_) => Fault::at_entry(Stage::Ledger, seq, error).into(),
            })?;
            if header.seq > seq {
                return Err(Fault::missing(&(seq..=header.seq - 1).into()).into());
            }
            if header.seq < seq || seq > span.last {
                return Err(Fault::at_entry(Stage::Ledger, header.seq, "is repeated or out of order").into());
            }
            let facts = facts.next_if(|line| line.is_some_and(|(stated, _)| stated == seq)).flatten();
            lines.push(Line { header, header_text, facts: facts.map(|(_, facts)| facts) });
        }
        let next = span.first + lines.len() as u64;
        if next <= span.last {
            return Err(Fault::missing(&(next..=span.last).into()).into());
        }
        let place = || format!("the facts of entries {}-{}", span.first, span.last);
        match facts.next() {
            Some(_) => Err(Fault::new(Stage::Ledger, place(), "a line is malformed, repeated or out of order").into()),
            None => Ok(lines),
        }
    }
}

/// Lines without their ends. Text after the last line break counts as a line too, so nothing goes unread.
pub(super) fn split_lines(mut text: &[u8]) -> impl Iterator<Item = &[u8]> {
    std::iter::from_fn(move || {
        let end = memchr::memchr(b'\n', text).or((!text.is_empty()).then_some(text.len()))?;
        let line = &text[..end];
        text = text.get(end + 1..).unwrap_or_default();
        Some(line)
    })
}

/// The facts are hashed exactly as they stand in the line, so they are cut out and not parsed out.
fn split_facts(line: &[u8]) -> Option<(u64, &[u8])> {
    let inner = line.strip_prefix(FACTS_OPEN)?.strip_suffix(b"}")?;
    let (facts, digits) = inner.split_at(inner.iter().rposition(|byte| !byte.is_ascii_digit())? + 1);
    Some((str::from_utf8(digits).ok()?.parse().ok()?, facts.strip_suffix(SEQ_OPEN.as_bytes())?))
}

const FACTS_OPEN: &[u8] = br#"{"facts":"#;
const SEQ_OPEN: &str = r#","seq":"#;
