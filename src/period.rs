//! Reporting periods: whole days in a workspace's time zone, as a half-open interval.

use chrono::{Datelike, Days, Months, NaiveDate, NaiveTime, TimeDelta, TimeZone};
use chrono_tz::Tz;
use serde::{Deserialize, Serialize};

use crate::timestamp::Timestamp;

/// What turns a period's name into instants.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Calendar {
    pub zone: Tz,
    /// The month, 1 to 12, in which the fiscal year starts.
    pub fiscal_year_start: Option<u32>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Period {
    /// Such as `2026-Q3`. [`Calendar::period`] reads it back.
    pub name: String,
    pub first_day: NaiveDate,
    pub last_day: NaiveDate,
    pub start: Timestamp,
    /// The first instant that is outside the period.
    pub end: Timestamp,
}

impl Calendar {
    /// Reads `2026-Q3`, `2026-07`, `2026`, `2026-07-01..2026-09-30`, `FY2027` or `FY2027-Q1`.
    /// A fiscal year is named after the calendar year in which it ends.
    pub fn period(&self, name: &str) -> Result<Period, PeriodError> {
        let name = name.trim().to_uppercase();
        let unknown = || PeriodError::Unknown(name.clone());
        let (first_day, last_day) = match (name.split_once(".."), name.strip_prefix("FY")) {
            (Some((first, last)), _) => (day(first).ok_or_else(unknown)?, day(last).ok_or_else(unknown)?),
            (None, Some(fiscal)) => {
                let start = self.fiscal_year_start.ok_or(PeriodError::NoFiscalYear)?;
                let months_early = (13 - start.clamp(1, 12)) % 12;
                months(fiscal, months_early)
                    .filter(|_| fiscal.len() == 4 || fiscal.contains('Q'))
                    .ok_or_else(unknown)?
            }
            (None, None) => months(&name, 0).ok_or_else(unknown)?,
        };
        if last_day < first_day {
            return Err(PeriodError::Backwards(name));
        }
        let bounds = self.start_of(first_day).zip(self.start_of(last_day + Days::new(1)));
        let (start, end) = bounds.ok_or_else(unknown)?;
        Ok(Period { name, first_day, last_day, start, end })
    }

    pub fn day_of(&self, instant: Timestamp) -> NaiveDate {
        instant.utc().with_timezone(&self.zone).date_naive()
    }

    /// For a day in the years that a register can hold.
    pub fn first_instant(&self, day: NaiveDate) -> Timestamp {
        self.start_of(day).unwrap_or(Timestamp::EPOCH.plus(TimeDelta::MAX))
    }

    pub fn last_instant(&self, day: NaiveDate) -> Timestamp {
        self.first_instant(day.succ_opt().unwrap_or(day)).plus(-TimeDelta::nanoseconds(1))
    }

    /// The name of the calendar quarter that holds `instant`.
    pub fn quarter_of(&self, instant: Timestamp) -> String {
        let day = self.day_of(instant);
        format!("{:04}-Q{}", day.year(), day.quarter())
    }

    /// Where clocks skip midnight, a day starts when they resume; where they repeat it, at the first.
    fn start_of(&self, day: NaiveDate) -> Option<Timestamp> {
        let minutes = (0..=24 * 60).map(|minute| day.and_time(NaiveTime::MIN) + TimeDelta::minutes(minute));
        let mut instants = minutes.filter_map(|local| self.zone.from_local_datetime(&local).earliest());
        Timestamp::new(instants.next()?.to_utc())
    }
}

impl Period {
    pub fn contains(&self, instant: Timestamp) -> bool {
        (self.start..self.end).contains(&instant)
    }

    pub fn covers(&self, other: &Self) -> bool {
        self.start <= other.start && other.end <= self.end
    }

    /// Its last instant, or `now` if that is earlier.
    pub fn horizon(&self, now: Timestamp) -> Timestamp {
        now.min(self.end.plus(-TimeDelta::nanoseconds(1)))
    }

    pub fn days(&self) -> impl Iterator<Item = NaiveDate> + use<> {
        let last_day = self.last_day;
        self.first_day.iter_days().take_while(move |day| *day <= last_day)
    }
}

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum PeriodError {
    #[error("{0:?} is not a period; write 2026-Q3, 2026-07, 2026, 2026-07-01..2026-09-30, FY2027 or FY2027-Q1")]
    Unknown(String),
    #[error("the period {0} ends before it starts")]
    Backwards(String),
    #[error("this workspace was made without a fiscal year; give the days, such as 2026-07-01..2027-06-30")]
    NoFiscalYear,
}

