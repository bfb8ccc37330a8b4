//! Documents are management's assertions. Only their presence, approver and validity are tested.

use chrono::{Months, TimeDelta};
use serde::Serialize;

use super::context::Known;
use crate::register::{Register, Row, Version};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Documented {
    Missing,
    /// Too old, or valid for only part of the period.
    NotValid,
    Supplied,
}

impl Documented {
    pub fn label(self) -> &'static str {
        match self {
            Self::Missing => "Document missing",
            Self::NotValid => "Document not valid for the whole period",
            Self::Supplied => "Document supplied",
        }
    }
}

/// Those tied to one control, in force at some time in the period.
pub struct Documents<'a> {
    known: &'a Known<'a>,
    pub all: Vec<&'a Version>,
}

impl<'a> Documents<'a> {
    pub fn of(control: &str, known: &'a Known<'a>) -> Self {
        Self {
            known,
            all: known.in_period(Register::Document).filter(|version| version.row.has("controls", control)).collect(),
        }
    }

    pub fn for_period(&self, max_age_months: Option<u32>) -> Documented {
        let (calendar, horizon) = (self.known.calendar(), self.known.horizon);
        let is_recent = |row: &Row, months| {
            let (today, approved) = (calendar.day_of(horizon), row.when("approved_on").map(|when| when.day(calendar)));
            approved.is_some_and(|day| day <= today && today.checked_sub_months(Months::new(months)) <= Some(day))
                && row.when("valid_to").is_none_or(|to| to.latest(calendar) >= horizon)
        };
        match max_age_months {
            _ if self.proofs().next().is_none() => Documented::Missing,
            Some(months) if self.proofs().any(|row| is_recent(row, months)) => Documented::Supplied,
            None if self.span_the_period(self.proofs()) => Documented::Supplied,
            _ => Documented::NotValid,
        }
    }

    pub fn has_one_about(&self, subject: &Row) -> bool {
        let id = subject.key().concat();
        self.proofs().any(|row| row.text("subject").is_some_and(|subject| subject.eq_ignore_ascii_case(&id)))
    }

    pub fn say_not_applicable(&self) -> bool {
        self.span_the_period(self.rows().filter(|row| row.has("type", "not-applicable")))
    }

    fn rows(&self) -> impl Iterator<Item = &'a Row> {
        self.all.iter().map(|version| &version.row)
    }

    fn proofs(&self) -> impl Iterator<Item = &'a Row> {
        self.rows().filter(|row| !row.has("type", "nil") && !row.has("type", "not-applicable"))
    }

    /// One may take over from another.
    fn span_the_period(&self, rows: impl Iterator<Item = &'a Row>) -> bool {
        let (calendar, horizon) = (self.known.calendar(), self.known.horizon);
        let validity = |row: &Row| {
            let from = row.when("valid_from").or(row.when("approved_on"))?.earliest(calendar);
            Some((from, row.when("valid_to").map_or(horizon, |to| to.latest(calendar))))
        };
        let mut spans: Vec<_> = rows.filter_map(validity).collect();
        spans.sort_unstable();
        let mut uncovered = self.known.terms.period.start.min(horizon);
        for (from, to) in spans {
            if from <= uncovered {
                uncovered = uncovered.max(to.plus(TimeDelta::nanoseconds(1)));
            }
        }
        uncovered > horizon
    }
}
