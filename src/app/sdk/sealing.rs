//! Signs a run's events with the workspace's key.

use std::{
    collections::{BTreeSet, HashMap},
    sync::Arc,
};

use anyhow::{Context, Result};

use super::events::{span_of, text_of};
use crate::{
    app::{Workspace, import::Batch},
    canonical::Json,
    digest::Digest,
    input::{Found, Place},
    ledger::{
        Action, Actor,
        audit::{Fault, Stage},
    },
    record::{Outcome, runback::seal_texts},
    store::{Append, RecordKey, RunProgress, SdkRun, StagedEvent},
};

impl Workspace {
    /// Seals whatever is staged for the run. Another server may have done so already.
    pub(in crate::app) fn seal_staged(&self, run: Digest) -> Result<()> {
        let mut append = self.begin()?;
        let (mut state, staged) = (append.sdk_run(run)?, append.take_staged(run)?);
        if !is_intact(&state.progress, &staged) {
            return Err(Fault::new(Stage::Record, "a staged run", "its events were changed after they came").into());
        }
        let (mut batch, earlier) = (Batch::new(self, Arc::new(append.trust()?)), state.progress.sealed.clone());
        let missing = self.sign_run(&mut append, &mut state, staged, &mut batch)?;
        self.seal_batches(&mut append, vec![batch])?;
        append.save_sdk_run(run, &state, None)?;
        // A record with a gap passes every check, so the ledger itself says that events never came.
        if let Some(identity) =
            state.progress.sealed.as_ref().filter(|identity| missing > 0 && Some(*identity) != earlier.as_ref())
        {
            let entry =
                append.record_with(identity)?.context("a run was sealed, but its record is missing")?.header.seq;
            self.acting_as(Actor::Server).log(&mut append, Action::SealedWithGaps { entry, missing });
        }
        append.commit().map(drop)
    }

    /// Adds the run's records to `batch`, and notes them in `state`. Returns how many `seq` numbers are skipped.
    pub(super) fn sign_run(
        &self,
        append: &mut Append<'_>,
        state: &mut SdkRun,
        mut staged: Vec<StagedEvent>,
        batch: &mut Batch,
    ) -> Result<u64> {
        // The order of arrival must not change the record.
        staged.sort_unstable_by_key(|event| (event.seq, event.mark.digest));
        state.marks.extend(staged.iter().map(|event| event.mark));
        (state.progress.staged, state.progress.waiting_since) = (0, None);

        let sealed = state.progress.sealed.as_ref().map(|identity| self.sealed_events(append, identity)).transpose()?;
        let sealed = sealed.unwrap_or_default();
        let mut line: Vec<_> = sealed.iter().map(|(span, seq, text)| (*span, *seq, text.as_slice())).collect();
        let mut differing = HashMap::<_, Vec<_>>::new();
        for StagedEvent { mark, seq, differs, text } in &staged {
            match differs {
                true => differing.entry(mark.span).or_default().push(text.as_slice()),
                false => line.push((mark.span, *seq, text)),
            }
        }

        let (key, now) = (append.signing_key().clone(), self.now());
        let mut sign = |events: Vec<&[u8]>| {
            let found = Found { place: Place::whole("SDK events"), content: Ok(seal_texts(&events, &key, now)?) };
            batch.add(found)?.context("a run's events did not make a readable record")
        };
        if line.len() > sealed.len() {
            state.progress.sealed = Some(sign(line.iter().map(|(.., text)| *text).collect())?);
        }
        if !differing.is_empty() {
            let mut other: Vec<_> =
                line.iter().flat_map(|(span, _, text)| differing.remove(span).unwrap_or(vec![text])).collect();
            other.extend(differing.into_values().flatten());
            sign(other)?;
        }
        let erased = state.progress.events.saturating_sub(line.len() as u64);
        Ok(skipped(line.iter().map(|(_, seq, _)| *seq)).saturating_sub(erased))
    }

    /// The span, `seq` and text of each event in a record that we signed. There are none if it was erased.
    fn sealed_events(&self, append: &mut Append<'_>, identity: &RecordKey) -> Result<Vec<(i64, u64, Vec<u8>)>> {
        let trust = append.trust()?.list;
        // The pointer is in a table that nothing signs. Following it to another's record would put our key on that.
        let record = append
            .record_with(identity)?
            .filter(|record| matches!(&record.entry.outcome, Outcome::SignedBy(key) if trust.is_own(key)))
            .ok_or_else(|| Fault::new(Stage::Index, "a staged run", "continues a record that we did not sign"))?;
        let Some(text) = append.text_of(&record)? else { return Ok(Vec::new()) };
        let json = Json::parse(&text)?;
        let events = json.root().get("events").elements();
        Ok(events
            .map(|event| (span_of(event), event.get("seq").number().unwrap_or(0.0) as u64, text_of(event)))
            .collect())
    }
}

/// Notices damage and careless edits. Whoever can write the database could also make themselves a token.
pub(super) fn is_intact(progress: &RunProgress, staged: &[StagedEvent]) -> bool {
    staged.len() == progress.staged && staged.iter().all(|event| Digest::of(&event.text) == event.mark.digest)
}

/// How many numbers from 0 to the greatest are absent.
pub(super) fn skipped(seqs: impl Iterator<Item = u64>) -> u64 {
    let seqs: BTreeSet<_> = seqs.collect();
    seqs.last().map_or(0, |last| last + 1 - seqs.len() as u64)
}
