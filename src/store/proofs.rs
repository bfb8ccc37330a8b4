//! Proofs from the stored tree. They cost O(log n), and tie single rows to the signed head.

use anyhow::Result;
use sqlx::Row;

use super::{Ledger, Session, ledger::parse_entry};
use crate::{
    digest::Digest,
    ledger::{
        Checkpoint, Entry, Header, LedgerHashing,
        audit::{Fault, Stage},
        leaf,
        tree::{self, Frontier, NodeId},
    },
};

/// Nodes from this level up are stored: one row for every eight entries.
pub const LOWEST_STORED_LEVEL: u32 = 4;

/// An entry, shown to be in the ledger that a checkpoint signs.
pub struct Proven {
    pub header: Header,
    pub entry: Entry,
    /// Exactly the texts that are hashed.
    pub header_text: String,
    pub facts_text: String,
    /// The siblings from its leaf up to the root.
    pub path: Vec<Digest>,
}

impl Ledger {
    /// `head` must be known to be signed by the workspace's key.
    pub fn prove(&self, session: &mut Session, seq: u64, head: &Checkpoint) -> Result<Proven> {
        let sql = "SELECT header, facts FROM entries WHERE workspace = $1 AND seq = $2";
        let row = session.rows(sql, [self.number.into(), seq.into()])?.pop().filter(|_| seq < head.size);
        let row = row.ok_or_else(|| Fault::missing(&(seq..=seq).into()))?;
        let (header, facts): (String, String) = (row.try_get(0)?, row.try_get(1)?);
        let proof = tree::inclusion_proof::<LedgerHashing, _>(seq, head.size, |id| self.node(session, id))?;
        if !tree::verify_inclusion::<LedgerHashing>(&leaf(header.as_bytes()), seq, head.size, &proof, &head.root) {
            let message = "does not lead to the signed root: it, or an entry or tree node near it, was changed";
            return Err(Fault::at_entry(Stage::Ledger, seq, message).into());
        }
        let (parsed, entry) = parse_entry(seq, &header, &facts)?;
        Ok(Proven { header: parsed, entry, header_text: header, facts_text: facts, path: proof })
    }

    /// Whether the ledger at `head` starts with the ledger at `earlier`.
    pub(super) fn continues(&self, session: &mut Session, earlier: &Checkpoint, head: &Checkpoint) -> Result<bool> {
        if !(1..=head.size).contains(&earlier.size) {
            return Ok(false);
        }
        let proof = self.consistency_proof(session, earlier.size, head)?;
        Ok(tree::verify_consistency::<LedgerHashing>((earlier.size, &earlier.root), (head.size, &head.root), &proof))
    }

    /// `size` must be from 1 to that of `head`.
    pub fn consistency_proof(&self, session: &mut Session, size: u64, head: &Checkpoint) -> Result<Vec<Digest>> {
        tree::consistency_proof::<LedgerHashing, _>(size, head.size, |id| self.node(session, id))
    }

    fn node(&self, session: &mut Session, id: NodeId) -> Result<Digest> {
        let (first, last) = (id.leaves().start, id.leaves().end - 1);
        let damaged = |message| Fault::new(Stage::Index, format!("the tree over entries {first}-{last}"), message);
        if id.level >= LOWEST_STORED_LEVEL {
            let sql = "SELECT hash FROM nodes WHERE workspace = $1 AND seq = $2 AND level = $3";
            let row = session.rows(sql, [self.number.into(), last.into(), i64::from(id.level).into()])?.pop();
            let hash = row.and_then(|row| row.try_get::<String, _>(0).ok()?.parse().ok());
            return Ok(hash.ok_or_else(|| damaged("is missing or malformed"))?);
        }
        let sql = "SELECT header FROM entries WHERE workspace = $1 AND seq >= $2 AND seq <= $3 ORDER BY seq";
        let mut subtree = Frontier::<LedgerHashing>::default();
        for row in session.rows(sql, [self.number.into(), first.into(), last.into()])? {
            subtree.push(leaf(row.try_get::<String, _>(0)?.as_bytes()), |_, _| {});
        }
        Ok(subtree.root().filter(|_| subtree.size() == 1 << id.level).ok_or_else(|| damaged("lacks an entry"))?)
    }
}
