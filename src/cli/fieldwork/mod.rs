//! `sample` and `reconcile`, and what they share. They need no data folder and no network.

pub mod reconcile;
pub mod sample;

use std::{
    fs::File,
    io,
    path::{Path, PathBuf},
};

use anyhow::Result;
use serde::Serialize;

use super::{Exit, output::Out, progress::Progress, verify};
use crate::{
    digest::Digest,
    fieldwork::Subject,
    keys::Verdict,
    ledger::{
        Checkpoint,
        audit::{Fault, Halt},
    },
    pack::{Auditor, Container, Verification, is_pack},
    period::Period,
};

#[derive(clap::Args)]
struct PackArgs {
    /// The evidence pack, as a ZIP or unpacked
    #[arg(value_name = "PACK")]
    path: PathBuf,
    /// Trust whoever signed the pack: a PEM public key
    #[arg(long, value_name = "FILE")]
    trust: Vec<PathBuf>,
    /// Trust the pack's signer by the fingerprint of its key
    #[arg(long, value_name = "HEX", value_parser = verify::fingerprint)]
    fingerprint: Vec<Digest>,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

/// What ties a result to its pack, in JSON.
#[derive(Serialize)]
struct PackShape<'a> {
    sha256: Option<Digest>,
    signer: Digest,
    pinned: bool,
    period: &'a Period,
    checkpoint: &'a Checkpoint,
}

impl PackArgs {
    fn start(&self) -> Result<(Auditor, Progress)> {
        let args =
            verify::Args { trust: self.trust.clone(), fingerprint: self.fingerprint.clone(), ..Default::default() };
        args.start().map(|(_, auditor, progress)| (auditor, progress))
    }

    fn open(&self) -> Result<Container, Halt> {
        open_pack(&self.path)
    }

    fn sha256(&self) -> Result<Option<Digest>> {
        if self.path.is_dir() {
            return Ok(None);
        }
        Ok(Some(Digest::of_stream(File::open(&self.path)?)?))
    }

    /// Shows why the pack gives no result.
    fn stop(&self, out: &mut Out, verification: &Verification, auditor: &Auditor, progress: Progress) -> Result<Exit> {
        drop(progress);
        match self.json {
            true => out.json(&verify::shape(verification))?,
            false => verify::show(out, &self.path.to_string_lossy(), verification, auditor)?,
        }
        out.flush()?;
        Ok(verification.verdict().into())
    }

    fn show(&self, out: &mut Out, Subject { pack, verdict, sha256 }: Subject<'_>) -> io::Result<()> {
        verify::show_heading(out, &self.path.to_string_lossy(), &pack.summary, verdict)?;
        sha256.iter().try_for_each(|sha256| out.field("SHA-256", sha256))
    }
}

impl<'a> PackShape<'a> {
    fn of(Subject { pack, sha256, .. }: Subject<'a>) -> Self {
        let manifest = &pack.summary.manifest;
        let (period, checkpoint) = (&manifest.terms.period, manifest.closing_checkpoint());
        Self { sha256, signer: manifest.signer.fingerprint(), pinned: pack.is_pinned, period, checkpoint }
    }
}

/// Names the file if it cannot be opened.
pub fn open_pack(path: &Path) -> Result<Container, Halt> {
    Container::open(path).map_err(|halt| match halt {
        Halt::Unavailable(error) => error.context(format!("cannot read {}", path.display())).into(),
        Halt::Fault(fault) if !is_pack(path) => {
            Fault { message: format!("{}; it is not a pack, or was cut short on the way", fault.message), ..fault }
                .into()
        }
        halt => halt,
    })
}

fn finish(mut out: Out, verdict: Verdict, auditor: &Auditor) -> Result<Exit> {
    if verdict != Verdict::Valid {
        out.note(format_args!("UNVERIFIED: this result proves nothing yet. {}", verify::why_untrusted(auditor)))?;
    }
    out.flush()?;
    Ok(verdict.into())
}
