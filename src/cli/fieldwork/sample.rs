//! `tickmark sample`.

use std::{
    fs, io,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, ensure};
use clap::builder::RangedU64ValueParser;
use serde_json::json;

use super::{PackArgs, PackShape, finish};
use crate::{
    cli::{
        Exit,
        files::{check_new, is_new_or_empty, write_new},
        output::Out,
    },
    fieldwork::{
        Subject,
        sample::{Draw, Evaluation, Item, Percent, Plan, Sample, Seed, Texts, Workpaper, sample, workpaper},
    },
    text::{counted, with_commas},
};

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    pack: PackArgs,
    /// Any text that the company could not guess. Tell them only after you hold the pack
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    seed: Seed,
    /// How many items to draw. A larger size keeps the same items and adds more
    #[arg(long, value_name = "N", value_parser = size(), required_unless_present = "tolerable")]
    size: Option<u64>,
    /// The confidence, for the size and for the upper deviation limit
    #[arg(long, value_name = "PERCENT", default_value = "95")]
    confidence: Percent,
    /// Compute the size, for this highest deviation rate that you would accept
    #[arg(long, value_name = "PERCENT", conflicts_with = "size")]
    tolerable: Option<Percent>,
    /// The deviation rate that you expect, for computing the size
    #[arg(long, value_name = "PERCENT", default_value = "0", conflicts_with = "size")]
    expected: Percent,
    /// Give the upper deviation limit for this many deviations among the items
    #[arg(long, value_name = "N")]
    deviations: Option<u64>,
    /// Write an XLSX workpaper
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
    /// Write each drawn record to a new or empty folder
    #[arg(long, value_name = "DIR")]
    extract: Option<PathBuf>,
}

impl Args {
    pub fn run(self) -> Result<Exit> {
        let (confidence, mut out) = (self.confidence, Out::new());
        let plan = self.tolerable.map(|tolerable| Plan { confidence, tolerable, expected: self.expected });
        let size = plan.map(|plan| plan.size()).transpose()?.or(self.size).context("give --size or --tolerable")?;
        let draw = Draw { seed: self.seed.clone(), size };
        self.check_outputs()?;

        let texts = if self.extract.is_some() { Texts::Keep } else { Texts::Drop };
        let (auditor, progress) = self.pack.start()?;
        let examined = sample(self.pack.open(), &auditor, &draw, texts)?;
        let Some((pack, sample)) = examined.sound() else {
            return self.pack.stop(&mut out, examined.verification(), &auditor, progress);
        };
        let (verdict, tested) = (examined.verification().verdict(), sample.items.len() as u64);
        let subject = Subject { pack, verdict, sha256: self.pack.sha256()? };
        let evaluation = self.deviations.map(|found| Evaluation::of(found, tested, confidence)).transpose()?;
        let paper = Workpaper { subject, draw: &draw, plan, confidence, sample, evaluation };
        self.out.as_deref().map(|path| write_new(path, &workpaper(&paper)?)).transpose()?;
        let extracted = self.extract.as_deref().map(|folder| extract(sample, folder)).transpose()?;
        drop(progress);

        if self.pack.json {
            out.json(&json!({
                "verdict": verdict,
                "pack": PackShape::of(subject),
                "seed": draw.seed,
                "size": size,
                "plan": plan,
                "population": sample.population,
                "evaluation": evaluation,
                "extracted": extracted,
                "items": sample.items,
            }))?;
        } else {
            self.pack.show(&mut out, subject)?;
            show(&mut out, &paper)?;
            self.out.iter().try_for_each(|path| out.line(format_args!("Wrote {}", path.display())))?;
            if let (Some(folder), Some(count)) = (&self.extract, extracted) {
                out.line(format_args!("Wrote {} to {}", counted(count, "record"), folder.display()))?;
            }
        }
        finish(out, verdict, &auditor)
    }

    fn check_outputs(&self) -> Result<()> {
        if let Some(folder) = &self.extract {
            ensure!(
                is_new_or_empty(folder),
                "{} is not an empty folder, so two draws could get mixed; name a new one",
                folder.display()
            );
        }
        self.out.iter().try_for_each(|path| check_new(path, "xlsx"))
    }
}

pub fn size() -> RangedU64ValueParser {
    RangedU64ValueParser::new().range(1..=Draw::MAX_SIZE)
}

pub fn item_line(item: &Item) -> String {
    let (id, agent) = (item.run_id.as_deref().unwrap_or("(no id)"), item.agent.as_deref().unwrap_or("(no agent)"));
    let Item { position, seq, noun, verdict, standing, .. } = item;
    format!("{position:>6}  {noun} {id} of {agent}: entry {seq}, {verdict}, {standing}")
}

/// Files are named by number, since an id need not be fit for a file name.
fn extract(sample: &Sample, folder: &Path) -> Result<u64> {
    fs::create_dir_all(folder).with_context(|| format!("cannot create {}", folder.display()))?;
    let mut count = 0;
    for item in &sample.items {
        let Some(text) = sample.text(item)? else { continue };
        write_new(&folder.join(format!("item-{:04}-entry-{}.json", item.position, item.seq)), &text)?;
        count += 1;
    }
    Ok(count)
}

fn show(out: &mut Out, paper: &Workpaper<'_>) -> io::Result<()> {
    let Workpaper { draw, plan, sample, evaluation, .. } = paper;
    let tested = sample.items.len() as u64;
    out.field("seed", draw.seed.as_str())?;
    if let Some(Plan { confidence, tolerable, expected }) = plan {
        let rates = format!("{confidence} confidence, {tolerable} tolerable and {expected} expected");
        out.field("size", format_args!("{}, for {rates}", with_commas(draw.size)))?;
    }
    let whole = if sample.is_whole_population() { ", the whole population" } else { "" };
    out.field("drawn", format_args!("{} of {}{whole}", with_commas(tested), counted(sample.population, "record")))?;
    sample.items.iter().try_for_each(|item| out.line(item_line(item)))?;

    if let Some(Evaluation { deviations, confidence, upper_limit }) = *evaluation {
        let found = format!("{} in {}", counted(deviations, "deviation"), counted(tested, "item"));
        let against = plan.map(|plan| {
            let side = if plan.tolerates(deviations, tested) { "within" } else { "ABOVE" };
            format!(", which is {side} the tolerable {}", plan.tolerable)
        });
        let against = against.unwrap_or_default();
        out.line(format_args!(
            "{found}: the upper deviation limit at {confidence} confidence is {upper_limit:.2}%{against}."
        ))?;
    }
    match sample.items.iter().filter(|item| !item.has_text).count() as u64 {
        0 => Ok(()),
        lacking => out.line(format_args!(
            "The pack lacks the text of {}. Ask the company to run `tickmark disclose` with this seed and size {}, \
             and check what comes with `tickmark verify --disclosed`.",
            counted(lacking, "item"),
            draw.size
        )),
    }
}

pub const EXAMPLES: &str = "Examples:
  tickmark sample Q3.zip --trust key.pem --seed \"blue heron 41\" --size 25
  tickmark sample Q3.zip --trust key.pem --seed heron --tolerable 5 --out w.xlsx";
