//! Cuts a stream into top-level JSON values without parsing them, so that parsing can run on all cores.
//!
//! One value, JSON Lines, values run together, and the elements of an array are all cut the same way: by counting
//! brackets. After a broken value, cutting resumes at the next line on which a value starts in the same column.

use std::io::{self, Read};

use super::marks::{BLOCK, Scanner};
use crate::canonical::{Cause, MAX_BYTES};

pub struct Piece {
    pub line: u64,
    /// Its position, if it is an element of an array.
    pub item: Option<u64>,
    /// Not necessarily valid: the parser says what is wrong with it.
    pub text: Result<Vec<u8>, Cause>,
}

pub struct Splitter<R> {
    reader: R,
    buffer: Vec<u8>,
    /// Where the bytes that are not yet cut begin. Positions in the methods below count from here.
    start: usize,
    line: u64,
    /// How many bytes of its line precede `start`.
    column: usize,
    /// Within an array, how many elements have been cut.
    items: Option<u64>,
    /// A whole value stood on one line, so this is JSON Lines, where a line break ends even a broken value.
    is_json_lines: bool,
    is_blank: bool,
}

enum End {
    Whole(usize),
    Broken,
    /// The value was dropped as it was passed over, up to this position.
    TooLarge(usize),
}

impl<R: Read> Splitter<R> {
    pub fn new(reader: R) -> Self {
        let buffer = Vec::new();
        Self { reader, buffer, start: 0, line: 1, column: 0, items: None, is_json_lines: false, is_blank: true }
    }

    pub fn was_blank(&self) -> bool {
        self.is_blank
    }

    pub fn next(&mut self) -> io::Result<Option<Piece>> {
        let Some(first) = self.skip_to_value()? else {
            let cut_short = |_| Piece { line: self.line, item: None, text: Err(Cause::CutShort) };
            return Ok(self.items.take().map(cut_short));
        };
        self.items = self.items.map(|items| items + 1);
        let (line, item, column) = (self.line, self.items, self.column);
        let end = match first {
            b'{' => self.end_of_container()?,
            b'[' if item.is_some() => self.end_of_container()?,
            _ if item.is_some() => self.end_of_scalar()?,
            _ => End::Broken,
        };
        let (length, text) = match end {
            End::Whole(length) => (length, Ok(self.rest()[..length].to_vec())),
            End::TooLarge(length) => (length, Err(Cause::TooLarge)),
            End::Broken => self.broken_text(column)?,
        };
        self.advance(length);
        self.is_json_lines |= matches!(end, End::Whole(_)) && item.is_none() && line == self.line;
        if matches!(end, End::Broken) && self.byte(0)?.is_none() {
            // The array's missing end is part of the fault that this piece reports.
            self.items = None;
        }
        Ok(Some(Piece { line, item, text }))
    }

    fn skip_to_value(&mut self) -> io::Result<Option<u8>> {
        while let Some(byte) = self.byte(0)? {
            self.is_blank &= byte.is_ascii_whitespace();
            match (byte, self.items) {
                (b' ' | b'\t' | b'\r' | b'\n', _) | (b',', Some(_)) => {}
                // A byte order mark, from files that were joined.
                (0xef, None) if (self.byte(1)?, self.byte(2)?) == (Some(0xbb), Some(0xbf)) => self.start += 2,
                (b'[', None) if self.opens_array()? => self.items = Some(0),
                (b']', Some(_)) => self.items = None,
                _ => return Ok(Some(byte)),
            }
            self.advance(1);
        }
        Ok(None)
    }

    /// Tells an array of records from a log line that starts with a bracket.
    fn opens_array(&mut self) -> io::Result<bool> {
        let next = self.find(1, |byte| !byte.is_ascii_whitespace())?;
        Ok(!self.is_json_lines || matches!(self.byte(next)?, Some(b'{' | b']')))
    }

    fn end_of_container(&mut self) -> io::Result<End> {
        let (mut block, mut depth, mut scanner) = (0, 0usize, Scanner::default());
        let (mut dropped, mut ends_with_its_line) = (false, self.is_json_lines && self.column == 0);
        loop {
            self.byte(block + BLOCK)?;
            let bytes = self.rest();
            let end = |at, whole| if dropped || at > MAX_BYTES { End::TooLarge(at) } else { whole };
            let Some(unread @ [_, ..]) = bytes.get(block..) else { return Ok(end(bytes.len(), End::Broken)) };
            for (place, in_string) in scanner.scan(unread) {
                let at = block + place;
                let last_token = || bytes[..at].trim_ascii_end().last();
                match bytes[at] {
                    b'\n' if in_string || (std::mem::take(&mut ends_with_its_line) && last_token() != Some(&b'{')) => {
                        return Ok(end(at, End::Broken));
                    }
                    b'\n' => {}
                    // Valid JSON has nothing else before an inner object, so this is the next value.
                    b'{' if !matches!(last_token(), None | Some(b'[' | b',' | b':')) => {
                        return Ok(end(at, End::Broken));
                    }
                    b'{' | b'[' => depth += 1,
                    _ if depth == 1 => return Ok(end(at + 1, End::Whole(at + 1))),
                    _ => depth -= 1,
                }
            }
            block += BLOCK;
            if (dropped || block > MAX_BYTES) && block <= bytes.len() {
                self.advance(std::mem::take(&mut block));
                dropped = true;
            }
        }
    }

    fn end_of_scalar(&mut self) -> io::Result<End> {
        Ok(End::Whole(self.find(1, |byte| matches!(byte, b',' | b']' | b'{' | b'\n'))?))
    }