/// The first and last day of a year, quarter or month, in a year that starts `months_early` before January.
fn months(name: &str, months_early: u32) -> Option<(NaiveDate, NaiveDate)> {
    let (year, skipped, length) = match name.split_once('-') {
        None => (name, 0, 12),
        Some((year, part)) => match part.strip_prefix('Q') {
            Some(quarter) => (year, 3 * (digits(quarter, 1).filter(|quarter| (1..=4).contains(quarter))? - 1), 3),
            None => (year, digits(part, 2).filter(|month| (1..=12).contains(month))? - 1, 1),
        },
    };
    let january = NaiveDate::from_ymd_opt(digits(year, 4)? as i32, 1, 1)?;
    let first = january - Months::new(months_early) + Months::new(skipped);
    Some((first, first + Months::new(length) - Days::new(1)))
}

fn day(text: &str) -> Option<NaiveDate> {
    let (year, rest) = text.split_once('-')?;
    let (month, day) = rest.split_once('-')?;
    NaiveDate::from_ymd_opt(digits(year, 4)? as i32, digits(month, 2)?, digits(day, 2)?)
}

fn digits(text: &str, count: usize) -> Option<u32> {
    (text.len() == count && text.bytes().all(|byte| byte.is_ascii_digit())).then(|| text.parse().ok()).flatten()
}

#[cfg(test)]
mod tests {
    use super::*;

    const SYDNEY: Calendar = Calendar { zone: Tz::Australia__Sydney, fiscal_year_start: Some(7) };

    fn bounds(calendar: Calendar, name: &str) -> String {
        let period = calendar.period(name).unwrap();
        format!("{:.16} {:.16}", period.start.to_string(), period.end.to_string())
    }

    #[test]
    fn periods_follow_the_zone_across_daylight_saving() {
        assert_eq!(bounds(SYDNEY, "2026-Q4"), "2026-09-30T14:00 2026-12-31T13:00");
        assert_eq!(bounds(SYDNEY, "2026-q3"), bounds(SYDNEY, "2026-07-01..2026-09-30"));
        assert_eq!(bounds(SYDNEY, "2028-02"), "2028-01-31T13:00 2028-02-29T13:00");
        assert_eq!(bounds(SYDNEY, "2026"), "2025-12-31T13:00 2026-12-31T13:00");
    }

    #[test]
    fn a_fiscal_year_is_named_after_its_end() {
        assert_eq!(bounds(SYDNEY, "FY2027"), bounds(SYDNEY, "2026-07-01..2027-06-30"));
        assert_eq!(bounds(SYDNEY, "FY2027-Q3"), bounds(SYDNEY, "2027-Q1"));
        assert_eq!(bounds(Calendar { fiscal_year_start: Some(1), ..SYDNEY }, "FY2027"), bounds(SYDNEY, "2027"));
        assert_eq!(Calendar { fiscal_year_start: None, ..SYDNEY }.period("FY2027"), Err(PeriodError::NoFiscalYear));
    }

    #[test]
    fn a_day_without_a_midnight_starts_when_the_clocks_resume() {
        let santiago = Calendar { zone: Tz::America__Santiago, ..SYDNEY };
        assert_eq!(bounds(santiago, "2026-09-06..2026-09-06"), "2026-09-06T04:00 2026-09-07T03:00");
    }

    #[test]
    fn adjacent_periods_share_and_lose_nothing() {
        let (third, fourth) = (SYDNEY.period("2026-Q3").unwrap(), SYDNEY.period("2026-Q4").unwrap());
        let last = Timestamp::new(third.end.utc() - TimeDelta::nanoseconds(1)).unwrap();
        assert_eq!((third.contains(last), fourth.contains(last)), (true, false));
        assert_eq!((third.contains(third.end), fourth.contains(third.end)), (false, true));
    }

    #[test]
    fn anything_else_is_refused() {
        for name in ["", "Q3", "2026-Q5", "2026-Q0", "2026-13", "26", "2026-02-30..2026-03-01", "FY2027-07", "9999"] {
            let calendar = Calendar { zone: Tz::UTC, ..SYDNEY };
            assert!(matches!(calendar.period(name), Err(PeriodError::Unknown(_))), "{name}");
        }
        assert!(matches!(SYDNEY.period("2026-07-02..2026-07-01"), Err(PeriodError::Backwards(_))));
    }
}
