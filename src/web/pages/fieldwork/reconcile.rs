//! Comparing a pack with a list of ids from a business system.

use std::fs;

use anyhow::Result;
use askama::Template;

use super::Test;
use crate::{
    app::{Refused, portal::Viewer},
    digest::Digest,
    fieldwork::reconcile::{Agreement, Counts, IdList, Line, ListError, Reconciliation, workbook},
    ledger::Content,
    text::capitalised,
    web::{
        frame::{Badge, Frame},
        pages::packs::PackRow,
        reply::{Reply, XLSX},
        request::{Fields, Request},
    },
};

pub const MOST_MIB: usize = 32;
/// Of each kind of difference.
const MOST_LISTED: usize = 100;

#[derive(Template)]
#[template(path = "portal/reconcile.html")]
struct Page<'a> {
    frame: Frame<'a>,
    row: &'a PackRow,
    has_texts: bool,
    form: &'a Fields,
    compared: Option<Compared<'a>>,
}

struct Compared<'a> {
    name: &'a str,
    found: &'a Reconciliation,
    counts: Counts,
    is_pinned: bool,
    differences: Vec<(Badge, Line<'a>)>,
    is_cut: bool,
}

pub fn form(request: &Request, viewer: &Viewer) -> Result<Reply> {
    render(&Test::new(request, viewer)?, None, None)
}

pub fn compare(request: &Request, viewer: &Viewer) -> Result<Reply> {
    let (test, form) = (Test::new(request, viewer)?, request.form());
    let compare = |pin| {
        let upload = request.body.files.first().ok_or_else(|| Refused("choose a CSV or XLSX file".into()))?;
        let (bytes, field) = (fs::read(&upload.path)?, form.filled("field"));
        let list = IdList::read(&bytes, form.filled("column"), field).map_err(|error| match error {
            ListError::SeveralColumns(_) => Refused("the list has several columns; give the heading of the ids".into()),
            other => Refused(format!("could not read {}: {other}", upload.name)),
        })?;
        let tested = viewer.reconcile(test.pack(), pin, list, field)?;
        let (found, source) = (tested.found(), format!("{}, SHA-256 {}", upload.name, Digest::of(&bytes)));
        viewer.keep_workbook(test.pack(), &workbook(tested.subject(), &source, found)?)?;

        let (mut differences, mut is_cut) = (Vec::new(), false);
        for (result, tone, label) in [
            (Agreement::Missing, "bad", "Missing"),
            (Agreement::Extra, "caution", "Extra"),
            (Agreement::Matched, "caution", "Repeated"),
        ] {
            let mut lines = found
                .lines()
                .filter(|line| line.result == result && (result != Agreement::Matched || line.is_repeated()));
            differences.extend(lines.by_ref().take(MOST_LISTED).map(|line| (Badge::new(tone, label), line)));
            is_cut |= lines.next().is_some();
        }
        let (counts, is_pinned) = (found.counts(), tested.subject().pack.is_pinned);
        render(&test, Some(Compared { name: &upload.name, found, counts, is_pinned, differences, is_cut }), None)
    };
    test.run(compare, |message| render(&test, None, Some(message)))
}

pub fn download_workbook(request: &Request, viewer: &Viewer) -> Result<Reply> {
    let test = Test::new(request, viewer)?;
    let file = viewer.download_workbook(test.pack())?;
    Ok(Reply::file(XLSX, file).saved_as(&test.file_name("reconciliation"), "xlsx"))
}

fn render(test: &Test<'_>, compared: Option<Compared<'_>>, problem: Option<&str>) -> Result<Reply> {
    Reply::page(&Page {
        frame: Frame::new(test.request, "/packs", "Reconcile a list").with_problem(problem),
        row: &test.row,
        has_texts: test.row.pack.terms.content == Content::Full,
        form: test.request.form(),
        compared,
    })
}

fn notes(line: &Line<'_>) -> String {
    capitalised(&line.notes().join("; "))
}
