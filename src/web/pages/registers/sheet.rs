//! Loading a register from a spreadsheet, and the empty sheets to start from.

use std::fs::{self, File};

use actix_web::http::StatusCode;
use anyhow::Result;
use askama::Template;

use super::{keeper, path};
use crate::{
    app::{Refused, SavedRows, Workspace, portal::Viewer},
    register::{Mistake, Mistakes, Register},
    sheet::DateOrder,
    text::capitalised,
    web::{
        frame::Frame,
        pages::problem::show_again,
        reply::{Reply, XLSX},
        request::Request,
    },
};

pub const MOST_MIB: usize = 256;
const MOST_LISTED: usize = 200;

#[derive(Template)]
#[template(path = "portal/sheet.html")]
struct Page<'a> {
    frame: Frame<'a>,
    register: Register,
    path: String,
    dates: &'a str,
    saved: Option<SavedRows>,
    mistakes: &'a [Mistake],
    not_listed: u64,
}

pub fn csv_template(request: &Request, _: &Viewer) -> Result<Reply> {
    let register: Register = request.segment("register")?;
    Ok(Reply::new("text/csv; charset=utf-8", register.csv_template()).saved_as(&register.plural(), "csv"))
}

pub fn xlsx_template(request: &Request, _: &Viewer) -> Result<Reply> {
    let register: Register = request.segment("register")?;
    Ok(Reply::new(XLSX, register.xlsx_template()?).saved_as(&register.plural(), "xlsx"))
}

pub fn form(request: &Request, viewer: &Viewer) -> Result<Reply> {
    let register = request.segment("register")?;
    keeper(viewer, register)?;
    Reply::page(&Page::new(request, register, None))
}

pub fn load(request: &Request, viewer: &Viewer) -> Result<Reply> {
    let register = request.segment("register")?;
    let page = |problem: Option<&str>| Page::new(request, register, problem);
    match import(request, keeper(viewer, register)?, register).map_err(anyhow::Error::downcast::<Mistakes>) {
        Ok(saved) => Reply::page(&Page { saved: Some(saved), ..page(None) }),
        Err(Ok(Mistakes(all))) => {
            let (mistakes, rest) = all.split_at(all.len().min(MOST_LISTED));
            let page = page(Some("nothing was loaded. Mend these in the sheet, and upload it again"));
            let page = Page { mistakes, not_listed: rest.len() as u64, ..page };
            Ok(Reply::page(&page)?.with_status(StatusCode::BAD_REQUEST))
        }
        Err(Err(error)) => show_again(error, |message| Reply::page(&page(Some(message)))),
    }
}

fn import(request: &Request, workspace: &Workspace, register: Register) -> Result<SavedRows> {
    let sheet = request.body.files_in("sheet").next().ok_or_else(|| Refused("choose a CSV or XLSX file".into()))?;
    let order = match request.form().text("dates") {
        "day-first" => Some(DateOrder::DayFirst),
        "month-first" => Some(DateOrder::MonthFirst),
        _ => None,
    };
    let attach = |name: &str| {
        let mut named = request.body.files_in("documents").filter(|file| file.name == name);
        let Some(file) = named.next() else { return Ok(None) };
        Refused::unless(named.next().is_none(), &format!("two of the files are named {name}"))?;
        workspace.keep_document(File::open(&file.path)?).map(Some).map_err(|error| match error.downcast::<Refused>() {
            Ok(cause) => Refused(format!("could not keep {name}: {cause}")).into(),
            Err(error) => error,
        })
    };
    let _seat = request.site.limits.running_file_work.take()?;
    workspace.import_sheet(workspace.reader(register, order), &fs::read(&sheet.path)?, attach)
}

impl<'a> Page<'a> {
    fn new(request: &'a Request, register: Register, problem: Option<&str>) -> Self {
        Self {
            frame: Frame::new(request, "/registers", "Load a sheet").with_problem(problem),
            register,
            path: path(register),
            dates: request.form().text("dates"),
            saved: None,
            mistakes: &[],
            not_listed: 0,
        }
    }
}
