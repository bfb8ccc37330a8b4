//! `disclose`.

use std::path::PathBuf;

use anyhow::Result;

use crate::{
    app::{Disclosure, Pending, Workspace},
    cli::{
        Exit,
        fieldwork::{open_pack, sample},
        files::check_new,
        output::Out,
        progress::Progress,
    },
    fieldwork::sample::{Draw, Seed},
    text::counted,
};

#[derive(clap::Args)]
pub struct Args {
    /// The pack that the auditor drew from
    #[arg(value_name = "PACK")]
    pack: PathBuf,
    /// The auditor's seed
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    seed: Seed,
    /// The size of the auditor's sample
    #[arg(long, value_name = "N", value_parser = sample::size())]
    size: u64,
    /// Where to write the records, as JSON Lines. They hold prompts and outputs
    #[arg(long, value_name = "FILE")]
    out: PathBuf,
}

impl Args {
    pub fn run(self, workspace: &Workspace, out: &mut Out) -> Result<Exit> {
        check_new(&self.out, "jsonl")?;
        let (draw, file) = (Draw { seed: self.seed, size: self.size }, Pending::private(&self.out)?);
        let Disclosure { records, without_text } =
            Progress::during("Drawing the sample", |_| workspace.disclose(open_pack(&self.pack), &draw, file))?;
        out.line(format_args!("Wrote {}: {}", self.out.display(), counted(records, "record")))?;
        if !without_text.is_empty() {
            out.line("The store no longer holds the text of these, which the auditor will see as missing:")?;
            without_text.iter().try_for_each(|item| out.line(sample::item_line(item)))?;
        }
        Ok(Exit::Done)
    }
}
