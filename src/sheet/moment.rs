//! Dates and times as people write them. What could be two dates is refused, never guessed.

use chrono::{DateTime, Datelike, FixedOffset, Month, NaiveDate, NaiveDateTime, NaiveTime, Utc, Weekday};

use crate::text::shortened;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Moment {
    /// No time was given, or local midnight, which is how a spreadsheet stores a date.
    Day(NaiveDate),
    Local(NaiveDateTime),
    Exact(DateTime<Utc>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DateOrder {
    DayFirst,
    MonthFirst,
}

impl DateOrder {
    /// The order that dates such as `13/7/2026` prove. `None` if there are none, or if they disagree.
    pub fn shown_by<'a>(texts: impl Iterator<Item = &'a str>) -> Option<Self> {
        let mut proofs = texts.filter_map(|text| match Written::parse(text)?.date {
            Date::Numeric { day_first: Some(_), month_first: None, .. } => Some(Self::DayFirst),
            Date::Numeric { day_first: None, month_first: Some(_), .. } => Some(Self::MonthFirst),
            _ => None,
        });
        let first = proofs.next()?;
        proofs.all(|order| order == first).then_some(first)
    }
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum MomentError {
    #[error(
        "{text:?} is ambiguous; write {day_first} for {}, or {month_first} for {}",
        .day_first.format("%-d %B"),
        .month_first.format("%-d %B")
    )]
    Ambiguous { text: String, day_first: NaiveDate, month_first: NaiveDate },
    #[error("{0:?} is not a date; write it as 2026-07-01, 2026-07-01 14:30 or 2026-07-01 14:30 +10:00")]
    NotADate(String),
}

/// `order` settles a date such as `1/7/2026`. One with dots has the day first, unless `order` casts doubt on that.
pub fn moment(text: &str, order: Option<DateOrder>) -> Result<Moment, MomentError> {
    let shown = || shortened(text.trim(), 60);
    let not_a_date = || MomentError::NotADate(shown());
    let Written { date, weekday, time, offset } = Written::parse(text).ok_or_else(not_a_date)?;
    let date = match date {
        Date::Certain(date) => date,
        Date::Numeric { day_first: Some(day_first), month_first: Some(month_first), is_dotted } => {
            match (order, is_dotted) {
                _ if day_first == month_first => day_first,
                (Some(DateOrder::DayFirst), _) | (None, true) => day_first,
                (Some(DateOrder::MonthFirst), false) => month_first,
                _ => return Err(MomentError::Ambiguous { text: shown(), day_first, month_first }),
            }
        }
        Date::Numeric { day_first, month_first, .. } => day_first.or(month_first).ok_or_else(not_a_date)?,
    };
    if weekday.is_some_and(|weekday| weekday != date.weekday()) {
        return Err(not_a_date());
    }
    let local = date.and_time(time);
    Ok(match offset {
        Some(offset) => Moment::Exact(local.and_local_timezone(offset).single().ok_or_else(not_a_date)?.to_utc()),
        None if time == NaiveTime::MIN => Moment::Day(date),
        None => Moment::Local(local),
    })
}

struct Written {
    date: Date,
    weekday: Option<Weekday>,
    time: NaiveTime,
    offset: Option<FixedOffset>,
}

enum Date {
    Certain(NaiveDate),
    Numeric { day_first: Option<NaiveDate>, month_first: Option<NaiveDate>, is_dotted: bool },
}

impl Written {
    fn parse(text: &str) -> Option<Self> {
        let text = text.trim().to_lowercase().replace("a.m.", "am").replace("p.m.", "pm");
        let text = with_iso_separators(&text).unwrap_or(text);
        let mut tokens = tokens(&text)?;
        let (mut time, mut offset) = (NaiveTime::MIN, None);
        if let Some(start) = (0..tokens.len()).find(|&start| is_clock(&tokens[start..])) {
            let rest;
            (time, rest) = clock(&tokens[start..])?;
            let (zone, rest) = zone(rest)?;
            offset = zone;
            tokens = [&tokens[..start], rest].concat();
        }
        let weekday = tokens.iter().find_map(|token| token.parse().ok());
        Some(Self { date: date(&tokens)?, weekday, time, offset })
    }
}

/// Spells out ISO 8601's basic form, as in `20260701T1430Z`.
fn with_iso_separators(text: &str) -> Option<String> {
    let (date, time) = text.split_once('t').unwrap_or((text, ""));
    if date.len() != 8 || !is_number(date) {
        return None;
    }
    let time = match time.bytes().take_while(u8::is_ascii_digit).count() {
        4 => format!("{}:{}", &time[..2], &time[2..]),
        6 => format!("{}:{}:{}", &time[..2], &time[2..4], &time[4..]),
        _ => time.into(),
    };
    Some(format!("{}-{}-{} {time}", &date[..4], &date[4..6], &date[6..]))
}

