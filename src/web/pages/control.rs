//! One control: its rule, its result, and the records, rows, documents, clocks and responses behind it.

use anyhow::Result;
use askama::Template;

use super::{
    clocks::ClockLine,
    period_view::PeriodView,
    registers::{new_row_link, row_link},
};
use crate::{
    app::{
        NotFound,
        portal::{ListedRecord, RecordPage, Viewer},
    },
    controls::{ControlResult, Documented, Framework, Reason, Status},
    ledger::SeqRanges,
    register::{Register, Version},
    text::{capitalised, shortened},
    web::{
        frame::{Badge, Frame},
        reply::{Reply, link},
        request::Request,
    },
};

#[derive(Template)]
#[template(path = "portal/control.html")]
struct Page<'a> {
    frame: Frame<'a>,
    control: Control<'a>,
    view: &'a PeriodView,
    framework: &'a Framework,
    result: &'a ControlResult,
    document_state: Option<Badge>,
    documents: Vec<&'a Version>,
    nil_attestations: Vec<&'a Version>,
    responses: Vec<&'a Version>,
    clocks: Vec<ClockLine>,
    findings: Vec<Finding>,
    current: usize,
    entries: Vec<EntryLine>,
    first: Option<String>,
    next: Option<String>,
}

/// One set of a control's entries.
struct Finding {
    code: String,
    /// `None` for the set of everything that was tested.
    reason: Option<Reason>,
    is_exception: bool,
    badge: Badge,
    description: String,
    count: u64,
}

/// A record or a row.
struct EntryLine {
    seq: u64,
    href: String,
    title: String,
    about: String,
    when: String,
    badge: Badge,
    /// Each a label and a link.
    remedies: Vec<(&'static str, String)>,
}

#[derive(Clone, Copy)]
struct Control<'a> {
    viewer: &'a Viewer,
    view: &'a PeriodView,
    result: &'a ControlResult,
}

pub fn show(request: &Request, viewer: &Viewer) -> Result<Reply> {
    let id: String = request.segment("control")?;
    PeriodView::show(request, viewer, Frame::new(request, "/frameworks", "Control"), |mut frame, view| {
        let result = view.summary.controls.iter().find(|result| result.id == id).ok_or(NotFound)?;
        let framework =
            view.summary.frameworks.iter().find(|framework| framework.id == result.framework).ok_or(NotFound)?;
        viewer.note_opened(&format!("the control {id}"), Some(&view.period), None)?;
        frame.title = result.title.clone();

        let control = Control { viewer, view: &view, result };
        let (findings, from) = (control.findings(), request.query.parsed("from-entry").unwrap_or(0));
        let current = findings.iter().position(|finding| finding.code == request.query.text("reason")).unwrap_or(0);
        let finding = &findings[current];
        let mut seqs: Vec<_> = control.seqs(finding).skip_while(|seq| *seq < from).take(RecordPage::SIZE + 1).collect();
        let rest = seqs.split_off(seqs.len().min(RecordPage::SIZE)).pop().map(|seq| seq.to_string());
        let period = view.period.name.as_str();
        let page_from =
            |seq: &str| link(&request.path, [("period", period), ("reason", &finding.code), ("from-entry", seq)]);
        let (first, next) = ((from > 0).then(|| page_from("")), rest.map(|seq| page_from(&seq)));

        let documents = control.versions(&result.documents);
        let clock = |clock: &crate::controls::Clock| ClockLine::new("", clock, viewer, row_link(clock.entry, period));
        let tone = |state| if state == Documented::Supplied { "good" } else { "caution" };
        Reply::page(&Page {
            entries: control.entries(&seqs, finding, &frame)?,
            frame,
            control,
            view: &view,
            framework,
            result,
            document_state: result.document.map(|state| Badge::new(tone(state), state.label())),
            nil_attestations: documents.iter().copied().filter(|document| document.row.has("type", "nil")).collect(),
            documents,
            responses: control.versions(&result.responses),
            clocks: result.clocks.iter().map(clock).collect(),
            findings,
            current,
            first,
            next,
        })
    })
}

pub fn citation(result: &ControlResult) -> String {
    capitalised(result.citation.as_deref().unwrap_or("not in the edition in force"))
}

/// The form for a document that is tied to this control, and is about `subject` if that is not empty.
pub fn document_link(result: &ControlResult, view: &PeriodView, subject: &str) -> String {
    new_row_link(Register::Document, [("period", &*view.period.name), ("controls", &result.id), ("subject", subject)])
}

impl<'a> Control<'a> {
    fn findings(&self) -> Vec<Finding> {
        let mut findings = Vec::new();
        for (lists, is_exception) in [(&self.result.exceptions, true), (&self.result.open_items, false)] {
            findings.extend(lists.iter().map(|(reason, listed)| Finding {
                code: if is_exception { reason.to_string() } else { format!("open-{reason}") },
                reason: Some(*reason),
                is_exception,
                badge: if is_exception { Badge::new("bad", "Exception") } else { Badge::new("caution", "Open") },
                description: reason.description(),
                count: listed.count,
            }));
        }
        findings.push(Finding {
            code: "all".into(),
            reason: None,
            is_exception: false,
            badge: Badge::new("plain", "Tested"),
            description: "Everything that the rules tested".into(),
            count: self.result.population,
        });
        findings
    }

