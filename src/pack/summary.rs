//! A pack's content, for the report, for pages and for `verify` to print.

use std::collections::{BTreeMap, HashMap};

use chrono::TimeDelta;

use super::{Manifest, layout};
use crate::{
    controls::{ControlResult, Framework},
    digest::Digest,
    keys::TrustList,
    ledger::{Settings, audit::Standing},
    register::{Book, Register, Row, Version},
    text::counted,
    timestamp::Timestamp,
};

pub struct Summary {
    pub manifest: Manifest,
    pub frameworks: Vec<Framework>,
    pub controls: Vec<ControlResult>,
    /// The source keys that the operator trusts.
    pub trust: TrustList,
    pub settings: Settings,
    /// The register rows in scope.
    pub book: Book,
    /// When the last entry of each of the manifest's checkpoints was recorded.
    pub checkpoint_times: Vec<Timestamp>,
    pub(super) population_parts: u64,
    /// In ledger order, for each record that is not simply counted.
    pub(super) standings: Vec<(u64, Standing)>,
    pub(super) agents: HashMap<Digest, Vec<u64>>,
}

impl Summary {
    /// For a record in scope.
    pub fn standing(&self, seq: u64) -> Standing {
        let found = self.standings.binary_search_by_key(&seq, |(seq, _)| *seq);
        found.map_or(Standing::Counted, |index| self.standings[index].1)
    }

    /// The agent's records in scope, in ledger order.
    pub fn records_of(&self, agent: Digest) -> &[u64] {
        self.agents.get(&agent).map_or(&[], Vec::as_slice)
    }

    pub fn results_of<'a>(&'a self, framework: &'a Framework) -> impl Iterator<Item = &'a ControlResult> {
        self.controls.iter().filter(|result| result.framework == framework.id)
    }

    /// The register's rows that belong to the period.
    pub fn rows(&self, register: Register) -> impl Iterator<Item = &Version> {
        let (period, calendar) = (&self.manifest.terms.period, self.manifest.workspace.calendar);
        self.book.current(register).filter(move |version| version.row.belongs_to(period, calendar))
    }

    pub fn population_files(&self) -> impl Iterator<Item = String> + use<> {
        (1..=self.population_parts).map(layout::population)
    }

    pub fn framework_files(&self) -> impl Iterator<Item = (String, &Framework)> {
        self.frameworks.iter().map(|framework| (layout::framework(&framework.id), framework))
    }

    /// The attached files that the pack must hold, by name.
    pub fn document_files(&self) -> BTreeMap<String, Digest> {
        let named = |version: &Version| Self::file_of(&version.row).zip(version.row.file());
        self.rows(Register::Document).filter_map(named).collect()
    }

    pub fn file_of(document: &Row) -> Option<String> {
        Some(layout::document(document.file()?, document.text("file").unwrap_or_default()))
    }

    /// What a reader must weigh with the figures. The report, the portal and `verify` all say these.
    pub fn cautions(&self) -> Vec<String> {
        let Manifest { totals, checkpoints, stamps, .. } = &self.manifest;
        let stamped_at = |size| stamps.get(size).map(|time| time.plus(TimeDelta::minutes(5)));
        let times = checkpoints.iter().zip(&self.checkpoint_times);
        let ahead =
            times.filter(|(checkpoint, time)| stamped_at(&checkpoint.size).is_some_and(|stamped| stamped < **time));
        let (rows, unstamped) = (totals.rows, if stamps.is_empty() { 0 } else { checkpoints.len() - stamps.len() });
        [
            (
                totals.asserted,
                "record",
                "asserted by the operator: withheld, erased or signed with HMAC, so not open to a recheck",
            ),
            (totals.erased, "record", "erased, with the ground in the ledger"),
            (totals.signed_by_workspace, "record", "signed by the workspace's own key, not by an independent source"),
            (
                totals.failed_outside,
                "failed record",
                "claiming a time or agent outside this scope, which may not be true",
            ),
            (totals.undated, "record", "without a signed time, placed by arrival"),
            (totals.future_dated, "record", "dated in the future on arrival, placed by arrival"),
            (rows.after_period, "register entry", "recorded after the period ended"),
            (rows.withdrawn, "register row", "withdrawn as entered in error, and so not tested"),
            (totals.entries_lost, "ledger entry", "lost when the operator restored a backup"),
            (unstamped as u64, "checkpoint", "without an outside time-stamp"),
            (
                ahead.count() as u64,
                "checkpoint",
                "time-stamped before the ledger's own time, so the operator's clock was ahead",
            ),
        ]
        .into_iter()
        .filter(|(count, ..)| *count > 0)
        .map(|(count, noun, caution)| format!("{} {caution}", counted(count, noun)))
        .collect()
    }
}
