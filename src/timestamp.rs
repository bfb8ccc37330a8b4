//! An instant, kept to the nanosecond and written as UTC text with nine fraction digits.

use std::{borrow::Cow, fmt};

use chrono::{DateTime, Datelike, FixedOffset, NaiveDate, SecondsFormat, TimeDelta, Utc};
use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Timestamp(DateTime<Utc>);

impl Timestamp {
    pub const EPOCH: Self = Self(DateTime::UNIX_EPOCH);

    /// `None` outside the years 1 to 9999, which the fixed-width text cannot hold.
    pub fn new(instant: DateTime<Utc>) -> Option<Self> {
        (1..=9999).contains(&instant.year()).then_some(Self(instant))
    }

    /// Reads RFC 3339, also with a space for the `T`, an offset without its colon, or no offset for UTC.
    ///
    /// This decides ledger facts for good, so the grammar is spelled out here and cannot drift with a library's.
    pub fn parse(text: &str) -> Option<Self> {
        let (fixed, rest) = text.as_bytes().split_at_checked(19)?;
        let separators = [4, 7, 10, 13, 16].map(|at| fixed[at]);
        matches!(separators, [b'-', b'-', b'T' | b't' | b' ', b':', b':']).then_some(())?;
        let [month, day, hour, minute, second] = [5, 8, 11, 14, 17].map(|at| number(&fixed[at..at + 2]));
        let (nanos, zone) = rest.strip_prefix(b".").map_or(Some((0, rest)), fraction)?;
        // chrono holds a leap second as a long 59th.
        let (second, nanos) = if second? == 60 { (59, nanos + 1_000_000_000) } else { (second?, nanos) };
        let date = NaiveDate::from_ymd_opt(number(&fixed[..4])? as i32, month?, day?)?;
        let local = date.and_hms_nano_opt(hour?, minute?, second, nanos)?;
        Self::new(local.checked_sub_offset(offset(zone)?)?.and_utc())
    }

    pub fn utc(self) -> DateTime<Utc> {
        self.0
    }

    /// Stops at the ends of the range that a timestamp can hold.
    pub fn plus(self, delta: TimeDelta) -> Self {
        let bound = if delta < TimeDelta::zero() { "0001-01-01T00:00:00Z" } else { "9999-12-31T23:59:59Z" };
        self.0.checked_add_signed(delta).and_then(Self::new).or(Self::parse(bound)).expect("the bounds are timestamps")
    }

    /// To the second, for people.
    pub fn brief(self) -> String {
        self.0.format("%Y-%m-%d %H:%M:%S UTC").to_string()
    }
}

impl fmt::Display for Timestamp {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0.to_rfc3339_opts(SecondsFormat::Nanos, true))
    }
}

impl Serialize for Timestamp {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl<'de> Deserialize<'de> for Timestamp {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        #[derive(Deserialize)]
        struct Text<'a>(#[serde(borrow)] Cow<'a, str>);

        let Text(text) = Text::deserialize(deserializer)?;
        let is_our_form = text.len() == 30 && text.as_bytes()[10] == b'T' && text.ends_with('Z');
        let instant = is_our_form.then(|| Self::parse(&text)).flatten();
        instant.ok_or_else(|| de::Error::custom("expected a UTC time with nine fraction digits"))
    }
}

/// The nanoseconds in the digits that start `text`, and what follows them. Digits past the ninth are dropped.
fn fraction(text: &[u8]) -> Option<(u32, &[u8])> {
    let length = text.iter().take_while(|byte| byte.is_ascii_digit()).count();
    let kept = length.min(9);
    (length > 0).then_some((number(&text[..kept])? * 10u32.pow(9 - kept as u32), &text[length..]))
}

fn offset(text: &[u8]) -> Option<FixedOffset> {
    let (sign, hours, minutes) = match *text {
        [] | [b'Z' | b'z'] => (b'+', 0, 0),
        [sign @ (b'+' | b'-'), a, b, b':', c, d] | [sign @ (b'+' | b'-'), a, b, c, d] => {
            (sign, number(&[a, b])?, number(&[c, d]).filter(|minutes| *minutes < 60)?)
        }
        _ => return None,
    };
    let seconds = (hours * 3600 + minutes * 60) as i32;
    FixedOffset::east_opt(if sign == b'-' { -seconds } else { seconds })
}

fn number(digits: &[u8]) -> Option<u32> {
    digits.iter().try_fold(0, |number, digit| Some(number * 10 + char::from(*digit).to_digit(10)?))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn spellings_of_one_instant_agree() {
        for text in [
            "2026-06-19T03:00:01.5+00:00",
            "2026-06-19T03:00:01.500Z",
            "2026-06-19 13:00:01.5+10:00",
            "2026-06-19T13:00:01.5+1000",
            "2026-06-19T03:00:01.500000",
            "2026-06-19 03:00:01.5",
            "2026-06-19t03:00:01.5000000009z",
            "2026-06-18T23:30:01.5-0330",
        ] {
            assert_eq!(Timestamp::parse(text).unwrap().to_string(), "2026-06-19T03:00:01.500000000Z", "{text}");
        }
    }

    #[test]
    fn what_the_text_cannot_hold_is_no_time() {
        for text in ["9999-12-31T23:59:59-01:00", "0001-01-01T00:00:00+01:00", "2026-02-30T00:00:00Z", "soon", ""] {
            assert_eq!(Timestamp::parse(text), None, "{text}");
        }
    }

    #[test]
    fn nothing_outside_the_grammar_is_a_time() {
        for end in
            [" ", " Z", "UTC", ".", ".Z", ",5Z", "+10", "+1:00", "+24:00", "+10:60", "+10:00:00", "\u{2212}10:00"]
        {
            assert_eq!(Timestamp::parse(&format!("2026-06-19T03:00:01{end}")), None, "{end}");
        }
        for start in ["2026-6-19T03:00:01", "+2026-06-19T03:00:01", " 2026-06-19T03:00:01", "2026-06-19T24:00:00"] {
            assert_eq!(Timestamp::parse(&format!("{start}Z")), None, "{start}");
        }
    }

    #[test]
    fn a_leap_second_survives_being_stored() {
        let leap = Timestamp::parse("2016-12-31T23:59:60.25Z").unwrap();
        assert_eq!(serde_json::from_str::<Timestamp>(&serde_json::to_string(&leap).unwrap()).unwrap(), leap);
    }
}
