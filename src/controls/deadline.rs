//! Regulatory clocks. Hours are added in UTC; days and business days are counted in the workspace's zone.

use chrono::{Datelike, Days, NaiveDate, TimeDelta};
use serde::{Deserialize, Serialize};

use super::{Reason, context::Known, filter::Selection, rule::Test};
use crate::{
    period::Calendar,
    register::{Field, Life, Row, Version, When},
    timestamp::Timestamp,
};

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Deadline {
    pub of: Selection,
    /// The field whose time starts the clock.
    pub from: String,
    /// Any of these stops it.
    pub done: Vec<String>,
    pub limit: Limit,
    /// An earlier start that could be argued for. Its deadline is shown, and decides nothing.
    pub stricter_from: Option<String>,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Limit {
    Hours(u16),
    /// The control's interval.
    Interval,
    /// To the end of that day. The day on which the clock starts is day 0.
    Days(u16),
    BusinessDays(u16),
    /// It must be done before the clock's start.
    Before,
    /// The row gives its own due date, and counts for as long as it is outstanding.
    Field(String),
}

/// One duty of one row.
#[derive(Clone, Debug, Serialize)]
pub struct Clock {
    pub entry: u64,
    /// The row, in words.
    #[serde(skip)]
    pub subject: String,
    #[serde(serialize_with = "name")]
    pub duty: &'static Field,
    pub from: When,
    pub due: When,
    /// The later day that Regulation 1182/71 would give, if it applies.
    pub moved_to: Option<NaiveDate>,
    pub stricter_due: Option<When>,
    pub done: Option<When>,
    pub state: ClockState,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum ClockState {
    Met,
    Running,
    Overdue,
    Late,
    /// Late, unless the deadline moves to the next working day.
    InGap,
    /// Only a day is known, and the hour would decide.
    Unclear,
}

impl Clock {
    pub fn due_in_words(&self, calendar: Calendar) -> String {
        let words = |due: When| if let When::Day(day) = due { format!("End of {day}") } else { due.local(calendar) };
        let moved = self.moved_to.map(|day| format!(" ({day} if moved)"));
        let stricter = self.stricter_due.map(|due| format!(" (strictly, {})", words(due)));
        [words(self.due)].into_iter().chain(moved).chain(stricter).collect()
    }
}

impl ClockState {
    pub fn label(self) -> &'static str {
        match self {
            Self::Met => "In time",
            Self::Running => "Running",
            Self::Overdue => "Overdue",
            Self::Late => "Late",
            Self::InGap => "To review",
            Self::Unclear => "Time needed",
        }
    }
}

impl Limit {
    pub(super) fn longest_days(&self, interval_days: u32) -> u32 {
        match *self {
            Self::Hours(hours) => u32::from(hours).div_ceil(24) + 1,
            Self::Interval => interval_days,
            Self::Days(days) => u32::from(days) + 2,
            Self::BusinessDays(days) => u32::from(days) * 2 + 14,
            Self::Before | Self::Field(_) => 0,
        }
    }
}

impl Deadline {
    pub(super) fn fields(&self) -> impl Iterator<Item = &String> {
        let own = if let Limit::Field(field) = &self.limit { Some(field) } else { None };
        [&self.from].into_iter().chain(&self.done).chain(own).chain(&self.stricter_from)
    }

    /// `None` if the clock has not started, or has nothing to do with the period.
    pub(super) fn clock(
        &self,
        Version { seq, row, .. }: &Version,
        interval_hours: u32,
        known: &Known<'_>,
    ) -> Option<Clock> {
        let (calendar, period) = (known.calendar(), &known.terms.period);
        let from = row.when(&self.from)?;
        let (due, [surely_by, at_the_latest]) = self.due(from, row, interval_hours, known)?;
        let given =
            self.done.iter().filter_map(|field| row.when(field)).filter(|done| done.earliest(calendar) <= known.as_at);
        let done = given.min_by_key(|done| done.latest(calendar));

        let is_its_own = matches!(self.limit, Limit::Field(_)) || matches!(row.register.schema().life, Life::Event(_));
        let is_in_period = period.contains(from.earliest(calendar))
            || period.contains(surely_by)
            || (is_its_own && row.belongs_to(period, calendar));
        let moved_to = match (&self.limit, due) {
            (Limit::Days(_), When::Day(day)) => {
                Some(moved(from.day(calendar), day, &known.holidays)).filter(|moved| *moved != day)
            }
            _ => None,
        };
        let state = match done {
            None if known.as_at > at_the_latest => ClockState::Overdue,
            None => ClockState::Running,
            Some(done) if done.latest(calendar) <= surely_by => ClockState::Met,
            Some(done) if done.earliest(calendar) <= at_the_latest => ClockState::Unclear,
            Some(done) if moved_to.is_some_and(|moved| done.day(calendar) <= moved) => ClockState::InGap,
            Some(_) => ClockState::Late,
        };
        let stricter =
            self.stricter_from.as_ref().and_then(|field| self.due(row.when(field)?, row, interval_hours, known));
        let stricter_due = stricter.map(|(due, _)| due).filter(|stricter| *stricter != due);
        let (duty, subject) = (row.register.field(self.done.first()?)?, row.title(calendar));
        is_in_period.then_some(Clock { entry: *seq, subject, duty, from, due, moved_to, stricter_due, done, state })
    }

    pub(super) fn judge(&self, clock: &Clock, test: &mut Test) {
        match (clock.state, &self.limit) {
            (ClockState::Met, _) => {}
            (ClockState::Unclear, _) => test.await_if(true, Reason::HourUnknown(clock.duty), false),
            (ClockState::InGap, _) => test.await_if(true, Reason::LateUnlessMoved(clock.duty), false),
            (ClockState::Late, _) => test.fail_if(true, Reason::Late(clock.duty)),
            (state, Limit::Before) => test.await_if(true, Reason::Lacks(clock.duty), state == ClockState::Overdue),
            (state, _) => test.await_if(true, Reason::Awaited(clock.duty), state == ClockState::Overdue),
        }
    }

    /// The deadline to show, and its bounds. They differ only if the start is known to the day and the hour matters.
    fn due(&self, from: When, row: &Row, interval_hours: u32, known: &Known<'_>) -> Option<(When, [Timestamp; 2])> {
        let calendar = known.calendar();
        let hours_on = |hours: u32| {
            let bounds = [from.earliest(calendar), from.latest(calendar)]
                .map(|start| start.plus(TimeDelta::hours(hours.into())));
            (When::At(bounds[0]), bounds)
        };
        let by = |when: When| (when, [when.latest(calendar); 2]);
        Some(match &self.limit {
            Limit::Hours(hours) => hours_on((*hours).into()),
            Limit::Interval => hours_on(interval_hours),
            Limit::Before => hours_on(0),
            Limit::Days(days) => by(When::Day(from.day(calendar) + Days::new((*days).into()))),
            Limit::BusinessDays(days) => by(When::Day(working_day_after(from.day(calendar), *days, &known.holidays))),
            Limit::Field(field) => by(row.when(field)?),
        })
    }
}

/// Regulation 1182/71, Article 3: a period ends on a working day, and has at least two of them.
fn moved(start: NaiveDate, end: NaiveDate, holidays: &[NaiveDate]) -> NaiveDate {
    working_day_after(end - Days::new(1), 1, holidays).max(working_day_after(start, 2, holidays))
}

fn working_day_after(start: NaiveDate, count: u16, holidays: &[NaiveDate]) -> NaiveDate {
    let is_working = |day: &NaiveDate| day.weekday().number_from_monday() <= 5 && !holidays.contains(day);
    start.iter_days().skip(1).filter(is_working).take(count.into()).last().unwrap_or(start)
}

fn name<S: serde::Serializer>(field: &&Field, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_str(field.name)
}
