//! Look-ups among the stored records, made under the lock while appending.

use std::collections::{HashMap, HashSet};

use anyhow::Result;
use sqlx::{Row, any::AnyRow};

use super::{Append, Session, index::dependence_code, ledger::parse_entry, text};
use crate::{
    digest::Digest,
    ledger::{
        Entry, Header, RecordEntry,
        audit::{Fault, Stage},
    },
    record::{Dependence, Outcome},
};

/// How many versions of a run a new one is compared with. The bound keeps one overused id from slowing every import.
pub const VERSIONS_COMPARED: usize = 32;

pub struct StoredRecord {
    pub header: Header,
    pub entry: Box<RecordEntry>,
}

/// A record with what is needed to check it again.
pub struct Recheckable {
    pub seq: u64,
    /// After any earlier rechecks.
    pub outcome: Outcome,
    pub text: Vec<u8>,
}

impl Append<'_> {
    /// Those of the identities that the ledger already has.
    pub fn known_identities(&mut self, identities: impl Iterator<Item = Digest>) -> Result<HashSet<Digest>> {
        let sql = "SELECT e.seq, e.header, e.facts FROM records r
                   CROSS JOIN entries e WHERE e.workspace = r.workspace AND e.seq = r.seq
                   AND r.workspace = $1 AND r.identity IN ({list})";
        let rows = self.session.rows_in(sql, [self.ledger.number], identities.map(|identity| identity.prefix()))?;
        rows.iter().map(|row| Ok(stored_record(row)?.entry.identity)).collect()
    }

    /// The latest versions of each subject, oldest first.
    pub fn latest_versions(
        &mut self,
        subjects: impl Iterator<Item = Digest>,
    ) -> Result<HashMap<Digest, Vec<StoredRecord>>> {
        let sql = "SELECT e.seq, e.header, e.facts FROM (
                       SELECT seq, ROW_NUMBER() OVER (PARTITION BY subject ORDER BY seq DESC) AS age
                       FROM records WHERE workspace = $1 AND subject IN ({list})
                   ) r CROSS JOIN entries e WHERE e.workspace = $1 AND e.seq = r.seq AND r.age <= $2";
        let mut versions = HashMap::<_, Vec<_>>::new();
        for row in self.session.rows_in(
            sql,
            [self.ledger.number, VERSIONS_COMPARED as i64],
            subjects.map(|subject| subject.prefix()),
        )? {
            let record = stored_record(&row)?;
            if let Some(subject) = record.entry.subject() {
                versions.entry(subject).or_default().push(record);
            }
        }
        versions.values_mut().for_each(|versions| versions.sort_by_key(|version| version.header.seq));
        Ok(versions)
    }

    /// The text of a record that is stored, or was pushed here.
    pub fn text_of(&mut self, record: &StoredRecord) -> Result<Vec<u8>> {
        self.flush()?;
        self.session.text_of(self.ledger.number, record)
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

        let sql = "SELECT seq, header, facts FROM entries
                   WHERE workspace = $1 AND about IN ({list}) AND kind IN ('recheck', 'refuted')";
        let mut rechecks = HashMap::new();
        let mut rows = self.session.rows_in(sql, [workspace], seqs.iter().copied())?;
        rows.sort_by_key(|row| row.try_get::<i64, _>(0).ok());
        for row in rows {
            if let (Header { about: Some(about), .. }, Entry::Recheck(outcome)) = stored_entry(&row)? {
                rechecks.insert(about, outcome);
            }
        }

        let sql = "SELECT e.seq, e.header, e.facts, t.body FROM entries e
                   LEFT JOIN texts t ON t.workspace = e.workspace AND t.seq = e.seq
                   WHERE e.workspace = $1 AND e.seq IN ({list}) ORDER BY e.seq";
        let read = |row: AnyRow| {
            let record = stored_record(&row)?;
            let (seq, text) = (record.header.seq, sealed_text(&record, row.try_get(3)?)?);
            Ok(Recheckable { seq, outcome: rechecks.remove(&seq).unwrap_or(record.entry.outcome), text })
        };
        self.session.rows_in(sql, [workspace], seqs.into_iter())?.into_iter().map(read).collect()
    }
}

impl Session {
    /// Fails unless it is the text that the record's facts name.
    pub fn text_of(&mut self, workspace: i64, record: &StoredRecord) -> Result<Vec<u8>> {
        let sql = "SELECT body FROM texts WHERE workspace = $1 AND seq = $2";
        let row = self.rows(sql, [workspace.into(), record.header.seq.into()])?.pop();
        Ok(sealed_text(record, row.map(|row| row.try_get(0)).transpose()?)?)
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
