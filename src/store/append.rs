//! Appending. One `Append` is one transaction under the workspace's lock, and ends by signing the new head.

use std::{collections::BTreeSet, mem};

use anyhow::{Result, bail};
use chrono::TimeDelta;

use super::{
    Database, Files, Keyring, Ledger, Session, StoredText, Trust,
    head::{Counts, Head, StoredHead},
    index::{self, IndexedRecord},
    session::Param,
};
use crate::{
    canonical,
    digest::Digest,
    keys::{Secret, SigningKey, TrustedKey, Verdict},
    ledger::{Chain, Checkpoint, Draft, Entry, Genesis, Header, Kind, RecordEntry, Rotation, leaf},
    record::{Dependence, Outcome},
    timestamp::Timestamp,
};

pub struct Append<'a> {
    pub(super) ledger: &'a Ledger,
    pub(super) session: Session,
    /// The head on which this began. `None` for a new workspace.
    base: Option<Checkpoint>,
    base_counts: Counts,
    chain: Chain,
    previous: Option<Digest>,
    now: Timestamp,
    key: SigningKey,
    pub(super) counts: Counts,
    rows: Rows,
}

/// Rows that are not yet sent to the database.
#[derive(Default)]
struct Rows {
    entries: Vec<[Param; 8]>,
    texts: Vec<[Param; 3]>,
    records: Vec<[Param; 13]>,
    agents: BTreeSet<String>,
    nodes: Vec<[Param; 4]>,
}

pub struct NewRecord<'a> {
    pub entry: &'a RecordEntry,
    pub depends_on: Dependence,
    pub verdict: Verdict,
    pub text: StoredText,
}

/// What to do if the clock is over a year ahead of the last entry. A wrong time would block appends until it came.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum ClockJump {
    Refuse,
    Accept,
}

impl Ledger {
    /// Makes a workspace with its first entry.
    pub fn create(database: Database, files: Files, genesis: Genesis, key: SigningKey, now: Timestamp) -> Result<Self> {
        // No workspace has the number 0, so its lock guards the list of them.
        let mut session = database.lock(0)?;
        let sql = "INSERT INTO workspaces (number, name, head)
                   SELECT COALESCE(MAX(number), 0) + 1, $1, '' FROM workspaces RETURNING number";
        let number = sqlx::Row::try_get(&session.rows(sql, [genesis.name.clone().into()])?[0], 0)?;
        let keyring = Keyring::new(files.clone(), genesis.id, Some(key.clone()));
        let ledger = Self { database, files, number, genesis, keyring, ancestry: Default::default() };
        let (chain, counts, rows): (_, Counts, _) = Default::default();
        let mut append = Append {
            ledger: &ledger,
            session,
            base: None,
            base_counts: counts,
            chain,
            previous: None,
            now,
            key,
            counts,
            rows,
        };
        append.push(Entry::Workspace(ledger.genesis.clone()).draft(&ledger.genesis));
        append.commit()?;
        Ok(ledger)
    }

    /// Waits for the lock, and checks the head before anything is built on it.
    pub fn begin(&self, clock: &dyn Fn() -> Timestamp, jump: ClockJump) -> Result<Append<'_>> {
        let mut session = self.database.lock(self.number)?;
        let head = self.checked_head(&mut session)?;
        Append::on(self, session, head, clock(), jump)
    }

    /// Follows each commit. After a crash before it, the database is ahead of the file until the next commit.
    pub fn write_head(&self, head: &Checkpoint) -> Result<()> {
        self.files.advance_head(head, false)
    }

    /// Carries on from a database that is behind the data folder's head, and records what was lost.
    /// Returns that head and the new one, or `None` if nothing was lost.
    pub fn accept_restore(&self, clock: &dyn Fn() -> Timestamp, jump: ClockJump) -> Result<Option<[Checkpoint; 2]>> {
        let mut session = self.database.lock(self.number)?;
        let head = Head::load(&mut session, self.number, &self.keyring)?;
        let Some(lost) = self.files.stored_head(self.genesis.id)? else { return Ok(None) };
        if self.continues(&mut session, &lost, &head.checkpoint)? {
            return Ok(None);
        }
        let mut append = Append::on(self, session, head, clock(), jump)?;
        append.push(Entry::Gap(lost.clone()).draft(&self.genesis));
        let head = append.finish(true)?;
        // After a crash here the command is simply run again, and records the gap twice.
        self.files.replace_head(&head, |known| *known == lost)?;
        Ok(Some([lost, head]))
    }
}

