//! The columns and tables that are derived from the ledger. Appending writes these rows, and `check` derives them
//! again with the same functions and compares.

use std::collections::{HashSet, VecDeque};

use anyhow::Result;
use sqlx::Row;

use super::{Ledger, kin::Kin, proofs::LOWEST_STORED_LEVEL, session::Param};
use crate::{
    digest::Digest,
    keys::Verdict,
    ledger::{
        Actor, Header, Link, RecordEntry,
        audit::{Audited, Fault, Halt, Stage},
        tree::NodeId,
    },
    record::{Dependence, Outcome},
};

pub fn entry_row(header: &Header, actor: Option<&Actor>) -> [Param; 5] {
    let about = Param::Int(header.about.map(|about| about as i64));
    [header.seq.into(), header.kind.to_string().into(), about, header.at.into(), Param::Int(actor.map(actor_code))]
}

pub fn actor_code(actor: &Actor) -> i64 {
    Digest::of(actor.name()).prefix()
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
    /// After any rechecks.
    pub outcome: &'a Outcome,
    pub verdict: Verdict,
}

impl IndexedRecord<'_> {
    pub fn row(&self) -> [Param; 12] {
        let prefix = |digest: Option<Digest>| Param::Int(digest.map(|digest| digest.prefix()));
        [
            self.header.seq.into(),
            prefix(Some(self.entry.identity)),
            prefix(self.entry.subject().filter(|_| self.entry.link != Some(Link::Within))),
            prefix(self.header.agent),
            dependence_code(self.depends_on).into(),
            (self.bytes as u64).into(),
            self.header.at.into(),
            Param::Bytes(self.entry.facts.display_id().unwrap_or_default().into()),
            Param::Int(Kin::of(self.entry).unnamed()),
            (self.entry.facts.ending() as i64).into(),
            (self.verdict as i64).into(),
            prefix(self.outcome.signer()),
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
    agents: HashSet<String>,
}

impl<'a> IndexCheck<'a> {
    /// For the first `size` entries.
    pub fn new(ledger: &'a Ledger, size: u64) -> Self {
        let table =
            |name, cell_types, sql| Table { ledger, name, sql, cell_types, next: 0, size, page: VecDeque::new() };
        Self {
            entries: table("entries", "itiii", ENTRIES),
            nodes: table("nodes", "iit", NODES),
            records: table("records", "iiiiiiibiiii", RECORDS),
            texts: table("texts", "i", TEXTS),
            waiting_nodes: Vec::new(),
            agents: HashSet::new(),
        }
    }

    pub fn node(&mut self, id: NodeId, hash: &Digest) {
        self.waiting_nodes.extend(node_row(id, hash));
    }

    pub fn entry(&mut self, header: &Header, actor: Option<&Actor>) -> Result<(), Halt> {
        self.waiting_nodes.drain(..).try_for_each(|row| self.nodes.expect(header.seq, &row))?;
        self.entries.expect(header.seq, &entry_row(header, actor))
    }

    pub fn record(
        &mut self,
        &Audited { header, entry, outcome, verdict, rechecked, .. }: &Audited<'_>,
    ) -> Result<(), Halt> {
        // `check` rechecks every text that is not erased.
        let (depends_on, bytes) = rechecked.map_or((Dependence::Nothing, 0), |text| (text.depends_on, text.text_bytes));
        let indexed = IndexedRecord { header, entry, depends_on, bytes, outcome, verdict };
        self.agents.extend(entry.facts.agent.clone());
        rechecked.map_or(Ok(()), |_| self.texts.expect(header.seq, &[header.seq.into()]))?;
        self.records.expect(header.seq, &indexed.row())
    }

    pub fn finish(self) -> Result<(), Halt> {
        // Agents that arrived during the check may be listed too.
        if !self.agents.is_subset(&self.entries.ledger.agents()?.into_iter().collect()) {
            return Err(Fault::new(Stage::Index, "table agents", "lacks an agent that a record names").into());
        }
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
    /// A letter for each column: integer, text or bytes.
    cell_types: &'static str,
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
                let cell = |index| match self.cell_types.as_bytes()[index] {
                    b't' => row.try_get(index).map(Param::Text),
                    b'b' => row.try_get(index).map(Param::Bytes),
                    _ => row.try_get(index).map(Param::Int),
                };
                // A cell of another type matches no derived row, and so is reported as changed.
                self.page.push_back((0..row.len()).map(cell).collect::<Result<_, _>>().unwrap_or_default());
            }
        }
        Ok(self.page.pop_front())
    }
}

const ENTRIES: &str =
    "SELECT seq, kind, about, at, actor FROM entries WHERE workspace = $1 AND seq >= $2 AND seq < $3 ORDER BY seq";
const NODES: &str =
    "SELECT seq, level, hash FROM nodes WHERE workspace = $1 AND seq >= $2 AND seq < $3 ORDER BY seq, level";
const RECORDS: &str =
    "SELECT seq, identity, subject, agent, depends_on, bytes, at, name, unnamed, status, verdict, signer FROM records
                       WHERE workspace = $1 AND seq >= $2 AND seq < $3 ORDER BY seq";
const TEXTS: &str = "SELECT seq FROM texts WHERE workspace = $1 AND seq >= $2 AND seq < $3 ORDER BY seq";
