//! The first pass: the chain, the checkpoints, what is disclosed, and everything that bears on a record's verdict.

use std::{
    collections::{HashMap, HashSet},
    sync::Arc,
};

use super::{
    Fault, Halt, Part, Shards, Span, Stage,
    headers::HeaderRules,
    shard::Line,
    versions::{Decisions, Gathered, Rank, Version},
};
use crate::{
    digest::Digest,
    keys::TrustList,
    ledger::{
        Chain, Checkpoint, Disclosure, Entry, Genesis, Ground, Header, Kind, Lineage, Rotation, RowEntry, Scope,
        SeqRanges, SeqSet, Settings, Signer, entry::placed, facts_hash, leaf, tree::NodeId,
    },
    parallel::pipeline,
    record::Outcome,
    register::Book,
    timestamp::Timestamp,
};

/// A ledger whose chain holds. Only [`Survey::of`] makes one.
pub struct Survey {
    pub genesis: Genesis,
    pub created_at: Timestamp,
    pub signers: Lineage,
    /// The keys that the operator trusts, as of the last entry.
    pub trust: TrustList,
    /// Each change, in order.
    pub settings: Vec<Settings>,
    /// The disclosed register rows.
    pub book: Book,
    /// By agent hash, the earliest time of any record, in any period.
    pub first_runs: HashMap<Digest, Timestamp>,
    pub records_outside: u64,
    /// Those of them that failed their checks. Their time is only a claim, so they may belong inside it.
    pub failed_outside: u64,
    /// For each restore that lost entries: its position, and the size that the ledger had reached.
    pub gaps: Vec<(u64, u64)>,
    /// These three are by record, for those in scope. A decision is known by when it was first recorded.
    pub(super) decisions: HashMap<u64, Timestamp>,
    pub(super) erasures: HashMap<u64, Erased>,
    rechecks: HashMap<u64, Arc<Outcome>>,
    pub(super) versions: Decisions,
}

#[derive(Clone, Copy)]
pub struct Erased {
    pub at: Timestamp,
    /// Other law was named as the ground, and not just the passing of time.
    pub has_legal_ground: bool,
}

/// Sees the ledger go by, to compare it with something else.
pub trait Witness {
    /// `chain` includes the entry. `entry` is given if it is disclosed.
    fn entry(&mut self, header: &Header, entry: Option<&Entry>, chain: &Chain) -> Result<(), Halt>;

    fn node(&mut self, _id: NodeId, _hash: &Digest) {}
}

impl Survey {
    /// Checks the entries against `checkpoints`, which must be in order and end with one for the last entry.
    pub fn of(
        shards: &impl Shards,
        scope: &Scope,
        checkpoints: &[Checkpoint],
        witness: &mut impl Witness,
    ) -> Result<Self, Halt> {
        let size = checkpoints.last().map_or(0, |last| last.size);
        Span::check_tiling(shards.spans(), size)?;
        let mut pass = Pass {
            survey: None,
            chain: Chain::default(),
            disclosure: Disclosure::new(scope),
            checkpoints,
            headers: HeaderRules::default(),
            versions: Gathered::default(),
            outside: [SeqSet::default(), SeqSet::default()],
            undisclosed: SeqRanges::default(),
            outcomes: HashSet::new(),
        };
        pipeline(
            |feed| shards.spans().iter().try_for_each(|span| feed(span, span.bytes)),
            |span| read(shards, span),
            |entries| entries?.into_iter().try_for_each(|entry| pass.take(entry, witness)),
        )?;
        pass.finish()
    }

    /// A record's outcome after any rechecks.
    pub fn outcome<'a>(&'a self, seq: u64, on_arrival: &'a Outcome) -> &'a Outcome {
        self.rechecks.get(&seq).map_or(on_arrival, Arc::as_ref)
    }

    fn rank(&self, version: &Version) -> Rank {
        let outcome = self.outcome(version.seq, &version.outcome);
        let verdict = outcome.verdict(&self.trust.for_record(Some(version.at), Some(version.recorded_at)));
        Rank { verdict, is_independent: !outcome.is_own(&self.trust) }
    }

