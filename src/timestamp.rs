//! An instant, kept to the nanosecond and written as UTC text with nine fraction digits.

use std::{borrow::Cow, fmt};

use chrono::{DateTime, Datelike, FixedOffset, NaiveDateTime, SecondsFormat, TimeDelta, Utc};
use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Timestamp(DateTime<Utc>);

impl Timestamp {
    /// `None` outside the years 1 to 9999, which the fixed-width text cannot hold.
    pub fn new(instant: DateTime<Utc>) -> Option<Self> {
        (1..=9999).contains(&instant.year()).then_some(Self(instant))
    }

    /// Reads a time as agents write it: ISO 8601, taken as UTC if it names no offset.
    pub fn parse(text: &str) -> Option<Self> {
        DateTime::parse_from_rfc3339(text)
            .or_else(|_| text.parse::<DateTime<FixedOffset>>())
            .map(|instant| instant.to_utc())
            .or_else(|_| text.parse::<NaiveDateTime>().map(|naive| naive.and_utc()))
            .ok()
            .and_then(Self::new)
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
    fn a_leap_second_survives_being_stored() {
        let leap = Timestamp::parse("2016-12-31T23:59:60.25Z").unwrap();
        assert_eq!(serde_json::from_str::<Timestamp>(&serde_json::to_string(&leap).unwrap()).unwrap(), leap);
    }
}
