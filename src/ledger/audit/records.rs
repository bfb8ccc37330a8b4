//! The second pass: each record in scope, rechecked from its text on all cores, with its final verdict.

use super::{
    Erased, Fault, Halt, Part, Shards, Span, Stage, Standing, Survey,
    shard::{Line, split_lines},
};
use crate::{
    canonical::Json,
    digest::Digest,
    keys::{TrustList, Verdict},
    ledger::{Entry, Header, RecordEntry, Scope, SeqRanges, facts_hash},
    parallel::pipeline,
    record::{Check, Dependence, Outcome, Record},
    timestamp::Timestamp,
};

/// A record in scope, as the ledger finally has it.
pub struct Audited<'a> {
    pub header: &'a Header,
    pub entry: &'a RecordEntry,
    pub outcome: &'a Outcome,
    /// Under the keys that the operator trusts.
    pub verdict: Verdict,
    pub standing: Standing,
    /// The first entry of the same chain, if it has other versions.
    pub line: Option<u64>,
    /// When a person first decided on its signals.
    pub decided_at: Option<Timestamp>,
    pub erased: Option<Erased>,
    /// Present if its text was rechecked.
    pub rechecked: Option<Rechecked>,
    pub text: Option<&'a [u8]>,
}

impl Audited<'_> {
    /// Whether its outcome rests on a secret, which an auditor does not have.
    pub fn rests_on_secret(&self) -> bool {
        // Any other run whose signature fails is broken under every key, and so has no subject.
        let is_refuted_hmac =
            self.outcome.is_failure() && self.entry.facts.run().is_some() && self.entry.subject().is_some();
        is_refuted_hmac || matches!(self.outcome, Outcome::Secret(_))
    }
}

#[derive(Clone, Copy)]
pub struct Rechecked {
    /// Under the auditor's own keys.
    pub verdict: Verdict,
    pub depends_on: Dependence,
    pub text_bytes: usize,
}

/// Whether to check the records' texts again.
#[derive(Clone, Copy)]
pub enum Recheck<'a> {
    No,
    /// Also judge each under a second trust list, the auditor's.
    Yes(&'a TrustList),
}

