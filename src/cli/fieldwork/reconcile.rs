//! `tickmark reconcile`.

use std::{io, path::PathBuf};

use anyhow::{Context, Result, ensure};
use serde::Serialize;

use super::{PackArgs, PackShape, finish};
use crate::{
    cli::{
        Exit,
        files::{check_new, read_sheet, write_new},
        output::Out,
    },
    digest::Digest,
    fieldwork::{
        Subject,
        reconcile::{Agreement, Counts, IdList, Line, Reconciliation, reconcile, workbook},
    },
    keys::Verdict,
    pack::is_pack,
    text::{counted, with_commas},
};

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    pack: PackArgs,
    /// The ids from a business system: CSV, XLSX, XLS or ODS
    #[arg(value_name = "FILE")]
    list: PathBuf,
    /// The heading of the ids' column, unless it is the only one or is named after what is compared
    #[arg(long, value_name = "NAME")]
    column: Option<String>,
    /// Compare with this field of the records' signed metadata, in place of the run id
    #[arg(long, value_name = "METADATA_FIELD")]
    field: Option<String>,
    /// Write every id and its result to an XLSX workbook
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
}

impl Args {
    pub fn run(self) -> Result<Exit> {
        self.out.iter().try_for_each(|path| check_new(path, "xlsx"))?;
        let (name, field, mut out) = (self.list.display(), self.field.as_deref(), Out::new());
        ensure!(!is_pack(&self.list), "{name} is a pack; give the pack first, and then the list of ids");
        let (auditor, progress) = self.pack.start()?;
        let bytes = read_sheet(&self.list)?;
        let list = IdList::read(&bytes, self.column.as_deref(), field).with_context(|| name.to_string())?;
        let source = format!("{name}, SHA-256 {}", Digest::of(bytes));

        let examined = reconcile(self.pack.open(), &auditor, list, field)?;
        let Some((pack, found)) = examined.sound() else {
            return self.pack.stop(&mut out, examined.verification(), &auditor, progress);
        };
        let subject = Subject { pack, verdict: examined.verification().verdict(), sha256: self.pack.sha256()? };
        self.out.as_deref().map(|path| write_new(path, &workbook(subject, &source, found)?)).transpose()?;
        drop(progress);
        if self.pack.json {
            out.json(&Shape::of(subject, found))?;
        } else {
            self.pack.show(&mut out, subject)?;
            show(&mut out, found)?;
            self.out.iter().try_for_each(|path| out.line(format_args!("Wrote {}", path.display())))?;
        }
        finish(out, subject.verdict, &auditor)
    }
}

#[derive(Serialize)]
struct Shape<'a> {
    verdict: Verdict,
    pack: PackShape<'a>,
    column: Option<&'a str>,
    field: Option<&'a str>,
    counts: Counts,
    missing: Vec<Line<'a>>,
    extra: Vec<Line<'a>>,
    repeated: Vec<Line<'a>>,
    blank_rows: &'a [u64],
    without_id: &'a [u64],
    without_text: &'a [u64],
}

impl<'a> Shape<'a> {
    fn of(subject: Subject<'a>, found: &'a Reconciliation) -> Self {
        let [missing, extra, repeated] = DIFFERENCES.map(|(_, is_one)| found.lines().filter(is_one).collect());
        Self {
            verdict: subject.verdict,
            pack: PackShape::of(subject),
            column: found.list.heading.as_ref().map(|heading| heading.id.as_str()),
            field: found.field.as_deref(),
            counts: found.counts(),
            missing,
            extra,
            repeated,
            blank_rows: &found.list.blank_rows,
            without_id: &found.without_id,
            without_text: &found.without_text,
        }
    }
}

fn show(out: &mut Out, found: &Reconciliation) -> io::Result<()> {
    let counts = found.counts();
    let column = match &found.list.heading {
        Some(heading) => format!("under the heading {:?} in row {}", heading.id, heading.row),
        None => "with no heading".into(),
    };
    out.field("list", format_args!("{}, {column}", counted(counts.listed, "different id")))?;
    out.field("compared by", found.field.as_ref().map_or("run id".into(), |name| format!("metadata field {name}")))?;
    let [matched, missing, extra, repeated] =
        [counts.matched, counts.missing, counts.extra, counts.repeated].map(with_commas);
    out.field("result", format_args!("{matched} matched, {missing} missing, {extra} extra, {repeated} repeated"))?;
    if counts.unconfirmed > 0 {
        out.field(
            "caution",
            format_args!("{} that no trusted key confirms", counted(counts.unconfirmed, "matched id")),
        )?;
    }
    found.cautions().iter().try_for_each(|caution| out.field("caution", caution))?;

    let totals = [counts.missing, counts.extra, counts.repeated];
    for ((title, is_one), total) in DIFFERENCES.into_iter().zip(totals).filter(|(_, total)| *total > 0) {
        out.line(title)?;
        for line in found.lines().filter(is_one).take(MOST_SHOWN as usize) {
            let row = line.rows.first().map(|listed| format!("row {}", listed.row));
            let entry = line.records.first().map(|record| format!("entry {}", record.seq));
            let details: Vec<_> = row.into_iter().chain(entry).chain(line.notes()).collect();
            out.line(format_args!("  {}: {}", line.id, details.join("; ")))?;
        }
        if total > MOST_SHOWN {
            out.line(format_args!("  and {} more, which --out and --json list", with_commas(total - MOST_SHOWN)))?;
        }
    }
    Ok(())
}

type Difference = (&'static str, fn(&Line<'_>) -> bool);

const DIFFERENCES: [Difference; 3] = [
    ("Missing from the pack:", |line| line.result == Agreement::Missing),
    ("Extra in the pack:", |line| line.result == Agreement::Extra),
    ("Repeated:", |line| line.is_repeated()),
];
const MOST_SHOWN: u64 = 20;

pub const EXAMPLES: &str = "Examples:
  tickmark reconcile Q3.zip run-ids.csv --fingerprint FINGERPRINT
  tickmark reconcile Q3.zip claims.xlsx --trust key.pem --field claim_id

The exit code is the pack's verdict. Differences do not change it.";
