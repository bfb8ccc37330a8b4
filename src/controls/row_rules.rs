//! The rules whose population is in a register.

use std::collections::BTreeMap;

use chrono::{Months, TimeDelta};

use super::{
    Clock, Control, Reason,
    context::Known,
    deadline::Limit,
    documents::Documents,
    filter::{Filter, Fit},
    rule::{Rule, Test},
};
use crate::{
    register::{Book, Register, Row, Version},
    timestamp::Timestamp,
};

/// What a control's rules found among the rows.
#[derive(Default)]
pub struct RowFindings<'a> {
    /// By entry.
    pub members: BTreeMap<u64, (&'a Version, Test)>,
    pub clocks: Vec<Clock>,
}

impl<'a> RowFindings<'a> {
    pub fn apply(&mut self, rule: &'a Rule, control: &'a Control, documents: &Documents<'_>, known: &'a Known<'_>) {
        let Some(of) = rule.selection() else { return };
        let hours = control.within_hours.unwrap_or_default();
        for (version, fit) in known.candidates(of, &control.binds) {
            let (row, is_in_period) = (&version.row, version.row.belongs_to(&known.terms.period, known.calendar()));
            let clock = if let Rule::Deadline(deadline) = rule { deadline.clock(version, hours, known) } else { None };
            let is_member = match rule {
                Rule::Deadline(deadline) => {
                    clock.is_some() || (fit == Fit::Undecided && is_in_period && row.when(&deadline.from).is_none())
                }
                Rule::Linked { field, .. } => is_in_period && named(row, field).next().is_some(),
                _ => is_in_period,
            };
            if !is_member {
                continue;
            }
            let (_, test) = self.members.entry(version.seq).or_insert_with(|| (version, Test::default()));
            match (rule, clock) {
                _ if fit == Fit::Undecided => test.await_if(true, Reason::Undecided, false),
                (Rule::Deadline(deadline), Some(clock)) => {
                    deadline.judge(&clock, test);
                    self.clocks.extend((!matches!(deadline.limit, Limit::Before)).then_some(clock));
                }
                (Rule::Rows { require, throughout, .. }, _) => {
                    let earlier = throughout.then(|| versions_in_period(row, known)).into_iter().flatten();
                    let unmet = earlier.chain([row]).flat_map(|row| require.unmet(row));
                    unmet.for_each(|field| test.fail_if(true, Reason::Lacks(field)));
                }
                (Rule::Linked { field, to, .. }, _) => {
                    let is_listed = |name: &String| {
                        known.in_period(*to).any(|other| other.row.key().concat().to_lowercase() == name.to_lowercase())
                    };
                    test.fail_if(!named(row, field).all(is_listed), Reason::NotListed);
                }
                (Rule::Reviewed { by, any_within_months, .. }, _) => {
                    reviewed(row, by, *any_within_months, hours, known, test)
                }
                (Rule::Document { .. }, _) => test.await_if(!documents.has_one_about(row), Reason::NoDocument, false),
                _ => {}
            }
        }
        // Where several limits apply to one duty, the shortest is its deadline.
        self.clocks.sort_by_key(|clock| (clock.entry, clock.duty, clock.due.latest(known.calendar())));
        self.clocks.dedup_by_key(|clock| (clock.entry, clock.duty));
    }
}

fn named<'a>(row: &'a Row, field: &str) -> impl Iterator<Item = &'a String> + use<'a> {
    row.values(field).iter().filter(|name| !name.eq_ignore_ascii_case("none"))
}

fn versions_in_period<'a>(row: &Row, known: &'a Known<'_>) -> impl Iterator<Item = &'a Row> + use<'a> {
    let (calendar, start, horizon) = (known.calendar(), known.terms.period.start, known.horizon);
    let history = known.book.history(row.register, &row.key());
    let changes = history.iter().filter_map(move |version| Book::effective(version, calendar));
    let times = changes.filter(move |time| (start..=horizon).contains(time)).chain([start]);
    times.filter_map(move |time| Book::in_effect(history, time, calendar)).map(|version| &version.row)
}

fn reviewed(row: &Row, by: &Filter, any_within_months: Option<u32>, hours: u32, known: &Known<'_>, test: &mut Test) {
    let (calendar, horizon, interval) = (known.calendar(), known.horizon, TimeDelta::hours(hours.into()));
    let names = [Some(row.key().concat()), row.text("provider").map(String::from)];
    let is_about_it = |review: &Row| {
        let named = if row.register == Register::System { review.agent() } else { review.text("subject") };
        any_within_months.is_some()
            || names.iter().flatten().any(|name| named.is_some_and(|named| named.eq_ignore_ascii_case(name)))
    };
    let reviews = known
        .all(Register::Review)
        .iter()
        .map(|review| &review.row)
        .filter(|review| by.fit(review) == Fit::Yes && is_about_it(review));
    // Whole days are compared, since a review has no exact hour.
    let day_of = |time: Timestamp| calendar.day_of(time);
    let mut days: Vec<_> =
        reviews.map(|review| review.claimed_at(calendar)).filter(|time| *time <= horizon).map(day_of).collect();
    days.sort_unstable();

    if let Some(months) = any_within_months {
        let earliest = day_of(horizon).checked_sub_months(Months::new(months));
        return test.fail_if(days.last().is_none_or(|last| Some(*last) < earliest), Reason::NotReviewed);
    }
    let history = known.book.history(row.register, &row.key());
    let began = history.iter().map(|version| version.row.claimed_at(calendar)).min().unwrap_or(Timestamp::EPOCH);
    let start = day_of(known.terms.period.start.max(began));
    let last_before = days.iter().copied().rfind(|day| *day < start).unwrap_or(start);
    let points: Vec<_> = [last_before]
        .into_iter()
        .chain(days.iter().copied().filter(|day| *day >= start))
        .chain([day_of(horizon)])
        .collect();
    test.fail_if(points.array_windows().any(|[earlier, later]| *later - *earlier > interval), Reason::NotReviewed);
    test.await_if(
        days.is_empty() && test.exceptions.is_empty(),
        Reason::NotReviewed,
        day_of(horizon) - day_of(began) > interval,
    );
}