impl<'a> Append<'a> {
    fn on(ledger: &'a Ledger, session: Session, head: Head, now: Timestamp, jump: ClockJump) -> Result<Self> {
        let Head { checkpoint, chain, previous, recorded_at: last, key, counts } = head;
        let (elapsed, times) = (
            now.utc() - last.utc(),
            format!("the clock says {}, and the last entry was recorded at {}", now.brief(), last.brief()),
        );
        if elapsed < -CLOCK_TOLERANCE {
            bail!("{times}. The ledger's time never goes back, so correct the clock");
        }
        if elapsed > TimeDelta::days(366) && jump == ClockJump::Refuse {
            bail!("{times}, over a year earlier. If the clock is right, run this again with --accept-clock-jump");
        }
        Ok(Self {
            ledger,
            session,
            base: Some(checkpoint),
            base_counts: counts,
            chain,
            previous,
            now: now.max(last),
            key,
            counts,
            rows: Rows::default(),
        })
    }

    pub fn push(&mut self, draft: Draft) -> Header {
        let (workspace, header) = (self.ledger.number, draft.header(self.chain.size(), self.now));
        let text = canonical::to_string(&header);
        self.previous = self.chain.head;
        self.counts.key_entries += u64::from(matches!(header.kind, Kind::Key | Kind::Rotation));
        self.chain.push(leaf(text.as_bytes()), |id, hash| {
            self.rows.nodes.extend(index::node_row(id, hash).map(|row| in_workspace(workspace, row)));
        });
        let derived = index::entry_row(&header, draft.actor.as_ref());
        self.rows.entries.push(in_workspace(workspace, derived.into_iter().chain([text.into(), draft.facts.into()])));
        header
    }

    pub fn push_record(
        &mut self,
        draft: Draft,
        NewRecord { entry, depends_on, verdict, text }: NewRecord<'_>,
    ) -> Header {
        let (workspace, header) = (self.ledger.number, self.push(draft));
        let indexed =
            IndexedRecord { header: &header, entry, depends_on, bytes: text.bytes, outcome: &entry.outcome, verdict };
        self.rows.records.push(in_workspace(workspace, indexed.row()));
        self.rows.texts.push(in_workspace(workspace, [header.seq.into(), Param::Bytes(text.body)]));
        self.rows.agents.extend(entry.facts.agent.clone());
        header
    }

    /// Appends a record's new outcome.
    pub fn push_recheck(&mut self, seq: u64, outcome: Outcome, verdict: Verdict) -> Result<()> {
        let sql = "UPDATE records SET verdict = $3, signer = $4 WHERE workspace = $1 AND seq = $2";
        let signer = Param::Int(outcome.signer().map(|signer| signer.prefix()));
        self.session.execute(sql, [self.ledger.number.into(), seq.into(), (verdict as i64).into(), signer])?;
        self.push(Entry::Recheck(outcome).draft(&self.ledger.genesis).about(seq));
        Ok(())
    }

    /// Appends a key. Runs that carry it need no recheck, and are valid from here on, unless it has a limit.
    pub fn push_key(&mut self, key: &TrustedKey) -> Result<()> {
        self.push(Entry::Key(key.clone()).draft(&self.ledger.genesis));
        let TrustedKey::Key(key) = key else { return Ok(()) };
        let sql =
            "UPDATE records SET verdict = 2 WHERE workspace = $1 AND verdict <> 2 AND verdict = 1 AND signer = $2";
        self.session.execute(sql, [self.ledger.number.into(), key.fingerprint().prefix().into()])
    }

    /// The new key signs this commit, and every later one.
    pub fn push_rotation(&mut self, key: SigningKey) {
        let head = self.chain.head.expect("a ledger always has entry 0");
        self.push(
            Entry::Rotation(Rotation::sign(self.ledger.genesis.id, head, &self.key, &key)).draft(&self.ledger.genesis),
        );
        self.key = key;
    }

    pub fn signing_key(&self) -> &SigningKey {
        &self.key
    }

    /// When everything that is pushed here is recorded.
    pub fn now(&self) -> Timestamp {
        self.now
    }

    /// For changes to account state, which so commit together with the entry that records them.
    pub fn session(&mut self) -> &mut Session {
        &mut self.session
    }

