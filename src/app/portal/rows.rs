//! Register rows, within a grant. An auditor sees a row only if a pack of their grant would disclose it.

use anyhow::Result;

use super::Viewer;
use crate::{
    app::{NotFound, PackRequest, Refused, Workspace},
    ledger::{Entry, Header, Kind, RowEntry, Scope},
    pack::Summary,
    period::Period,
    register::{Life, Register, Row},
};

impl Viewer {
    /// The workspace, for those who may change this register. Releasing a hold lets records be erased, so holds are
    /// for admins, as erasure is.
    pub fn as_keeper(&self, register: Register) -> Result<&Workspace, NotFound> {
        if register == Register::Hold { self.as_admin() } else { self.as_member() }
    }

    /// The row as this entry has it.
    pub fn row_at(&self, seq: u64) -> Result<Row> {
        Ok(self.row_entry(seq)?.1)
    }

    /// The period under which a row is shown when none is named: a granted one that discloses it, or else its own.
    pub fn period_of_row(&self, seq: u64) -> Result<Period> {
        let (header, row) = self.row_entry(seq)?;
        match (self.grant(), row.register.schema().life) {
            (Some(_), _) => Ok(self.period_disclosing(&header)?.ok_or(NotFound)?),
            (None, Life::Event(_)) => self.period_of(&header),
            (None, Life::Standing { .. }) => self.period(None),
        }
    }

    /// A pack holds only the files of the documents that are in force in its period, so an auditor gets no others.
    pub fn sees_file(&self, document: &Row, summary: Option<&Summary>) -> bool {
        let Some(hash) = document.file() else { return false };
        let is_packed = |summary: &Summary| summary.document_files().values().any(|packed| *packed == hash);
        self.grant().is_none() || summary.is_some_and(is_packed)
    }

    /// The file's name, and its bytes, which have been checked against the sealed hash.
    pub fn download_document(&self, seq: u64, period: &Period) -> Result<(String, Vec<u8>)> {
        let row = self.row_at(seq)?;
        let busy = || Refused("the period's results are still being worked out; try again in a moment".into());
        let results = if self.grant().is_some() { Some(self.results(period)?.ok_or_else(busy)?) } else { None };
        let is_seen = self.sees_file(&row, results.as_ref().map(|results| &*results.summary));
        let hash = row.file().filter(|_| is_seen).ok_or(NotFound)?;
        let bytes = self.workspace.ledger.files.document(self.genesis().id, hash)?;
        self.note_downloaded("document", seq)?;
        Ok((row.text("file").unwrap_or_default().into(), bytes))
    }

    /// The latest granted period whose pack would hold this row entry, by itself or as a correction.
    pub(super) fn period_disclosing(&self, header: &Header) -> Result<Option<Period>> {
        let Some(grant) = self.grant() else { return Ok(None) };
        let mut history = vec![header.clone()];
        while let Some(earlier) = history.last().and_then(|last| last.about.filter(|about| *about < last.seq)) {
            match self.workspace.ledger.entries_at(&[earlier])?.pop() {
                Some((header, _)) if matches!(header.kind, Kind::Row(_)) => history.push(header),
                _ => break,
            }
        }
        for period in grant.periods.iter().rev() {
            let request = PackRequest { agents: grant.agents.clone(), ..PackRequest::of(&period.name) };
            let scope = Scope::of_pack(self.genesis().id, &self.workspace.terms(&request)?.0, u64::MAX);
            if history.iter().any(|version| scope.has(version)) {
                return Ok(Some(period.clone()));
            }
        }
        Ok(None)
    }

    fn row_entry(&self, seq: u64) -> Result<(Header, Row)> {
        match self.entries_at(&[seq])?.pop() {
            Some((header, Entry::Row(RowEntry { row, .. }))) => Ok((header, row)),
            _ => Err(NotFound.into()),
        }
    }
}
