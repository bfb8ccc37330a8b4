//! `sample` and `reconcile`, and what they share. They need no data folder and no network.

pub mod reconcile;
pub mod sample;

use std::{
    fs::{self, File},
    io::{self, Write},
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, anyhow, ensure};
use serde::Serialize;

use super::{Exit, output::Out, verify};
use crate::{
    digest::{Digest, Hasher},
    fieldwork::Subject,
    keys::Verdict,
    ledger::{Checkpoint, audit::Halt},
    pack::{Auditor, Container, Verification},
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
    fn auditor(&self) -> Result<Auditor> {
        let args =
            verify::Args { trust: self.trust.clone(), fingerprint: self.fingerprint.clone(), ..Default::default() };
        // A wrong key file must not look like an INVALID verdict, so the error loses its type.
        Ok(args.keys().map_err(|error| anyhow!(super::causes(&error)))?.1)
    }

    fn open(&self) -> Result<Container, Halt> {
        open_pack(&self.path)
    }

    fn sha256(&self) -> Result<Option<Digest>> {
        if self.path.is_dir() {
            return Ok(None);
        }
        let mut hasher = Hasher::default();
        io::copy(&mut File::open(&self.path)?, &mut hasher)?;
        Ok(Some(hasher.finish()))
    }

    /// Shows why the pack gives no result.
    fn stop(&self, out: &mut Out, verification: &Verification) -> Result<Exit> {
        match self.json {
            true => out.json(&verify::shape(verification))?,
            false => verify::show(out, &self.path.to_string_lossy(), verification)?,
        }
        out.flush()?;
        Ok(verification.verdict().into())
    }

    fn show(&self, out: &mut Out, Subject { pack, verdict, sha256 }: Subject<'_>) -> io::Result<()> {
        let manifest = &pack.summary.manifest;
        let sample = if manifest.workspace.sample { "SAMPLE " } else { "" };
        let (name, records) = (self.path.display(), &manifest.totals.records);
        out.verdict(verdict, format_args!("{name}: {sample}evidence pack of {records}"))?;
        verify::show_terms(out, &pack.summary)?;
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
        halt => halt,
    })
}

fn finish(mut out: Out, verdict: Verdict) -> Result<Exit> {
    out.flush()?;
    if verdict != Verdict::Valid {
        super::output::warn(
            "UNVERIFIED: the pack is intact, but anyone could have made it, so this result proves nothing yet. Get \
             the workspace's key by another channel, and give it with --trust or --fingerprint.",
        );
    }
    Ok(verdict.into())
}

/// An earlier workbook may hold the auditor's notes.
fn check_unused(path: &Path) -> Result<()> {
    ensure!(!path.exists(), "{} exists, and may hold your notes; choose another name", path.display());
    Ok(())
}

/// Readable by its owner only, since it may hold prompts and outputs.
fn write_new(path: &Path, bytes: &[u8]) -> Result<()> {
    let mut options = fs::OpenOptions::new();
    options.write(true).create_new(true);
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    let written = options.open(path).and_then(|mut file| file.write_all(bytes));
    written.with_context(|| format!("cannot write {}", path.display()))
}
