//! What rules may know besides the record in hand.

use std::collections::{BTreeMap, HashMap};

use chrono::NaiveDate;

use super::{
    derived,
    filter::{Filter, Fit, Selection},
};
use crate::{
    digest::Digest,
    keys::TrustList,
    ledger::{Closing, Genesis, Settings},
    period::Calendar,
    register::{Book, Register, Row, Version, When},
    timestamp::Timestamp,
};

pub struct Context<'a> {
    pub workspace: &'a Genesis,
    pub created_at: Timestamp,
    pub terms: &'a Closing,
    /// The rules' only clock.
    pub as_at: Timestamp,
    pub book: &'a Book,
    pub settings: &'a [Settings],
    pub trust: &'a TrustList,
    pub first_runs: &'a HashMap<Digest, Timestamp>,
}

/// The context, with the look-ups that rules make again and again.
pub(super) struct Known<'a> {
    context: Context<'a>,
    /// The period's last instant, or the pack's time if that is earlier.
    pub horizon: Timestamp,
    /// Each row as it stood at the horizon, with derived fields filled in.
    rows: BTreeMap<Register, Vec<Version>>,
    pub holidays: Vec<NaiveDate>,
    /// By run id: when an incident first listed it.
    pub incident_links: HashMap<&'a str, Timestamp>,
    /// By run id: who approved it, and when.
    pub approvals: HashMap<&'a str, Vec<(String, When)>>,
    systems: HashMap<&'a str, &'a [Version]>,
    unregistered: Row,
}

impl<'a> std::ops::Deref for Known<'a> {
    type Target = Context<'a>;

    fn deref(&self) -> &Context<'a> {
        &self.context
    }
}

impl<'a> Known<'a> {
    pub fn new(context: Context<'a>) -> Self {
        let (book, calendar) = (context.book, context.workspace.calendar);
        let horizon = context.terms.period.horizon(context.as_at);
        let named = |history: &'a [Version]| Some((history[0].row.agent()?, history));
        let mut known = Self {
            horizon,
            rows: BTreeMap::new(),
            holidays: book
                .current(Register::Holiday)
                .filter_map(|day| Some(day.row.when("day")?.day(calendar)))
                .collect(),
            incident_links: incident_links(book),
            approvals: approvals(book),
            systems: book.histories(Register::System).filter_map(named).collect(),
            unregistered: Row::blank(Register::System),
            context,
        };
        for register in Register::ALL {
            let in_effect = book.histories(register).filter_map(|history| Book::in_effect(history, horizon, calendar));
            let mut rows: Vec<_> = in_effect.filter(|version| known.covers_agent(&version.row)).cloned().collect();
            if register == Register::Incident {
                rows.iter_mut().for_each(|incident| derived::fill_in(&mut incident.row, &known));
            }
            known.rows.insert(register, rows);
        }
        known
    }

    pub fn calendar(&self) -> Calendar {
        self.workspace.calendar
    }

    /// Of any period.
    pub fn all(&self, register: Register) -> &[Version] {
        self.rows.get(&register).map_or(&[], Vec::as_slice)
    }

    pub fn in_period(&self, register: Register) -> impl Iterator<Item = &Version> {
        self.all(register).iter().filter(|version| version.row.belongs_to(&self.terms.period, self.calendar()))
    }

    /// The rows of any period that may fit. One that names an agent is left out unless `binds` takes in that agent.
    pub fn candidates<'s>(&'s self, of: &'s Selection, binds: &'s Filter) -> impl Iterator<Item = (&'s Version, Fit)> {
        let is_bound = |row: &Row| match row.register {
            Register::System => binds.fit(row) != Fit::No,
            _ => row.agent().is_none_or(|agent| self.fit(binds, self.system(agent, self.time_of(row))) != Fit::No),
        };
        let bound = self.all(of.register).iter().filter(move |version| is_bound(&version.row));
        bound.map(|version| (version, of.filter.fit(&version.row))).filter(|(_, fit)| *fit != Fit::No)
    }

    /// The agent's entry in the register of AI systems, as it stood at `time`.
    pub fn system(&self, agent: &str, time: Timestamp) -> Option<&'a Row> {
        let row = &Book::in_effect(self.systems.get(agent)?, time, self.calendar())?.row;
        row.when("retired_on").is_none_or(|retired| time <= retired.latest(self.calendar())).then_some(row)
    }

    /// An agent that is not registered is one about which nothing has been decided.
    pub fn fit(&self, binds: &Filter, system: Option<&Row>) -> Fit {
        binds.fit(system.unwrap_or(&self.unregistered))
    }

    pub fn time_of(&self, row: &Row) -> Timestamp {
        Some(row.claimed_at(self.calendar())).filter(|time| *time > Timestamp::EPOCH).unwrap_or(self.horizon)
    }

    fn covers_agent(&self, row: &Row) -> bool {
        self.terms.agents.is_empty()
            || row.agent().is_some_and(|name| self.terms.agents.iter().any(|agent| agent == name))
    }
}

fn incident_links(book: &Book) -> HashMap<&str, Timestamp> {
    let mut links = HashMap::new();
    for history in book.histories(Register::Incident) {
        let latest = history.last().filter(|latest| latest.row.withdrawn.is_none());
        for run in latest.into_iter().flat_map(|latest| latest.row.values("runs")) {
            let first = history.iter().find(|version| version.row.has("runs", run)).map(|version| version.recorded_at);
            let earliest = first.into_iter().chain(links.get(run.as_str()).copied()).min();
            links.extend(earliest.map(|time| (run.as_str(), time)));
        }
    }
    links
}

fn approvals(book: &Book) -> HashMap<&str, Vec<(String, When)>> {
    let mut approvals = HashMap::<_, Vec<_>>::new();
    for Version { row, .. } in book.current(Register::Review) {
        if let (Some(run), Some(reviewer), Some(when)) =
            (row.text("subject"), row.text("reviewer"), row.when("reviewed_at"))
            && row.has("type", "approval")
            && !row.has("outcome", "rejected")
        {
            approvals.entry(run).or_default().push((reviewer.to_lowercase(), when));
        }
    }
    approvals
}
