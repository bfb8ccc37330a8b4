//! Finding and opening runs and receipts, within a grant.

use anyhow::Result;

use super::{Cursor, ListedRecord, Viewer};
use crate::{
    app::NotFound,
    canonical::Json,
    digest::Digest,
    keys::{TrustList, Verdict},
    ledger::{Entry, Erasure, Header, RecordEntry},
    period::Period,
    record::{Ending, Finding, Record},
    store::{RecordFilter, StoredRecord},
    timestamp::Timestamp,
};

#[derive(Default)]
pub struct RecordQuery {
    pub period: Option<Period>,
    pub agent: Option<Digest>,
    pub ending: Option<Ending>,
    pub verdict: Option<Verdict>,
    /// What the id starts with.
    pub id: Option<String>,
    pub after: Option<Cursor>,
}

#[derive(Default)]
pub struct RecordPage {
    pub records: Vec<ListedRecord>,
    /// Counting stops just past [`RecordPage::MOST_COUNTED`].
    pub matches: u64,
    pub next: Option<Cursor>,
}

impl RecordPage {
    pub const MOST_COUNTED: u64 = 10_000;
    pub const SIZE: usize = 50;
}

/// A record that was just proven to be in the ledger, and checked again from its text.
pub struct OpenedRecord {
    pub header: Header,
    pub entry: Box<RecordEntry>,
    /// Without access to content, it says which check failed and where, but quotes nothing.
    pub finding: Finding,
    pub trust: TrustList,
    /// `None` without access to content.
    pub text: Option<Vec<u8>>,
    /// The entry that it is about, and the latest that are about it.
    pub related: Vec<(Header, Entry)>,
}

/// A record that was just proven to be in the ledger, as was the erasure of its text.
pub struct ErasedRecord {
    pub header: Header,
    pub entry: Box<RecordEntry>,
    /// From the checks that ran while it had a text.
    pub verdict: Verdict,
    pub erasure: Erasure,
    pub erased_at: Timestamp,
    pub related: Vec<(Header, Entry)>,
}

impl Viewer {
    pub fn search(&self, query: RecordQuery) -> Result<RecordPage> {
        let RecordQuery { period, agent, ending, verdict, id, after } = query;
        let Some(filter) = self.filter_within_grant(Vec::from_iter(period), Vec::from_iter(agent)) else {
            return Ok(RecordPage::default());
        };
        let (ledger, filter) = (&self.workspace.ledger, RecordFilter { ending, verdict, id, ..filter });
        let seqs = ledger.search(&filter, after, RecordPage::SIZE + 1)?;
        let records = self.records_at(&seqs[..seqs.len().min(RecordPage::SIZE)])?;
        let last = records.last().map(|listed| &listed.record.header).filter(|_| seqs.len() > RecordPage::SIZE);
        let next = last.map(|header| Cursor { at_micros: header.at.utc().timestamp_micros(), seq: header.seq as i64 });
        Ok(RecordPage { records, matches: ledger.count(&filter, RecordPage::MOST_COUNTED + 1)?, next })
    }

    /// The index only finds records. Their own headers decide whether they may be seen.
    pub fn records_at(&self, seqs: &[u64]) -> Result<Vec<ListedRecord>> {
        let mut records = self.workspace.ledger.listed_records(seqs)?;
        records.retain(|listed| self.sees_record(&listed.record.header));
        Ok(records)
    }

    pub fn open_record(&self, seq: u64) -> Result<OpenedRecord> {
        let (ledger, (record, text)) = (&self.workspace.ledger, self.proven_record(seq)?);
        let trust = record.header.trust_under(&ledger.trust()?.list).into_owned();
        let mut finding = Record::read(&Json::parse(&text)?)?.check(&trust);
        if !self.sees_content() {
            finding.remove_quotations(&trust);
        }
        let related = self.related(&record.header)?;
        let StoredRecord { header, entry } = record;
        let text = Some(text).filter(|_| self.sees_content());
        Ok(OpenedRecord { header, entry, finding, trust, text, related })
    }

