//! A trust file as lines: PEM blocks, and text records as `name=value`, `name: value` or `name value`.

use super::{
    TrustFileError,
    limits::{self, Limits},
    records::{self, KID, NAMES, PUB, Records},
};
use crate::keys::{PublicKey, TrustedKey};

pub fn read(text: &str) -> Result<Vec<TrustedKey>, TrustFileError> {
    let (mut items, mut unread) = (Vec::new(), None);
    let (several, mut after_blank) = (text.matches(PUB).count() > 1, false);
    let mut lines = (1..).zip(text.lines().map(|line| line.trim_start_matches('\u{feff}').trim()));
    while let Some((line, text)) = lines.next() {
        after_blank |= text.is_empty();
        let (name, value) = name_and_value(text);
        if text.starts_with(PEM_MARKER) {
            items.push((line, Item::Pem(pem_block(text, lines.by_ref().map(|(_, text)| text)))));
        } else if let Some(name) = NAMES.into_iter().find(|known| *known == name) {
            if value.is_empty() || value.contains(char::is_whitespace) {
                return Err(TrustFileError::Line { line, cause: format!("{name} needs one word as its value") });
            }
            // A blank line also ends a signer that is whole, so that it cannot take the next one's name.
            let is_whole = |records: &Records| records.contains_key(PUB) && records.contains_key(KID);
            let has_ended =
                |records: &Records| records.contains_key(name) || (several && after_blank && is_whole(records));
            match items.last_mut() {
                Some((_, Item::Signer(records))) if !has_ended(records) => drop(records.insert(name, value.into())),
                _ => items.push((line, Item::Signer(Records::from([(name, value.into())])))),
            }
            after_blank = false;
        } else if name.is_empty() || records::is_irrelevant(name) {
            continue;
        } else if limits::is_limit(name) || limits::holds_a_day(name) || limits::holds_a_day(value) {
            items.push((line, Item::Limit(name, value)));
        } else {
            unread.get_or_insert(line);
        }
    }

    let keys = keys(items)?;
    match unread.filter(|_| keys.iter().any(records::is_nameless)) {
        Some(line) => Err(TrustFileError::Line { line, cause: format!("this line {}", records::MAY_BE_A_NAME) }),
        None => Ok(keys),
    }
}

enum Item<'a> {
    Pem(String),
    Signer(Records),
    Limit(&'a str, &'a str),
}

/// Limits belong to the key that follows them.
fn keys(items: Vec<(usize, Item<'_>)>) -> Result<Vec<TrustedKey>, TrustFileError> {
    if let Some(&(line, Item::Limit(name, value))) = items.last() {
        let cause =
            Limits::default().set(name, value).err().unwrap_or(format!("{}; put it before one", limits::NO_KEY));
        return Err(TrustFileError::Line { line, cause });
    }
    let (mut keys, mut limits) = (Vec::new(), Limits::default());
    for (line, item) in items {
        let key = match item {
            Item::Pem(pem) => {
                PublicKey::from_pem(&pem).map(|key| Some(TrustedKey::Key(key))).map_err(|error| error.to_string())
            }
            Item::Signer(records) => records::signer(records).map(Some),
            Item::Limit(name, value) => limits.set(name, value).map(|()| None),
        };
        if let Some(key) = key.map_err(|cause| TrustFileError::Line { line, cause })? {
            keys.extend(std::mem::take(&mut limits).on(key));
        }
    }
    Ok(keys)
}

/// Both are empty for a blank line or a comment.
fn name_and_value(line: &str) -> (&str, &str) {
    // A `#` within a word is no comment: key ids such as `did:web:a#key-1` have one.
    let starts_comment = |at: &usize| line[..*at].chars().next_back().is_none_or(char::is_whitespace);
    let line = &line[..line.match_indices('#').map(|(at, _)| at).find(starts_comment).unwrap_or(line.len())];
    let is_separator = |c: char| matches!(c, '=' | ':' | ',' | ';' | '"' | '\'') || c.is_whitespace();
    let line = line.trim_start_matches(is_separator);
    let (name, value) = line.split_once(is_separator).unwrap_or((line, ""));
    (name, value.trim_start_matches(is_separator).trim_end_matches(|c| c != '=' && is_separator(c)))
}

fn pem_block<'a>(begin: &str, lines: impl Iterator<Item = &'a str>) -> String {
    let mut pem = format!("{begin}\n");
    for line in lines.filter(|line| !line.is_empty()) {
        pem.extend([line, "\n"]);
        if line.starts_with(PEM_MARKER) {
            break;
        }
    }
    pem
}

const PEM_MARKER: &str = "-----";
