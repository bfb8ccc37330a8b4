//! Works out everything that a pack states, from its ledger alone. The builder writes the result down; the
//! verifier runs the same code and compares.

use std::collections::BTreeMap;

use super::{
    Manifest, Totals, layout,
    population::{Population, RowSink},
};
use crate::{
    controls::{ControlResult, Fold, Framework, Reason},
    keys::{TrustList, Verdict},
    ledger::{
        Chain, Checkpoint, Closing, Content, Entry, Genesis, Header, Scope,
        audit::{Audited, Fault, Halt, Part, Recheck, Shards, Span, Stage, Standing, Survey, Witness},
        facts_hash,
    },
    record::Outcome,
    timestamp::Timestamp,
};

/// A pack's content, for the report and for `verify` to print.
pub struct Summary {
    pub manifest: Manifest,
    pub frameworks: Vec<Framework>,
    pub controls: Vec<ControlResult>,
    /// The source keys that the operator trusts.
    pub trust: TrustList,
    /// When the last entry of each of the manifest's checkpoints was recorded.
    pub checkpoint_times: Vec<Timestamp>,
    /// The first few records behind each reason for an exception.
    pub exhibits: BTreeMap<Reason, Vec<Exhibit>>,
    population_parts: u64,
    /// In ledger order, for each record that is not simply counted.
    standings: Vec<(u64, Standing)>,
}

impl Summary {
    /// For a record in scope.
    pub fn standing(&self, seq: u64) -> Standing {
        let found = self.standings.binary_search_by_key(&seq, |(seq, _)| *seq);
        found.map_or(Standing::Counted, |index| self.standings[index].1)
    }

    pub fn population_files(&self) -> impl Iterator<Item = String> + use<> {
        (1..=self.population_parts).map(layout::population)
    }

    pub fn framework_files(&self) -> impl Iterator<Item = (String, &Framework)> {
        self.frameworks.iter().map(|framework| (layout::framework(&framework.id), framework))
    }
}

pub struct Exhibit {
    pub seq: u64,
    pub id: Option<String>,
    pub agent: Option<String>,
    pub at: Timestamp,
    pub outcome: Outcome,
    /// The policy rules that blocked a call.
    pub rules: Vec<String>,
}

/// What the rest is read under: the ledger's first entry and its last. The audit then proves both.
pub struct Terms {
    pub genesis: Genesis,
    pub closing: Closing,
    as_at: Timestamp,
    pub scope: Scope,
}

impl Terms {
    /// The terms that a pack would have, if one were closed now.
    pub fn unclosed(genesis: Genesis, closing: Closing, as_at: Timestamp) -> Self {
        Self { scope: Scope::of_pack(genesis.id, &closing, u64::MAX), genesis, closing, as_at }
    }

    pub fn read(shards: &impl Shards) -> Result<Self, Halt> {
        let (Some(first), Some(last)) = (shards.spans().first(), shards.spans().last()) else {
            return Err(Fault::new(Stage::Ledger, "ledger/", "holds no entries").into());
        };
        let (_, Entry::Workspace(genesis)) = entry_at(shards, first, first.first)? else {
            return Err(Fault::at_entry(Stage::Ledger, first.first, "is not the workspace's first entry").into());
        };
        let (header, Entry::Pack(closing)) = entry_at(shards, last, last.last)? else {
            return Err(Fault::at_entry(Stage::Ledger, last.last, "is the last, but does not close a pack").into());
        };
        if genesis.calendar.period(&closing.period.name).as_ref() != Ok(&closing.period) {
            let message = format!("the bounds are not those of {} in {}", closing.period.name, genesis.calendar.zone);
            return Err(Fault::at_entry(Stage::Scope, header.seq, message).into());
        }
        let scope = Scope::of_pack(genesis.id, &closing, header.seq);
        Ok(Self { genesis, closing, as_at: header.recorded_at, scope })
    }
}

pub struct Derivation<'a, S> {
    pub shards: &'a S,
    pub checkpoints: Vec<Checkpoint>,
    pub frameworks: Vec<Framework>,
    pub recheck: Recheck<'a>,
    /// A head that the auditor kept, to look for on the way.
    pub kept: Option<&'a Checkpoint>,
}

/// What an audit found beyond the pack's own content.
#[derive(Default)]
pub struct Findings {
    /// `None` if the kept head was not reached.
    pub matches_kept: Option<bool>,
    /// Records that are VALID under the auditor's keys.
    pub confirmed: u64,
    /// Records that are INVALID under the auditor's keys, but not under the operator's.
    pub contradicted: u64,
}

