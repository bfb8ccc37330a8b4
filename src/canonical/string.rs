//! JSON string literals, read as JavaScript reads them: as UTF-16 code units, paired or not.

use std::fmt::Write;

/// How many bytes precede the first quote, backslash or control character.
#[inline]
pub fn plain_run(bytes: &[u8]) -> usize {
    const ONES: u64 = u64::from_le_bytes([1; 8]);
    // Sets the top bit of the first byte that is below `limit`. Later bytes may be set too, by the borrow.
    let below = |word: u64, limit: u64| word.wrapping_sub(ONES * limit) & !word;

    let (words, tail) = bytes.as_chunks::<8>();
    for (index, word) in words.iter().enumerate() {
        let word = u64::from_le_bytes(*word);
        let quote = below(word ^ (ONES * u64::from(b'"')), 1);
        let backslash = below(word ^ (ONES * u64::from(b'\\')), 1);
        let found = (quote | backslash | below(word, 0x20)) & (ONES * 0x80);
        if found != 0 {
            return index * 8 + found.trailing_zeros() as usize / 8;
        }
    }
    words.len() * 8 + tail.iter().take_while(|&&byte| byte >= 0x20 && byte != b'"' && byte != b'\\').count()
}

/// The length, with its quotes, of the valid literal that starts `bytes`.
pub fn literal_length(bytes: &[u8]) -> usize {
    let mut length = 1;
    loop {
        length += plain_run(&bytes[length..]);
        if bytes[length] == b'"' {
            return length + 1;
        }
        length += 2;
    }
}

/// Appends the canonical spelling of a valid literal.
pub fn respell(literal: &str, out: &mut String) {
    out.push('"');
    for piece in pieces(literal) {
        let code = match piece {
            Piece::Text(text) => {
                out.push_str(text);
                continue;
            }
            Piece::Escaped(code) => code,
        };
        match (SHORT_ESCAPES.iter().find(|(_, meaning)| u32::from(*meaning) == code), char::from_u32(code)) {
            (Some((letter, _)), _) => out.extend(['\\', char::from(*letter)]),
            (None, Some(character)) if character >= ' ' => out.push(character),
            (None, _) => write!(out, "\\u{code:04x}").expect("writing to a String cannot fail"),
        }
    }
    out.push('"');
}

/// The text of a valid literal. A lone surrogate becomes U+FFFD, as it does when JavaScript encodes UTF-8.
pub fn unescape(literal: &str) -> String {
    String::from_utf16_lossy(&code_units(literal))
}

/// What RFC 8785 section 3.2.3 sorts names by.
pub fn code_units(literal: &str) -> Vec<u16> {
    let mut units = Vec::with_capacity(literal.len());
    for piece in pieces(literal) {
        match piece {
            Piece::Text(text) => units.extend(text.encode_utf16()),
            Piece::Escaped(code) => match char::from_u32(code) {
                Some(character) => units.extend_from_slice(character.encode_utf16(&mut [0; 2])),
                None => units.push(code as u16),
            },
        }
    }
    units
}

enum Piece<'a> {
    Text(&'a str),
    /// A code point, or a surrogate without its partner.
    Escaped(u32),
}

fn pieces(literal: &str) -> impl Iterator<Item = Piece<'_>> {
    let mut rest = &literal[1..literal.len() - 1];
    let unit = |text: &str| u32::from_str_radix(text.strip_prefix("\\u")?.get(..4)?, 16).ok();
    std::iter::from_fn(move || {
        let (piece, length) = match (plain_run(rest.as_bytes()), unit(rest)) {
            (0, Some(high @ 0xd800..0xdc00)) => match unit(&rest[6..]) {
                Some(low @ 0xdc00..0xe000) => (Piece::Escaped(0x10000 + ((high - 0xd800) << 10) + low - 0xdc00), 12),
                _ => (Piece::Escaped(high), 6),
            },
            (0, Some(code)) => (Piece::Escaped(code), 6),
            (0, None) => {
                let letter = *rest.as_bytes().get(1)?;
                let short = SHORT_ESCAPES.iter().find(|(known, _)| *known == letter);
                (Piece::Escaped(short.map_or(letter, |(_, meaning)| *meaning).into()), 2)
            }
            (length, _) => (Piece::Text(&rest[..length]), length),
        };
        rest = &rest[length..];
        Some(piece)
    })
}

/// The letter after the backslash, and the character that it stands for.
const SHORT_ESCAPES: [(u8, u8); 7] =
    [(b'"', b'"'), (b'\\', b'\\'), (b'n', b'\n'), (b't', b'\t'), (b'r', b'\r'), (b'b', 8), (b'f', 12)];
