//! Seals one batch under the lock: drops duplicates, and links each record to earlier versions of its run.

use std::collections::HashSet;

use anyhow::Result;

use super::arrival::Arrival;
use crate::{
    app::Workspace,
    canonical::Json,
    input::Place,
    keys::{TrustList, Verdict},
    ledger::{Entry, Link, RecordEntry},
    record::{Problem, Record},
    store::{Append, NewRecord, RecordKey, StoredRecord, Trust, Versions},
    timestamp::Timestamp,
};

pub struct Sealed {
    pub place: Place,
    pub fate: Fate,
    pub verdict: Verdict,
    pub problem: Option<Problem>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Fate {
    New,
    /// New, with other content than an earlier record that has its id.
    Conflict,
    Duplicate,
}

pub fn batch(workspace: &Workspace, batch: Vec<(Place, Arrival)>, checked_under: &Trust) -> Result<Vec<Sealed>> {
    let mut append = workspace.begin()?;
    let sealed = within(workspace, &mut append, batch, checked_under)?;
    append.commit().map(|_| sealed)
}

/// `checked_under` is the trust list that the arrivals were checked with.
pub fn within(
    workspace: &Workspace,
    append: &mut Append<'_>,
    mut batch: Vec<(Place, Arrival)>,
    checked_under: &Trust,
) -> Result<Vec<Sealed>> {
    let genesis = workspace.genesis();
    let newer = (append.trust_revision() != checked_under.revision).then(|| append.trust()).transpose()?;
    if let Some(trust) = &newer {
        batch = batch
            .into_iter()
            .map(|(place, arrival)| Ok((place, arrival.under(&trust.list, genesis)?)))
            .collect::<Result<_>>()?;
    }
    let trust = &newer.as_ref().unwrap_or(checked_under).list;

    let entries = || batch.iter().map(|(_, arrival)| &*arrival.entry);
    let mut versions = append.latest_versions(entries().filter_map(RecordKey::subject).collect())?;
    let mut known: HashSet<_> =
        versions.values().flat_map(|run| &run.latest).map(|version| version.entry.identity).collect();
    // The first version of its run is no duplicate, and nearly every record is that.
    let is_in_doubt = |entry: &&RecordEntry| {
        !known.contains(&entry.identity) && entry.subject().is_none_or(|subject| versions.contains_key(&subject))
    };
    let stored = append.records_with(entries().filter(is_in_doubt).map(RecordKey::identity).collect())?;
    known.extend(stored.into_iter().map(|record| record.entry.identity));

    let mut sealed = Vec::with_capacity(batch.len());
    for (place, mut arrival) in batch {
        let problem = arrival.problem.take();
        let (fate, verdict) = match (known.insert(arrival.entry.identity), arrival.entry.subject()) {
            // Its first copy may have come before a revocation, so only the key's dates are held against it.
            (false, _) => (
                Fate::Duplicate,
                arrival
                    .entry
                    .outcome
                    .verdict(&trust.for_record(arrival.entry.facts.started_at, Some(Timestamp::EPOCH))),
            ),
            (true, Some(subject)) => push(workspace, append, arrival, trust, versions.entry(subject).or_default())?,
            (true, None) => push(workspace, append, arrival, trust, &mut Versions::default())?,
        };
        sealed.push(Sealed { place, fate, verdict, problem });
    }
    Ok(sealed)
}

/// Appends the record, and adds it to the versions of its run.
fn push(
    workspace: &Workspace,
    append: &mut Append<'_>,
    arrival: Arrival,
    trust: &TrustList,
    versions: &mut Versions,
) -> Result<(Fate, Verdict)> {
    let shared = shared_chain(append, &arrival, &versions.latest)?;
    let Arrival { mut entry, mut draft, text, depends_on, .. } = arrival;
    // A rival is about the run's first entry, so that headers alone tie all of its rivals together.
    let link = shared
        .map(|(link, earlier)| (link, earlier.header.seq))
        .or(versions.first.map(|first| (Link::Conflicts, first)));
    if let Some((link, about)) = link {
        entry.link = Some(link);
        draft = Entry::Record(entry.clone()).draft(workspace.genesis()).about(about);
    }
    if let Some((_, earlier)) = shared {
        draft = draft.dated_as(&earlier.header);
    }
    let verdict = entry.outcome.verdict(&draft.header(0, append.now()).trust_under(trust));
    let header = append.push_record(draft, NewRecord { entry: &entry, depends_on, verdict, text });
    let holds = |entry: &RecordEntry| !entry.outcome.is_failure();
    let has_rival =
        entry.link == Some(Link::Conflicts) && holds(&entry) && versions.latest.iter().any(|rival| holds(&rival.entry));
    versions.push(StoredRecord { header, entry });
    Ok((if has_rival { Fate::Conflict } else { Fate::New }, verdict))
}

/// Only the longest version of each chain is compared. A link to a shorter one could join two chains that part later.
fn shared_chain<'v>(
    append: &mut Append<'_>,
    arrival: &Arrival,
    versions: &'v [StoredRecord],
) -> Result<Option<(Link, &'v StoredRecord)>> {
    let is_extended =
        |seq| versions.iter().any(|later| (later.entry.link, later.header.about) == (Some(Link::Extends), Some(seq)));
    let facts = &arrival.entry.facts;
    for earlier in
        versions.iter().filter(|earlier| !is_extended(earlier.header.seq) && earlier.entry.facts.agent == facts.agent)
    {
        let known = &earlier.entry.facts;
        let is_shared = match arrival.chain.get(known.links as usize - 1) {
            Some(digest) => *digest == known.content_digest,
            None => match append.text_of(earlier)? {
                Some(text) => {
                    Record::read(&Json::parse(&text)?)?.chain().get(arrival.chain.len() - 1)
                        == Some(&facts.content_digest)
                }
                None => false,
            },
        };
        if is_shared {
            return Ok(Some((if facts.links > known.links { Link::Extends } else { Link::Within }, earlier)));
        }
    }
    Ok(None)
}
