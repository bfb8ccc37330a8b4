//! Look-ups among the stored records, made under the lock while appending.

use std::collections::HashMap;

use anyhow::Result;
use sqlx::{Row, any::AnyRow};

use super::{Append, RecordKey, Session, index::dependence_code, ledger::parse_entry, text};
use crate::{
    digest::Digest,
    keys::TrustList,
    ledger::{
        Entry, Header, Link, RecordEntry,
        audit::{Fault, Stage},
    },
    record::{Dependence, Outcome},
};

/// How many versions of a run a new one is compared with. The bound keeps one overused id from slowing every import.
const VERSIONS_COMPARED: usize = 32;

pub struct StoredRecord {
    pub header: Header,
    pub entry: Box<RecordEntry>,
}

/// One run's entries so far.
#[derive(Default)]
pub struct Versions {
    pub first: Option<u64>,
    /// The latest that lie within no other, oldest first.
    pub latest: Vec<StoredRecord>,
}

impl Versions {
    pub fn push(&mut self, record: StoredRecord) {
        self.first.get_or_insert(record.header.seq);
        self.latest.extend((record.entry.link != Some(Link::Within)).then_some(record));
        self.latest.drain(..self.latest.len().saturating_sub(VERSIONS_COMPARED));
    }
}

/// A record with what is needed to check it again.
pub struct Recheckable {
    pub header: Header,
    /// After any earlier rechecks.
    pub outcome: Outcome,
    pub text: Vec<u8>,
}

impl Append<'_> {
    /// The stored records that may have these identities.
    pub fn records_with(&mut self, identities: Vec<RecordKey>) -> Result<Vec<StoredRecord>> {
        let sql = "SELECT e.seq, e.header, e.facts FROM (SELECT workspace, seq FROM records WHERE {matches}) r
                   CROSS JOIN entries e WHERE e.workspace = r.workspace AND e.seq = r.seq";
        self.rows_with(sql, "identity", identities)?.iter().map(stored_record).collect()
    }

    /// The record with this identity, if it is stored or was pushed here.
    pub fn record_with(&mut self, identity: &RecordKey) -> Result<Option<StoredRecord>> {
        self.flush()?;
        Ok(self.records_with(vec![identity.clone()])?.into_iter().find(|record| record.entry.identity == identity.hash))
    }

    pub fn latest_versions(&mut self, subjects: Vec<RecordKey>) -> Result<HashMap<Digest, Versions>> {
        let sql = format!(
            "SELECT e.seq, e.header, e.facts, r.first FROM (
                 SELECT workspace, seq, ROW_NUMBER() OVER (PARTITION BY subject ORDER BY seq DESC) AS age,
                        MIN(seq) OVER (PARTITION BY subject) AS first
                 FROM records WHERE {{matches}}
             ) r CROSS JOIN entries e WHERE e.workspace = r.workspace AND e.seq = r.seq AND r.age <= {VERSIONS_COMPARED}"
        );
        let mut all = HashMap::<_, Versions>::new();
        for row in self.rows_with(&sql, "subject", subjects)? {
            let record = stored_record(&row)?;
            if let Some(versions) = record.entry.subject().map(|subject| all.entry(subject).or_default()) {
                versions.first = Some(row.try_get::<i64, _>(3)? as u64);
                versions.latest.push(record);
            }
        }
        all.values_mut().for_each(|versions| versions.latest.sort_by_key(|version| version.header.seq));
        Ok(all)
    }

    /// The text of a record that is stored, or was pushed here. `None` if it was erased.
    pub fn text_of(&mut self, record: &StoredRecord) -> Result<Option<Vec<u8>>> {
        self.flush()?;
        self.session.text_of(self.ledger.number, record)
    }

    /// Works out again the indexed verdict of each record that this key may have signed.
    pub fn reindex_verdicts(&mut self, fingerprint: Digest, trust: &TrustList) -> Result<()> {
        let sql = "SELECT e.seq, e.header, e.facts, r.verdict FROM records r CROSS JOIN entries e
                   WHERE e.workspace = r.workspace AND e.seq = r.seq AND r.workspace = $1 AND r.seq >= $2
                   AND r.signer IS NOT NULL AND (r.signer = $3 OR r.depends_on = 1 OR r.bytes = 0) ORDER BY r.seq LIMIT 2000";
        let (workspace, mut from) = (self.ledger.number, 0u64);
        self.flush()?;
        loop {
            let rows = self.session.rows(sql, [workspace.into(), from.into(), fingerprint.prefix().into()])?;
            let records = rows.iter().map(stored_record).collect::<Result<Vec<_>>>()?;
            let Some(last) = records.last() else { return Ok(()) };
            from = last.header.seq + 1;
            let rechecks = self.session.rechecks(workspace, records.iter().map(|record| record.header.seq as i64))?;
            for (StoredRecord { header, entry }, row) in records.iter().zip(rows) {
                let outcome = rechecks.get(&header.seq).unwrap_or(&entry.outcome);
                let verdict = outcome.verdict(&header.trust_under(trust)) as i64;
                if verdict != row.try_get::<i64, _>(3)? {
                    let sql = "UPDATE records SET verdict = $3 WHERE workspace = $1 AND seq = $2";
                    self.session.execute(sql, [workspace.into(), header.seq.into(), verdict.into()])?;
                }
            }
        }
    }

    /// The next records from `from` whose outcome a new key of this kind could change. Empty at the end.
    pub fn recheckable(&mut self, dependence: Dependence, from: u64) -> Result<Vec<Recheckable>> {
        const PAGE_BYTES: i64 = 8 << 20;
        let workspace = self.ledger.number;
        let sql = "SELECT seq, bytes FROM records WHERE workspace = $1 AND depends_on = $2 AND seq >= $3 ORDER BY seq LIMIT 2000";
        let (mut seqs, mut bytes) = (Vec::new(), 0);
        for row in self.session.rows(sql, [workspace.into(), dependence_code(dependence).into(), from.into()])? {
            if bytes < PAGE_BYTES {
                seqs.push(row.try_get::<i64, _>(0)?);
                bytes += row.try_get::<i64, _>(1)?.min(PAGE_BYTES);
            }
        }

        let mut rechecks = self.session.rechecks(workspace, seqs.iter().copied())?;
        let sql = "SELECT e.seq, e.header, e.facts, t.body FROM entries e
                   LEFT JOIN texts t ON t.workspace = e.workspace AND t.seq = e.seq
                   WHERE e.workspace = $1 AND e.seq IN ({list}) ORDER BY e.seq";
        let read = |row: AnyRow| {
            let record = stored_record(&row)?;
            let (seq, text) = (record.header.seq, sealed_text(&record, row.try_get(3)?)?);
            Ok(Recheckable {
                header: record.header,
                outcome: rechecks.remove(&seq).unwrap_or(record.entry.outcome),
                text,
            })
        };
        self.session.rows_in(sql, [workspace], seqs.into_iter())?.into_iter().map(read).collect()
    }
}

