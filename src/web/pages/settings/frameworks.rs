//! The workspace's own frameworks, and the days from which duties apply where the law leaves that open.

use std::collections::BTreeMap;

use anyhow::Result;
use askama::Template;
use chrono::NaiveDate;

use crate::{
    app::{NotFound, Refused, portal::Viewer},
    controls::{Control, Framework},
    text::counted,
    web::{frame::Frame, pages::problem::show_again, reply::Reply, request::Request},
};

#[derive(Template)]
#[template(path = "portal/own_frameworks.html")]
struct Page<'a> {
    frame: Frame<'a>,
    /// Each id, name and content in words, with whether it is the workspace's own.
    frameworks: Vec<(String, String, String, bool)>,
    /// Each control whose start is open, its likely day, and the day that applies.
    starts: Vec<(Control, NaiveDate, String)>,
    text: &'a str,
}

pub fn show(request: &Request, viewer: &Viewer) -> Result<Reply> {
    render(request, viewer, None)
}

pub fn add(request: &Request, viewer: &Viewer) -> Result<Reply> {
    submit(request, viewer, || {
        let text = match request.body.files.first() {
            Some(file) => file.text()?,
            None => request.form().text("text").replace("\r\n", "\n"),
        };
        Refused::unless(!text.trim().is_empty(), "choose a framework file, or paste one")?;
        viewer.as_admin()?.add_framework(&Framework::parse(text).map_err(|error| Refused(error.to_string()))?)
    })
}

pub fn remove(request: &Request, viewer: &Viewer) -> Result<Reply> {
    let (workspace, id) = (viewer.as_admin()?, request.form().text("id"));
    workspace.settings()?.frameworks.contains_key(id).then_some(()).ok_or(NotFound)?;
    submit(request, viewer, || workspace.change_settings(|settings| _ = settings.frameworks.remove(id)))
}

pub fn change_starts(request: &Request, viewer: &Viewer) -> Result<Reply> {
    submit(request, viewer, || {
        let (workspace, mut starts) = (viewer.as_admin()?, BTreeMap::new());
        for (control, likely) in open_starts(workspace.frameworks()?) {
            let day = request.form().parsed::<NaiveDate>(&field(&control));
            let day = day.ok_or_else(|| Refused(format!("{}: give a day, such as {likely}", control.title)))?;
            starts.extend((day != likely).then_some((control.id, day)));
        }
        workspace.change_settings(|settings| settings.starts = starts)
    })
}

fn submit(request: &Request, viewer: &Viewer, change: impl FnOnce() -> Result<()>) -> Result<Reply> {
    match change() {
        Ok(()) => Ok(Reply::redirect("/settings/frameworks?done=saved")),
        Err(error) => show_again(error, |message| render(request, viewer, Some(message))),
    }
}

fn render(request: &Request, viewer: &Viewer, problem: Option<&str>) -> Result<Reply> {
    let (workspace, form) = (viewer.as_admin()?, request.form());
    let settings = workspace.settings()?;
    // A file that has gone missing is mended here, so it must not keep this page from opening.
    let applied =
        workspace.frameworks().inspect_err(request.site.settings.complain).unwrap_or_else(|_| Framework::built_in());
    let line = |framework: &Framework| {
        let holds = match framework.controls.len() as u64 {
            0 => counted(framework.references.len() as u64, "cross-reference"),
            controls => counted(controls, "control"),
        };
        (framework.id.clone(), framework.name.clone(), holds, settings.frameworks.contains_key(&framework.id))
    };
    let unread = settings.frameworks.keys().filter(|id| applied.iter().all(|framework| framework.id != **id));
    let unread =
        unread.map(|id| (id.clone(), id.clone(), "could not be read; add it again, or remove it".into(), true));
    let frameworks = applied.iter().map(line).chain(unread).collect();
    let start = |(control, likely): (Control, NaiveDate)| {
        let kept = || settings.starts.get(&control.id).unwrap_or(&likely).to_string();
        let day = form.filled(&field(&control)).map_or_else(kept, String::from);
        (control, likely, day)
    };
    Reply::page(&Page {
        frame: Frame::new(request, "/settings", "Frameworks").with_problem(problem),
        frameworks,
        starts: open_starts(applied).map(start).collect(),
        text: form.text("text"),
    })
}

fn open_starts(frameworks: Vec<Framework>) -> impl Iterator<Item = (Control, NaiveDate)> {
    let controls = frameworks.into_iter().flat_map(|framework| framework.controls);
    controls.filter_map(|control| control.unconfirmed_from.map(|likely| (control, likely)))
}

fn field(control: &Control) -> String {
    format!("start-{}", control.id)
}
