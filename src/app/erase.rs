//! Erasing records' texts, on a legal ground or when the retention period has run out. Nothing else deletes evidence.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use chrono::{Days, Months};

use super::{Refused, Workspace};
use crate::{
    controls::keep_through,
    ledger::{Content, Erasure, Ground, Kind, Scope},
    period::Calendar,
    register::{Register, Row, When, items},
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
        let ground = ground.trim();
        Refused::unless(
            (1..=2000).contains(&ground.chars().count()),
            "give the legal ground, in up to 2,000 characters",
        )?;
        Refused::unless(!ids.is_empty() && ids.iter().all(|id| !id.is_empty()), "give the id of each run to erase")?;
        let named = BTreeSet::from_iter(ids).into_iter().map(|id| Erasable::Named(id));
        let erased = self.erase(named, Ground::Legal(ground.into()), |_| true)?;
        // Also when nothing was left, so that running this again finishes an erasure that was cut short.
        self.ledger.database.scrub().map(|()| erased)
    }

    /// Erases what is past the retention setting. Without one, nothing is.
    pub fn erase_expired(&self) -> Result<Erased> {
        let today = self.now().utc().date_naive();
        let Some(months) = self.settings()?.retention_months else { return Ok(Erased::default()) };
        // A week more, in case the last day rolls over a holiday.
        let is_expired = |record: &StoredRecord| keep_through(record.header.recorded_at, months) < today - Days::new(7);
        let latest = self.genesis().calendar.last_instant(today - Months::new(months));
        let erased = self.erase([Erasable::DatedBefore(latest)], Ground::Retention, is_expired)?;
        if erased.records > 0 {
            self.ledger.database.scrub()?;
        }
        Ok(erased)
    }

    fn erase<'a>(
        &self,
        wanted: impl IntoIterator<Item = Erasable<'a>>,
        ground: Ground,
        is_due: impl Fn(&StoredRecord) -> bool,
    ) -> Result<Erased> {
        let (genesis, erasure) = (self.genesis(), Erasure { by: self.actor.clone(), ground });
        let (mut wanted, mut from, mut erased) = (wanted.into_iter().peekable(), 0, Erased::default());
        while wanted.peek().is_some() {
            // The holds and packs are read under the lock, so one that came meanwhile is never missed.
            let (mut append, mut records) = (self.begin()?, Vec::new());
            let (book, packs) = (self.ledger.book(append.session(), &[Register::Hold])?, self.full_packs()?);
            while let Some(&which) = wanted.peek().filter(|_| records.len() < RECORDS_IN_A_COMMIT) {
                let page = append.erasable(which, from)?;
                if let (Erasable::Named(id), 0, []) = (which, from, page.as_slice()) {
                    erased.not_found.push(id.into());
                }
                from = page.last().map_or(0, |last| last.header.seq + 1);
                wanted.next_if(|_| page.is_empty());
                records.extend(page);
            }
            for record @ StoredRecord { header, .. } in records.iter().filter(|record| is_due(record)) {
                if let Some(hold) = book.holds().find(|hold| covers(hold, record, genesis.calendar)) {
                    *erased.held.entry(hold.key().concat()).or_default() += 1;
                    continue;
                }
                append.push_erasure(header.seq, erasure.clone())?;
                erased.records += 1;
                for (_, pack) in packs.iter().filter(|(scope, pack)| header.seq < pack.closing && scope.has(header)) {
                    erased.packs.entry(pack.closing).or_insert_with(|| pack.clone());
                }
            }
            append.commit()?;
        }
        Ok(erased)
    }

    fn full_packs(&self) -> Result<Vec<(Scope, StoredPack)>> {
        let full = self.ledger.packs()?.into_iter().filter(|pack| pack.terms.content == Content::Full);
        Ok(full.map(|pack| (Scope::of_pack(self.genesis().id, &pack.terms, pack.closing), pack)).collect())
    }

    /// Changes whenever a key or an erasure changes what is derived from earlier entries.
    pub(super) fn last_rewrite(&self) -> Result<Vec<Vec<u64>>> {
        [Kind::Key, Kind::Erasure].into_iter().map(|kind| self.ledger.latest_of(kind, u64::MAX, 1)).collect()
    }
}

fn covers(hold: &Row, StoredRecord { header, entry }: &StoredRecord, calendar: Calendar) -> bool {
    let bound = |name, holds: &dyn Fn(When) -> bool| hold.when(name).is_none_or(holds);
    // A list is split at commas and bars, which an id may hold too.
    let is_listed = |id| items(id).all(|part| hold.has("runs", part));
    hold.agent().is_none_or(|agent| entry.facts.agent.as_deref() == Some(agent))
        && (hold.values("runs").is_empty() || entry.facts.display_id().is_some_and(is_listed))
        && bound("from", &|from| from.earliest(calendar) <= header.at)
        && bound("to", &|to| header.at <= to.latest(calendar))
}

/// Roughly. Appends wait for a commit, so a long erasure makes several.
const RECORDS_IN_A_COMMIT: usize = 2000;