impl Session {
    /// Fails unless it is the text that the record's facts name. `None` if it was erased.
    pub fn text_of(&mut self, workspace: i64, record: &StoredRecord) -> Result<Option<Vec<u8>>> {
        let sql = "SELECT body FROM texts WHERE workspace = $1 AND seq = $2";
        let row = self.rows(sql, [workspace.into(), record.header.seq.into()])?.pop();
        if row.is_none() && self.erasure_of(workspace, record.header.seq)?.is_some() {
            return Ok(None);
        }
        Ok(Some(sealed_text(record, row.map(|row| row.try_get(0)).transpose()?)?))
    }

    /// The latest outcome of each of these records that was rechecked.
    pub fn rechecks(&mut self, workspace: i64, seqs: impl Iterator<Item = i64>) -> Result<HashMap<u64, Outcome>> {
        let sql = "SELECT seq, header, facts FROM entries
                   WHERE workspace = $1 AND about IN ({list}) AND kind IN ('recheck', 'refuted')";
        let (mut rows, mut rechecks) = (self.rows_in(sql, [workspace], seqs)?, HashMap::new());
        rows.sort_by_key(|row| row.try_get::<i64, _>(0).ok());
        for row in rows {
            if let (Header { about: Some(about), .. }, Entry::Recheck(outcome)) = stored_entry(&row)? {
                rechecks.insert(about, outcome);
            }
        }
        Ok(rechecks)
    }
}

pub(super) fn stored_entry(row: &AnyRow) -> Result<(Header, Entry)> {
    Ok(parse_entry(row.try_get::<i64, _>(0)? as u64, &row.try_get::<String, _>(1)?, &row.try_get::<String, _>(2)?)?)
}

pub(super) fn stored_record(row: &AnyRow) -> Result<StoredRecord> {
    match stored_entry(row)? {
        (header, Entry::Record(entry)) => Ok(StoredRecord { header, entry }),
        (header, _) => Err(Fault::at_entry(Stage::Index, header.seq, "is listed as a record, but is none").into()),
    }
}

fn sealed_text(record: &StoredRecord, body: Option<Vec<u8>>) -> Result<Vec<u8>, Fault> {
    let mut text = Vec::new();
    match body.is_some_and(|body| text::unpack(&body, &mut text).is_ok()) && Digest::of(&text) == record.entry.text {
        true => Ok(text),
        false => Err(Fault::at_entry(Stage::Record, record.header.seq, "the text is not the one that was sealed")),
    }
}