    /// `None` if it still has its text.
    pub fn erased_record(&self, seq: u64) -> Result<Option<ErasedRecord>> {
        let ledger = &self.workspace.ledger;
        let Some((erasing, _)) = ledger.database.session()?.erasure_of(ledger.number, seq)? else { return Ok(None) };
        let (record, erasing) = (self.prove(seq)?.proven, self.prove(erasing.seq)?.proven);
        let is_about_it = erasing.header.about == Some(seq);
        let (Entry::Record(entry), Entry::Erasure(erasure), true) = (record.entry, erasing.entry, is_about_it) else {
            return Ok(None);
        };
        let (header, erased_at) = (record.header, erasing.header.recorded_at);
        let verdict = self.records_at(&[seq])?.pop().ok_or(NotFound)?.verdict;
        Ok(Some(ErasedRecord { related: self.related(&header)?, header, entry, verdict, erasure, erased_at }))
    }

    /// The latest versions under exactly this id, and whether there are more.
    pub fn records_named(&self, id: &str) -> Result<(Vec<ListedRecord>, bool)> {
        let mut seqs = self.workspace.ledger.records_named(id, RecordPage::SIZE + 1)?;
        let has_more = seqs.len() > RecordPage::SIZE;
        seqs.truncate(RecordPage::SIZE);
        Ok((self.records_at(&seqs)?, has_more))
    }

    /// The record's entry and its text, exactly as sealed.
    pub fn download_record(&self, seq: u64) -> Result<(Box<RecordEntry>, Vec<u8>)> {
        self.sees_content().then_some(()).ok_or(NotFound)?;
        let (record, text) = self.proven_record(seq)?;
        self.note_downloaded("record", seq)?;
        Ok((record.entry, text))
    }

    /// The period under which the record's control results are shown: a granted one, or else its quarter.
    pub fn period_of(&self, header: &Header) -> Result<Period> {
        match self.grant() {
            Some(grant) => Ok(grant.periods.iter().find(|period| period.contains(header.at)).ok_or(NotFound)?.clone()),
            None => self.period(Some(&self.genesis().calendar.quarter_of(header.at))),
        }
    }

    pub(super) fn sees_record(&self, header: &Header) -> bool {
        self.grant().is_none_or(|grant| grant.covers_record(header, self.genesis().id))
    }

    /// Narrows a choice of periods and agents, where none means all, to the grant. `None` if it lies outside.
    pub(super) fn filter_within_grant(&self, periods: Vec<Period>, agents: Vec<Digest>) -> Option<RecordFilter> {
        let mut filter = RecordFilter { periods, agents, ..RecordFilter::default() };
        let Some(grant) = self.grant() else { return Some(filter) };
        let granted: Vec<_> = grant.agents.iter().map(|name| self.genesis().id.agent(name)).collect();
        let is_within = filter.periods.iter().all(|period| grant.covers_period(period))
            && (granted.is_empty() || filter.agents.iter().all(|agent| granted.contains(agent)));
        if filter.periods.is_empty() {
            filter.periods = grant.periods.clone();
        }
        if filter.agents.is_empty() {
            filter.agents = granted;
        }
        is_within.then_some(filter)
    }

    fn related(&self, header: &Header) -> Result<Vec<(Header, Entry)>> {
        let mut related = self.workspace.ledger.entries_about(header.seq, RecordPage::SIZE)?;
        related.extend(header.about);
        self.entries_at(&related)
    }

    fn proven_record(&self, seq: u64) -> Result<(StoredRecord, Vec<u8>)> {
        let (ledger, proven) = (&self.workspace.ledger, self.prove(seq)?.proven);
        let Entry::Record(entry) = proven.entry else { return Err(NotFound.into()) };
        let record = StoredRecord { header: proven.header, entry };
        let text = ledger.database.session()?.text_of(ledger.number, &record)?;
        Ok((record, text.ok_or_else(|| crate::app::Refused("this record's text was erased".into()))?))
    }
}
