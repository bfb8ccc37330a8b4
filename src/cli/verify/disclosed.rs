//! `tickmark verify --disclosed`.

use std::path::PathBuf;

use anyhow::{Result, bail};
use serde_json::json;

use super::pack;
use crate::{
    cli::{
        Exit,
        fieldwork::{open_pack, sample},
        output::{Out, warn},
        progress::Progress,
    },
    fieldwork::{
        disclosed::{Checked, Disclosed, check},
        sample::{Draw, Seed},
    },
    input::{self, Unreadable},
    pack::Auditor,
    text::{counted, with_commas},
};

#[derive(clap::Args, Default)]
pub struct DisclosedArgs {
    /// Records that were handed over after the pack, each of which must be one that it sealed
    #[arg(long, value_name = "PATH")]
    disclosed: Vec<PathBuf>,
    /// The seed of your sample, to check that every drawn record was disclosed
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true, requires_all = ["disclosed", "size"])]
    seed: Option<Seed>,
    /// The size of your sample
    #[arg(long, value_name = "N", value_parser = sample::size(), requires = "seed")]
    size: Option<u64>,
}

impl DisclosedArgs {
    pub fn is_given(&self) -> bool {
        !self.disclosed.is_empty()
    }

    pub fn run(self, packs: &[PathBuf], auditor: &Auditor, progress: Progress, as_json: bool) -> Result<Exit> {
        let [path] = packs else { bail!("--disclosed goes with one pack; repeat it for each path of records") };
        let mut disclosed = Disclosed::default();
        self.disclosed.iter().try_for_each(|path| input::read_path(path, &mut disclosed))?;
        let draw = self.seed.zip(self.size).map(|(seed, size)| Draw { seed, size });
        let examined = check(open_pack(path), auditor, &disclosed, draw.as_ref())?;
        drop(progress);
        disclosed.skipped.iter().for_each(|place| warn(format_args!("{place}: {}", Unreadable::OtherFile)));

        let (verdict, checked, mut out) = (examined.verdict(), examined.sound().map(|(_, found)| found), Out::new());
        if as_json {
            let mut shape = pack::shape(examined.verification());
            (shape["verdict"], shape["disclosed"]) = (json!(verdict), json!(checked));
            out.json(&shape)?;
        } else {
            pack::show_as(&mut out, &path.to_string_lossy(), examined.verification(), auditor, verdict)?;
            checked.map_or(Ok(()), |checked| show(&mut out, checked))?;
        }
        out.flush()?;
        Ok(verdict.into())
    }
}

fn show(out: &mut Out, Checked { records, drawn, missing }: &Checked) -> std::io::Result<()> {
    out.line(format_args!("Disclosed: {}, each as it was sealed, and rechecked.", counted(*records, "record")))?;
    match (drawn, missing.len() as u64) {
        (None, _) => out.line("Give --seed and --size to check that none of your sample was held back."),
        (Some(drawn), 0) => out.line(format_args!("None of the {} drawn is missing.", with_commas(*drawn))),
        (Some(drawn), count) => {
            out.line(format_args!("NOT disclosed: {} of the {} drawn:", with_commas(count), with_commas(*drawn)))?;
            missing.iter().try_for_each(|item| out.line(sample::item_line(item)))
        }
    }
}
