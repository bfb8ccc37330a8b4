//! One workspace's ledger in the store: opening it, and reading it.

use anyhow::{Result, ensure};
use sqlx::Row;

use super::{Database, Files, Keyring, Proven, Session, ancestry::Ancestry, head::Head, text};
use crate::{
    digest::Digest,
    keys::{Secret, SigningKey, TrustList, TrustedKey},
    ledger::{
        Checkpoint, Entry, Genesis, Header, Lineage, Signer,
        audit::{Fault, Stage},
    },
    pack::{EntrySource, StoredEntry},
    timestamp::Timestamp,
};

pub struct WorkspaceRow {
    pub number: i64,
    pub name: String,
    /// As the database has it. [`Ledger::open`] checks it.
    pub genesis: Genesis,
}

impl Database {
    pub fn workspaces(&self) -> Result<Vec<WorkspaceRow>> {
        let sql = "SELECT w.number, w.name, e.facts FROM workspaces w
                   LEFT JOIN entries e ON e.workspace = w.number AND e.seq = 0 ORDER BY w.number";
        let read = |row: sqlx::any::AnyRow| {
            let (name, facts): (String, Option<String>) = (row.try_get(1)?, row.try_get(2)?);
            match Entry::parse(facts.unwrap_or_default().as_bytes()) {
                Ok(Entry::Workspace(genesis)) => Ok(WorkspaceRow { number: row.try_get(0)?, name, genesis }),
                _ => Err(Fault::new(Stage::Ledger, format!("entry 0 of {name}"), "is missing or malformed").into()),
            }
        };
        self.session()?.rows(sql, [])?.into_iter().map(read).collect()
    }
}

#[derive(Clone)]
pub struct Ledger {
    pub database: Database,
    pub files: Files,
    /// How the database's rows name this workspace.
    pub number: i64,
    pub genesis: Genesis,
    pub(super) keyring: Keyring,
    pub(super) ancestry: Ancestry,
}

/// The keys that are trusted, with their secrets, as of some head.
pub struct Trust {
    pub list: TrustList,
    pub signers: Lineage,
    /// Grows with each change.
    pub revision: u64,
}

impl Ledger {
    /// Fails unless a key that we hold signed the head, and the head covers entry 0.
    pub fn open(database: Database, files: Files, row: WorkspaceRow, keyring: Keyring) -> Result<Self> {
        let ledger =
            Self { database, files, number: row.number, genesis: row.genesis, keyring, ancestry: Ancestry::default() };
        let mut session = ledger.database.session()?;
        let head = Head::load(&mut session, ledger.number, &ledger.keyring)?.checkpoint;
        match ledger.prove(&mut session, 0, &head)?.entry {
            Entry::Workspace(genesis) if genesis == ledger.genesis => Ok(ledger),
            _ => Err(Fault::at_entry(Stage::Ledger, 0, "was changed").into()),
        }
    }

    pub fn signing_key(&self) -> Result<SigningKey> {
        Ok(Head::load(&mut self.database.session()?, self.number, &self.keyring)?.key)
    }

    /// The current signed head, checked against the one in the data folder.
    pub fn head(&self) -> Result<Checkpoint> {
        Ok(self.checked_head(&mut self.database.session()?)?.checkpoint)
    }

    pub fn trust(&self) -> Result<Trust> {
        let mut session = self.database.session()?;
        let head = self.checked_head(&mut session)?;
        self.trust_in(&mut session, &head.checkpoint, head.counts.key_entries)
    }

