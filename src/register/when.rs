//! A time as a register has it. People often know only the day, and a rule must not guess the hour.

use std::{fmt, str::FromStr};

use chrono::{NaiveDate, NaiveTime, TimeZone, Timelike};
use serde::{Serialize, Serializer};

use crate::{period::Calendar, timestamp::Timestamp};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum When {
    /// In the workspace's zone.
    Day(NaiveDate),
    At(Timestamp),
}

impl When {
    pub fn earliest(self, calendar: Calendar) -> Timestamp {
        match self {
            Self::Day(day) => calendar.first_instant(day),
            Self::At(time) => time,
        }
    }

    pub fn latest(self, calendar: Calendar) -> Timestamp {
        match self {
            Self::Day(day) => calendar.last_instant(day),
            Self::At(time) => time,
        }
    }

    pub fn day(self, calendar: Calendar) -> NaiveDate {
        match self {
            Self::Day(day) => day,
            Self::At(time) => calendar.day_of(time),
        }
    }

    /// In the workspace's zone, in a form that reads back as the same time.
    pub fn local(self, calendar: Calendar) -> String {
        let Self::At(time) = self else { return self.to_string() };
        let local = time.utc().with_timezone(&calendar.zone);
        let seconds = if local.second() == 0 && local.nanosecond() == 0 { "" } else { ":%S%.f" };
        // Bare midnight would read as the whole day, and a repeated hour as either of two times.
        let is_plain = local.time() != NaiveTime::MIN
            && calendar.zone.from_local_datetime(&local.naive_local()).single().is_some();
        local.format(&format!("%Y-%m-%d %H:%M{seconds}{}", if is_plain { "" } else { "%:z" })).to_string()
    }
}

/// As the ledger spells it.
impl fmt::Display for When {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Day(day) => day.fmt(f),
            Self::At(time) => time.fmt(f),
        }
    }
}

impl FromStr for When {
    type Err = ();

    /// Reads only what `Display` writes.
    fn from_str(text: &str) -> Result<Self, ()> {
        let when =
            if text.len() == 10 { text.parse().ok().map(Self::Day) } else { Timestamp::parse(text).map(Self::At) };
        when.filter(|when| ("1970".."3000").contains(&text) && when.to_string() == text).ok_or(())
    }
}

impl Serialize for When {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}