impl<S: Shards> Derivation<'_, S> {
    pub fn run(self, terms: Terms, rows: &mut impl RowSink) -> Result<(Summary, Findings), Halt> {
        let mut watch =
            Watch { checkpoints: &self.checkpoints, times: Vec::new(), kept: self.kept, matches_kept: None };
        let survey = Survey::of(self.shards, &terms.scope, &self.checkpoints, &mut watch)?;
        let Watch { times: checkpoint_times, matches_kept, .. } = watch;

        let mut findings = Findings { matches_kept, ..Findings::default() };
        let mut fold = Fold::new(&self.frameworks, &terms.closing, terms.as_at, survey.created_at);
        let (mut totals, mut population) = (Totals::begin(&survey), Population::begin(rows)?);
        let (mut exhibits, mut standings, mut failed_controls) = (BTreeMap::new(), Vec::new(), String::new());
        survey.records(self.shards, &terms.scope, self.recheck, |record| {
            let is_withheld = terms.closing.content == Content::Withheld;
            let is_asserted = is_withheld || matches!(record.outcome, Outcome::Secret(_));
            totals.add(&record, &survey, is_withheld, is_asserted);
            findings.add(&record);
            standings.extend((record.standing != Standing::Counted).then_some((record.header.seq, record.standing)));
            failed_controls.clear();
            fold.take(&record, is_asserted, |control, reasons| {
                failed_controls.extend([control, " "]);
                reasons.iter().for_each(|reason| exhibit(exhibits.entry(*reason).or_default(), &record));
            });
            population.add(&record, failed_controls.trim_end())
        })?;

        let manifest = Manifest {
            format: Manifest::FORMAT,
            signer: terms.genesis.key,
            workspace: terms.genesis,
            interim: terms.as_at < terms.closing.period.end,
            terms: terms.closing,
            as_at: terms.as_at,
            totals,
            checkpoints: self.checkpoints,
        };
        let (frameworks, controls, population_parts) = (self.frameworks, fold.finish(), population.parts());
        let trust = survey.trust;
        Ok((
            Summary { manifest, frameworks, controls, trust, checkpoint_times, exhibits, population_parts, standings },
            findings,
        ))
    }
}

impl Findings {
    fn add(&mut self, record: &Audited<'_>) {
        let verdict = record.rechecked.map(|rechecked| rechecked.verdict);
        self.confirmed += u64::from(verdict == Some(Verdict::Valid));
        self.contradicted += u64::from(verdict == Some(Verdict::Invalid) && record.verdict != Verdict::Invalid);
    }
}

struct Watch<'a> {
    checkpoints: &'a [Checkpoint],
    times: Vec<Timestamp>,
    kept: Option<&'a Checkpoint>,
    matches_kept: Option<bool>,
}

impl Witness for Watch<'_> {
    fn entry(&mut self, header: &Header, _: Option<&Entry>, chain: &Chain) -> Result<(), Halt> {
        if self.checkpoints.get(self.times.len()).is_some_and(|next| next.size == chain.size()) {
            self.times.push(header.recorded_at);
        }
        if let Some(kept) = self.kept.filter(|kept| kept.size == chain.size()) {
            self.matches_kept = Some(chain.is_at(kept));
        }
        Ok(())
    }
}

fn exhibit(shown: &mut Vec<Exhibit>, record: &Audited<'_>) {
    const MOST: usize = 10;
    let (seq, facts) = (record.header.seq, &record.entry.facts);
    if shown.len() < MOST && shown.last().is_none_or(|last| last.seq != seq) {
        shown.push(Exhibit {
            seq,
            id: facts.display_id().map(String::from),
            agent: facts.agent.clone(),
            at: record.header.at,
            outcome: record.outcome.clone(),
            rules: facts.run().iter().flat_map(|run| &run.blocks).map(|block| block.rule.clone()).collect(),
        });
    }
}

fn entry_at(shards: &impl Shards, span: &Span, seq: u64) -> Result<(Header, Entry), Halt> {
    let shard = shards.load(span, Part::Facts)?;
    let line = shard.lines(span, Header::parse)?.into_iter().find(|line| line.header.seq == seq);
    let fault = |message: &str| Fault::at_entry(Stage::Ledger, seq, message);
    let line = line.ok_or_else(|| fault("missing"))?;
    let facts = line.facts.ok_or_else(|| fault("the facts are missing"))?;
    if facts_hash(facts) != line.header.facts {
        return Err(fault("the facts do not match the header").into());
    }
    Ok((line.header, Entry::parse(facts).map_err(|cause| fault(&cause))?))
}
