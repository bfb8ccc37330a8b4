//! `tickmark verify`. It needs no data folder and no network.

mod disclosed;
mod pack;
mod record;
mod tally;

use std::path::{Path, PathBuf};

use anyhow::{Context, Error, Result, anyhow, bail, ensure};
pub use pack::{shape, show, show_heading, why_untrusted};
#[cfg(feature = "operator")]
pub use pack::{show_figures, show_terms};
use tally::{Checked, Format, Tally};

use super::{
    Exit,
    files::{FINGERPRINT_USE, is_fingerprint, read_keys, read_text},
    output::warn,
    progress::Progress,
};
use crate::{
    digest::Digest,
    input::{self, Found, Place, Sink, Unreadable},
    keys::{PublicKey, Secret, TrustList},
    ledger::audit::Halt,
    pack::{Auditor, Container, Kept, is_pack, verify},
    parallel::{Feed, pipeline},
    stamp::Authorities,
};

#[derive(clap::Args, Default)]
pub struct Args {
    /// Records, receipts or packs: files, folders, JSON Lines, arrays, ZIP, or - for standard input
    #[arg(required = true, value_name = "PATH")]
    pub paths: Vec<PathBuf>,
    /// Trust whoever signed the file given: a PEM public key, or cl.sig.* text records
    #[arg(long, value_name = "FILE")]
    pub trust: Vec<PathBuf>,
    /// Trust the pack's signer by the fingerprint of its key
    #[arg(long, value_name = "HEX", value_parser = fingerprint)]
    pub fingerprint: Vec<Digest>,
    /// Count the records in a pack that hold under these signers
    #[arg(long, value_name = "FILE")]
    pub trust_records: Vec<PathBuf>,
    /// Check the pack's time-stamps against these PEM certificates
    #[arg(long, value_name = "FILE")]
    pub trust_time: Vec<PathBuf>,
    /// The secret for records signed with HMAC
    #[arg(
        long,
        value_name = "SECRET",
        env = "TICKMARK_HMAC_SECRET",
        hide_env_values = true,
        allow_hyphen_values = true
    )]
    pub key: Option<String>,
    /// An earlier pack or a kept checkpoint, which the pack's ledger must continue
    #[arg(long, value_name = "FILE")]
    pub since: Option<PathBuf>,
    #[command(flatten)]
    pub disclosure: disclosed::DisclosedArgs,
    /// Print JSON: one object for one result, and one object a line for several
    #[arg(long)]
    pub json: bool,
}

impl Args {
    pub fn run(self) -> Result<Exit> {
        if let Some(path) = self.paths.iter().find(|path| is_fingerprint(path)) {
            bail!("{} is a fingerprint, not a file; {FINGERPRINT_USE}", path.display());
        }
        let (trust, auditor, progress) = self.start()?;
        if self.disclosure.is_given() {
            return self.disclosure.run(&self.paths, &auditor, progress, self.json);
        }
        let is_for_packs = self.since.is_some()
            || !self.fingerprint.is_empty()
            || !self.trust_records.is_empty()
            || !self.trust_time.is_empty();
        let mut tally = Tally::new(if self.json { Format::Json } else { Format::Text }, &trust, &auditor, progress);
        pipeline(
            |feed| {
                let mut intake = Intake { feed, auditor: &auditor, is_for_packs };
                self.paths.iter().try_for_each(|path| input::read_path(path, &mut intake))
            },
            |item| match item {
                Item::Pack(checked) => checked,
                Item::Text(found) => match found.examine(|_, record| record.check(&record.trust_alone(&trust))) {
                    (place, Ok(finding)) => Checked::Record(place, Box::new(finding)),
                    (place, Err(cause)) => Checked::Unreadable(place, cause),
                },
            },
            |checked| tally.take(checked),
        )?;
        tally.finish()
    }

    /// Who may sign a record that is given by itself, what the auditor brings to a pack, and the check's progress.
    pub(super) fn start(&self) -> Result<(TrustList, Auditor, Progress)> {
        // A wrong key file must not look like an INVALID verdict, so the error loses its type.
        let (trust, auditor) = self.keys().map_err(|error| anyhow!(super::causes(&error)))?;
        let progress = Progress::new("Checking");
        Ok((trust, Auditor { progress: Some(Box::new(progress.counter("Checked"))), ..auditor }, progress))
    }