impl Survey {
    pub fn records(
        &self,
        shards: &impl Shards,
        scope: &Scope,
        recheck: Recheck<'_>,
        mut take: impl FnMut(Audited<'_>) -> Result<(), Halt>,
    ) -> Result<(), Halt> {
        let mut without_text = SeqRanges::default();
        let mut consume = |Read { header, entry, text }| {
            let (rechecked, text) = match text {
                Text::Missing => {
                    without_text.push(header.seq);
                    return Ok(());
                }
                _ if !without_text.is_empty() => return Ok(()),
                Text::NotAsked => (None, None),
                Text::Rechecked(rechecked, text) => (Some(rechecked), Some(text)),
            };
            let (outcome, decided) = (self.outcome(header.seq, &entry.outcome), self.versions.of(header.seq));
            let verdict = outcome.verdict(&header.trust_under(&self.trust));
            let is_usable = entry.subject().is_some() && verdict != Verdict::Invalid;
            let alone = if is_usable { Standing::Counted } else { Standing::Unusable };
            take(Audited {
                header: &header,
                entry: &entry,
                outcome,
                verdict,
                standing: decided.map_or(alone, |decided| decided.standing),
                line: decided.map(|decided| decided.line),
                decided_at: self.decisions.get(&header.seq).copied(),
                erased: self.erasures.get(&header.seq).copied(),
                rechecked,
                text: text.as_deref(),
            })
        };
        pipeline(
            |feed| shards.spans().iter().try_for_each(|span| feed(span, span.bytes)),
            |span| self.read(shards, span, scope, recheck),
            |records| records?.into_iter().try_for_each(&mut consume),
        )?;
        if !without_text.is_empty() {
            return Err(Fault::new(Stage::Record, without_text.phrase(), "in scope, but the text is missing").into());
        }
        Ok(())
    }

    fn read(&self, shards: &impl Shards, span: &Span, scope: &Scope, recheck: Recheck<'_>) -> Result<Vec<Read>, Halt> {
        let shard = shards.load(span, if let Recheck::Yes(_) = recheck { Part::Texts } else { Part::Facts })?;
        let mut records = Vec::new();
        for Line { header, facts, .. } in shard.lines(span, Header::parse_again)? {
            let Some(facts) = facts.filter(|_| header.kind.is_record()) else { continue };
            // A store could be changed between the two passes.
            let (Ok(Entry::Record(entry)), true) = (Entry::parse_again(facts), facts_hash(facts) == header.facts)
            else {
                return Err(Fault::at_entry(Stage::Ledger, header.seq, "the facts do not match the header").into());
            };
            if header.agent != entry.facts.agent.as_deref().map(|name| self.genesis.id.agent(name)) {
                return Err(Fault::at_entry(Stage::Record, header.seq, "the header's agent is not the record's").into());
            }
            records.push(Read { header, entry, text: Text::NotAsked });
        }

        let mut texts = split_lines(&shard.texts).map(|text| (text, Digest::of(text))).peekable();
        if let (Recheck::Yes(auditor), true) = (recheck, scope.has_texts()) {
            for index in 0..records.len() {
                let Read { header, entry, .. } = &records[index];
                if self.erasures.contains_key(&header.seq) {
                    continue;
                }
                records[index].text = match texts.next_if(|(_, hash)| *hash == entry.text) {
                    Some((text, _)) => self.recheck(header, entry, text, auditor)?,
                    None if texts
                        .peek()
                        .is_none_or(|(_, hash)| records[index..].iter().any(|later| later.entry.text == *hash)) =>
                    {
                        Text::Missing
                    }
                    None => Err(Fault::at_entry(Stage::Record, header.seq, "the text is not the one that was sealed"))?,
                };
            }
        }
        if let Recheck::Yes(auditor) = recheck {
            for record in records.iter_mut().filter(|record| matches!(record.text, Text::NotAsked)) {
                if let Some(text) = shards.disclosed(record.entry.text)? {
                    record.text = self.recheck(&record.header, &record.entry, &text, auditor)?;
                }
            }
        }
        let place = || format!("the records of entries {}-{}", span.first, span.last);
        match texts.next() {
            Some(_) => Err(Fault::new(Stage::Record, place(), "hold a text that no entry accounts for").into()),
            None => Ok(records),
        }
    }

    fn recheck(&self, header: &Header, entry: &RecordEntry, text: &[u8], auditor: &TrustList) -> Result<Text, Fault> {
        let seq = header.seq;
        let fault = |message: String| Fault::at_entry(Stage::Record, seq, message);
        let json = Json::parse(text).map_err(|error| fault(error.to_string()))?;
        let record = Record::read(&json).map_err(|error| fault(error.to_string()))?;
        if record.facts() != entry.facts || record.identity(entry.text) != entry.identity {
            return Err(fault("the facts are not those that the record gives".into()));
        }

        let (stated, found) = (self.outcome(seq, &entry.outcome), record.outcome(&self.trust));
        // Without the secret, only the operator can say whether an HMAC held.
        let is_asserted = record.depends_on() == Dependence::Secrets
            && self.trust.secrets().is_empty()
            && match stated {
                Outcome::Secret(_) => entry.facts.links > 0,
                _ => *stated == Outcome::Failed { check: Check::Signature, place: None },
            };
        if *stated != found && !is_asserted {
            let (stated, found) = (stated.explain(&self.trust), found.explain(&self.trust));
            return Err(fault(format!("the ledger says \"{stated}\", but checking it gives \"{found}\"")));
        }
        self.versions.of(seq).map_or(Ok(()), |decided| decided.check_chain(seq, record.chain()))?;
        let verdict = record.outcome(auditor).verdict(&header.trust_under(auditor));
        Ok(Text::Rechecked(Rechecked { verdict, depends_on: record.depends_on(), text_bytes: text.len() }, text.into()))
    }
}

struct Read {
    header: Header,
    entry: Box<RecordEntry>,
    text: Text,
}

enum Text {
    NotAsked,
    Missing,
    /// With the text.
    Rechecked(Rechecked, Vec<u8>),
}