    fn begin(genesis: Genesis, created_at: Timestamp) -> Self {
        Self {
            trust: TrustList::of_workspace(genesis.key),
            signers: Lineage::begin(genesis.key, created_at),
            genesis,
            created_at,
            settings: Vec::new(),
            book: Book::default(),
            first_runs: HashMap::new(),
            records_outside: 0,
            failed_outside: 0,
            gaps: Vec::new(),
            decisions: HashMap::new(),
            erasures: HashMap::new(),
            rechecks: HashMap::new(),
            versions: Decisions::default(),
        }
    }

    fn rotate(&mut self, header: &Header, rotation: &Rotation, head: Option<Digest>) -> Result<(), Fault> {
        let is_fresh = !self.trust.is_own(&rotation.key) && !rotation.key.is_compromised();
        if !(is_fresh && head.is_some_and(|head| rotation.holds(self.genesis.id, head, self.signers.current()))) {
            return Err(Fault::at_entry(
                Stage::Signature,
                header.seq,
                "is not signed by both the old key and a new one",
            ));
        }
        self.signers.push(Signer { key: rotation.key, entry: header.seq, since: header.recorded_at });
        self.trust.rotate(rotation.key, header.recorded_at);
        Ok(())
    }

    fn add_row(&mut self, header: &Header, entry: &RowEntry) -> Result<(), Fault> {
        let (row, fault) = (&entry.row, |message| Fault::at_entry(Stage::Ledger, header.seq, message));
        if let Some(field) = row.flaw() {
            return Err(fault(format!("the row's {} is missing or malformed", field.name)));
        }
        let at = placed(Some(row.claimed_at(self.genesis.calendar)), header.recorded_at);
        if (header.at, header.agent) != (at, row.agent().map(|name| self.genesis.id.agent(name))) {
            return Err(fault("the header's time or agent is not the row's".into()));
        }
        self.book.add(entry.clone().version(header));
        Ok(())
    }
}

struct Read {
    header: Header,
    leaf: Digest,
    /// `None` if its facts are closed.
    entry: Option<Entry>,
}

fn read(shards: &impl Shards, span: &Span) -> Result<Vec<Read>, Halt> {
    let shard = shards.load(span, Part::Facts)?;
    let read_line = |Line { header, header_text, facts }| {
        let entry = facts.map(|facts| parse_entry(&header, facts)).transpose()?;
        Ok(Read { leaf: leaf(header_text), header, entry })
    };
    shard.lines(span, Header::parse)?.into_iter().map(read_line).collect()
}

fn parse_entry(header: &Header, facts: &[u8]) -> Result<Entry, Fault> {
    let fault = |message| Fault::at_entry(Stage::Ledger, header.seq, message);
    if facts_hash(facts) != header.facts {
        return Err(fault("the facts do not match the header".into()));
    }
    let entry = Entry::parse(facts).map_err(|cause| fault(format!("the facts are malformed: {cause}")))?;
    match entry.kind() == header.kind {
        true => Ok(entry),
        false => Err(fault(format!("the header says {}, but the facts say {}", header.kind, entry.kind()))),
    }
}

struct Pass<'a> {
    /// `None` until entry 0.
    survey: Option<Survey>,
    chain: Chain,
    disclosure: Disclosure<'a>,
    /// Those not reached yet.
    checkpoints: &'a [Checkpoint],
    headers: HeaderRules,
    versions: Gathered,
    /// The records outside the scope: those that have not failed, and those that have.
    outside: [SeqSet; 2],
    undisclosed: SeqRanges,
    /// There are few distinct outcomes, however many records there are.
    outcomes: HashSet<Arc<Outcome>>,
}

