//! Erasing records' texts, on a legal ground or when the retention period has run out. Nothing else deletes evidence.

use std::collections::BTreeMap;

use anyhow::Result;
use chrono::{Days, Months};

use super::{Refused, Workspace};
use crate::{
    controls::keep_through,
    ledger::{Content, Erasure, Ground, Kind, Scope},
    period::Calendar,
    register::{Register, Row, When},
    store::{Erasable, StoredPack, StoredRecord},
};

#[derive(Default)]
pub struct Erased {
    pub records: u64,
    /// How many records each legal hold kept, by its id.
    pub held: BTreeMap<String, u64>,
    /// Ids under which no record has a text.
    pub not_found: Vec<String>,
    /// The issued packs that still hold an erased text, by closing entry. Copies that were handed out hold it too.
    pub packs: BTreeMap<u64, StoredPack>,
}

impl Workspace {
    /// Erases every version of each run or receipt.
    pub fn erase_runs(&self, ids: &[String], ground: &str) -> Result<Erased> {
        Refused::unless((1..=2000).contains(&ground.trim().len()), "give the legal ground, in up to 2,000 characters")?;
        Refused::unless(!ids.is_empty() && ids.iter().all(|id| !id.is_empty()), "give the id of each run to erase")?;
        let mut erased = Erased::default();
        for id in ids {
            if self.erase(Erasable::Named(id), &Ground::Legal(ground.trim().into()), |_| true, &mut erased)? == 0 {
                erased.not_found.push(id.clone());
            }
        }
        // Also when nothing was left, so that running this again finishes an erasure that was cut short.
        self.ledger.database.scrub().map(|()| erased)
    }

    /// Erases what is past the retention setting. Without one, nothing is.
    pub fn erase_expired(&self) -> Result<Erased> {
        let (mut erased, today) = (Erased::default(), self.now().utc().date_naive());
        let Some(months) = self.settings()?.retention_months else { return Ok(erased) };
        // A week more, in case the last day rolls over a holiday.
        let is_expired = |record: &StoredRecord| keep_through(record.header.recorded_at, months) < today - Days::new(7);
        let latest = self.genesis().calendar.last_instant(today - Months::new(months));
        self.erase(Erasable::DatedBefore(latest), &Ground::Retention, is_expired, &mut erased)?;
        if erased.records > 0 {
            self.ledger.database.scrub()?;
        }
        Ok(erased)
    }

    /// Returns how many records were found.
    fn erase(
        &self,
        which: Erasable<'_>,
        ground: &Ground,
        is_due: impl Fn(&StoredRecord) -> bool,
        erased: &mut Erased,
    ) -> Result<usize> {
        let (genesis, mut from, mut found) = (self.genesis(), 0, 0);
        let full = self.ledger.packs()?.into_iter().filter(|pack| pack.terms.content == Content::Full);
        let packs: Vec<_> = full.map(|pack| (Scope::of_pack(genesis.id, &pack.terms, pack.closing), pack)).collect();
        loop {
            // The holds are read under the lock, so one that is placed meanwhile is never missed.
            let mut append = self.begin()?;
            let (holds, records) =
                (self.ledger.book(append.session(), &[Register::Hold])?, append.erasable(which, from)?);
            let Some(last) = records.last() else { return Ok(found) };
            (from, found) = (last.header.seq + 1, found + records.len());
            for record in records.iter().filter(|record| is_due(record)) {
                if let Some(hold) =
                    holds.current(Register::Hold).find(|hold| covers(&hold.row, record, genesis.calendar))
                {
                    *erased.held.entry(hold.row.key().concat()).or_default() += 1;
                    continue;
                }
                append.push_erasure(record.header.seq, Erasure { by: self.actor.clone(), ground: ground.clone() })?;
                erased.records += 1;
                for (_, pack) in
                    packs.iter().filter(|(scope, pack)| record.header.seq < pack.closing && scope.has(&record.header))
                {
                    erased.packs.entry(pack.closing).or_insert_with(|| pack.clone());
                }
            }
            append.commit()?;
        }
    }

    /// Changes whenever a key or an erasure changes what is derived from earlier entries.
    pub(super) fn last_rewrite(&self) -> Result<Vec<Vec<u64>>> {
        [Kind::Key, Kind::Erasure].into_iter().map(|kind| self.ledger.latest_of(kind, u64::MAX, 1)).collect()
    }
}

fn covers(hold: &Row, StoredRecord { header, entry }: &StoredRecord, calendar: Calendar) -> bool {
    let bound = |name, holds: &dyn Fn(When) -> bool| hold.when(name).is_none_or(holds);
    hold.text("released_on").is_none()
        && hold.agent().is_none_or(|agent| entry.facts.agent.as_deref() == Some(agent))
        && (hold.values("runs").is_empty() || entry.facts.display_id().is_some_and(|id| hold.has("runs", id)))
        && bound("from", &|from| from.earliest(calendar) <= header.at)
        && bound("to", &|to| header.at <= to.latest(calendar))
}
