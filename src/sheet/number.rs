//! Numbers as people write them, with either decimal mark and any usual grouping.

use crate::text::shortened;

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum NumberError {
    #[error(
        "\"{whole}{mark}{rest}\" is ambiguous; write {whole}{rest} for thousands, or {whole}.{rest}0 for a fraction"
    )]
    Ambiguous { whole: String, mark: char, rest: String },
    #[error("{0:?} is not a number; write it as 1500 or 1.5")]
    NotANumber(String),
}

pub fn decimal(text: &str) -> Result<f64, NumberError> {
    let not_a_number = || NumberError::NotANumber(shortened(text, 60));
    let signed = text.trim().replace('−', "-");
    let unsigned = signed.strip_prefix(['-', '+']).unwrap_or(&signed);
    let sign = &signed[..signed.len() - unsigned.len()];
    let (digits, exponent) = unsigned.split_at(unsigned.find(['e', 'E']).unwrap_or(unsigned.len()));

    // A mark that comes twice can only be grouping.
    let mark = digits.chars().rfind(|c| matches!(c, '.' | ',')).filter(|mark| digits.matches(*mark).count() == 1);
    let (whole, fraction) = mark.and_then(|mark| digits.split_once(mark)).unwrap_or((digits, ""));
    if !is_digits(fraction) {
        return Err(not_a_number());
    }
    if let Some(mark) = mark
        && is_leading_group(whole)
        && fraction.len() == 3
        && exponent.is_empty()
    {
        return Err(NumberError::Ambiguous { whole: format!("{sign}{whole}"), mark, rest: fraction.into() });
    }
    let whole = ungrouped(whole).ok_or_else(not_a_number)?;
    let number = format!("{sign}{whole}.{fraction}{exponent}").parse::<f64>();
    number.ok().filter(|number| number.is_finite()).ok_or_else(not_a_number)
}

/// Groups are threes, or in India twos before the last.
fn ungrouped(whole: &str) -> Option<String> {
    let Some(separator) = whole.chars().find(|character| !character.is_ascii_digit()) else {
        return Some(whole.into());
    };
    let groups: Vec<&str> = whole.split(separator).collect();
    let [first, middle @ .., last] = groups.as_slice() else { return None };
    let is_grouped = (separator.is_whitespace() || matches!(separator, '.' | ',' | '\'' | '’'))
        && groups.iter().all(|group| is_digits(group))
        && is_leading_group(first)
        && [2, 3].iter().any(|size| middle.iter().all(|group| group.len() == *size))
        && last.len() == 3;
    is_grouped.then(|| groups.concat())
}

fn is_leading_group(text: &str) -> bool {
    (1..=3).contains(&text.len()) && is_digits(text) && !text.starts_with('0')
}

fn is_digits(text: &str) -> bool {
    text.bytes().all(|byte| byte.is_ascii_digit())
}