impl Pass<'_> {
    fn take(&mut self, Read { header, leaf, entry }: Read, witness: &mut impl Witness) -> Result<(), Halt> {
        self.headers.check(&header)?;
        match (self.disclosure.admit(&header), &entry) {
            (true, None) => self.undisclosed.push(header.seq),
            (false, None) => self.count_closed(&header),
            (false, Some(_)) => {
                Err(Fault::at_entry(Stage::Scope, header.seq, "is disclosed, but lies outside the scope"))?
            }
            (true, Some(entry)) => self.gather(&header, entry)?,
        }
        if let (true, Some(agent), Some(survey)) = (header.kind.is_record(), header.agent, &mut self.survey) {
            survey.first_runs.entry(agent).and_modify(|first| *first = header.at.min(*first)).or_insert(header.at);
        }
        self.chain.push(leaf, |id, hash| witness.node(id, hash));
        self.check_checkpoints()?;
        witness.entry(&header, entry.as_ref(), &self.chain)
    }

    /// What a header says even though its facts are closed.
    fn count_closed(&mut self, header: &Header) {
        let record = match (header.kind, header.about) {
            (Kind::Recheck | Kind::Refuted, Some(about)) => about,
            (kind, _) if kind.is_record() => header.seq,
            _ => return,
        };
        if record == header.seq {
            self.versions.add_closed(header);
        }
        let ([live, failed], has_failed) = (&mut self.outside, matches!(header.kind, Kind::Failed | Kind::Refuted));
        live.set(record, !has_failed);
        failed.set(record, has_failed);
    }

    fn gather(&mut self, header: &Header, entry: &Entry) -> Result<(), Fault> {
        if let Entry::Workspace(genesis) = entry {
            self.survey = Some(Survey::begin(genesis.clone(), header.recorded_at));
        }
        let Some(survey) = &mut self.survey else { return Ok(()) };
        let mut share = |outcome: &Outcome| {
            self.outcomes.get(outcome).cloned().unwrap_or_else(|| {
                let shared = Arc::new(outcome.clone());
                self.outcomes.insert(shared.clone());
                shared
            })
        };
        // The header rules have made sure of an `about` wherever it is used.
        let (about, at) = (header.about.unwrap_or_default(), header.recorded_at);
        match entry {
            Entry::Record(record) => self.versions.add(header, record, share(&record.outcome))?,
            Entry::Key(key) => drop(survey.trust.add(key.clone())),
            Entry::Rotation(rotation) => survey.rotate(header, rotation, self.chain.head)?,
            Entry::Gap(lost) => survey.gaps.push((header.seq, lost.size)),
            Entry::Settings(settings) => survey.settings.push(settings.clone()),
            Entry::Row(row) => survey.add_row(header, row)?,
            Entry::Recheck(outcome) => drop(survey.rechecks.insert(about, share(outcome))),
            Entry::Decision(_) => drop(survey.decisions.entry(about).or_insert(at)),
            Entry::Erasure(erasure) => {
                let has_legal_ground = matches!(erasure.ground, Ground::Legal(_));
                survey.erasures.entry(about).or_insert(Erased { at, has_legal_ground });
            }
            Entry::Workspace(_) | Entry::Pack(_) | Entry::Issued(_) | Entry::Activity(_) => {}
        }
        Ok(())
    }

    fn check_checkpoints(&mut self) -> Result<(), Fault> {
        let Some(checkpoint) = self.checkpoints.first().filter(|next| next.size <= self.chain.size()) else {
            return Ok(());
        };
        self.checkpoints = &self.checkpoints[1..];
        let survey = self.survey.as_ref().ok_or_else(|| Fault::at_entry(Stage::Scope, 0, "the facts are missing"))?;
        let fault = |message| Err(Fault::new(Stage::Checkpoint, format!("size {}", checkpoint.size), message));
        if !self.chain.is_at(checkpoint) {
            return fault("the entries before it do not give its head and root; one of them was changed");
        }
        match checkpoint.workspace == survey.genesis.id && checkpoint.is_signed_by(&survey.signers.current()) {
            true => Ok(()),
            false => fault("it is not signed by the workspace's key"),
        }
    }

    fn finish(self) -> Result<Survey, Halt> {
        if !self.undisclosed.is_empty() {
            let message = "in scope by the headers, but the facts are missing";
            return Err(Fault::new(Stage::Scope, self.undisclosed.phrase(), message).into());
        }
        let survey = self.survey.filter(|_| self.checkpoints.is_empty());
        let unordered = || Fault::new(Stage::Checkpoint, "the list", "is empty, repeated or out of order");
        let (survey, [live, failed]) = (survey.ok_or_else(unordered)?, self.outside);
        let versions = self.versions.decide(&live, |version| survey.rank(version))?;
        Ok(Survey {
            versions,
            records_outside: live.count() + failed.count(),
            failed_outside: failed.count(),
            ..survey
        })
    }
}
