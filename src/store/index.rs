//! The columns and tables that are derived from the ledger. Appending writes these rows, and `check` derives them
//! again with the same functions and compares.

use std::collections::VecDeque;

use anyhow::Result;
use sqlx::Row;

use super::{Ledger, database::Param, proofs::LOWEST_STORED_LEVEL};
use crate::{
    digest::Digest,
    ledger::{
        Header, RecordEntry,
        audit::{Audited, Fault, Halt, Stage},
        tree::NodeId,
    },
    record::Dependence,
};

pub fn entry_row(header: &Header) -> [Param; 3] {
    [header.seq.into(), header.kind.to_string().into(), Param::Int(header.about.map(|about| about as i64))]
}

pub fn node_row(id: NodeId, hash: &Digest) -> Option<[Param; 3]> {
    let row = || [(id.leaves().end - 1).into(), i64::from(id.level).into(), hash.to_string().into()];
    (id.level >= LOWEST_STORED_LEVEL).then(row)
}

pub struct IndexedRecord<'a> {
    pub header: &'a Header,
    pub entry: &'a RecordEntry,
    pub depends_on: Dependence,
    pub bytes: usize,
}

impl IndexedRecord<'_> {
    pub fn row(&self) -> [Param; 6] {
        let prefix = |digest: Option<Digest>| Param::Int(digest.map(|digest| digest.prefix()));
        [
            self.header.seq.into(),
            prefix(Some(self.entry.identity)),
            prefix(self.entry.subject()),
            prefix(self.header.agent),
            dependence_code(self.depends_on).into(),
            (self.bytes as u64).into(),
        ]
    }
}

pub fn dependence_code(dependence: Dependence) -> i64 {
    match dependence {
        Dependence::Nothing => 0,
        Dependence::PublicKeys => 1,
        Dependence::Secrets => 2,
    }
}

/// Compares each derived table with the rows that the ledger gives, in order.
pub struct IndexCheck<'a> {
    entries: Table<'a>,
    nodes: Table<'a>,
    records: Table<'a>,
    texts: Table<'a>,
    /// Nodes arrive where no error can be returned, so they wait for their entry.
    waiting_nodes: Vec<[Param; 3]>,
}

impl<'a> IndexCheck<'a> {
    /// For the first `size` entries.
    pub fn new(ledger: &'a Ledger, size: u64) -> Self {
        let table =
            |name, text_column, sql| Table { ledger, name, sql, text_column, next: 0, size, page: VecDeque::new() };
        Self {
            entries: table("entries", Some(1), ENTRIES),
            nodes: table("nodes", Some(2), NODES),
            records: table("records", None, RECORDS),
            texts: table("texts", None, TEXTS),
            waiting_nodes: Vec::new(),
        }
    }

    pub fn node(&mut self, id: NodeId, hash: &Digest) {
        self.waiting_nodes.extend(node_row(id, hash));
    }

    pub fn entry(&mut self, header: &Header) -> Result<(), Halt> {
        self.waiting_nodes.drain(..).try_for_each(|row| self.nodes.expect(header.seq, &row))?;
        self.entries.expect(header.seq, &entry_row(header))
    }

    pub fn record(&mut self, record: &Audited<'_>) -> Result<(), Halt> {
        let (Audited { header, entry, .. }, rechecked) =
            (record, record.rechecked.expect("`check` rechecks every text"));
        let indexed = IndexedRecord { header, entry, depends_on: rechecked.depends_on, bytes: rechecked.text_bytes };
        self.texts.expect(header.seq, &[header.seq.into()])?;
        self.records.expect(header.seq, &indexed.row())
    }

    pub fn finish(self) -> Result<(), Halt> {
        for mut table in [self.entries, self.nodes, self.records, self.texts] {
            if table.next_row()?.is_some() {
                return Err(
                    Fault::new(Stage::Index, format!("table {}", table.name), "has a row that no entry gives").into()
                );
            }
        }
        Ok(())
    }
}

/// Reads a table in order, a range of entries at a time.
struct Table<'a> {
    ledger: &'a Ledger,
    name: &'static str,
    sql: &'static str,
    text_column: Option<usize>,
    next: u64,
    size: u64,
    page: VecDeque<Vec<Param>>,
}

impl Table<'_> {
    fn expect(&mut self, seq: u64, row: &[Param]) -> Result<(), Halt> {
        match self.next_row()?.as_deref() == Some(row) {
            true => Ok(()),
            false => {
                Err(Fault::at_entry(Stage::Index, seq, format!("its row in {} is missing or changed", self.name))
                    .into())
            }
        }
    }

    fn next_row(&mut self) -> Result<Option<Vec<Param>>> {
        while self.page.is_empty() && self.next < self.size {
            let until = self.size.min(self.next + 4000);
            let params = [self.ledger.number.into(), std::mem::replace(&mut self.next, until).into(), until.into()];
            for row in self.ledger.database.session()?.rows(self.sql, params)? {
                let cell = |index| match self.text_column == Some(index) {
                    true => row.try_get(index).map(Param::Text),
                    false => row.try_get(index).map(Param::Int),
                };
                // A cell of another type matches no derived row, and so is reported as changed.
                self.page.push_back((0..row.len()).map(cell).collect::<Result<_, _>>().unwrap_or_default());
            }
        }
        Ok(self.page.pop_front())
    }
}

const ENTRIES: &str =
    "SELECT seq, kind, about FROM entries WHERE workspace = $1 AND seq >= $2 AND seq < $3 ORDER BY seq";
const NODES: &str =
    "SELECT seq, level, hash FROM nodes WHERE workspace = $1 AND seq >= $2 AND seq < $3 ORDER BY seq, level";
const RECORDS: &str = "SELECT seq, identity, subject, agent, depends_on, bytes FROM records
                       WHERE workspace = $1 AND seq >= $2 AND seq < $3 ORDER BY seq";
const TEXTS: &str = "SELECT seq FROM texts WHERE workspace = $1 AND seq >= $2 AND seq < $3 ORDER BY seq";
