//! Records that the operator hands over after a pack that withheld them.
//!
//! Each takes its place in the audit by its hash, and is rechecked there just as if the pack had held it.

use std::{
    collections::{HashMap, HashSet},
    path::Path,
};

use anyhow::{Error, Result, bail};
use serde::Serialize;

use super::{
    Examined,
    sample::{Draw, Drawing, Item, Texts},
    spool::{Spool, Spooled},
};
use crate::{
    digest::Digest,
    input::{Found, Place, Sink, Unreadable},
    keys::Verdict,
    ledger::audit::{Audited, Fault, Halt, Stage},
    pack::{Auditor, Container, Verification, Visitor, verify_visiting},
    text::with_commas,
};

/// What was handed over. [`crate::input`] fills it.
#[derive(Default)]
pub struct Disclosed {
    /// By hash, each with its turn and place on arrival.
    texts: HashMap<Digest, (usize, Place, Spooled)>,
    spool: Spool,
    unreadable: Vec<Fault>,
    /// Files in a folder or ZIP that are not named as records are.
    pub skipped: Vec<Place>,
}

impl Sink<Error> for Disclosed {
    fn take(&mut self, found: Found) -> Result<()> {
        match found.examine(|json, _| json.compact().into_owned()) {
            (place, Ok(text)) => {
                let arrival = (self.texts.len(), place, self.spool.put(&text)?);
                self.texts.entry(Digest::of(&text)).or_insert(arrival);
            }
            (place, Err(cause @ Unreadable::CannotOpen(_))) => bail!("{place}: {cause}"),
            (place, Err(Unreadable::OtherFile)) => self.skipped.push(place),
            // It is what `disclose` writes if every drawn record was erased.
            (_, Err(Unreadable::Empty)) => {}
            (place, Err(cause)) => self.unreadable.push(Fault::new(Stage::Record, place, cause)),
        }
        Ok(())
    }

    fn take_whole(&mut self, _: &str, _: &Path) -> Result<bool> {
        Ok(false)
    }
}

#[derive(Serialize)]
pub struct Checked {
    /// Different texts, each that of a record in scope.
    pub records: u64,
    /// How many items the draw gives, if one was named.
    pub drawn: Option<u64>,
    /// The drawn items whose text is neither in the pack nor disclosed.
    pub missing: Vec<Item>,
}

impl Examined<Checked> {
    /// A drawn item that was held back is a check that did not run.
    pub fn verdict(&self) -> Verdict {
        match self.verification.verdict() {
            Verdict::Valid if !self.found.missing.is_empty() => Verdict::Unverified,
            verdict => verdict,
        }
    }
}

pub fn check(
    container: Result<Container, Halt>,
    auditor: &Auditor,
    disclosed: &Disclosed,
    draw: Option<&Draw>,
) -> Result<Examined<Checked>> {
    if disclosed.texts.is_empty() && disclosed.unreadable.is_empty() && draw.is_none() {
        bail!("found no disclosed records to check");
    }
    let (mut drawing, mut rechecked) = (draw.map(|draw| Drawing::new(draw, Texts::Drop)), HashSet::new());
    let mut visit = |record: &Audited<'_>| {
        if record.text.is_some() && disclosed.texts.contains_key(&record.entry.text) {
            rechecked.insert(record.entry.text);
        }
        drawing.iter_mut().try_for_each(|drawing| drawing.offer(record))
    };
    let text_of = |hash| disclosed.texts.get(&hash).map(|(.., spooled)| disclosed.spool.get(*spooled)).transpose();
    let mut verification = verify_visiting(container, auditor, Visitor { visit: &mut visit, disclosed: &text_of })?;

    if let Verification::Sound(_) = verification
        && let faults @ [_, ..] = faults(disclosed, &rechecked).as_slice()
    {
        verification = Verification::Failed(faults.into());
    }
    let items = drawing.map(|drawing| drawing.finish().items);
    let found = Checked {
        records: rechecked.len() as u64,
        drawn: items.as_ref().map(|items| items.len() as u64),
        missing: items.into_iter().flatten().filter(|item| !item.has_text).collect(),
    };
    Ok(Examined { verification, found })
}

fn faults(disclosed: &Disclosed, rechecked: &HashSet<Digest>) -> Vec<Fault> {
    let strays = disclosed.texts.iter().filter(|(hash, _)| !rechecked.contains(*hash));
    let mut strays: Vec<_> = strays.map(|(_, (turn, place, _))| (turn, place)).collect();
    strays.sort_unstable_by_key(|(turn, _)| *turn);
    let stray =
        |(_, place)| Fault::new(Stage::Record, place, "is not the sealed text of any record in this pack's scope");
    let mut faults: Vec<_> = disclosed.unreadable.iter().cloned().chain(strays.into_iter().map(stray)).collect();
    if faults.len() > MOST_FAULTS {
        let more = format!("{} more", with_commas((faults.len() - MOST_FAULTS) as u64));
        faults.truncate(MOST_FAULTS);
        faults.push(Fault::new(Stage::Record, more, "are not sealed texts either"));
    }
    faults
}

const MOST_FAULTS: usize = 100;
