//! `pack`.

use std::path::{Path, PathBuf};

use anyhow::Result;

use super::{
    settings::{for_control, read_framework},
    status,
};
use crate::{
    app::{IssuedPack, PackRequest, Pending, Workspace},
    cli::{
        Exit,
        files::check_output,
        output::Out,
        progress::Progress,
        verify::{show_figures, show_terms},
    },
    ledger::Content,
    pack::is_pack,
};

#[derive(clap::Args)]
pub struct Args {
    /// 2026-Q3, 2026-07, 2026, 2026-07-01..2026-09-30 (both days included), FY2027 or FY2027-Q1
    #[arg(long)]
    period: String,
    /// Where to write the ZIP. It appears only when whole, and may replace only an earlier pack
    #[arg(long, value_name = "FILE")]
    out: PathBuf,
    /// Cover only this agent. May be repeated
    #[arg(long, value_name = "NAME")]
    agent: Vec<String>,
    /// Whether the records' text, with its prompts and outputs, goes in the pack
    #[arg(long, value_enum, default_value_t = ContentArg::Full)]
    content: ContentArg,
    /// Also apply a framework file of your own
    #[arg(long, value_name = "FILE")]
    framework: Vec<PathBuf>,
    /// What "timely" means for a control, such as cps-incidents=72. The pack prints it
    #[arg(long, value_name = "CONTROL=HOURS", value_parser = for_control::<u32>)]
    interval: Vec<(String, u32)>,
    /// Text from the auditor, sealed in the pack to show that it is fresh
    #[arg(long, value_name = "TEXT")]
    challenge: Option<String>,
    /// Why this replaces the earlier pack for the same period and scope
    #[arg(long, value_name = "TEXT")]
    reason: Option<String>,
}

#[derive(Clone, Copy, clap::ValueEnum)]
pub enum ContentArg {
    Full,
    Withheld,
}

impl From<ContentArg> for Content {
    fn from(content: ContentArg) -> Self {
        if let ContentArg::Full = content { Self::Full } else { Self::Withheld }
    }
}

impl Args {
    pub fn run(self, workspace: &Workspace, out: &mut Out) -> Result<Exit> {
        check_output(&self.out, "zip", is_spare)?;
        let mut request = PackRequest {
            agents: self.agent,
            content: self.content.into(),
            intervals: self.interval.into_iter().collect(),
            challenge: self.challenge,
            reason: self.reason,
            ..PackRequest::of(self.period)
        };
        for path in &self.framework {
            request.frameworks.push(read_framework(path)?);
        }
        let IssuedPack { summary, issued, .. } = issue(workspace, request, &self.out)?;
        out.line(format_args!("Wrote {}: {}", self.out.display(), summary.manifest.totals.records))?;
        show_terms(out, &summary)?;
        out.field("signer", summary.manifest.signer.fingerprint())?;
        out.field("SHA-256", issued.sha256)?;
        show_figures(out, &summary)?;
        if summary.manifest.totals.records.total == 0 {
            let dates = status::dates(workspace)?.map_or("none".into(), |dates| format!("records {dates}"));
            out.note(format_args!("warning: no record is in this period and scope. The workspace has {dates}."))?;
        } else if summary.manifest.terms.content == Content::Full {
            out.note("The pack holds the agents' prompts and outputs. --content withheld leaves them out.")?;
        }
        out.note("Give the auditor the signer's fingerprint by another channel than the pack: `tickmark key sheet`.")?;
        Ok(Exit::Done)
    }
}

/// The store keeps every pack that it issued, so replacing any copy but the store's own loses nothing.
fn is_spare(path: &Path) -> bool {
    let is_in_store = path.with_file_name("..").join("heads").exists();
    (is_pack(path) && !is_in_store) || path.metadata().is_ok_and(|file| file.len() == 0)
}

pub fn issue(workspace: &Workspace, request: PackRequest, path: &Path) -> Result<IssuedPack> {
    let progress = Progress::new("Packing");
    // Opened first, so that a path that cannot be written leaves no trace in the ledger.
    workspace.issue_pack(request, Some(Pending::private(path)?), &progress.counter("Packed"))
}
