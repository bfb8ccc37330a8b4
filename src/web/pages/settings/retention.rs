//! How long records' texts are kept, and erasing some on a legal ground.

use anyhow::Result;
use askama::Template;

use crate::{
    app::{Erased, Refused, portal::Viewer},
    register::Register,
    web::{
        frame::Frame,
        pages::{packs::PackRow, problem::show_again, runs::RecordRow},
        reply::Reply,
        request::{Fields, Request},
    },
};

#[derive(Template)]
#[template(path = "portal/retention.html")]
struct Page<'a> {
    frame: Frame<'a>,
    form: &'a Fields,
    months: String,
    holds: u64,
}

#[derive(Template)]
#[template(path = "portal/erase.html")]
struct Confirmation<'a> {
    frame: Frame<'a>,
    ids: String,
    ground: &'a str,
    records: Vec<RecordRow>,
    /// Ids that no record has.
    unknown: Vec<&'a str>,
    /// An id has more versions than are listed.
    is_cut: bool,
}

#[derive(Template)]
#[template(path = "portal/erasure.html")]
struct Outcome<'a> {
    frame: Frame<'a>,
    erased: &'a Erased,
    packs: Vec<PackRow>,
}

pub fn show(request: &Request, viewer: &Viewer) -> Result<Reply> {
    render(request, viewer, None)
}

pub fn change(request: &Request, viewer: &Viewer) -> Result<Reply> {
    let attempt = || {
        let months = request.form().filled("months").map(str::parse::<u32>).transpose();
        let months = months.map_err(|_| Refused("give a whole number of months, or none".into()))?;
        viewer.as_admin()?.change_settings(|settings| settings.retention_months = months)?;
        Ok(Reply::redirect("/settings/retention?done=saved"))
    };
    attempt().or_else(|error| show_again(error, |message| render(request, viewer, Some(message))))
}

/// Erases nothing until the form comes back confirmed, from a page that listed the records.
pub fn erase(request: &Request, viewer: &Viewer) -> Result<Reply> {
    let (workspace, form) = (viewer.as_admin()?, request.form());
    let mut ids: Vec<_> =
        form.text("ids").lines().map(str::trim).filter(|id| !id.is_empty()).map(String::from).collect();
    ids.sort_unstable();
    ids.dedup();
    let attempt = || {
        Refused::unless((1..=MOST_IDS).contains(&ids.len()), &format!("give 1 to {MOST_IDS} ids, one on each line"))?;
        let ground = form.filled("ground").filter(|ground| ground.chars().count() <= 2000);
        let ground = ground.ok_or_else(|| Refused("give the legal ground, in up to 2,000 characters".into()))?;
        if form.text("confirmed") != "yes" {
            return confirm(request, viewer, &ids, ground);
        }
        let _seat = request.site.limits.running_file_work.take()?;
        let erased = workspace.erase_runs(&ids, ground)?;
        let packs = erased.packs.values().cloned().map(PackRow::new).collect();
        Reply::page(&Outcome { frame: Frame::new(request, "/settings", "Erasure"), erased: &erased, packs })
    };
    attempt().or_else(|error| show_again(error, |message| render(request, viewer, Some(message))))
}

fn confirm(request: &Request, viewer: &Viewer, ids: &[String], ground: &str) -> Result<Reply> {
    let (mut records, mut unknown, mut is_cut) = (Vec::new(), Vec::new(), false);
    for id in ids {
        let (named, has_more) = viewer.records_named(id)?;
        unknown.extend(named.is_empty().then_some(id.as_str()));
        records.extend(named.into_iter().map(RecordRow::new));
        is_cut |= has_more;
    }
    Refused::unless(!records.is_empty(), "no record has any of those ids; each must be whole, and case matters")?;
    let frame = Frame::new(request, "/settings", "Erase these records' text?");
    Reply::page(&Confirmation { frame, ids: ids.join("\n"), ground, records, unknown, is_cut })
}

fn render(request: &Request, viewer: &Viewer, problem: Option<&str>) -> Result<Reply> {
    let (workspace, form) = (viewer.as_admin()?, request.form());
    let kept = workspace.settings()?.retention_months.map(|months| months.to_string()).unwrap_or_default();
    let book = workspace.book(&[Register::Hold])?;
    Reply::page(&Page {
        frame: Frame::new(request, "/settings", "Retention").with_problem(problem),
        form,
        months: form.filled("months").map_or(kept, String::from),
        holds: book.holds().count() as u64,
    })
}

const MOST_IDS: usize = 100;
