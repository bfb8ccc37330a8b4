//! Compares a business system's list of ids with a pack. Nothing else can find a run that was never logged.

mod field;
mod list;
mod workbook;

use std::{collections::HashMap, fmt, iter};

use anyhow::{Result, bail};
use field::Field;
pub use list::{IdList, ListError, Listed};
use serde::Serialize;
pub use workbook::workbook;

use super::Examined;
use crate::{
    keys::Verdict,
    ledger::audit::{Audited, Halt, Standing},
    pack::{Auditor, Container, Verification, Visitor, verify_visiting},
    text::{counted, with_commas},
};

pub struct Reconciliation {
    pub list: IdList,
    /// The metadata field that was compared, in place of the run id.
    pub field: Option<String>,
    /// The entries that have no such id.
    pub without_id: Vec<u64>,
    /// The entries whose field could not be read, since their text is not in the pack.
    pub without_text: Vec<u64>,
    /// Sorted by id, as the list's are.
    logged: Vec<Logged>,
}

#[derive(Debug, Serialize)]
pub struct Logged {
    #[serde(skip)]
    id: String,
    pub seq: u64,
    pub verdict: Verdict,
    pub standing: Standing,
}

/// One id, with everywhere that it appears.
#[derive(Serialize)]
pub struct Line<'a> {
    pub id: &'a str,
    pub result: Agreement,
    pub rows: &'a [Listed],
    pub records: &'a [Logged],
    /// For a missing id: an extra one that differs only as spreadsheets and databases change ids.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub resembles: Option<&'a str>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Agreement {
    /// Listed, but no usable record has it. What a failed record says is only a claim.
    Missing,
    /// In the pack, but not listed.
    Extra,
    Matched,
}

/// Of different ids. `matched` and `missing` sum to `listed`.
#[derive(Default, Serialize)]
pub struct Counts {
    pub listed: u64,
    pub matched: u64,
    /// Of those matched, the ones that no VALID record has.
    pub unconfirmed: u64,
    pub missing: u64,
    pub extra: u64,
    pub repeated: u64,
}

/// No record shows the field that was asked for.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct NothingCompared(String);

/// Compares by `field` of the records' signed metadata if it is given, and otherwise by run id.
pub fn reconcile(
    container: Result<Container, Halt>,
    auditor: &Auditor,
    mut list: IdList,
    field: Option<&str>,
) -> Result<Examined<Reconciliation>> {
    let (mut logged, mut without_id, mut without_text) = (Vec::new(), Vec::new(), Vec::new());
    let mut reader = field.map(Field::new);
    let mut visit = |record: &Audited<'_>| {
        let (seq, verdict, standing) = (record.header.seq, record.verdict, record.standing);
        let ids = match (&mut reader, record.text) {
            _ if standing == Standing::Copy => return Ok(()),
            (None, _) => record.entry.facts.display_id().map(|id| id.trim().to_owned()).into_iter().collect(),
            (Some(reader), Some(text)) => reader.ids_in(text),
            (Some(_), None) => {
                without_text.push(seq);
                return Ok(());
            }
        };
        without_id.extend(ids.is_empty().then_some(seq));
        logged.extend(ids.into_iter().map(|id| Logged { id, seq, verdict, standing }));
        Ok(())
    };
    let verification = verify_visiting(container, auditor, Visitor::new(&mut visit))?;

    // Every id would be called missing, though nothing was compared.
    if let (Verification::Sound(_), Some(reader), []) = (&verification, &reader, logged.as_slice()) {
        if !without_id.is_empty() {
            bail!(NothingCompared(reader.not_found()));
        } else if !without_text.is_empty() {
            let cause = "a metadata field is in the records' text, which this pack withholds; compare by run id";
            bail!(NothingCompared(cause.into()));
        }
    }
    logged.sort_unstable_by(|a, b| (&a.id, a.seq).cmp(&(&b.id, b.seq)));
    list.settle(|id| logged.binary_search_by(|record| record.id.as_str().cmp(id)).is_ok());
    let found = Reconciliation { list, field: field.map(String::from), without_id, without_text, logged };
    Ok(Examined { verification, found })
}

impl Reconciliation {
    /// Every id of either side, sorted.
    pub fn lines(&self) -> impl Iterator<Item = Line<'_>> {
        let extras = self.merged().filter(|line| line.result == Agreement::Extra);
        let extras: HashMap<String, &str> = extras.map(|line| (loosely(line.id), line.id)).collect();
        self.merged().map(move |line| match line.result {
            Agreement::Missing => Line { resembles: extras.get(&loosely(line.id)).copied(), ..line },
            _ => line,
        })
    }

    pub fn counts(&self) -> Counts {
        let mut counts = Counts::default();
        for line in self.merged() {
            counts.listed += u64::from(!line.rows.is_empty());
            counts.repeated += u64::from(line.is_repeated());
            counts.unconfirmed += u64::from(line.is_unconfirmed());
            match line.result {
                Agreement::Matched => counts.matched += 1,
                Agreement::Missing => counts.missing += 1,
                Agreement::Extra => counts.extra += 1,
            }
        }
        counts
    }

    /// What could not be compared.
    pub fn cautions(&self) -> Vec<String> {
        let kinds = [
            (&self.list.blank_rows, "row", "of the list with no id"),
            (&self.without_id, "record", "with no id to compare"),
            (&self.without_text, "record", "with no text in the pack, so a missing id may be there"),
        ];
        let present = kinds.into_iter().filter(|(places, ..)| !places.is_empty());
        present.map(|(places, noun, what)| format!("{} {what}", counted(places.len() as u64, noun))).collect()
    }

    fn merged(&self) -> impl Iterator<Item = Line<'_>> {
        let (mut listed, mut logged) = (self.list.ids.as_slice(), self.logged.as_slice());
        iter::from_fn(move || {
            let next = [listed.first().map(|row| &row.id), logged.first().map(|record| &record.id)];
            let id = next.into_iter().flatten().min()?;
            let rows = listed.split_off(..listed.iter().take_while(|row| row.id == *id).count())?;
            let records = logged.split_off(..logged.iter().take_while(|record| record.id == *id).count())?;
            let result = match rows {
                [] => Agreement::Extra,
                _ if records.iter().any(|record| record.standing.is_tested()) => Agreement::Matched,
                _ => Agreement::Missing,
            };
            Some(Line { id, result, rows, records, resembles: None })
        })
    }
}

impl Line<'_> {
    /// On either side.
    pub fn is_repeated(&self) -> bool {
        self.rows.len() > 1 || self.records.len() > 1
    }

    pub fn is_unconfirmed(&self) -> bool {
        self.result == Agreement::Matched && self.records.iter().all(|record| record.verdict != Verdict::Valid)
    }

    pub fn notes(&self) -> Vec<String> {
        let is_unusable = !self.records.is_empty() && self.records.iter().all(|record| !record.standing.is_tested());
        let notes = [
            (self.rows.len() > 1).then(|| format!("listed {} times", with_commas(self.rows.len() as u64))),
            (self.records.len() > 1).then(|| format!("in {}", counted(self.records.len() as u64, "record"))),
            is_unusable.then(|| "only an unusable record claims it".into()),
            self.is_unconfirmed().then(|| "no trusted key confirms its record".into()),
            self.resembles.map(|other| format!("the pack has {other}")),
        ];
        notes.into_iter().flatten().collect()
    }
}

impl fmt::Display for Agreement {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

/// Without letter case, punctuation and leading zeros.
fn loosely(id: &str) -> String {
    crate::sheet::plain(id).trim_start_matches('0').into()
}
