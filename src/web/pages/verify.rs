//! The public `/verify` page. It runs the command line's checker, and keeps nothing.

use std::path::Path;

use anyhow::{Error, Result};
use askama::Template;

use super::{checks::Checks, problem::show_again};
use crate::{
    app::Refused,
    digest::Digest,
    input::{self, Found, Sink},
    keys::{TrustList, parse_trust_file},
    pack::{Auditor, Container, Verification, is_pack, verify},
    text::capitalised,
    web::{
        describe,
        frame::{Badge, Frame},
        reply::Reply,
        request::Request,
    },
};

pub const MOST_MIB: usize = 64;
const MOST_UNPACKED_MIB: u64 = 512;
const MOST_RECORDS: usize = 100;

#[derive(Template)]
#[template(path = "portal/verify.html")]
struct Page<'a> {
    frame: Frame<'a>,
    key: &'a str,
    results: Vec<(String, Checked)>,
}

enum Checked {
    Record(Checks),
    Pack(Badge, Verification),
    Unreadable(String),
}

pub fn form(request: &Request) -> Result<Reply> {
    Reply::page(&Page { frame: frame(request), key: "", results: Vec::new() })
}

pub fn check(request: &Request) -> Result<Reply> {
    let key = request.form().text("key");
    match results(request) {
        Ok(results) => Reply::page(&Page { frame: frame(request), key, results }),
        Err(error) => show_again(error, |message| {
            Reply::page(&Page { frame: frame(request).telling("bad", message), key, results: Vec::new() })
        }),
    }
}

fn results(request: &Request) -> Result<Vec<(String, Checked)>> {
    let (mut trust, mut auditor) = (request.portal().public_trust()?, Auditor::default());

    let mut texts = Vec::from_iter(request.form().filled("key").map(String::from));
    for file in request.body.files_in("key-file") {
        texts.push(file.text()?);
    }
    for text in texts {
        if let Some(fingerprint) = Digest::from_typed(&text) {
            auditor.pack_signers.add_fingerprint(fingerprint);
            continue;
        }
        let keys = parse_trust_file(&text).map_err(|error| Refused(format!("the key: {error}")))?;
        Refused::unless(trust.keys().len() + keys.len() <= 16, "give up to 16 keys")?;
        auditor.pack_signers.add_keys(&keys);
        for key in keys {
            trust.add(key);
        }
    }

    let mut intake = Intake { trust, auditor, results: Vec::new() };
    request.body.files_in("file").try_for_each(|file| input::read_file(&file.name, &file.path, &mut intake))?;
    if let Some(text) = request.form().filled("text") {
        input::read_json("Pasted text", text.as_bytes(), &mut intake)?;
    }
    Refused::unless(!intake.results.is_empty(), "choose a file, or paste a record")?;
    Ok(intake.results)
}

struct Intake {
    trust: TrustList,
    auditor: Auditor,
    results: Vec<(String, Checked)>,
}

impl Intake {
    fn add(&mut self, name: String, checked: Checked) -> Result<()> {
        self.results.push((name, checked));
        let message =
            format!("this page checks up to {MOST_RECORDS} records at a time; the tickmark command has no limit");
        Ok(Refused::unless(self.results.len() <= MOST_RECORDS, &message)?)
    }
}

impl Sink<Error> for Intake {
    fn take(&mut self, found: Found) -> Result<()> {
        let (place, checks) = found.examine(|_, record| {
            let trust = record.trust_alone(&self.trust);
            Checks::new(&record.check(&trust), &trust)
        });
        self.add(
            place.to_string(),
            checks.map_or_else(|cause| Checked::Unreadable(capitalised(&cause.to_string())), Checked::Record),
        )
    }

    fn take_whole(&mut self, name: &str, path: &Path) -> Result<bool> {
        Refused::unless(is_pack(path), "this ZIP is not an evidence pack; unpack it, and choose the records in it")?;
        Refused::unless(
            !self.results.iter().any(|(_, checked)| matches!(checked, Checked::Pack(..))),
            "check one pack at a time",
        )?;
        let container = Container::open(path);
        let message = format!(
            "this page checks packs of up to {MOST_UNPACKED_MIB} MiB unpacked; the tickmark command has no limit"
        );
        Refused::unless(container.as_ref().map_or(0, Container::unpacked_bytes) <= MOST_UNPACKED_MIB << 20, &message)?;
        let verification = verify(container, &self.auditor)?;
        self.add(name.into(), Checked::Pack(Badge::verdict(verification.verdict()), verification)).map(|()| true)
    }
}

fn frame(request: &Request) -> Frame<'_> {
    Frame::new(request, "/verify", "Verify a file")
}