    fn seqs(&self, finding: &Finding) -> Box<dyn Iterator<Item = u64> + 'a> {
        let lists = if finding.is_exception { &self.result.exceptions } else { &self.result.open_items };
        match finding.reason {
            Some(reason) => Box::new(lists[&reason].entries.iter()),
            None => Box::new(self.result.tested.iter()),
        }
    }

    fn version(&self, seq: u64) -> Option<&'a Version> {
        self.view.summary.book.history_with(seq)?.iter().find(|version| version.seq == seq)
    }

    fn versions(&self, seqs: &SeqRanges) -> Vec<&'a Version> {
        seqs.iter().filter_map(|seq| self.version(seq)).collect()
    }

    fn entries(&self, seqs: &[u64], finding: &Finding, frame: &Frame<'_>) -> Result<Vec<EntryLine>> {
        let records = self.viewer.records_at(seqs)?;
        let line = |seq: &u64| {
            let mut line = match records.iter().find(|listed| listed.record.header.seq == *seq) {
                Some(listed) => self.record_line(listed, finding.reason, frame),
                None => self.row_line(self.version(*seq)?, finding.reason),
            };
            line.remedies.extend(finding.is_exception.then(|| ("Respond", self.response_link(&seq.to_string()))));
            line.remedies.retain(|_| frame.may_contribute());
            Some(line)
        };
        Ok(seqs.iter().filter_map(line).collect())
    }

    fn record_line(&self, listed: &ListedRecord, reason: Option<Reason>, frame: &Frame<'_>) -> EntryLine {
        let (header, facts, period) = (&listed.record.header, &listed.record.entry.facts, &*self.view.period.name);
        let agent = facts.agent.as_deref().unwrap_or_default();
        let system = self.view.summary.book.history(Register::System, &[agent.into()]).last();
        let remedy = reason.and_then(|reason| match (reason, system) {
            (Reason::UnregisteredAgent | Reason::NotAssessedFirst | Reason::Lacks(_), Some(system)) => {
                Some(("Open the registration", row_link(system.seq, period)))
            }
            (Reason::UnregisteredAgent | Reason::NotAssessedFirst, None) => {
                Some(("Register the agent", new_row_link(Register::System, [("period", period), ("agent", agent)])))
            }
            (Reason::NoProvider, _) => {
                let providers = || self.view.summary.rows(Register::Provider);
                let models = facts.run()?.models.iter().map(|model| model.id.as_str());
                let unlisted = models.filter(|model| !providers().any(|provider| provider.row.has("models", model)));
                let models = Vec::from_iter(unlisted.take(20)).join("; ");
                Some(("Add the provider", new_row_link(Register::Provider, [("period", period), ("models", &models)])))
            }
            _ if reason.is_signal() || reason == Reason::UnapprovedModel => {
                Some(("Decide", self.view.link("/signals", "kind", &reason.to_string())))
            }
            _ => None,
        });
        EntryLine {
            seq: header.seq,
            href: format!("/runs/{}", header.seq),
            title: facts.display_id().map_or_else(|| format!("Entry {}", header.seq), |id| shortened(id, 48)),
            about: format!(
                "{} from {}",
                capitalised(facts.noun()),
                shortened(facts.agent.as_deref().unwrap_or("no agent"), 48)
            ),
            when: frame.time(&header.at),
            badge: Badge::verdict(listed.verdict),
            remedies: remedy.into_iter().collect(),
        }
    }

    fn row_line(&self, version: &Version, reason: Option<Reason>) -> EntryLine {
        let (Version { seq, row, .. }, calendar) = (version, self.viewer.genesis().calendar);

        let remedy = (reason == Some(Reason::NoDocument))
            .then(|| ("Add the document", document_link(self.result, self.view, &row.key().concat())));
        EntryLine {
            seq: *seq,
            href: self.row_link(version),
            title: shortened(&row.title(calendar), 80),
            about: shortened(row.text("title").or(row.text("provider")).unwrap_or_default(), 120),
            when: row.dated().map(|when| when.local(calendar)).unwrap_or_default(),
            badge: Badge::new("plain", capitalised(row.register.schema().noun)),
            remedies: remedy.into_iter().collect(),
        }
    }

    fn row_link(&self, version: &Version) -> String {
        row_link(version.seq, &self.view.period.name)
    }

    /// A cell for people, or nothing if it is blank.
    fn cell(&self, version: &Version, name: &str) -> String {
        let field = version.row.register.field(name);
        field.map(|field| version.row.shown(field, self.viewer.genesis().calendar)).unwrap_or_default()
    }

    /// The form for a response to one entry, or to the whole control if `entry` is empty.
    fn response_link(&self, entry: &str) -> String {
        let (period, today) = (&self.view.period, self.viewer.genesis().calendar.day_of(self.viewer.now()));
        let day = today.min(period.last_day).to_string();
        let filled = [("period", &*period.name), ("control", &self.result.id), ("on", &day), ("entry", entry)];
        new_row_link(Register::Response, filled)
    }
}
