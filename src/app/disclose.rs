//! Handing an auditor the records that their sample drew from a pack that withheld them.

use std::io::Write;

use anyhow::{Context, Result};

use super::{Pending, Refused, Workspace};
use crate::{
    digest::Digest,
    fieldwork::sample::{Draw, Item, Texts, sample},
    ledger::{
        Action,
        audit::{Fault, Halt, Stage},
    },
    pack::{Auditor, Container, EntrySource, Verification},
};

pub struct Disclosure {
    pub records: u64,
    /// The drawn items whose text the store no longer holds.
    pub without_text: Vec<Item>,
}

impl Workspace {
    /// Repeats the auditor's draw, and writes its records to `out` as JSON Lines, in draw order.
    pub fn disclose(&self, pack: Result<Container, Halt>, draw: &Draw, out: Pending) -> Result<Disclosure> {
        let examined = sample(pack, &Auditor::default(), draw, Texts::Drop)?;
        let Some((pack, sample)) = examined.sound() else {
            return Err(match examined.verification() {
                Verification::Failed(faults) => anyhow::Error::new(faults[0].clone()).context("the pack is INVALID"),
                _ => Refused("the pack was made by a newer Tickmark".into()).into(),
            });
        };
        // Anyone can sign a pack, and one of their own making could draw whichever records they liked.
        let closing = pack.summary.manifest.closing_checkpoint();
        let is_ours = self.ledger.checkpoints(&self.ledger.head()?)?.contains(closing);
        Refused::unless(is_ours, "this workspace's ledger did not issue that pack")?;

        let mut disclosure = Disclosure { records: 0, without_text: Vec::new() };
        for item in &sample.items {
            match self.sealed_text(item)? {
                Some(text) => {
                    out.file().write_all(&[&text, &b"\n"[..]].concat()).context("cannot write the records")?;
                    disclosure.records += 1;
                }
                None => disclosure.without_text.push(item.clone()),
            }
        }
        // The ledger knows of a disclosure before anyone can be handed it.
        let (pack, seed, size) = (closing.size - 1, draw.seed.as_str().into(), draw.size);
        self.record(Action::Disclosed { pack, seed, size, records: disclosure.records })?;
        out.finish()?;
        Ok(disclosure)
    }

    fn sealed_text(&self, item: &Item) -> Result<Option<Vec<u8>>> {
        let Some(stored) = self.ledger.entries(&[item.seq], true)?.pop().and_then(|entry| entry.text) else {
            return Ok(None);
        };
        let mut text = Vec::new();
        match self.ledger.unpack_text(&stored, &mut text).is_ok() && Digest::of(&text) == item.text_sha256 {
            true => Ok(Some(text)),
            false => Err(Fault::at_entry(Stage::Record, item.seq, "the text is not the one that was sealed").into()),
        }
    }
}
