//! Showing text to people, when it may come from a record.

use std::borrow::Cow;

/// Spells out, as in `[U+202E]`, each character that could hide in the text or reorder it.
pub fn visible(text: &str) -> Cow<'_, str> {
    visible_in_font(text, |_| true)
}

/// Like [`visible`], and also spells out each character that `can_draw` refuses.
pub fn visible_in_font(text: &str, can_draw: impl Fn(char) -> bool) -> Cow<'_, str> {
    let shows = |character| !is_invisible(character) && can_draw(character);
    if text.chars().all(shows) {
        return Cow::Borrowed(text);
    }
    let spell = |c: char| if shows(c) { c.to_string() } else { format!("[U+{:04X}]", u32::from(c)) };
    text.chars().map(spell).collect()
}

/// The same JSON, with each character that [`visible`] would spell out written as an escape.
pub fn visible_json(json: &str) -> Cow<'_, str> {
    // A line break within a string is already escaped, so any that is left is layout.
    let shows = |character| matches!(character, ' '..='~' | '\n') || !is_invisible(character);
    if json.chars().all(shows) {
        return Cow::Borrowed(json);
    }
    let escape = |c: char| c.encode_utf16(&mut [0; 2]).iter().map(|unit| format!("\\u{unit:04x}")).collect();
    json.chars().map(|c| if shows(c) { c.to_string() } else { escape(c) }).collect()
}

/// At most `limit` characters, ending in an ellipsis if any were cut.
pub fn shortened(text: &str, limit: usize) -> String {
    match text.chars().nth(limit) {
        Some(_) => text.chars().take(limit - 1).chain(['…']).collect(),
        None => text.to_owned(),
    }
}

pub fn with_commas(number: impl Into<u128>) -> String {
    match number.into() {
        small @ ..1000 => small.to_string(),
        large => format!("{},{:03}", with_commas(large / 1000), large % 1000),
    }
}

/// Such as `1 record` or `1,200 records`.
pub fn counted(number: u64, noun: &str) -> String {
    match (number, noun.strip_suffix('y').filter(|stem| !stem.ends_with(['a', 'e']))) {
        (1, _) => format!("1 {noun}"),
        (_, Some(stem)) => format!("{} {stem}ies", with_commas(number)),
        (_, None) => format!("{} {noun}s", with_commas(number)),
    }
}

/// How every HTML template escapes (see `askama.toml`): markup as usual, and hidden characters spelled out too.
#[cfg(feature = "operator")]
#[derive(Clone, Copy)]
pub struct Html;

#[cfg(feature = "operator")]
impl askama::filters::Escaper for Html {
    fn write_escaped_str<W: std::fmt::Write>(&self, mut out: W, text: &str) -> std::fmt::Result {
        text.split_inclusive(['\n', '\r', '\t']).try_for_each(|piece| {
            let words = piece.trim_end_matches(['\n', '\r', '\t']);
            askama::filters::Html.write_escaped_str(&mut out, &visible(words))?;
            out.write_str(&piece[words.len()..])
        })
    }
}

pub fn capitalised(text: &str) -> String {
    let mut characters = text.chars();
    characters.next().into_iter().flat_map(char::to_uppercase).chain(characters).collect()
}

/// Unicode's controls, format characters, separators, default ignorables and noncharacters, and a few blanks.
fn is_invisible(character: char) -> bool {
    character.is_control()
        || u32::from(character) & 0xFFFE == 0xFFFE
        || matches!(u32::from(character),
            0xAD | 0x34F | 0x600..=0x605 | 0x61C | 0x6DD | 0x70F | 0x890..=0x891 | 0x8E2 | 0x115F..=0x1160
            | 0x17B4..=0x17B5 | 0x180B..=0x180F | 0x200B..=0x200F | 0x2028..=0x202E | 0x2060..=0x206F | 0x2800
            | 0x3164 | 0xFDD0..=0xFDEF | 0xFE00..=0xFE0F | 0xFEFF | 0xFFA0 | 0xFFF0..=0xFFFC | 0x110BD | 0x110CD
            | 0x13430..=0x1343F | 0x1BCA0..=0x1BCA3 | 0x1D173..=0x1D17A | 0xE0000..=0xE0FFF)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn hidden_characters_are_spelled_out() {
        assert_eq!(visible("a\u{202E}b\n\u{200B}\u{E0041}"), "a[U+202E]b[U+000A][U+200B][U+E0041]");
        assert_eq!(visible("Żółć – 中 مرحبا"), "Żółć – 中 مرحبا");
        assert_eq!(visible_json("[\n\"é\u{7f}\u{E0041}\"]"), "[\n\"é\\u007f\\udb40\\udc41\"]");
    }

    #[test]
    fn nouns_agree_with_their_number() {
        let phrases =
            [(1, "entry"), (1200, "entry"), (0, "key"), (2, "day")].map(|(number, noun)| counted(number, noun));
        assert_eq!(phrases, ["1 entry", "1,200 entries", "0 keys", "2 days"]);
    }
}
