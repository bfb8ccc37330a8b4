//! Issuing a pack: close it in the ledger, write it, keep it, and record its hash.

use std::{collections::BTreeMap, io};

use anyhow::{Context, Result};

use super::{Pending, Refused, Workspace};
use crate::{
    controls::Framework,
    digest::Digest,
    ledger::{Action, Closing, Content, Entry, Issued, Scope, Superseded, audit::Halt},
    pack::{self, Order, Summary},
    report,
};

pub struct PackRequest {
    pub period: String,
    /// Empty for every agent.
    pub agents: Vec<String>,
    pub content: Content,
    /// Besides the built-in ones and the workspace's own.
    pub frameworks: Vec<Framework>,
    /// Hours, by control id, in place of the workspace's settings.
    pub intervals: BTreeMap<String, u32>,
    pub challenge: Option<String>,
    /// Why an earlier pack on the same period and scope is being replaced.
    pub reason: Option<String>,
}

impl PackRequest {
    /// Everything in the period.
    pub fn of(period: impl Into<String>) -> Self {
        Self {
            period: period.into(),
            agents: Vec::new(),
            content: Content::Full,
            frameworks: Vec::new(),
            reason: None,
            intervals: BTreeMap::new(),
            challenge: None,
        }
    }
}

pub struct IssuedPack {
    pub summary: Summary,
    pub issued: Issued,
    /// The position of its closing entry.
    pub closing: u64,
}

impl Workspace {
    /// Also writes the pack to `copy`, if given. `progress` gets the entries written, and their number.
    pub fn issue_pack(
        &self,
        request: PackRequest,
        copy: Option<Pending>,
        progress: &dyn Fn(u64, u64),
    ) -> Result<IssuedPack> {
        let (ledger, id, (mut terms, frameworks)) = (&self.ledger, self.genesis().id, self.terms(&request)?);
        let earlier = ledger.packs()?.into_iter().find(|pack| pack.terms.has_scope_of(&terms));
        Refused::unless(
            earlier.is_some() || request.reason.is_none(),
            "a reason is for a pack that supersedes another, and there is none",
        )?;
        terms.supersedes =
            earlier.as_ref().map(|pack| Superseded { sha256: pack.issued.sha256, reason: request.reason });
        // The closing entry fixes what the pack holds. Appends can go on while it is written.
        let mut append = self.begin()?;
        let closing =
            append.push(Entry::Pack(terms.clone()).draft(self.genesis()).about(earlier.map(|pack| pack.closing)));
        let key = &append.signing_key().clone();
        let head = self.keep_checkpoint(append)?;

        let (scope, checkpoints) = (Scope::of_pack(id, &terms, closing.seq), ledger.checkpoints(&head)?);
        let order = Order { scope, checkpoints, frameworks, as_at: closing.recorded_at, key };
        let (kept, spool) = ledger.files.begin_pack(id, closing.seq)?;
        let summary =
            pack::write(ledger, order, (kept.file(), spool), report::render, &|done| progress(done, head.size));
        let summary = summary.map_err(Halt::into_error).context("no pack was made")?;
        let issued = hash_and_copy(&kept, copy.as_ref()).context("cannot write the pack")?;
        ledger.files.keep_pack(id, closing.seq, kept)?;

        // The ledger knows of a pack before anyone can be handed it.
        let mut append = self.begin()?;
        append.push(Entry::Issued(issued.clone()).draft(self.genesis()).about(closing.seq));
        self.log(&mut append, Action::IssuedPack { pack: closing.seq });
        append.commit()?;
        copy.map(Pending::finish).transpose()?;
        Ok(IssuedPack { summary, issued, closing: closing.seq })
    }

    /// A mistyped name would give an empty pack or grant that looks like a quiet quarter.
    pub(super) fn check_agents(&self, names: &[String]) -> Result<()> {
        let known = if names.is_empty() { Vec::new() } else { self.ledger.agents()? };
        match names.iter().find(|name| !known.contains(name)) {
            Some(name) => Err(Refused(format!("no record in this workspace is from an agent named {name:?}")).into()),
            None => Ok(()),
        }
    }

    pub(super) fn terms(&self, request: &PackRequest) -> Result<(Closing, Vec<Framework>)> {
        let period = self.genesis().calendar.period(&request.period)?;
        let settings = self.settings()?;
        let (frameworks, mut intervals) =
            ([self.frameworks_under(&settings)?, request.frameworks.clone()].concat(), settings.intervals);
        intervals.extend(request.intervals.clone());
        Framework::check_together(&frameworks, &intervals).map_err(Refused)?;
        let mut agents = request.agents.clone();
        agents.sort_unstable();
        agents.dedup();
        self.check_agents(&agents)?;
        let terms = Closing {
            period,
            agents,
            content: request.content,
            frameworks: frameworks.iter().map(Framework::reference).collect(),
            registers: Framework::inputs(&frameworks, &intervals),
            intervals,
            challenge: request.challenge.clone(),
            supersedes: None,
        };
        Ok((terms, frameworks))
    }
}

/// Hashing takes the processor, and copying and syncing take the disk, so they run side by side.
fn hash_and_copy(pack: &Pending, copy: Option<&Pending>) -> io::Result<Issued> {
    let write = || {
        copy.map(|copy| io::copy(&mut pack.reopen()?, &mut copy.file())).transpose()?;
        [pack].into_iter().chain(copy).try_for_each(|pending| pending.file().sync_data())
    };
    let (hashed, written) = rayon::join(|| Digest::of_stream(pack.reopen()?), write);
    Ok(Issued { sha256: written.and(hashed)?, bytes: pack.file().metadata()?.len() })
}
