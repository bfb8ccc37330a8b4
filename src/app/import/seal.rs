//! Seals one batch under the lock: drops duplicates, and links each record to earlier versions of its run.

use anyhow::Result;

use super::arrival::Arrival;
use crate::{
    app::Workspace,
    canonical::Json,
    input::Place,
    keys::{TrustList, Verdict},
    ledger::{Entry, Link},
    record::{Outcome, Problem, Record},
    store::{Append, NewRecord, StoredRecord, VERSIONS_COMPARED},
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

/// `checked_under` is the trust list that the arrivals were checked with.
pub fn batch(
    workspace: &Workspace,
    mut batch: Vec<(Place, Arrival)>,
    checked_under: &TrustList,
) -> Result<Vec<Sealed>> {
    let (mut append, id) = (workspace.begin()?, workspace.genesis().id);
    let newer = (append.trusted_count()? != checked_under.keys().len()).then(|| append.trust()).transpose()?;
    if let Some(trust) = &newer {
        batch =
            batch.into_iter().map(|(place, arrival)| Ok((place, arrival.under(trust, id)?))).collect::<Result<_>>()?;
    }
    let trust = newer.as_ref().unwrap_or(checked_under);

    let entries = || batch.iter().map(|(_, arrival)| &arrival.entry);
    let mut known = append.known_identities(entries().map(|entry| entry.identity))?;
    let unknown = entries().filter(|entry| !known.contains(&entry.identity));
    let mut versions = append.latest_versions(unknown.filter_map(|entry| entry.subject()))?;

    let mut sealed = Vec::with_capacity(batch.len());
    for (place, mut arrival) in batch {
        let (verdict, problem) = (arrival.entry.outcome.verdict(trust), arrival.problem.take());
        let fate = match (known.insert(arrival.entry.identity), arrival.entry.subject()) {
            (false, _) => Fate::Duplicate,
            (true, Some(subject)) => {
                push(workspace, &mut append, arrival, verdict, versions.entry(subject).or_default())?
            }
            (true, None) => push(workspace, &mut append, arrival, verdict, &mut Vec::new())?,
        };
        sealed.push(Sealed { place, fate, verdict, problem });
    }
    append.commit()?;
    Ok(sealed)
}

/// Appends the record, and adds it to the versions of its run.
fn push(
    workspace: &Workspace,
    append: &mut Append<'_>,
    arrival: Arrival,
    verdict: Verdict,
    versions: &mut Vec<StoredRecord>,
) -> Result<Fate> {
    if versions.iter().any(|earlier| is_rewrapped(&arrival, earlier)) {
        return Ok(Fate::Duplicate);
    }
    let link = find_link(append, &arrival, versions)?;
    let Arrival { mut entry, mut draft, text, depends_on, .. } = arrival;
    if let Some((link, earlier)) = link {
        entry.link = Some(link);
        draft = Entry::Record(entry.clone()).draft(workspace.genesis().id).about(earlier.header.seq);
        if link != Link::Conflicts {
            draft = draft.dated_as(&earlier.header);
        }
    }
    let header = append.push_record(draft, NewRecord { entry: &entry, depends_on, verdict, text });
    let fate = if entry.link == Some(Link::Conflicts) { Fate::Conflict } else { Fate::New };
    versions.drain(..versions.len().saturating_sub(VERSIONS_COMPARED - 1));
    versions.push(StoredRecord { header, entry });
    Ok(fate)
}

/// One receipt's signature can be put in another envelope. It is the same statement by the same keys.
fn is_rewrapped(arrival: &Arrival, earlier: &StoredRecord) -> bool {
    matches!(arrival.entry.outcome, Outcome::ConfirmedBy(_))
        && arrival.entry.outcome == earlier.entry.outcome
        && arrival.entry.facts.content_digest == earlier.entry.facts.content_digest
}

/// Only the longest version of each chain is compared. A link to a shorter one could join two chains that part later.
fn find_link<'v>(
    append: &mut Append<'_>,
    arrival: &Arrival,
    versions: &'v [StoredRecord],
) -> Result<Option<(Link, &'v StoredRecord)>> {
    let is_extended =
        |seq| versions.iter().any(|later| (later.entry.link, later.header.about) == (Some(Link::Extends), Some(seq)));
    let is_longest =
        |version: &&StoredRecord| version.entry.link != Some(Link::Within) && !is_extended(version.header.seq);
    let facts = &arrival.entry.facts;
    for earlier in versions.iter().filter(is_longest).filter(|earlier| earlier.entry.facts.agent == facts.agent) {
        let known = &earlier.entry.facts;
        let shares_chain = match arrival.chain.get(known.links as usize - 1) {
            Some(digest) => *digest == known.content_digest,
            None => {
                let text = append.text_of(earlier)?;
                Record::read(&Json::parse(&text)?)?.chain().get(arrival.chain.len() - 1) == Some(&facts.content_digest)
            }
        };
        if shares_chain {
            return Ok(Some((if facts.links > known.links { Link::Extends } else { Link::Within }, earlier)));
        }
    }
    Ok(versions.last().map(|latest| (Link::Conflicts, latest)))
}
