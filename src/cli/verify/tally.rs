//! Shows results as they come. One result is shown in full; of many, only those that need attention.

use anyhow::{Result, bail};
use serde::Serialize;
use serde_json::json;

use super::{pack, record};
use crate::{
    cli::{
        Exit,
        output::{Out, warn},
        progress::Progress,
    },
    input::{Place, Unreadable},
    keys::{TrustList, Verdict},
    pack::{Auditor, RecordCounts, Verification},
    record::Finding,
    text::{counted, with_commas},
};

pub enum Checked {
    Record(Place, Box<Finding>),
    Pack(Place, Verification),
    Unreadable(Place, Unreadable),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Format {
    Text,
    Json,
}

pub struct Tally<'a> {
    format: Format,
    trust: &'a TrustList,
    auditor: &'a Auditor,
    out: Out,
    progress: Progress,
    /// Held back until it is known whether it is the only one.
    first: Option<Checked>,
    /// `None` until there is a result.
    exit: Option<Exit>,
    records: RecordCounts,
    by_runback: u64,
    unreadable: u64,
}

impl<'a> Tally<'a> {
    pub fn new(format: Format, trust: &'a TrustList, auditor: &'a Auditor, progress: Progress) -> Self {
        let (out, records) = (Out::new(), RecordCounts::default());
        Self { format, trust, auditor, out, progress, first: None, exit: None, records, by_runback: 0, unreadable: 0 }
    }

    pub fn take(&mut self, checked: Checked) -> Result<()> {
        let exit = match &checked {
            Checked::Unreadable(place, cause @ Unreadable::OtherFile) => {
                self.progress.pause(|| warn(format_args!("{place}: {cause}")));
                return Ok(());
            }
            Checked::Unreadable(_, cause) => {
                self.unreadable += 1;
                Exit::from(cause)
            }
            Checked::Record(_, finding) => {
                self.records.add(finding.verdict);
                self.by_runback += u64::from(finding.outcome.is_signed_by_runback());
                finding.verdict.into()
            }
            Checked::Pack(_, verification) => verification.verdict().into(),
        };
        self.progress.update(|| format!("Checked {}", self.records));
        let earlier = self.exit;
        self.exit = earlier.max(Some(exit));
        if earlier.is_none() {
            self.first = Some(checked);
            return Ok(());
        }
        self.first.take().into_iter().chain([checked]).try_for_each(|checked| self.show_among_many(&checked))
    }

    pub fn finish(mut self) -> Result<Exit> {
        let Some(exit) = self.exit else {
            bail!("found nothing to check; give a pack, or records in .json or .jsonl files")
        };
        self.progress.finish();
        match (self.first.take(), self.format) {
            (Some(only), Format::Json) => self.out.json(&Shape::of(&only, None))?,
            (Some(Checked::Record(place, finding)), Format::Text) => {
                record::show(&mut self.out, &place, &finding, self.trust)?
            }
            (Some(other), Format::Text) => self.show_among_many(&other)?,
            (None, Format::Text) if self.records.total + self.unreadable > 0 => {
                self.out.line(format_args!("{}; {} unreadable", self.records, with_commas(self.unreadable)))?;
                if self.by_runback > 0 {
                    let signed = counted(self.by_runback, "record");
                    self.out
                        .line(format_args!("{signed} signed by Runback, which says nothing about whose agent ran"))?;
                }
            }
            (None, _) => {}
        }
        self.out.flush()?;
        Ok(exit)
    }

    fn show_among_many(&mut self, checked: &Checked) -> Result<()> {
        let Self { out, trust, auditor, progress, .. } = self;
        if let (Checked::Record(_, finding), Format::Text) = (checked, self.format)
            && finding.verdict == Verdict::Valid
        {
            return Ok(());
        }
        progress.pause(|| {
            match (checked, self.format) {
                (Checked::Record(place, _) | Checked::Pack(place, _) | Checked::Unreadable(place, _), Format::Json) => {
                    out.json_line(&Shape::of(checked, Some(place)))?
                }
                (Checked::Record(place, finding), _) => record::show_briefly(out, place, finding, trust)?,
                (Checked::Pack(place, verification), _) => pack::show(out, &place.file, verification, auditor)?,
                (Checked::Unreadable(place, cause @ Unreadable::CannotOpen(_)), _) => {
                    warn(format_args!("error: {place}: {cause}"))
                }
                (Checked::Unreadable(place, cause), _) => {
                    out.verdict(Verdict::Invalid, format_args!("{place}: {cause}"))?
                }
            }
            Ok(out.flush_if_terminal()?)
        })
    }
}

/// A result as JSON.
#[derive(Serialize)]
struct Shape<'a> {
    #[serde(skip_serializing_if = "Option::is_none")]
    source: Option<String>,
    #[serde(flatten)]
    body: Body<'a>,
}

#[derive(Serialize)]
#[serde(untagged)]
enum Body<'a> {
    Record(record::Shape<'a>),
    Other(serde_json::Value),
}

impl<'a> Shape<'a> {
    fn of(checked: &'a Checked, source: Option<&Place>) -> Self {
        let body = match checked {
            Checked::Record(_, finding) => Body::Record(record::Shape::of(finding)),
            Checked::Pack(_, verification) => Body::Other(pack::shape(verification)),
            Checked::Unreadable(place, cause) => {
                let verdict = (Exit::from(cause) == Exit::Invalid).then_some(Verdict::Invalid);
                Body::Other(json!({"valid": false, "verdict": verdict, "error": format!("{place}: {cause}")}))
            }
        };
        Self { source: source.map(Place::to_string), body }
    }
}
