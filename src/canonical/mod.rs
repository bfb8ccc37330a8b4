//! RFC 8785 canonical JSON, straight from JSON text. Everything that Tickmark hashes goes through here.
//!
//! Where the RFC demands an error, JavaScript signers carry on, and so does this parser: a lone surrogate is
//! written as `\udxxx`, and a repeated name or an overflowing number is reported as a [`Flaw`].

mod parse;
mod string;
mod value;

use std::{borrow::Cow, fmt};

use serde::{Serialize, de::DeserializeOwned};
pub use value::{ObjectWriter, Value};

/// How deep arrays and objects may nest.
pub const MAX_DEPTH: usize = 200;
/// The longest JSON text, and so the largest record.
pub const MAX_BYTES: usize = 64 << 20;

/// Parsed JSON text. Members are already sorted and scalars already canonical, so writing is only copying.
pub struct Json<'text> {
    text: &'text str,
    /// The canonical spelling of the scalars that the text spells otherwise.
    respelled: String,
    elements: Vec<Node>,
    members: Vec<Member>,
    root: Node,
    has_white_space: bool,
    flaw: Option<Flaw>,
}

impl<'text> Json<'text> {
    pub fn parse(text: &'text [u8]) -> Result<Self, ParseError> {
        parse::parse(text)
    }

    /// Parses text that this program wrote as JSON, which may be longer than the text that it came from.
    pub(crate) fn parse_own(text: &'text [u8]) -> Self {
        parse::parse_of_any_size(text).expect("we write valid JSON")
    }

    pub fn root(&self) -> Value<'_> {
        Value::new(self, self.root)
    }

    /// The first thing in the text that a reader could see differently from the hash.
    pub fn flaw(&self) -> Option<&Flaw> {
        self.flaw.as_ref()
    }

    /// The text with the white space between tokens removed, and nothing else touched.
    pub fn compact(&self) -> Cow<'text, [u8]> {
        let mut rest = self.text.as_bytes();
        if !self.has_white_space {
            return Cow::Borrowed(rest);
        }
        let mut compact = Vec::with_capacity(rest.len());
        while let Some(&byte) = rest.first() {
            let length = if byte == b'"' { string::literal_length(rest) } else { 1 };
            if !byte.is_ascii_whitespace() {
                compact.extend_from_slice(&rest[..length]);
            }
            rest = &rest[length..];
        }
        Cow::Owned(compact)
    }

    #[inline]
    fn spelling(&self, span: Span) -> &str {
        let (source, start) = self.source(span);
        &source[start..][..span.len()]
    }

    /// The bytes from where `span` starts, to the end of whichever text holds it.
    #[inline]
    fn onward(&self, span: Span) -> &[u8] {
        let (source, start) = self.source(span);
        &source.as_bytes()[start..]
    }

    /// Positions past the end of `text` continue in `respelled`.
    #[inline]
    fn source(&self, span: Span) -> (&str, usize) {
        match (span.start as usize).checked_sub(self.text.len()) {
            None => (self.text, span.start as usize),
            Some(start) => (&self.respelled, start),
        }
    }
}

/// The canonical text of one of our own types.
pub fn to_string(value: &impl Serialize) -> String {
    let text = serde_json::to_vec(value).expect("our types have string keys");
    String::from_utf8(Json::parse_own(&text).root().canonical()).expect("canonical JSON is UTF-8")
}

/// Reads one of our own types from text that must be canonical, so that one value has one hash.
pub fn from_slice<T: DeserializeOwned>(text: &[u8]) -> Result<T, String> {
    let json = Json::parse(text).map_err(|error| error.to_string())?;
    if json.flaw.is_some() || json.root().canonical() != text {
        return Err("not canonical JSON".into());
    }
    serde_json::from_str(json.text).map_err(|error| error.to_string())
}

/// Valid JSON whose hash does not pin what a reader sees.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Flaw {
    pub kind: FlawKind,
    /// Such as `events[1].output.v`.
    pub path: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FlawKind {
    /// The last value is kept.
    RepeatedName,
    /// Written as `null`.
    NumberOverflow,
}

impl fmt::Display for Flaw {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.kind {
            FlawKind::RepeatedName => write!(f, "{} appears twice, and only one value is hashed", self.path),
            FlawKind::NumberOverflow => write!(f, "{} is too large for a number, and is hashed as null", self.path),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{cause} (line {line}, column {column})")]
pub struct ParseError {
    pub cause: Cause,
    /// Both count from 1.
    pub line: u64,
    pub column: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Cause {
    #[error("not valid JSON: expected {0}")]
    Expected(&'static str),
    #[error("not valid JSON: the text is cut short")]
    CutShort,
    #[error("not valid JSON: a string holds a raw line break or control character")]
    ControlCharacter,
    #[error("not UTF-8 text")]
    NotUtf8,
    #[error("nested deeper than the limit of {MAX_DEPTH} levels")]
    TooDeep,
    #[error("larger than the limit of {} MiB for one record", MAX_BYTES >> 20)]
    TooLarge,
}

#[derive(Clone, Copy)]
enum Node {
    /// Any scalar, by its canonical spelling. A string's includes the quotes.
    Scalar(Span),
    /// A run of `Json::elements`.
    Array(Span),
    /// A run of `Json::members`.
    Object(Span),
}

#[derive(Clone, Copy)]
struct Member {
    /// The name's first eight bytes, which settle nearly every comparison.
    prefix: u64,
    name: Span,
    value: Node,
}

/// The first eight of the `length` bytes that start `onward`, padded with zeros, as a number that sorts as they do.
#[inline]
fn prefix_of(onward: &[u8], length: usize) -> u64 {
    match onward.first_chunk() {
        Some(chunk) => u64::from_be_bytes(*chunk) & !u64::MAX.unbounded_shr(8 * length.min(8) as u32),
        None => onward[..length].iter().zip((0..8).rev()).fold(0, |word, (&byte, i)| word | u64::from(byte) << (8 * i)),
    }
}

#[derive(Clone, Copy)]
struct Span {
    start: u32,
    end: u32,
}

impl Span {
    /// Positions fit 32 bits because text is limited to `MAX_BYTES`, and respelling grows it at most fivefold.
    fn new(start: usize, end: usize) -> Self {
        Self { start: start as u32, end: end as u32 }
    }

    fn range(self) -> std::ops::Range<usize> {
        self.start as usize..self.end as usize
    }

    fn len(self) -> usize {
        (self.end - self.start) as usize
    }
}
