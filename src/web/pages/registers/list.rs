//! `/registers`, and each register's rows. A member sees them all, and an auditor those that a period's pack holds.

use std::cmp::Reverse;

use anyhow::Result;
use askama::Template;

use super::{path, row_link};
use crate::{
    app::{NotFound, portal::Viewer},
    register::{Audience, Book, Field, Life, Need, Register, Schema, Version},
    text::shortened,
    web::{
        frame::Frame,
        pages::period_view::PeriodView,
        reply::{Reply, link},
        request::Request,
    },
};

#[derive(Template)]
#[template(path = "portal/registers.html")]
struct Index<'a> {
    frame: Frame<'a>,
    view: Option<&'a PeriodView>,
    /// Each with its link and its number of rows.
    registers: Vec<(&'static Schema, String, u64)>,
}

#[derive(Template)]
#[template(path = "portal/register.html")]
struct List<'a> {
    frame: Frame<'a>,
    view: Option<&'a PeriodView>,
    register: Register,
    index: String,
    path: String,
    may_change: bool,
    count: u64,
    key_heading: String,
    columns: Vec<&'static Field>,
    lines: Vec<Line>,
    first: Option<String>,
    next: Option<String>,
}

struct Line {
    href: String,
    title: String,
    is_withdrawn: bool,
    /// `None` where a person has yet to decide.
    cells: Vec<Option<String>>,
}

pub fn index(request: &Request, viewer: &Viewer) -> Result<Reply> {
    with_book(request, viewer, &Register::ALL, "Registers", |frame, book, view| {
        viewer.note_opened("Registers", view.map(|view| &view.period), None)?;
        let line = |register: Register| {
            let href = link(&path(register), [("period", period_name(view))]);
            (register.schema(), href, book.current(register).count() as u64)
        };
        let registers = Register::ALL.into_iter().filter(|register| is_open(*register, view)).map(line).collect();
        Reply::page(&Index { frame, view, registers })
    })
}

pub fn rows(request: &Request, viewer: &Viewer) -> Result<Reply> {
    let register: Register = request.segment("register")?;
    let (schema, calendar) = (register.schema(), viewer.genesis().calendar);
    with_book(request, viewer, &[register], schema.title, |frame, book, view| {
        is_open(register, view).then_some(()).ok_or(NotFound)?;
        viewer.note_opened(&format!("the register {}", schema.title), view.map(|view| &view.period), None)?;
        let mut latest: Vec<_> = book.histories(register).filter_map(<[_]>::last).collect();
        if let Life::Event(_) = schema.life {
            latest.sort_by_cached_key(|version| Reverse(version.row.claimed_at(calendar)));
        }
        let fields = |names: &'static [&'static str]| names.iter().filter_map(move |name| register.field(name));
        let (columns, period) = (Vec::from_iter(fields(schema.listed)), period_name(view));
        let line = |Version { seq, row, .. }: &Version| {
            let cell = |field: &&Field| {
                let shown = shortened(&row.shown(field, calendar), 120);
                (!shown.is_empty() || field.need != Need::Decision).then_some(shown)
            };
            Line {
                href: row_link(*seq, period),
                title: shortened(&row.title(calendar), 160),
                is_withdrawn: row.withdrawn.is_some(),
                cells: columns.iter().map(cell).collect(),
            }
        };
        let skipped = request.query.parsed("skip").unwrap_or(0).min(latest.len());
        let after = |skip: &str| link(&path(register), [("period", period), ("skip", skip)]);
        let lines = latest.iter().copied().skip(skipped).take(PAGE).map(line).collect();
        Reply::page(&List {
            frame,
            view,
            register,
            index: link("/registers", [("period", period)]),
            path: path(register),
            may_change: viewer.as_keeper(register).is_ok(),
            count: latest.len() as u64,
            key_heading: Vec::from_iter(fields(schema.key).map(|field| field.label)).join(" · "),
            columns,
            lines,
            first: (skipped > 0).then(|| after("")),
            next: (skipped + PAGE < latest.len()).then(|| after(&(skipped + PAGE).to_string())),
        })
    })
}

/// `page` gets a view only if the book is one period's.
fn with_book<'a>(
    request: &'a Request,
    viewer: &Viewer,
    registers: &[Register],
    title: &str,
    page: impl FnOnce(Frame<'a>, &Book, Option<&PeriodView>) -> Result<Reply>,
) -> Result<Reply> {
    let frame = Frame::new(request, "/registers", title);
    match viewer.as_member() {
        Ok(workspace) => page(frame, &workspace.book(registers)?, None),
        Err(_) => PeriodView::show(request, viewer, frame, |frame, view| page(frame, &view.summary.book, Some(&view))),
    }
}

/// A register that a pack would leave closed must not look empty.
fn is_open(register: Register, view: Option<&PeriodView>) -> bool {
    view.map(|view| &view.summary.manifest.terms).is_none_or(|terms| {
        terms.registers.contains_key(&register)
            && (terms.agents.is_empty() || register.schema().audience != Audience::WholeWorkspace)
    })
}

fn period_name(view: Option<&PeriodView>) -> &str {
    view.map_or("", |view| &view.period.name)
}

const PAGE: usize = 50;