    /// The kept checkpoints, up to and with `last`. Fails if one of them, or its time-stamp, was deleted.
    pub fn checkpoints(&self, last: &Checkpoint) -> Result<Vec<Checkpoint>> {
        let mut session = self.database.session()?;
        // The rows are read after their count, so an honest table never has fewer.
        let signed = Head::load(&mut session, self.number, &self.keyring)?.counts;
        let sql = "SELECT size, checkpoint FROM checkpoints WHERE workspace = $1 ORDER BY size";
        let mut checkpoints = Vec::<Checkpoint>::new();
        for row in session.rows(sql, [self.number.into()])? {
            let size = row.try_get::<i64, _>(0)? as u64;
            let read = serde_json::from_str(&row.try_get::<String, _>(1)?).ok();
            let malformed = || Fault::new(Stage::Checkpoint, format!("size {size}"), "is malformed");
            checkpoints.push(read.filter(|read: &Checkpoint| read.size == size).ok_or_else(malformed)?);
        }
        let sql = "SELECT COUNT(*) FROM stamps s JOIN checkpoints c ON c.workspace = s.workspace AND c.size = s.size
                   WHERE s.workspace = $1";
        let stamps = session.rows(sql, [self.number.into()])?[0].try_get::<i64, _>(0)? as u64;
        for (table, held, signed) in
            [("checkpoints", checkpoints.len() as u64, signed.checkpoints), ("stamps", stamps, signed.stamps)]
        {
            let message = format!("holds {held} of the {signed} that the signed head counts");
            ensure!(held >= signed, Fault::new(Stage::Checkpoint, format!("table {table}"), message));
        }
        checkpoints.retain(|checkpoint| checkpoint.size <= last.size);
        checkpoints.extend((checkpoints.last() != Some(last)).then(|| last.clone()));
        Ok(checkpoints)
    }

    pub(super) fn checked_head(&self, session: &mut Session) -> Result<Head> {
        // The file is written after the commit, so if it is read first, it is never ahead of an honest database.
        let known = self.files.heads(self.genesis.id)?;
        let head = Head::load(session, self.number, &self.keyring)?;
        known.iter().try_for_each(|known| self.ensure_continues(session, known, &head.checkpoint))?;
        Ok(head)
    }

    pub(super) fn ensure_continues(&self, session: &mut Session, known: &Checkpoint, head: &Checkpoint) -> Result<()> {
        if self.ancestry.shows(known, head) {
            return Ok(());
        }
        if self.continues(session, known, head)? {
            self.ancestry.note(known, head);
            return Ok(());
        }
        let message = format!(
            "it has {} entries, and does not continue the {} that were already signed. It was rolled back or replaced. \
             If you restored a backup on purpose, record that with `tickmark accept-restore`",
            head.size, known.size
        );
        Err(Fault::new(Stage::History, "the database", message).into())
    }

    /// `count` is how many key entries the head says it covers.
    pub(super) fn trust_in(&self, session: &mut Session, head: &Checkpoint, count: u64) -> Result<Trust> {
        let sql = concat!(
            "SELECT seq FROM entries WHERE workspace = $1 AND kind IN ('workspace', 'key', 'rotation') AND +seq < $2 AND ",
            rare_kinds!(),
            // The plus signs keep SQLite on the index of kinds, and from walking every entry in order.
            " ORDER BY +seq"
        );
        let rows = session.rows(sql, [self.number.into(), head.size.into()])?;
        if rows.len() as u64 != count + 1 {
            return Err(Fault::new(
                Stage::Index,
                "table entries",
                "does not list every key that the signed head counts",
            )
            .into());
        }
        let (secrets, first) = (self.secrets(session)?, self.genesis.key);
        let (mut list, mut signers) = (TrustList::of_workspace(first), Lineage::begin(first, Timestamp::EPOCH));
        for row in rows {
            let seq = row.try_get::<i64, _>(0)? as u64;
            let Proven { header, entry, .. } = self.prove(session, seq, head)?;
            match entry {
                Entry::Workspace(genesis) if genesis == self.genesis => {
                    signers = Lineage::begin(first, header.recorded_at)
                }
                Entry::Key(TrustedKey::Secret(id)) => {
                    let lost = || Fault::at_entry(Stage::Index, seq, "the secret that it names is missing or changed");
                    list.add_secret(secrets.iter().find(|secret| secret.id() == id).ok_or_else(lost)?.clone());
                }
                Entry::Key(key) => drop(list.add(key)),
                Entry::Rotation(rotation) => {
                    list.rotate(rotation.key, header.recorded_at);
                    signers.push(Signer { key: rotation.key, entry: seq, since: header.recorded_at });
                }
                _ => return Err(Fault::at_entry(Stage::Index, seq, "is listed as a key, but is none").into()),
            }
        }
        match head.is_signed_by(&signers.current()) {
            true => Ok(Trust { list, signers, revision: count }),
            false => Err(Fault::new(Stage::Checkpoint, "the stored head", "is signed by a retired key").into()),
        }
    }

