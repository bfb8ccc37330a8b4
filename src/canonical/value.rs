//! Reading a parsed value, and writing it, whole or in part, in canonical form.

use std::{borrow::Cow, fmt};

use super::{Json, Member, Node, Span, prefix_of, string};

/// A place in parsed JSON. It may be absent, like JavaScript's `undefined`, so that look-ups chain.
#[derive(Clone, Copy)]
pub struct Value<'a> {
    json: &'a Json<'a>,
    node: Option<Node>,
}

impl<'a> Value<'a> {
    pub(super) fn new(json: &'a Json<'a>, node: Node) -> Self {
        Self { json, node: Some(node) }
    }

    /// The member called `name`, which must be a name that needs no escaping.
    #[inline(always)]
    pub fn get(self, name: &str) -> Self {
        let members = match self.node {
            Some(Node::Object(span)) => &self.json.members[span.range()],
            _ => &[],
        };
        let prefix = prefix_of(name.as_bytes(), name.len());
        let is_named = |member: &&Member| Self::new(self.json, Node::Scalar(member.name)).is(name);
        let found = members.iter().filter(|member| member.prefix == prefix).find(is_named);
        Self { json: self.json, node: found.map(|member| member.value) }
    }

    /// This value, or `other` if this is absent or null.
    pub fn or(self, other: Self) -> Self {
        if self.is_given() { self } else { other }
    }

    /// An object's names and values in canonical order; nothing for other values.
    pub fn members(self) -> impl Iterator<Item = (Self, Self)> {
        let range = if let Some(Node::Object(span)) = self.node { span.range() } else { 0..0 };
        let value = move |node| Self::new(self.json, node);
        self.json.members[range].iter().map(move |member| (value(Node::Scalar(member.name)), value(member.value)))
    }

    /// An array's elements; nothing for other values.
    pub fn elements(self) -> impl ExactSizeIterator<Item = Self> + Clone {
        let range = if let Some(Node::Array(span)) = self.node { span.range() } else { 0..0 };
        self.json.elements[range].iter().map(move |&node| Self::new(self.json, node))
    }

    /// An array's first element that `accepts`; absent if there is none.
    pub fn find(self, accepts: impl Fn(Self) -> bool) -> Self {
        self.elements().find(|element| accepts(*element)).unwrap_or(Self { json: self.json, node: None })
    }

    pub fn exists(self) -> bool {
        self.node.is_some()
    }

    /// Present and not null.
    pub fn is_given(self) -> bool {
        self.exists() && self.scalar() != Some("null")
    }

    /// Truthy, as JavaScript has it.
    pub fn is_truthy(self) -> bool {
        self.exists() && !matches!(self.scalar(), Some("null" | "false" | "0" | "\"\""))
    }

    pub fn is_object(self) -> bool {
        matches!(self.node, Some(Node::Object(_)))
    }

    pub fn is_array(self) -> bool {
        matches!(self.node, Some(Node::Array(_)))
    }

    /// Whether this is the string `text`, which must need no escaping.
    #[inline(always)]
    pub fn is(self, text: &str) -> bool {
        let Some(Node::Scalar(span)) = self.node else { return false };
        span.len() == text.len() + 2
            && matches!(self.json.onward(span), [b'"', inner @ ..] if inner.starts_with(text.as_bytes()))
    }

    /// A string's text, with U+FFFD for each lone surrogate.
    pub fn text(self) -> Option<Cow<'a, str>> {
        let literal = self.literal()?;
        Some(match string::plain_run(&literal.as_bytes()[1..]) < literal.len() - 2 {
            true => Cow::Owned(string::unescape(literal)),
            false => Cow::Borrowed(&literal[1..literal.len() - 1]),
        })
    }

    /// A string's text, unless it is empty.
    pub fn filled_text(self) -> Option<Cow<'a, str>> {
        self.text().filter(|text| !text.is_empty())
    }

    pub fn number(self) -> Option<f64> {
        self.scalar()?.parse().ok()
    }

    /// The canonical text. An absent value is written as null.
    pub fn canonical(self) -> Vec<u8> {
        let mut out = Vec::with_capacity(256);
        self.write(&mut out);
        out
    }

    /// Whether both have the same canonical text.
    pub fn equals(self, other: Value<'_>) -> bool {
        match (self.scalar(), other.scalar()) {
            (Some(this), Some(other)) => this == other,
            _ => self.canonical() == other.canonical(),
        }
    }

    #[inline(always)]
    pub fn write(self, out: &mut Vec<u8>) {
        match self.node {
            Some(Node::Scalar(span)) => copy(self.json.onward(span), span, out),
            Some(Node::Object(_)) => self.write_object(out),
            Some(Node::Array(_)) => self.write_array(out),
            None => out.extend_from_slice(b"null"),
        }
    }

    /// Writes an object with only the members whose names `keep` accepts.
    pub fn write_members(self, out: &mut Vec<u8>, keep: impl Fn(Self) -> bool) {
        let mut object = ObjectWriter::open(out);
        for (name, value) in self.members().filter(|(name, _)| keep(*name)) {
            value.write(object.member(name));
        }
        object.close();
    }

    fn write_object(self, out: &mut Vec<u8>) {
        self.write_members(out, |_| true);
    }

    fn write_array(self, out: &mut Vec<u8>) {
        out.push(b'[');
        for (index, element) in self.elements().enumerate() {
            if index > 0 {
                out.push(b',');
            }
            element.write(out);
        }
        out.push(b']');
    }

    #[inline]
    fn scalar(self) -> Option<&'a str> {
        if let Some(Node::Scalar(span)) = self.node { Some(self.json.spelling(span)) } else { None }
    }

    #[inline]
    fn literal(self) -> Option<&'a str> {
        self.scalar().filter(|spelling| spelling.starts_with('"'))
    }
}

/// As JavaScript would put a scalar in a message, cut to a length that suits one.
impl fmt::Display for Value<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        const LONGEST: usize = 120;
        let text = match (self.text(), self.exists()) {
            (Some(text), _) => text,
            (None, true) => Cow::Owned(String::from_utf8_lossy(&self.canonical()).into_owned()),
            (None, false) => Cow::Borrowed("undefined"),
        };
        write!(f, "{text:.LONGEST$}{}", if text.chars().nth(LONGEST).is_some() { "…" } else { "" })
    }
}

/// Writes an object member by member. It stays canonical if the names come in the order of [`Value::members`].
pub struct ObjectWriter<'out> {
    out: &'out mut Vec<u8>,
    is_empty: bool,
}

impl<'out> ObjectWriter<'out> {
    pub fn open(out: &'out mut Vec<u8>) -> Self {
        out.push(b'{');
        Self { out, is_empty: true }
    }

    /// Writes the name, and returns where its value must go.
    #[inline(always)]
    pub fn member(&mut self, name: Value<'_>) -> &mut Vec<u8> {
        if !std::mem::take(&mut self.is_empty) {
            self.out.push(b',');
        }
        name.write(self.out);
        self.out.push(b':');
        self.out
    }

    pub fn close(self) {
        self.out.push(b'}');
    }
}

/// Most scalars are short. Copying a fixed amount and cutting it back is quicker than a call that copies any.
#[inline(always)]
fn copy(onward: &[u8], span: Span, out: &mut Vec<u8>) {
    match onward.first_chunk::<32>().filter(|chunk| span.len() <= chunk.len()) {
        Some(chunk) => {
            let end = out.len() + span.len();
            out.extend_from_slice(chunk);
            out.truncate(end);
        }
        None => out.extend_from_slice(&onward[..span.len()]),
    }
}
