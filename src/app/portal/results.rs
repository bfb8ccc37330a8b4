//! A period's totals and control results. They come from the pack's own fold, are kept, and are refreshed in the
//! background, since a large quarter takes seconds to fold.

use std::{
    collections::HashMap,
    sync::{Arc, Condvar, Mutex, PoisonError},
    thread,
    time::{Duration, Instant},
};

use anyhow::{Result, anyhow};
use chrono::TimeDelta;

use super::{Viewer, locked};
use crate::{
    app::{NotFound, PackRequest, Workspace},
    ledger::audit::{Fault, Halt},
    pack::{Summary, preview},
    period::Period,
};

pub struct Results {
    pub summary: Arc<Summary>,
    /// Evidence has arrived since, and newer results are on their way.
    pub is_behind: bool,
}

#[derive(Default)]
pub(super) struct Cache {
    slots: Mutex<HashMap<Key, Slot>>,
    refreshed: Condvar,
    /// One fold runs at a time, since each uses every core.
    turn: Mutex<()>,
}

/// The workspace, the period's name and the agents.
type Key = (i64, String, Vec<String>);

struct Slot {
    summary: Option<Arc<Summary>>,
    /// Why the last refresh failed. It is shown once, and then the fold is tried again.
    failure: Option<anyhow::Error>,
    is_refreshing: bool,
    last_used: Instant,
}

impl Viewer {
    /// The results for everything in the period that may be seen. `None` while the first are being worked out.
    pub fn results(&self, period: &Period) -> Result<Option<Results>> {
        self.grant().is_none_or(|grant| grant.covers_period(period)).then_some(()).ok_or(NotFound)?;
        let agents = self.grant().map(|grant| grant.agents.clone()).unwrap_or_default();
        let key = (self.workspace.ledger.number, period.name.clone(), agents);
        let (cache, evidence, now) = (&self.portal.results, self.workspace.ledger.last_evidence()?, self.now());
        let is_behind = |summary: &Summary| summary.manifest.closing_checkpoint().size <= evidence;
        // Open items fall due as time passes, even if nothing arrives.
        let is_old = |summary: &Summary| summary.manifest.as_at.plus(TimeDelta::minutes(10)) < now;

        let mut slots = locked(&cache.slots);
        make_room(&mut slots);
        let new = || Slot { summary: None, failure: None, is_refreshing: false, last_used: Instant::now() };
        let slot = slots.entry(key.clone()).or_insert_with(new);
        slot.last_used = Instant::now();
        let is_stale = slot.summary.as_deref().is_none_or(|summary| is_behind(summary) || is_old(summary));
        if is_stale && !slot.is_refreshing && slot.failure.is_none() {
            slot.is_refreshing = true;
            let (portal, workspace, key) = (self.portal.clone(), self.workspace.clone(), key.clone());
            thread::spawn(move || portal.results.refresh(&workspace, key));
        }
        if is_stale && evidence < SMALL_LEDGER {
            let is_pending = |slots: &mut HashMap<Key, Slot>| slots.get(&key).is_some_and(|slot| slot.is_refreshing);
            slots = cache
                .refreshed
                .wait_timeout_while(slots, PATIENCE, is_pending)
                .unwrap_or_else(PoisonError::into_inner)
                .0;
        }
        let Some(slot) = slots.get_mut(&key) else { return Ok(None) };
        slot.failure.take().map_or(Ok(()), Err)?;
        Ok(slot.summary.clone().map(|summary| Results { is_behind: is_behind(&summary), summary }))
    }
}

impl Cache {
    fn refresh(&self, workspace: &Workspace, key: Key) {
        let folded = {
            let _turn = locked(&self.turn);
            // A panic must not leave the slot refreshing for ever.
            thread::scope(|scope| scope.spawn(|| fold(workspace, &key)).join())
                .unwrap_or_else(|_| Err(anyhow!("the fold failed")))
        };
        if let Some(slot) = locked(&self.slots).get_mut(&key) {
            slot.is_refreshing = false;
            match folded {
                Ok(summary) => slot.summary = Some(Arc::new(summary)),
                // Figures from before the ledger was found changed must not be shown as if it were sound.
                Err(error) if error.is::<Fault>() => (slot.summary, slot.failure) = (None, Some(error)),
                Err(error) => slot.failure = Some(error),
            }
        }
        self.refreshed.notify_all();
    }
}

fn fold(workspace: &Workspace, (_, period, agents): &Key) -> Result<Summary> {
    // The head comes first: results are then never labelled with a ledger that is newer than their settings.
    let (ledger, head) = (&workspace.ledger, workspace.ledger.head()?);
    let request = PackRequest { agents: agents.clone(), ..PackRequest::of(period) };
    preview(ledger, (ledger.genesis.clone(), head), workspace.terms(&request)?, workspace.now())
        .map_err(Halt::into_error)
}

fn make_room(slots: &mut HashMap<Key, Slot>) {
    const MOST: usize = 32;
    let idle = slots.iter().filter(|(_, slot)| !slot.is_refreshing);
    if let Some(key) =
        idle.min_by_key(|(_, slot)| slot.last_used).map(|(key, _)| key.clone()).filter(|_| slots.len() > MOST)
    {
        slots.remove(&key);
    }
}

/// Below this many entries a fold takes a moment, so a page waits for it and is never behind.
const SMALL_LEDGER: u64 = 20_000;
const PATIENCE: Duration = Duration::from_secs(10);
