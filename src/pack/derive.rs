//! Works out everything that a pack states, from its ledger alone. The builder writes the result down; the
//! verifier runs the same code and compares.

use std::collections::{BTreeMap, HashMap};

use super::{
    Manifest, Summary, Totals,
    population::{Population, RowSink},
};
use crate::{
    controls::{Context, Fold, Framework},
    keys::Verdict,
    ledger::{
        Chain, Checkpoint, Closing, Content, Entry, Genesis, Header, Kind, Scope,
        audit::{Audited, Fault, Halt, Part, Recheck, Shards, Span, Stage, Standing, Survey, Witness},
        facts_hash,
    },
    timestamp::Timestamp,
};

/// What the rest is read under: the ledger's first entry and its last. The audit then proves both.
pub struct Terms {
    pub genesis: Genesis,
    pub closing: Closing,
    as_at: Timestamp,
    /// The closing entry of the pack that this one replaces.
    superseded: Option<u64>,
    pub scope: Scope,
}

impl Terms {
    /// The terms that a pack would have, if one were closed now.
    pub fn unclosed(genesis: Genesis, closing: Closing, as_at: Timestamp) -> Self {
        Self { scope: Scope::of_pack(genesis.id, &closing, u64::MAX), genesis, closing, as_at, superseded: None }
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
        if closing.supersedes.is_some() != header.about.is_some() {
            return Err(Fault::at_entry(
                Stage::Ledger,
                header.seq,
                "must both name and be about any pack that it supersedes",
            )
            .into());
        }
        let scope = Scope::of_pack(genesis.id, &closing, header.seq);
        Ok(Self { genesis, closing, as_at: header.recorded_at, superseded: header.about, scope })
    }
}

pub struct Derivation<'a, S> {
    pub shards: &'a S,
    pub checkpoints: Vec<Checkpoint>,
    pub stamps: BTreeMap<u64, Timestamp>,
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
    /// Records that are INVALID under the auditor's keys but not the operator's, or VALID though the operator says INVALID.
    pub contradicted: u64,
}

impl<S: Shards> Derivation<'_, S> {
    pub fn run(self, terms: Terms, rows: &mut impl RowSink) -> Result<(Summary, Findings), Halt> {
        let (checkpoints, kept, superseded) = (&self.checkpoints, self.kept, terms.superseded);
        let mut watch =
            Watch { checkpoints, times: Vec::new(), kept, matches_kept: None, superseded, changes: BTreeMap::new() };
        let survey = Survey::of(self.shards, &terms.scope, checkpoints, &mut watch)?;
        let Watch { times: checkpoint_times, matches_kept, changes, .. } = watch;

        let Survey { genesis: workspace, created_at, book, settings, trust, first_runs, .. } = &survey;
        let context = Context {
            workspace,
            created_at: *created_at,
            terms: &terms.closing,
            as_at: terms.as_at,
            book,
            settings,
            trust,
            first_runs,
        };
        let (mut findings, mut fold) =
            (Findings { matches_kept, ..Findings::default() }, Fold::new(&self.frameworks, context));
        let (mut totals, mut population) = (Totals::begin(&survey, &terms.closing.period), Population::begin(rows)?);
        let (mut standings, mut agents, mut failed_controls) = (Vec::new(), HashMap::<_, Vec<_>>::new(), String::new());
        survey.records(self.shards, &terms.scope, self.recheck, |record| {
            let is_asserted =
                terms.closing.content == Content::Withheld || record.erased.is_some() || record.rests_on_secret();
            totals.add(&record, &survey, &terms.closing, is_asserted);
            findings.add(&record);
            standings.extend((record.standing != Standing::Counted).then_some((record.header.seq, record.standing)));
            if let Some(agent) = record.header.agent {
                agents.entry(agent).or_default().push(record.header.seq);
            }
            failed_controls.clear();
            fold.take(&record, is_asserted, |control| failed_controls.extend([control, " "]));
            population.add(&record, failed_controls.trim_end())
        })?;

        let (controls, population_parts) = (fold.finish(), population.parts());
        let Survey { signers, trust, mut settings, book, .. } = survey;
        let manifest = Manifest {
            format: Manifest::FORMAT,
            signer: signers.current(),
            signers,
            workspace: terms.genesis,
            interim: terms.as_at < terms.closing.period.end,
            terms: terms.closing,
            as_at: terms.as_at,
            totals,
            changes,
            checkpoints: self.checkpoints,
            stamps: self.stamps,
        };
        let (frameworks, settings) = (self.frameworks, settings.pop().unwrap_or_default());
        Ok((
            Summary {
                manifest,
                frameworks,
                controls,
                trust,
                settings,
                book,
                checkpoint_times,
                population_parts,
                standings,
                agents,
            },
            findings,
        ))
    }
}

impl Findings {
    fn add(&mut self, record: &Audited<'_>) {
        let verdict = record.rechecked.map(|rechecked| rechecked.verdict);
        self.confirmed += u64::from(verdict == Some(Verdict::Valid));
        self.contradicted += u64::from(match record.verdict {
            Verdict::Invalid => verdict == Some(Verdict::Valid),
            _ => verdict == Some(Verdict::Invalid),
        });
    }
}

struct Watch<'a> {
    checkpoints: &'a [Checkpoint],
    times: Vec<Timestamp>,
    kept: Option<&'a Checkpoint>,
    matches_kept: Option<bool>,
    superseded: Option<u64>,
    changes: BTreeMap<&'static str, u64>,
}

impl Witness for Watch<'_> {
    fn entry(&mut self, header: &Header, entry: Option<&Entry>, chain: &Chain) -> Result<(), Halt> {
        let is_evidence = entry.is_some() && !matches!(header.kind, Kind::Activity | Kind::Pack);
        if is_evidence && self.superseded.is_some_and(|earlier| earlier < header.seq) {
            *self.changes.entry(header.kind.name()).or_default() += 1;
        }
        if self.checkpoints.get(self.times.len()).is_some_and(|next| next.size == chain.size()) {
            self.times.push(header.recorded_at);
        }
        if let Some(kept) = self.kept.filter(|kept| kept.size == chain.size()) {
            self.matches_kept = Some(chain.is_at(kept));
        }
        Ok(())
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