/// Runs of digits, runs of letters and single marks, without the spaces.
fn tokens(text: &str) -> Option<Vec<&str>> {
    let (mut tokens, mut rest) = (Vec::new(), text);
    while let Some(first) = rest.chars().next() {
        let length = match first {
            '0'..='9' => rest.bytes().take_while(u8::is_ascii_digit).count(),
            'a'..='z' => rest.bytes().take_while(u8::is_ascii_lowercase).count(),
            '/' | '-' | '.' | ',' | ':' | '+' => 1,
            _ => return None,
        };
        tokens.push(&rest[..length]);
        rest = rest[length..].trim_start();
    }
    Some(tokens)
}

fn is_clock(tokens: &[&str]) -> bool {
    matches!(tokens, [hour, ":" | "am" | "pm", ..] if is_number(hour))
}

/// The time at the start of `tokens`, and what follows it.
fn clock<'a, 't>(tokens: &'a [&'t str]) -> Option<(NaiveTime, &'a [&'t str])> {
    let (hour, minute, second, fraction, rest) = match tokens {
        [hour, ":", minute, ":", second, "." | ",", fraction, rest @ ..] if is_number(fraction) => {
            (*hour, *minute, *second, *fraction, rest)
        }
        [hour, ":", minute, ":", second, rest @ ..] => (*hour, *minute, *second, "0", rest),
        [hour, ":", minute, rest @ ..] => (*hour, *minute, "00", "0", rest),
        [hour, rest @ ..] => (*hour, "00", "00", "0", rest),
        [] => return None,
    };
    let (hour, rest) = match (small(hour)?, rest) {
        (hour @ 1..=12, ["am", rest @ ..]) => (hour % 12, rest),
        (hour @ 1..=12, ["pm", rest @ ..]) => (hour % 12 + 12, rest),
        other => other,
    };
    let nanoseconds = format!("{fraction:0<9.9}").parse().ok()?;
    Some((NaiveTime::from_hms_nano_opt(hour, small(minute)?, small(second)?, nanoseconds)?, rest))
}

/// The offset at the start of `tokens`, if any, and what follows it. A name such as `EST` has several meanings.
fn zone<'a, 't>(tokens: &'a [&'t str]) -> Option<(Option<FixedOffset>, &'a [&'t str])> {
    let (named, tokens) = match tokens {
        ["z" | "utc" | "gmt", rest @ ..] => (FixedOffset::east_opt(0), rest),
        _ => (None, tokens),
    };
    let (sign, hours, minutes, rest) = match tokens {
        [sign @ ("+" | "-"), hours, ":", minutes, rest @ ..] => (*sign, *hours, *minutes, rest),
        [sign @ ("+" | "-"), both, rest @ ..] if both.len() == 4 => (*sign, &both[..2], &both[2..], rest),
        [sign @ ("+" | "-"), hours] => (*sign, *hours, "00", &[][..]),
        _ => return Some((named, tokens)),
    };
    // No zone is further out, and `09:00-17:00` is a span of time.
    let (hours, minutes) =
        (small(hours).filter(|hours| *hours <= 14)?, small(minutes).filter(|minutes| *minutes < 60)?);
    let seconds = (hours * 3600 + minutes * 60) as i32;
    Some((Some(FixedOffset::east_opt(if sign == "-" { -seconds } else { seconds })?), rest))
}

fn date(tokens: &[&str]) -> Option<Date> {
    let (mut numbers, mut months) = (Vec::new(), Vec::new());
    for &token in tokens {
        match token {
            "/" | "-" | "." | "," | "t" | "at" | "of" | "the" | "st" | "nd" | "rd" | "th" => {}
            "sept" => months.push(9),
            _ if is_number(token) => numbers.push(token),
            _ if token.parse::<Weekday>().is_ok() => {}
            _ => months.push(token.parse::<Month>().ok()?.number_from_month()),
        }
    }
    let day_of = |year, month, day| NaiveDate::from_ymd_opt(full_year(year)?, month, small(day)?);
    match (numbers.as_slice(), months.as_slice()) {
        (&[year, day], &[month]) if year.len() == 4 => day_of(year, month, day).map(Date::Certain),
        (&[day, year], &[month]) => day_of(year, month, day).map(Date::Certain),
        (&[year, month, day], []) if year.len() == 4 => day_of(year, small(month)?, day).map(Date::Certain),
        (&[first, second, year], []) => Some(Date::Numeric {
            day_first: day_of(year, small(second)?, first),
            month_first: day_of(year, small(first)?, second),
            is_dotted: tokens.windows(4).any(|window| window == [first, ".", second, "."]),
        }),
        _ => None,
    }
}

/// Two digits are read as POSIX reads them.
fn full_year(digits: &str) -> Option<i32> {
    match (digits.len(), digits.parse().ok()?) {
        (2, year @ ..69) => Some(2000 + year),
        (2, year) => Some(1900 + year),
        (4, year @ 1900..) => Some(year),
        _ => None,
    }
}

fn small(digits: &str) -> Option<u32> {
    digits.parse().ok().filter(|_| digits.len() <= 2)
}

fn is_number(token: &str) -> bool {
    token.bytes().all(|byte| byte.is_ascii_digit())
}
