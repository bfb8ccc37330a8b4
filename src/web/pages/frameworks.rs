//! `/frameworks`: each regulation's controls, and the entries behind each result.

use anyhow::Result;
use askama::Template;

use super::{period_view::PeriodView, runs::RecordRow};
use crate::{
    app::{
        NotFound,
        portal::{RecordPage, Viewer},
    },
    controls::{ControlResult, Framework},
    text::capitalised,
    web::{
        frame::{Badge, Frame},
        reply::{Reply, link},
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

#[derive(Template)]
#[template(path = "portal/control.html")]
struct Page<'a> {
    frame: Frame<'a>,
    view: &'a PeriodView,
    framework: &'a Framework,
    result: &'a ControlResult,
    lists: Vec<EntryList>,
    records: Vec<RecordRow>,
    first: Option<String>,
    next: Option<String>,
}

/// One set of a control's entries.
struct EntryList {
    badge: Badge,
    description: String,
    count: u64,
    href: String,
    is_current: bool,
}

pub fn list(request: &Request, viewer: &Viewer) -> Result<Reply> {
    PeriodView::show(request, viewer, Frame::new(request, "/frameworks", "Frameworks"), |frame, view| {
        viewer.note_opened("Frameworks", Some(&view.period), None)?;
        let results = |framework: &Framework| {
            view.summary.controls.iter().filter(|result| result.framework == framework.id).collect()
        };
        let frameworks = view.summary.frameworks.iter().map(|framework| (framework, results(framework))).collect();
        Reply::page(&List { frame, view: &view, frameworks })
    })
}

pub fn control(request: &Request, viewer: &Viewer) -> Result<Reply> {
    let id: String = request.segment("control")?;
    PeriodView::show(request, viewer, Frame::new(request, "/frameworks", "Control"), |mut frame, view| {
        let result = view.summary.controls.iter().find(|result| result.id == id).ok_or(NotFound)?;
        let framework =
            view.summary.frameworks.iter().find(|framework| framework.id == result.framework).ok_or(NotFound)?;
        viewer.note_opened(&format!("the control {id}"), Some(&view.period), None)?;
        frame.title = result.title.clone();

        type Seqs<'s> = Box<dyn Iterator<Item = u64> + 's>;
        let exceptions = result
            .exceptions
            .iter()
            .map(|(reason, listed)| (reason.to_string(), Badge::new("bad", "Exception"), reason, listed));
        let open = result
            .open_items
            .iter()
            .map(|(reason, listed)| (format!("open-{reason}"), Badge::new("caution", "Open"), reason, listed));
        let mut sets: Vec<_> = (exceptions.chain(open))
            .map(|(code, badge, reason, listed)| {
                (code, badge, reason.description(), listed.count, Box::new(listed.entries.iter()) as Seqs<'_>)
            })
            .collect();
        let everything: Seqs<'_> = Box::new(result.tested.iter());
        sets.push((
            "all".into(),
            Badge::new("plain", "Tested"),
            "Everything that the rules tested".into(),
            result.population,
            everything,
        ));

        let current = sets.iter().position(|(code, ..)| code == request.query.text("reason")).unwrap_or(0);
        let from = request.query.parsed("from-entry").unwrap_or(0);
        let (mut lists, mut seqs, mut next) = (Vec::new(), Vec::new(), None);
        for (index, (code, badge, description, count, entries)) in sets.into_iter().enumerate() {
            if index == current {
                seqs = entries.skip_while(|seq| *seq < from).take(RecordPage::SIZE + 1).collect();
                let rest = seqs.split_off(seqs.len().min(RecordPage::SIZE)).pop().map(|seq| seq.to_string());
                next = rest.map(|seq| {
                    link(&request.path, [("period", &*view.period.name), ("reason", &code), ("from-entry", &seq)])
                });
            }
            lists.push(EntryList {
                badge,
                description,
                count,
                href: view.control_link(&id, &code),
                is_current: index == current,
            });
        }
        let records = viewer.records_at(&seqs)?.into_iter().map(RecordRow::new).collect();
        let first = (from > 0).then(|| lists[current].href.clone());
        Reply::page(&Page { frame, view: &view, framework, result, lists, records, first, next })
    })
}

fn citation(result: &ControlResult) -> String {
    capitalised(result.citation.as_deref().unwrap_or("not in the edition in force"))
}

fn has_readiness(results: &[&ControlResult]) -> bool {
    results.iter().any(|result| result.readiness)
}
