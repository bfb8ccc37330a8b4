//! Asking for packs and downloading them, within a grant.

use std::{fs::File, io::Read};

use anyhow::Result;
use chrono::TimeDelta;
use serde::{Deserialize, Serialize};

use super::{JobState, Permission, StoredPack, Viewer};
use crate::{
    app::{NotFound, PackRequest, Refused, Token},
    ledger::{Actor, Closing, Content},
    pack::REPORT,
    period::Period,
    store::JobRow,
};

#[derive(Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct PackOrder {
    pub period: Period,
    /// Empty for every agent.
    pub agents: Vec<String>,
    pub content: Content,
    /// Why it replaces an earlier pack on the same period and scope.
    pub reason: Option<String>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct JobRequest {
    pub actor: Actor,
    pub order: PackOrder,
}

pub struct Job {
    pub id: String,
    pub order: PackOrder,
    pub state: JobState,
}

pub enum Requested {
    /// A pack on the same terms is still current. This is its closing entry.
    Issued(u64),
    Job(String),
}

impl PackOrder {
    pub(super) fn request(&self) -> PackRequest {
        let (agents, reason) = (self.agents.clone(), self.reason.clone());
        PackRequest { agents, reason, content: self.content, ..PackRequest::of(&self.period.name) }
    }
}

impl Viewer {
    /// Newest first.
    pub fn packs(&self) -> Result<Vec<StoredPack>> {
        let mut packs = self.workspace.ledger.packs()?;
        packs.retain(|pack| self.sees_pack(&pack.terms.period, &pack.terms.agents, pack.terms.content));
        Ok(packs)
    }

    pub fn pack(&self, closing: u64) -> Result<StoredPack> {
        Ok(self.packs()?.into_iter().find(|pack| pack.closing == closing).ok_or(NotFound)?)
    }

    /// Asking again gives the same pack or job, so that clicks alone cannot fill the disk.
    pub fn request_pack(&self, mut order: PackOrder) -> Result<Requested> {
        if let Some(grant) = self.grant().filter(|_| order.agents.is_empty()) {
            order.agents = grant.agents.clone();
        }
        let is_allowed = self.may(Permission::Request) && self.sees_pack(&order.period, &order.agents, order.content);
        is_allowed.then_some(()).ok_or(NotFound)?;
        let (ledger, (terms, _), now) = (&self.workspace.ledger, self.workspace.terms(&order.request())?, self.now());
        order.agents = terms.agents.clone();
        // The reason is the company's statement, and the pack carries it.
        let supersedes = self.packs()?.iter().any(|pack| pack.terms.has_scope_of(&terms));
        order.reason.take_if(|_| !supersedes || !self.may(Permission::Contribute));
        let is_brief = order.reason.as_ref().is_none_or(|reason| reason.chars().count() <= 500);
        Refused::unless(is_brief, "the reason is longer than the limit of 500 characters")?;

        let evidence = ledger.last_evidence()?;
        let is_current = |pack: &&StoredPack| {
            Closing { supersedes: None, ..pack.terms.clone() } == terms
                && pack.closing > evidence
                && now < pack.as_at.plus(TimeDelta::days(1))
                && (pack.as_at < terms.period.end) == (now < terms.period.end)
        };
        if let Some(pack) = self.packs()?.iter().find(is_current)
            && ledger.files.holds_pack(ledger.genesis.id, pack.closing)?
        {
            return Ok(Requested::Issued(pack.closing));
        }
        let waiting = self.jobs()?;
        let is_same = |job: &&Job| PackOrder { reason: order.reason.clone(), ..job.order.clone() } == order;
        if let Some(job) = waiting.iter().find(is_same) {
            return Ok(Requested::Job(job.id.clone()));
        }
        Refused::unless(
            waiting.len() < MOST_JOBS,
            "several packs are already being built; try again when they are done",
        )?;
        let (id, request) =
            (Token::generate().reveal().to_owned(), JobRequest { actor: self.workspace.actor.clone(), order });
        ledger.database.session()?.add_job(&id, ledger.number, serde_json::to_string(&request)?, now)?;
        self.portal.jobs.ring();
        Ok(Requested::Job(id))
    }

    /// Those that are waiting or building.
    pub fn jobs(&self) -> Result<Vec<Job>> {
        let ledger = &self.workspace.ledger;
        let rows = ledger.database.session()?.unfinished_jobs(ledger.number)?;
        rows.into_iter().filter_map(|row| self.seen_job(row).transpose()).collect()
    }

    pub fn job(&self, id: &str) -> Result<Job> {
        let ledger = &self.workspace.ledger;
        id.bytes().all(|byte| byte.is_ascii_hexdigit()).then_some(()).ok_or(NotFound)?;
        let row = ledger.database.session()?.job(ledger.number, id)?.ok_or(NotFound)?;
        Ok(self.seen_job(row)?.ok_or(NotFound)?)
    }

    pub fn download_zip(&self, closing: u64) -> Result<(StoredPack, File)> {
        let opened = self.open_pack(closing)?;
        self.note_downloaded("pack", closing).map(|()| opened)
    }

    pub fn download_report(&self, closing: u64) -> Result<(StoredPack, Vec<u8>)> {
        let ((pack, file), mut report) = (self.open_pack(closing)?, Vec::new());
        zip::ZipArchive::new(file)?.by_name(REPORT)?.read_to_end(&mut report)?;
        self.note_downloaded("report", closing).map(|()| (pack, report))
    }

    pub(super) fn open_pack(&self, closing: u64) -> Result<(StoredPack, File)> {
        let (ledger, pack) = (&self.workspace.ledger, self.pack(closing)?);
        let gone =
            || Refused("this pack's file is no longer on the server; download the report again for a new one".into());
        let file = ledger.files.pack(ledger.genesis.id, closing, pack.issued.sha256)?.ok_or_else(gone)?;
        Ok((pack, file))
    }

    fn seen_job(&self, JobRow { id, request, state, .. }: JobRow) -> Result<Option<Job>> {
        let JobRequest { order, .. } = serde_json::from_str(&request)?;
        Ok(self.sees_pack(&order.period, &order.agents, order.content).then_some(Job { id, order, state }))
    }

    fn sees_pack(&self, period: &Period, agents: &[String], content: Content) -> bool {
        self.grant().is_none_or(|grant| grant.covers_pack(period, agents, content))
    }
}

const MOST_JOBS: usize = 5;
