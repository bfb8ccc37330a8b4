//! The first pass: the chain, the checkpoints, what is disclosed, and everything that bears on a record's verdict.

use std::{
    collections::{HashMap, HashSet},
    sync::Arc,
};

use super::{
    Fault, Halt, Part, Shards, Span, Stage,
    shard::Line,
    versions::{Follower, Followers},
};
use crate::{
    digest::Digest,
    keys::TrustList,
    ledger::{
        Chain, Checkpoint, Disclosure, Entry, Genesis, Header, Kind, Scope, SeqRanges, SeqSet, facts_hash, leaf,
        tree::NodeId,
    },
    parallel::pipeline,
    record::Outcome,
    timestamp::Timestamp,
};

/// A ledger whose chain holds. Only [`Survey::of`] makes one.
pub struct Survey {
    pub genesis: Genesis,
    pub created_at: Timestamp,
    /// The keys that the operator trusts, as of the last entry.
    pub trust: TrustList,
    pub chain: Chain,
    /// Records outside the scope that failed their checks. Their time is only a claim, so they may belong inside it.
    pub failed_outside: u64,
    /// For each restore that lost entries: its position, and the size that the ledger had reached.
    pub gaps: Vec<(u64, u64)>,
    /// The latest outcome of each record in scope that was rechecked.
    rechecks: HashMap<u64, Arc<Outcome>>,
    pub(super) followers: Followers,
}

/// Sees the ledger go by, to compare it with something else.
pub trait Witness {
    /// `chain` includes the entry. `entry` is given for disclosed entries that are not records.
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
            clock: None,
            failed_outside: SeqSet::default(),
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
}

struct Read {
    header: Header,
    leaf: Digest,
    facts: Facts,
}

enum Facts {
    Closed,
    /// A record that is about nothing. The second pass reads it.
    ForLater,
    Open(Entry),
}

fn read(shards: &impl Shards, span: &Span) -> Result<Vec<Read>, Halt> {
    let shard = shards.load(span, Part::Facts)?;
    let read_line = |Line { header, header_text, facts }| {
        let fault = |message: String| Fault::at_entry(Stage::Ledger, header.seq, message);
        let facts = match facts {
            None => Facts::Closed,
            Some(facts) if facts_hash(facts) != header.facts => Err(fault("the facts do not match the header".into()))?,
            Some(_) if header.kind.is_record() && header.about.is_none() => Facts::ForLater,
            Some(facts) => Facts::Open(parse_entry(&header, facts)?),
        };
        Ok(Read { leaf: leaf(header_text), header, facts })
    };
    shard.lines(span, Header::parse)?.into_iter().map(read_line).collect()
}

pub(super) fn parse_entry(header: &Header, facts: &[u8]) -> Result<Entry, Fault> {
    let fault = |message| Fault::at_entry(Stage::Ledger, header.seq, message);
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
    clock: Option<Timestamp>,
    failed_outside: SeqSet,
    undisclosed: SeqRanges,
    /// There are few distinct outcomes, however many rechecks there are.
    outcomes: HashSet<Arc<Outcome>>,
}