    pub fn save_secret(&mut self, secret: &Secret) -> Result<()> {
        let sql = "INSERT INTO secrets (workspace, id, secret) VALUES ($1, $2, $3)
                   ON CONFLICT (workspace, id) DO UPDATE SET secret = excluded.secret";
        let params = [self.ledger.number.into(), secret.id().to_string().into(), Param::Bytes(secret.reveal().into())];
        self.session.execute(sql, params)
    }

    /// The keys that are trusted. Ask before pushing one.
    pub fn trust(&mut self) -> Result<Trust> {
        let base = self.base.as_ref().expect("only `create` has no base, and it asks for no trust");
        self.ledger.trust_in(&mut self.session, base, self.counts.key_entries)
    }

    /// Tells whether a [`Trust`] from earlier still holds.
    pub fn trust_revision(&self) -> u64 {
        self.counts.key_entries
    }

    /// Makes what was pushed visible to this transaction's queries, and frees its memory.
    pub fn flush(&mut self) -> Result<()> {
        let Rows { entries, texts, records, agents, nodes } = mem::take(&mut self.rows);
        self.session.insert("entries (workspace, seq, kind, about, at, actor, header, facts)", entries)?;
        self.session.insert("texts (workspace, seq, body)", texts)?;
        let into = "records (workspace, seq, identity, subject, agent, depends_on, bytes, at, name, unnamed, status, verdict, signer)";
        self.session.insert(into, records)?;
        let agents = agents.into_iter().map(|name| [self.ledger.number.into(), Param::Bytes(name.into())]);
        self.session.insert_missing("agents (workspace, name)", agents.collect())?;
        self.session.insert("nodes (workspace, seq, level, hash)", nodes)
    }

    /// Durable on return.
    pub fn commit(self) -> Result<Checkpoint> {
        let ledger = self.ledger;
        self.commit_before_writing_head().and_then(|head| ledger.write_head(&head).map(|()| head))
    }

    /// Durable on return. The caller then calls [`Ledger::write_head`], before it acknowledges anything.
    pub fn commit_before_writing_head(self) -> Result<Checkpoint> {
        self.finish(false)
    }

    /// Also keeps the new head as a checkpoint.
    pub fn commit_keeping_checkpoint(mut self) -> Result<Checkpoint> {
        let ledger = self.ledger;
        // The stored head is about to be replaced, and what was read of a bucket's may be some seconds old.
        if let (Some(stored), Some(base)) = (ledger.files.stored_head(ledger.genesis.id)?, &self.base) {
            ledger.ensure_continues(&mut self.session, &stored, base)?;
        }
        let head = self.finish(true)?;
        ledger.files.advance_head(&head, true).map(|()| head)
    }

    fn finish(mut self, is_checkpoint: bool) -> Result<Checkpoint> {
        self.flush()?;
        let Ledger { genesis, number, .. } = self.ledger;
        let head = self.chain.sign(genesis.id, &self.key).expect("a ledger always has entry 0");
        if is_checkpoint {
            let sql = "INSERT INTO checkpoints (workspace, size, checkpoint) VALUES ($1, $2, $3)
                       ON CONFLICT DO NOTHING RETURNING size";
            let kept =
                self.session.rows(sql, [(*number).into(), head.size.into(), serde_json::to_string(&head)?.into()])?;
            self.counts.checkpoints += kept.len() as u64;
        }
        if self.base.as_ref() != Some(&head) || self.base_counts != self.counts {
            let stored = StoredHead::new(head.clone(), &self.chain, self.previous, &self.key, self.counts);
            let stored = serde_json::to_string(&stored)?;
            self.session
                .execute("UPDATE workspaces SET head = $2 WHERE number = $1", [(*number).into(), stored.into()])?;
        }
        let scale = |head: &Checkpoint| head.size.max(256).ilog(4);
        if self.base.as_ref().is_some_and(|base| scale(base) < scale(&head)) {
            self.session.update_statistics()?;
        }
        self.session.commit()?;
        self.base.inspect(|base| self.ledger.ancestry.note(base, &head));
        Ok(head)
    }
}

fn in_workspace<const N: usize>(workspace: i64, cells: impl IntoIterator<Item = Param>) -> [Param; N] {
    let mut cells = [workspace.into()].into_iter().chain(cells);
    std::array::from_fn(|_| cells.next().expect("a row has a cell for each column"))
}

/// Clocks are stepped and machines differ by this much in normal running. Within it, the last entry's time is reused.
const CLOCK_TOLERANCE: TimeDelta = TimeDelta::seconds(5);