    fn keys(&self) -> Result<(TrustList, Auditor)> {
        let read_all = |paths: &[PathBuf]| {
            Ok::<_, Error>(paths.iter().map(|path| read_keys(path)).collect::<Result<Vec<_>>>()?.concat())
        };
        let (enclosed, brought): (Vec<_>, Vec<_>) = self.trust.iter().cloned().partition(|path| is_from_a_pack(path));
        for path in enclosed {
            warn(format_args!(
                "warning: {} is not used. It came with a pack, and a forger would have put their own key there.",
                path.display()
            ));
        }
        let (pinned, record_signers) = (read_all(&brought)?, read_all(&self.trust_records)?);
        for error in pinned.iter().chain(&record_signers).filter_map(|key| key.check_usable().err()) {
            warn(format_args!("warning: a key that you gave confirms nothing: {error}"));
        }
        let mut auditor = Auditor {
            record_signers: record_signers.into_iter().collect(),
            since: self.since.as_deref().map(kept).transpose()?,
            ..Auditor::default()
        };
        self.fingerprint.iter().for_each(|fingerprint| auditor.pack_signers.add_fingerprint(*fingerprint));
        auditor.pack_signers.add_keys(&pinned);
        for path in &self.trust_time {
            auditor
                .authorities
                .extend(Authorities::from_pem(&read_text(path)?).with_context(|| path.display().to_string())?);
        }
        let mut trust: TrustList = pinned.into_iter().collect();
        trust.add_for_runs(PublicKey::RUNBACK);
        for secret in self.key.iter().filter(|secret| !secret.is_empty()).cloned().map(Secret::new) {
            trust.add_secret(secret.clone());
            auditor.record_signers.add_secret(secret);
        }
        Ok((trust, auditor))
    }
}

enum Item {
    Text(Found),
    /// Already verified, on all cores.
    Pack(Checked),
}

struct Intake<'a> {
    feed: Feed<'a, Item, Error>,
    auditor: &'a Auditor,
    /// An option was given that only a pack can satisfy. Passing a record would then mean a check that did not run.
    is_for_packs: bool,
}

impl Sink<Error> for Intake<'_> {
    fn take(&mut self, found: Found) -> Result<()> {
        let is_record = found.content.as_ref().is_ok_and(|text| text.starts_with(b"{"));
        ensure!(
            !(self.is_for_packs && is_record),
            "{} is not a pack; give the pack's ZIP, or the whole folder that it was unpacked into. --since, \
             --fingerprint, --trust-records and --trust-time apply to packs only",
            found.place.file
        );
        let size = found.size();
        (self.feed)(Item::Text(found), size)
    }

    fn take_whole(&mut self, name: &str, path: &Path) -> Result<bool> {
        if !is_pack(path) {
            return Ok(false);
        }
        let checked = match verify(Container::open(path), self.auditor) {
            Ok(verification) => Checked::Pack(Place::whole(name), verification),
            Err(error) => Checked::Unreadable(Place::whole(name), Unreadable::CannotOpen(std::io::Error::other(error))),
        };
        (self.feed)(Item::Pack(checked), 0).map(|()| true)
    }
}

fn kept(path: &Path) -> Result<Kept> {
    let kept = match is_pack(path) {
        true => Container::open(path).and_then(|pack| Kept::from_pack(&pack)).map_err(Halt::into_error),
        false => serde_json::from_str(&read_text(path)?).map(Kept).context("neither a pack nor a checkpoint"),
    };
    kept.with_context(|| format!("--since {}", path.display()))
}

fn is_from_a_pack(key: &Path) -> bool {
    key.ends_with("signer.pem") && key.with_file_name("SHA256SUMS.sig").exists()
}

pub fn fingerprint(text: &str) -> Result<Digest, &'static str> {
    Digest::from_typed(text)
        .ok_or("a fingerprint is 64 hex digits (0-9, a-f). Give all of it and nothing else, in quotes if it has spaces")
}

pub const EXAMPLES: &str = "Examples:
  tickmark verify Q3.zip --fingerprint FINGERPRINT
  tickmark verify Q3.zip --trust key.pem --since Q2.zip
  tickmark verify Q3.zip --trust key.pem --disclosed drawn.jsonl
  tickmark verify exports/ --trust recorder.pub.pem

It reads no data folder, so the keys of `tickmark trust add` do not count.

Exit codes: 0 VALID, 1 INVALID, 2 UNVERIFIED, 3 could not run.
Over several inputs, 3 beats 1 beats 2.";