    fn secrets(&self, session: &mut Session) -> Result<Vec<Secret>> {
        let rows = session.rows("SELECT secret FROM secrets WHERE workspace = $1", [self.number.into()])?;
        rows.iter().map(|row| Ok(Secret::new(String::from_utf8_lossy(&row.try_get::<Vec<u8>, _>(0)?).into()))).collect()
    }
}

/// Reads a row's header and facts, which must belong together.
pub(super) fn parse_entry(seq: u64, header: &str, facts: &str) -> Result<(Header, Entry), Fault> {
    let fault = |message: String| Fault::at_entry(Stage::Ledger, seq, message);
    let header = Header::parse_again(header.as_bytes()).map_err(|error| fault(error.to_string()))?;
    if header.seq != seq || header.facts != crate::ledger::facts_hash(facts.as_bytes()) {
        return Err(fault("the facts do not match the header".into()));
    }
    Ok((header, Entry::parse_again(facts.as_bytes()).map_err(fault)?))
}

impl EntrySource for Ledger {
    fn headers(&self, from: u64, until: u64) -> Result<Vec<(String, usize)>> {
        let sql = "SELECT e.header, CAST(octet_length(e.facts) + COALESCE(r.bytes, 0) AS BIGINT) FROM entries e
                   LEFT JOIN records r ON r.workspace = e.workspace AND r.seq = e.seq AND r.seq >= $2
                   WHERE e.workspace = $1 AND e.seq >= $2 AND e.seq < $3 ORDER BY e.seq LIMIT 2000";
        let rows = self.database.session()?.rows(sql, [self.number.into(), from.into(), until.into()])?;
        rows.iter().map(|row| Ok((row.try_get(0)?, row.try_get::<i64, _>(1)?.clamp(0, 1 << 30) as usize))).collect()
    }

    fn entries(&self, seqs: &[u64], with_texts: bool) -> Result<Vec<StoredEntry>> {
        let sql = match with_texts {
            false => "SELECT seq, facts FROM entries WHERE workspace = $1 AND seq IN ({list}) ORDER BY seq",
            true => {
                "SELECT seq, facts, (SELECT body FROM texts t WHERE t.workspace = $1 AND t.seq = e.seq) FROM entries e
                 WHERE workspace = $1 AND seq IN ({list}) ORDER BY seq"
            }
        };
        let read = |row: sqlx::any::AnyRow| {
            let (seq, facts) = (row.try_get::<i64, _>(0)? as u64, row.try_get::<String, _>(1)?.into_bytes());
            Ok(StoredEntry { seq, facts, text: if with_texts { row.try_get(2)? } else { None } })
        };
        let rows = self.database.session()?.rows_in(sql, [self.number], seqs.iter().map(|seq| *seq as i64))?;
        rows.into_iter().map(read).collect()
    }

    fn erased(&self, size: u64) -> Result<Vec<u64>> {
        self.erased_records(size)
    }

    fn stamp(&self, size: u64) -> Result<Option<Vec<u8>>> {
        Self::stamp(self, size)
    }

    fn document(&self, hash: Digest) -> Result<Vec<u8>> {
        self.files.document(self.genesis.id, hash)
    }

    fn unpack_text(&self, stored: &[u8], out: &mut Vec<u8>) -> std::io::Result<()> {
        text::unpack(stored, out)
    }
}