    /// A broken value runs to the end of its line in JSON Lines, and otherwise up to where the next one seems to start.
    fn broken_text(&mut self, column: usize) -> io::Result<(usize, Result<Vec<u8>, Cause>)> {
        let (mut at, mut dropped) = (0, false);
        loop {
            at = self.find(at, |byte| byte == b'\n')?;
            if at > MAX_BYTES {
                self.advance(at);
                (at, dropped) = (0, true);
                continue;
            }
            let indented = self.find(at + 1, |byte| !matches!(byte, b' ' | b'\t'))?;
            let is_next_value = indented - (at + 1) <= column && self.byte(indented)? == Some(b'{');
            if self.byte(at)?.is_none() || is_next_value || (self.is_json_lines && self.items.is_none()) {
                let text = self.rest()[..at].trim_ascii_end();
                return Ok((at, if dropped { Err(Cause::TooLarge) } else { Ok(text.to_vec()) }));
            }
            at += 1;
        }
    }

    /// The position of the first byte from `at` that `accepts`. Failing that, the end of the stream, or a position
    /// past the limit on a value's size.
    fn find(&mut self, mut at: usize, accepts: impl Fn(u8) -> bool) -> io::Result<usize> {
        while at <= MAX_BYTES && self.byte(at)?.is_some_and(|byte| !accepts(byte)) {
            at += 1;
        }
        Ok(at)
    }

    #[inline]
    fn byte(&mut self, at: usize) -> io::Result<Option<u8>> {
        while at >= self.rest().len() && self.fill()? {}
        Ok(self.rest().get(at).copied())
    }

    /// Returns whether there was more to read.
    fn fill(&mut self) -> io::Result<bool> {
        const CHUNK: usize = 64 << 10;
        self.buffer.drain(..std::mem::take(&mut self.start));
        self.buffer.reserve(CHUNK);
        Ok(self.reader.by_ref().take(CHUNK as u64).read_to_end(&mut self.buffer)? > 0)
    }

    fn advance(&mut self, length: usize) {
        let passed = &self.buffer[self.start..][..length];
        self.line += memchr::memchr_iter(b'\n', passed).count() as u64;
        self.column = memchr::memrchr(b'\n', passed).map_or(self.column + length, |newline| length - newline - 1);
        self.start += length;
    }

    fn rest(&self) -> &[u8] {
        &self.buffer[self.start..]
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::canonical::Json;

    /// Each piece as its line and text, or `!` if it is broken.
    fn cut(reader: impl Read) -> Vec<String> {
        let mut splitter = Splitter::new(reader);
        let show = |Piece { line, text, .. }| match text.ok().filter(|text| Json::parse(text).is_ok()) {
            Some(text) => format!("{line}:{}", String::from_utf8(text).unwrap().replace(['\n', '\r', ' '], "")),
            None => format!("{line}:!"),
        };
        std::iter::from_fn(|| splitter.next().unwrap()).map(show).collect()
    }

    fn pieces(text: &str) -> String {
        cut(text.as_bytes()).join(" ")
    }

    #[test]
    fn every_layout_gives_the_same_values() {
        assert_eq!(pieces("{\"a\":1}\r\n\r\n{\"b\":\"}\\\"\"}\r\n"), r#"1:{"a":1} 3:{"b":"}\""}"#);
        assert_eq!(pieces("[\n {\"a\":1},\n {\"b\":[{}]}\n]\n"), r#"2:{"a":1} 3:{"b":[{}]}"#);
        assert_eq!(pieces("{\n\"a\":[\n{\n}\n]\n}{\n\"b\":2\n}"), r#"1:{"a":[{}]} 6:{"b":2}"#);
        assert_eq!(pieces("{\"a\":1}\n\u{feff}{\n \"b\":2\n}\n[{}]"), r#"1:{"a":1} 2:{"b":2} 5:{}"#);
        assert_eq!(pieces("[]"), "");
    }

    #[test]
    fn a_line_cut_anywhere_costs_only_that_line() {
        let line = r#"{"a":[{"b":"x\"y"},{"c":{}}],"d":{"e":1}}"#;
        for length in 1..line.len() {
            let cut = &line[..length];
            assert_eq!(pieces(&format!("{cut}\n{line}\n{line}")), format!("1:! 2:{line} 3:{line}"), "{cut}");
            assert_eq!(pieces(&format!("{line}\n{cut}\n{cut}\n{line}")), format!("1:{line} 2:! 3:! 4:{line}"), "{cut}");
        }
    }

    #[test]
    fn other_text_is_one_fault_and_a_cut_array_is_noticed() {
        assert_eq!(pieces("# Notes\nnot json\n"), "1:!");
        assert_eq!(pieces("{}\n[INFO] a, b\noops\n{}"), "1:{} 2:! 3:! 4:{}");
        assert_eq!(pieces("[{},null,{}"), "1:{} 1:null 1:{} 1:!");
        assert_eq!(pieces("[\n {\n  \"a\": \"x\n },\n {\n }\n]"), "2:! 5:{}");
    }

    #[test]
    fn a_value_past_the_limit_is_dropped_and_the_next_is_read() {
        let huge = b"[{\"a\":\"".chain(io::repeat(b'x').take(MAX_BYTES as u64 + (1 << 20))).chain(&b"\"},{}]"[..]);
        assert_eq!(cut(huge), ["1:!", "1:{}"]);
    }
}
