//! The JSON parser. It exists because hashing needs what general parsers drop: repeated names and lone surrogates.

use super::{Cause, Flaw, FlawKind, Json, MAX_BYTES, MAX_DEPTH, Member, Node, ParseError, Span, prefix_of, string};

pub fn parse(bytes: &[u8]) -> Result<Json<'_>, ParseError> {
    match bytes.len() > MAX_BYTES {
        true => Err(locate(bytes, 0, Cause::TooLarge)),
        false => parse_of_any_size(bytes),
    }
}

pub fn parse_of_any_size(bytes: &[u8]) -> Result<Json<'_>, ParseError> {
    let text =
        simdutf8::compat::from_utf8(bytes).map_err(|error| locate(bytes, error.valid_up_to(), Cause::NotUtf8))?;
    let mut parser = Parser {
        json: Json {
            text,
            respelled: String::new(),
            elements: Vec::with_capacity(32),
            members: Vec::with_capacity((text.len() / 24).min(1 << 20)),
            root: Node::Array(Span::new(0, 0)),
            has_white_space: false,
            flaw: None,
        },
        at: 0,
        open_elements: Vec::with_capacity(32),
        open_members: Vec::with_capacity(48),
        last_escape: 0,
        has_high_characters: bytes.iter().copied().max() >= Some(HIGH_CHARACTER),
        flaw_depth: None,
    };
    match parser.document() {
        Ok(()) => Ok(parser.json),
        Err(Cause::Expected(_)) if parser.at >= bytes.len() => Err(locate(bytes, bytes.len(), Cause::CutShort)),
        Err(cause) => Err(locate(bytes, parser.at, cause)),
    }
}

struct Parser<'text> {
    json: Json<'text>,
    at: usize,
    /// The children of the containers that are still open, innermost last.
    open_elements: Vec<Node>,
    open_members: Vec<Member>,
    /// Where the last escape was met.
    last_escape: usize,
    /// Whether any raw character is from U+E000 up, where UTF-8 and UTF-16 order differ.
    has_high_characters: bool,
    /// The depth of the value that the flaw's path so far starts from. Each enclosing container adds its step.
    flaw_depth: Option<usize>,
}

