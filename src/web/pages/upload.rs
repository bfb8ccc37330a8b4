//! Uploading records. They take the same path as `tickmark import`.

use anyhow::Result;
use askama::Template;

use super::problem::show_again;
use crate::{
    app::{ImportReport, Refused, Workspace, portal::Viewer},
    input,
    ledger::Action,
    web::{frame::Frame, reply::Reply, request::Request},
};

pub const MOST_MIB: usize = 1024;

#[derive(Template)]
#[template(path = "portal/upload.html")]
struct Page<'a> {
    frame: Frame<'a>,
    report: Option<ImportReport>,
}

pub fn form(request: &Request, _: &Viewer) -> Result<Reply> {
    Reply::page(&Page { frame: frame(request), report: None })
}

pub fn import(request: &Request, viewer: &Viewer) -> Result<Reply> {
    let workspace = viewer.as_member()?;
    let report = match import_files(request, workspace) {
        Ok(report) => report,
        Err(error) => {
            return show_again(error, |message| {
                Reply::page(&Page { frame: frame(request).telling("bad", message), report: None })
            });
        }
    };
    let counts = report.counts;
    workspace.record(Action::Uploaded {
        new: counts.new,
        duplicate: counts.duplicate,
        failed: counts.failed,
        unreadable: counts.unreadable,
    })?;
    Reply::page(&Page { frame: frame(request), report: Some(report) })
}

fn import_files(request: &Request, workspace: &Workspace) -> Result<ImportReport> {
    let files = &request.body.files;
    Refused::unless(!files.is_empty(), "choose at least one file")?;
    workspace.import_reporting(
        |sink| files.iter().try_for_each(|file| input::read_file(&file.name, &file.path, sink)),
        &mut |_| {},
    )
}

fn frame(request: &Request) -> Frame<'_> {
    Frame::new(request, "/upload", "Upload records")
}
