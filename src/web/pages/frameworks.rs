//! `/frameworks`: each regulation's controls, and the clauses of other frameworks that they support.

use anyhow::Result;
use askama::Template;

use super::{control::citation, period_view::PeriodView};
use crate::{
    app::portal::Viewer,
    controls::{ControlResult, Documented, Framework, Reference},
    web::{
        frame::{Badge, Frame},
        reply::Reply,
        request::Request,
    },
};

#[derive(Template)]
#[template(path = "portal/frameworks.html")]
struct List<'a> {
    frame: Frame<'a>,
    view: &'a PeriodView,
    frameworks: Vec<(&'a Framework, Vec<&'a ControlResult>)>,
}

impl List<'_> {
    fn supporters(&self, reference: &Reference) -> Vec<&ControlResult> {
        self.view.summary.controls.iter().filter(|result| reference.supported_by.contains(&result.id)).collect()
    }
}

pub fn list(request: &Request, viewer: &Viewer) -> Result<Reply> {
    PeriodView::show(request, viewer, Frame::new(request, "/frameworks", "Frameworks"), |frame, view| {
        viewer.note_opened("Frameworks", Some(&view.period), None)?;
        let summary = &*view.summary;
        let all = summary.frameworks.iter().map(|framework| (framework, Vec::from_iter(summary.results_of(framework))));
        let mut frameworks: Vec<_> = all.collect();
        frameworks.sort_by_key(|(_, results)| results.is_empty());
        Reply::page(&List { frame, view: &view, frameworks })
    })
}

/// What stands behind the result, in a line.
fn basis(result: &ControlResult) -> String {
    let tested = (result.population > 0).then(|| result.counts_in_words());
    let document = result.document.map(|state| match state {
        Documented::Supplied => "Management's document",
        lacking => lacking.label(),
    });
    let words = [result.why.map(|why| why.description()), document].into_iter().flatten().map(String::from);
    let parts: Vec<_> = tested.into_iter().chain(words).collect();
    if parts.is_empty() { "Nothing tested".into() } else { parts.join(" · ") }
}
