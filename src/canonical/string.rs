//! JSON string literals, read as JavaScript reads them: as UTF-16 code units, paired or not.

use std::fmt::Write;

use wide::u8x32;

/// How many bytes precede the first quote, backslash or control character.
#[inline]
pub fn plain_run(bytes: &[u8]) -> usize {
    let (blocks, tail) = bytes.as_chunks::<32>();
    for (index, block) in blocks.iter().enumerate() {
        let block = u8x32::from_array(*block);
        let is_control = block.min(u8x32::splat(0x1f)).simd_eq(block);
        let found = (block.simd_eq(u8x32::splat(b'"')) | block.simd_eq(u8x32::splat(b'\\')) | is_control).to_bitmask();
        if found != 0 {
            return index * 32 + found.trailing_zeros() as usize;
        }
    }
    blocks.len() * 32 + tail.iter().take_while(|&&byte| byte >= 0x20 && byte != b'"' && byte != b'\\').count()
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
    let mut text = String::with_capacity(literal.len());
    for piece in pieces(literal) {
        match piece {
            Piece::Text(plain) => text.push_str(plain),
            Piece::Escaped(code) => text.push(char::from_u32(code).unwrap_or(char::REPLACEMENT_CHARACTER)),
        }
    }
    text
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
    let unit = |text: &str| {
        let [b'\\', b'u', digits @ ..] = text.as_bytes().first_chunk::<6>()? else { return None };
        digits.iter().try_fold(0, |code, digit| Some(code << 4 | char::from(*digit).to_digit(16)?))
    };
    std::iter::from_fn(move || {
        let plain = if rest.starts_with('\\') { 0 } else { plain_run(rest.as_bytes()) };
        let (piece, length) = match (plain, unit(rest)) {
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
