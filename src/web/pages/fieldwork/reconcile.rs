//! Comparing a pack with a list of ids from a business system.

use std::fs;

use anyhow::Result;
use askama::Template;

use super::{fingerprint, take_turn};
use crate::{
    app::{
        Refused,
        portal::{StoredPack, Viewer},
    },
    digest::Digest,
    fieldwork::reconcile::{Agreement, Counts, IdList, Line, ListError, Reconciliation, workbook},
    ledger::Content,
    text::capitalised,
    web::{
        frame::{Badge, Frame},
        pages::{
            packs::{PackRow, file_stem},
            problem::show_again,
        },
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
    row: PackRow,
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
    render(request, &viewer.pack(request.segment("pack")?)?, None, None)
}

pub fn compare(request: &Request, viewer: &Viewer) -> Result<Reply> {
    let (pack, form) = (viewer.pack(request.segment("pack")?)?, request.form());
    let attempt = || {
        let upload = request.body.files.first().ok_or_else(|| Refused("choose a CSV or XLSX file".into()))?;
        let (_seat, bytes, field) = (take_turn(request, viewer)?, fs::read(&upload.path)?, form.filled("field"));
        let list = IdList::read(&bytes, form.filled("column"), field).map_err(|error| match error {
            ListError::SeveralColumns(_) => Refused("the list has several columns; give the heading of the ids".into()),
            other => Refused(format!("could not read {}: {other}", upload.name)),
        })?;
        let tested = viewer.reconcile(pack.closing, fingerprint(request)?, list, field)?;
        let (found, source) = (tested.found(), format!("{}, SHA-256 {}", upload.name, Digest::of(&bytes)));
        viewer.keep_workbook(pack.closing, &workbook(tested.subject(), &source, found)?)?;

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
        render(
            request,
            &pack,
            Some(Compared { name: &upload.name, found, counts, is_pinned, differences, is_cut }),
            None,
        )
    };
    attempt().or_else(|error| show_again(error, |message| render(request, &pack, None, Some(message))))
}

pub fn download_workbook(request: &Request, viewer: &Viewer) -> Result<Reply> {
    let pack = viewer.pack(request.segment("pack")?)?;
    let file = viewer.download_workbook(pack.closing)?;
    Ok(Reply::file(XLSX, file).saved_as(&format!("{}-reconciliation", file_stem(&pack)), "xlsx"))
}

fn render(
    request: &Request,
    pack: &StoredPack,
    compared: Option<Compared<'_>>,
    problem: Option<&str>,
) -> Result<Reply> {
    Reply::page(&Page {
        frame: Frame::new(request, "/packs", "Reconcile a list").with_problem(problem),
        row: PackRow::new(pack.clone()),
        has_texts: pack.terms.content == Content::Full,
        form: request.form(),
        compared,
    })
}

fn notes(line: &Line<'_>) -> String {
    capitalised(&line.notes().join("; "))
}
