//! Deciding on signals. A failed run or a policy block is no incident until a named person says so.

use anyhow::Result;
use chrono::SubsecRound;

use super::{NotFound, Refused, Workspace};
use crate::{
    ledger::{Decision, Entry},
    register::{Register, Row, When},
    timestamp::Timestamp,
};

/// Either may be left out, but not both.
pub struct Ruling {
    pub incident: Option<String>,
    pub reason: String,
}

impl Workspace {
    /// Links the records' signals to the incident, or dismisses them, in one commit.
    pub fn decide_signals(&self, records: &[u64], ruling: &Ruling) -> Result<()> {
        self.check_ruling(ruling)?;
        for page in records.chunks(2000) {
            let entries = self.ledger.entries_at(page)?;
            (entries.len() == page.len() && entries.iter().all(|(header, _)| header.kind.is_record()))
                .then_some(())
                .ok_or(NotFound)?;
        }
        let decision =
            Decision { by: self.actor.clone(), incident: ruling.incident.clone(), reason: ruling.reason.trim().into() };
        let (entry, mut append) = (Entry::Decision(decision), self.begin()?);
        for page in records.chunks(2000) {
            for seq in page {
                append.push(entry.draft(self.genesis()).about(*seq));
            }
            append.flush()?;
        }
        append.commit().map(drop)
    }

    /// Records the review of models that agents used without approval.
    pub fn review_models(&self, uses: &[(String, String)], ruling: &Ruling) -> Result<()> {
        self.check_ruling(ruling)?;
        let now = Timestamp::new(self.now().utc().trunc_subsecs(0)).expect("a whole second of a timestamp is one too");
        let review = |(agent, model): &(String, String)| {
            let mut row = Row::blank(Register::Model);
            let conclusion = Some(ruling.reason.trim()).filter(|reason| !reason.is_empty()).unwrap_or("An incident");
            for (name, value) in
                [("agent", &**agent), ("model", model), ("reviewer", &self.actor.name()), ("conclusion", conclusion)]
            {
                row.set(name, value);
            }
            row.set("reviewed_at", When::At(now));
            ruling.incident.iter().for_each(|id| row.set("incident", id));
            row
        };
        self.save_rows((1..).zip(uses.iter().map(review)).collect()).map(drop)
    }

    fn check_ruling(&self, Ruling { incident, reason }: &Ruling) -> Result<()> {
        Refused::unless(
            incident.is_some() || !reason.trim().is_empty(),
            "choose an incident, or give the reason for dismissing",
        )?;
        Refused::unless(reason.chars().count() <= 2000, "the reason is longer than the limit of 2,000 characters")?;
        let book = self.book(&[Register::Incident])?;
        let is_known = |id: &String| book.current(Register::Incident).any(|known| known.row.has("id", id));
        Ok(Refused::unless(incident.iter().all(is_known), "there is no such incident; add it to the register first")?)
    }
}