impl Pass<'_> {
    fn take(&mut self, Read { header, leaf, facts }: Read, witness: &mut impl Witness) -> Result<(), Halt> {
        self.check_header(&header)?;
        self.chain.push(leaf, |id, hash| witness.node(id, hash));
        match (self.disclosure.admit(&header), &facts) {
            (true, Facts::Closed) => self.undisclosed.push(header.seq),
            (false, Facts::Closed) => self.count_closed(&header),
            (false, _) => Err(Fault::at_entry(Stage::Scope, header.seq, "is disclosed, but lies outside the scope"))?,
            (true, Facts::ForLater) => {}
            (true, Facts::Open(entry)) => self.gather(&header, entry)?,
        }
        self.check_checkpoints()?;
        let entry = if let Facts::Open(entry) = &facts { Some(entry) } else { None };
        witness.entry(&header, entry.filter(|_| !header.kind.is_record()), &self.chain)
    }

    fn check_header(&mut self, header: &Header) -> Result<(), Fault> {
        let is_about = match header.kind {
            Kind::Run | Kind::Receipt => header.about.is_some(),
            Kind::Recheck | Kind::Refuted | Kind::Issued => true,
            Kind::Workspace | Kind::Key | Kind::Settings | Kind::Activity | Kind::Failed | Kind::Pack | Kind::Gap => {
                false
            }
        };
        let is_timeless = header.at == header.recorded_at && header.agent.is_none();
        let rules = [
            ((header.kind == Kind::Workspace) == (header.seq == 0), "entry 0, and no other, describes the workspace"),
            (self.clock <= Some(header.recorded_at), "was recorded earlier than the entry before it"),
            (header.at <= header.recorded_at, "is dated later than it was recorded"),
            (header.kind.is_record() || is_timeless, "has a time or agent, which only a record can"),
            (header.about.is_some() == is_about, "has an `about` that does not suit its kind"),
            (header.about.is_none_or(|about| about < header.seq), "is about an entry that is not before it"),
        ];
        self.clock = Some(header.recorded_at);
        let broken = rules.into_iter().find(|(holds, _)| !holds);
        broken.map_or(Ok(()), |(_, message)| Err(Fault::at_entry(Stage::Ledger, header.seq, message)))
    }

    /// What a header says even though its facts are closed.
    fn count_closed(&mut self, header: &Header) {
        match (header.kind, header.about, &mut self.survey) {
            (Kind::Failed, ..) => self.failed_outside.set(header.seq, true),
            (Kind::Recheck | Kind::Refuted, Some(about), _) => {
                self.failed_outside.set(about, header.kind == Kind::Refuted)
            }
            // A copy shares its original's period and agent, so a version that lies outside has other content.
            (Kind::Run | Kind::Receipt, Some(about), Some(survey)) if self.disclosure.has_record(about) => {
                survey.followers.contest(about);
            }
            _ => {}
        }
    }

    fn gather(&mut self, header: &Header, entry: &Entry) -> Result<(), Fault> {
        let is_about_shown_record = header.about.is_some_and(|about| self.disclosure.has_record(about));
        let mut share = |outcome: &Outcome| {
            self.outcomes.get(outcome).cloned().unwrap_or_else(|| {
                let shared = Arc::new(outcome.clone());
                self.outcomes.insert(shared.clone());
                shared
            })
        };
        match (entry, &mut self.survey, header.about) {
            (Entry::Workspace(genesis), ..) => self.survey = Some(Survey::begin(genesis.clone(), header.recorded_at)),
            (Entry::Key(key), Some(survey), _) => drop(survey.trust.add(key.clone())),
            (Entry::Gap(lost), Some(survey), _) => survey.gaps.push((header.seq, lost.size)),
            (Entry::Recheck(outcome), Some(survey), Some(about)) => drop(survey.rechecks.insert(about, share(outcome))),
            (Entry::Record(record), Some(survey), Some(about)) if is_about_shown_record => {
                survey.followers.add(about, Follower::new(header.seq, record, share(&record.outcome))?);
            }
            _ => {}
        }
        Ok(())
    }

    fn check_checkpoints(&mut self) -> Result<(), Fault> {
        let Some(checkpoint) = self.checkpoints.first().filter(|next| next.size <= self.chain.size()) else {
            return Ok(());
        };
        self.checkpoints = &self.checkpoints[1..];
        let genesis = self.survey.as_ref().map(|survey| &survey.genesis);
        let genesis = genesis.ok_or_else(|| Fault::at_entry(Stage::Scope, 0, "the facts are missing"))?;
        let fault = |message| Err(Fault::new(Stage::Checkpoint, format!("size {}", checkpoint.size), message));
        if !self.chain.is_at(checkpoint) {
            return fault("the entries before it do not give its head and root; one of them was changed");
        }
        match checkpoint.workspace == genesis.id && checkpoint.is_signed_by(&genesis.key) {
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
        let mut survey = survey.ok_or_else(unordered)?;
        survey.followers.sort();
        Ok(Survey { chain: self.chain, failed_outside: self.failed_outside.count(), ..survey })
    }
}

impl Survey {
    fn begin(genesis: Genesis, created_at: Timestamp) -> Self {
        Self {
            trust: TrustList::of_workspace(genesis.key),
            genesis,
            created_at,
            chain: Chain::default(),
            failed_outside: 0,
            gaps: Vec::new(),
            rechecks: HashMap::new(),
            followers: Followers::default(),
        }
    }
}