impl Parser<'_> {
    fn document(&mut self) -> Result<(), Cause> {
        self.json.root = self.value(0)?;
        if let Some(flaw) = &mut self.json.flaw {
            flaw.path = flaw.path.trim_start_matches('.').to_owned();
        }
        match self.next_token() {
            None => Ok(()),
            Some(_) => Err(Cause::Expected("nothing more")),
        }
    }

    #[inline(always)]
    fn value(&mut self, depth: usize) -> Result<Node, Cause> {
        match self.next_token() {
            Some(b'"') => self.string().map(Node::Scalar),
            Some(b'{' | b'[') if depth == MAX_DEPTH => Err(Cause::TooDeep),
            Some(b'{') => self.object(depth),
            Some(b'[') => self.array(depth),
            Some(b'-' | b'0'..=b'9') => self.number(depth).map(Node::Scalar),
            _ => self.word().map(Node::Scalar),
        }
    }

    fn array(&mut self, depth: usize) -> Result<Node, Cause> {
        let first = self.open_elements.len();
        self.at += 1;
        let mut more = !self.take(b']');
        while more {
            let element = self.value(depth + 1)?;
            if self.flaw_depth == Some(depth + 1) {
                self.extend_flaw_path(depth, &format!("[{}]", self.open_elements.len() - first));
            }
            self.open_elements.push(element);
            more = self.separator(b']', "',' or ']'")?;
        }
        let start = self.json.elements.len();
        self.json.elements.extend(self.open_elements.drain(first..));
        Ok(Node::Array(Span::new(start, self.json.elements.len())))
    }

    fn object(&mut self, depth: usize) -> Result<Node, Cause> {
        let first = self.open_members.len();
        let mut sorts_by_bytes = true;
        self.at += 1;
        let mut more = !self.take(b'}');
        while more {
            if self.next_token() != Some(b'"') {
                return Err(Cause::Expected("a name in double quotes"));
            }
            let start = self.at;
            let name = self.string()?;
            // An escape hides its character.
            sorts_by_bytes &= self.last_escape <= start
                && !(self.has_high_characters && unquoted(&self.json, name).iter().any(|byte| *byte >= HIGH_CHARACTER));
            if !self.take(b':') {
                return Err(Cause::Expected("':'"));
            }
            let value = self.value(depth + 1)?;
            if self.flaw_depth == Some(depth + 1) {
                self.extend_flaw_path(depth, &self.path_step(name));
            }
            let prefix = prefix_of(&self.json.onward(name)[1..], name.len() - 2);
            self.open_members.push(Member { prefix, name, value });
            more = self.separator(b'}', "',' or '}'")?;
        }
        Ok(self.close_object(first, sorts_by_bytes, depth))
    }

    fn close_object(&mut self, first: usize, sorts_by_bytes: bool, depth: usize) -> Node {
        let (json, open) = (&self.json, &mut self.open_members[first..]);
        // Both sorts are stable, so the last of a repeated name stays last.
        match sorts_by_bytes {
            true => open.sort_by(|a, b| {
                a.prefix.cmp(&b.prefix).then_with(|| unquoted(json, a.name).cmp(unquoted(json, b.name)))
            }),
            false => open.sort_by_cached_key(|member| string::code_units(json.spelling(member.name))),
        }
        let start = self.json.members.len();
        for index in first..self.open_members.len() {
            let member = self.open_members[index];
            let is_repeated = self.open_members.get(index + 1).is_some_and(|next| {
                next.prefix == member.prefix && self.json.spelling(next.name) == self.json.spelling(member.name)
            });
            match is_repeated {
                true => self.note_flaw(FlawKind::RepeatedName, self.path_step(member.name), depth),
                false => self.json.members.push(member),
            }
        }
        self.open_members.truncate(first);
        Node::Object(Span::new(start, self.json.members.len()))
    }

    /// Most strings have no escape, and are their own canonical form.
    #[inline(always)]
    fn string(&mut self) -> Result<Span, Cause> {
        let (bytes, start) = (self.json.text.as_bytes(), self.at);
        self.at += 1 + string::plain_run(&bytes[start + 1..]);
        if bytes.get(self.at) != Some(&b'"') {
            return self.escapes(start);
        }
        self.at += 1;
        Ok(Span::new(start, self.at))
    }

    /// The rest of the string that began at `start`.
    fn escapes(&mut self, start: usize) -> Result<Span, Cause> {
        let (bytes, mut is_canonical) = (self.json.text.as_bytes(), true);
        self.last_escape = self.at;
        loop {
            self.at += match &bytes[self.at..] {
                [b'"', ..] => break,
                [b'\\', b'"' | b'\\' | b'n' | b't' | b'r' | b'b' | b'f', ..] => 2,
                [b'\\', b'/', ..] => {
                    is_canonical = false;
                    2
                }
                [b'\\', b'u', a, b, c, d, ..] if [a, b, c, d].iter().all(|digit| digit.is_ascii_hexdigit()) => {
                    is_canonical = false;
                    6
                }
                [] | [b'\\'] => return Err(Cause::CutShort),
                [b'\\', ..] => return Err(Cause::Expected("an escape such as \\n or \\u00e9")),
                _ => return Err(Cause::ControlCharacter),
            };
            if bytes.get(self.at) != Some(&b'\\') {
                self.at += string::plain_run(&bytes[self.at..]);
            }
        }
        self.at += 1;
        let literal = &self.json.text[start..self.at];
        Ok(if is_canonical { Span::new(start, self.at) } else { self.respell(|out| string::respell(literal, out)) })
    }

    fn number(&mut self, depth: usize) -> Result<Span, Cause> {
        let start = self.at;
        self.take_any(b"-");
        if !self.take_any(b"0") {
            self.digits()?;
        }
        let integer_end = self.at;
        if self.take_any(b".") {
            self.digits()?;
        }
        if self.take_any(b"eE") {
            self.take_any(b"+-");
            self.digits()?;
        }
        let text = &self.json.text[start..self.at];
        // A double holds every integer of up to 15 digits, so those are their own canonical form.
        if self.at == integer_end && text.len() <= 15 && text != "-0" {
            return Ok(Span::new(start, self.at));
        }
        let number: f64 = text.parse().expect("JSON's number grammar is a subset of Rust's");
        if number.is_infinite() {
            self.note_flaw(FlawKind::NumberOverflow, String::new(), depth);
            return Ok(self.respell(|out| out.push_str("null")));
        }
        Ok(self.respell(|out| out.push_str(ryu_js::Buffer::new().format_finite(number))))
    }

    fn digits(&mut self) -> Result<(), Cause> {
        let count = self.json.text.as_bytes()[self.at..].iter().take_while(|byte| byte.is_ascii_digit()).count();
        self.at += count;
        if count == 0 { Err(Cause::Expected("a digit")) } else { Ok(()) }
    }

    fn word(&mut self) -> Result<Span, Cause> {
        let start = self.at;
        self.at += match self.json.text.as_bytes()[start..] {
            [b'n', b'u', b'l', b'l', ..] | [b't', b'r', b'u', b'e', ..] => 4,
            [b'f', b'a', b'l', b's', b'e', ..] => 5,
            _ => return Err(Cause::Expected("a value")),
        };
        Ok(Span::new(start, self.at))
    }

    /// Whether another child follows.
    #[inline]
    fn separator(&mut self, close: u8, expected: &'static str) -> Result<bool, Cause> {
        if self.take(b',') {
            return Ok(true);
        }
        if self.take(close) { Ok(false) } else { Err(Cause::Expected(expected)) }
    }

    #[inline]
    fn take(&mut self, token: u8) -> bool {
        let found = self.json.text.as_bytes().get(self.at) == Some(&token) || self.next_token() == Some(token);
        self.at += usize::from(found);
        found
    }

    /// Like `take`, within a token, where white space is not skipped.
    #[inline]
    fn take_any(&mut self, choices: &[u8]) -> bool {
        let found = self.json.text.as_bytes().get(self.at).is_some_and(|byte| choices.contains(byte));
        self.at += usize::from(found);
        found
    }

    #[inline]
    fn next_token(&mut self) -> Option<u8> {
        loop {
            match *self.json.text.as_bytes().get(self.at)? {
                b' ' | b'\n' | b'\r' | b'\t' => self.json.has_white_space = true,
                byte => return Some(byte),
            }
            self.at += 1;
        }
    }

    fn respell(&mut self, write: impl FnOnce(&mut String)) -> Span {
        let start = self.json.text.len() + self.json.respelled.len();
        write(&mut self.json.respelled);
        Span::new(start, self.json.text.len() + self.json.respelled.len())
    }

    #[cold]
    fn note_flaw(&mut self, kind: FlawKind, path: String, depth: usize) {
        if self.json.flaw.is_none() {
            (self.json.flaw, self.flaw_depth) = (Some(Flaw { kind, path }), Some(depth));
        }
    }

    #[cold]
    fn extend_flaw_path(&mut self, depth: usize, step: &str) {
        if let Some(flaw) = &mut self.json.flaw {
            flaw.path.insert_str(0, step);
            self.flaw_depth = Some(depth);
        }
    }

    fn path_step(&self, name: Span) -> String {
        ['.'].into_iter().chain(string::unescape(self.json.spelling(name)).chars().take(80)).collect()
    }
}

#[inline]
fn unquoted<'a>(json: &'a Json<'_>, literal: Span) -> &'a [u8] {
    &json.onward(literal)[1..literal.len() - 1]
}

#[cold]
fn locate(bytes: &[u8], offset: usize, cause: Cause) -> ParseError {
    let before = &bytes[..offset];
    let line_start = memchr::memrchr(b'\n', before).map_or(0, |newline| newline + 1);
    let is_first_byte_of_character = |byte: &&u8| **byte & 0xc0 != 0x80;
    ParseError {
        cause,
        line: 1 + memchr::memchr_iter(b'\n', before).count() as u64,
        column: 1 + before[line_start..].iter().filter(is_first_byte_of_character).count() as u64,
    }
}

/// The first byte of U+E000 in UTF-8.
const HIGH_CHARACTER: u8 = 0xee;
