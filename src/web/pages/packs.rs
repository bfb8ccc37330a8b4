//! Asking for a pack, watching it build, and downloading it.

use anyhow::Result;
use askama::Template;

use crate::{
    app::{
        NotFound,
        portal::{Job, JobState, PackOrder, Requested, StoredPack, Viewer},
    },
    digest::Digest,
    ledger::Content,
    text::capitalised,
    web::{
        describe,
        frame::{Choice, Frame},
        reply::{Reply, link},
        request::Request,
    },
};

pub struct PackRow {
    pub pack: StoredPack,
    pub period: String,
    pub scope: String,
    pub size: String,
    pub is_interim: bool,
}

impl PackRow {
    pub fn new(pack: StoredPack) -> Self {
        let (terms, bytes) = (&pack.terms, pack.issued.bytes as f64);
        let (unit, scale) =
            [("GB", 1e9), ("MB", 1e6)].into_iter().find(|(_, scale)| bytes >= *scale).unwrap_or(("kB", 1e3));
        Self {
            period: describe::period(&terms.period),
            scope: format!(
                "{}, {}",
                if terms.agents.is_empty() { "All agents".into() } else { describe::agents(&terms.agents) },
                describe::content(terms.content)
            ),
            size: format!("{:.1} {unit}", bytes / scale),
            is_interim: pack.as_at < terms.period.end,
            pack,
        }
    }
}

#[derive(Template)]
#[template(path = "portal/packs.html")]
struct List<'a> {
    frame: Frame<'a>,
    packs: Vec<PackRow>,
}

#[derive(Template)]
#[template(path = "portal/pack.html")]
struct Page<'a> {
    frame: Frame<'a>,
    viewer: &'a Viewer,
    row: PackRow,
    file_name: String,
    is_downloading: bool,
    /// The fingerprint of the key that signed it, if that has since been retired.
    retired_signer: Option<Digest>,
    /// The closing entries of the pack that it replaces, and of the one that replaces it.
    earlier: Option<u64>,
    later: Option<u64>,
}

#[derive(Template)]
#[template(path = "portal/job.html")]
struct Progress<'a> {
    frame: Frame<'a>,
    period: String,
    back: String,
    percent: Option<u64>,
    failure: Option<String>,
}

pub fn request(request: &Request, viewer: &Viewer) -> Result<Reply> {
    let form = request.form();
    let content = match form.filled("content") {
        Some("full") => Content::Full,
        None if viewer.sees_content() => Content::Full,
        _ => Content::Withheld,
    };
    let (period, reason) = (viewer.period(form.filled("period"))?, form.filled("reason").map(String::from));
    let order = PackOrder { period, agents: chosen_agents(request, viewer)?, content, reason };
    Ok(Reply::redirect(&match viewer.request_pack(order)? {
        Requested::Issued(pack) => ready(pack),
        Requested::Job(id) => format!("/evidence/jobs/{id}"),
    }))
}

/// An agent that is not on offer is an error: leaving it out could turn a choice of one into a choice of all.
pub fn chosen_agents(request: &Request, viewer: &Viewer) -> Result<Vec<String>> {
    let offered = Choice::agents(viewer, |_, _| false)?;
    let name =
        |value| offered.iter().find(|choice| choice.value == value).map(|choice| choice.label.clone()).ok_or(NotFound);
    Ok(request.form().all("agent").map(name).collect::<Result<_, _>>()?)
}

pub fn job(request: &Request, viewer: &Viewer) -> Result<Reply> {
    let Job { order, state, .. } = viewer.job(&request.segment::<String>("id")?)?;
    let (percent, failure) = match state {
        JobState::Done(pack) => return Ok(Reply::redirect(&ready(pack))),
        JobState::Waiting => (None, None),
        JobState::Building { percent } => (Some(percent), None),
        JobState::Failed(cause) => (None, Some(capitalised(&cause))),
    };
    let (is_working, period) = (failure.is_none(), describe::period(&order.period));
    let frame =
        Frame::new(request, "/evidence", if is_working { "Building the pack" } else { "The pack could not be built" });
    let back = link("/evidence", [("period", order.period.name.as_str())]);
    Ok(Reply::page(&Progress { frame, period, back, percent, failure })?.refreshing_if(is_working))
}

pub fn list(request: &Request, viewer: &Viewer) -> Result<Reply> {
    viewer.note_opened("Packs", None, None)?;
    let packs = viewer.packs()?.into_iter().map(PackRow::new).collect();
    Reply::page(&List { frame: Frame::new(request, "/packs", "Packs"), packs })
}

pub fn show(request: &Request, viewer: &Viewer) -> Result<Reply> {
    let pack = viewer.pack(request.segment("pack")?)?;
    viewer.note_opened("pack", None, Some(pack.closing))?;
    let (closing, file_name, is_downloading) =
        (pack.closing, file_stem(&pack), request.query.filled("download").is_some());
    let (packs, signers) = (viewer.packs()?, viewer.signers()?);
    let replaced = |pack: &StoredPack| pack.terms.supersedes.as_ref().map(|earlier| earlier.sha256);
    let earlier = packs.iter().find(|other| replaced(&pack) == Some(other.issued.sha256)).map(|other| other.closing);
    let later = packs.iter().find(|other| replaced(other) == Some(pack.issued.sha256)).map(|other| other.closing);
    let signer = signers.at_size(closing + 1);
    let retired_signer = (signer != signers.current()).then(|| signer.fingerprint());
    let row = PackRow::new(pack);
    let frame = Frame::new(request, "/packs", format!("Evidence pack for {}", row.period));
    let page = Reply::page(&Page { frame, viewer, row, file_name, is_downloading, retired_signer, earlier, later })?;
    Ok(if is_downloading { page.with_header("Refresh", format!("1; url=/packs/{closing}/zip")) } else { page })
}

pub fn zip(request: &Request, viewer: &Viewer) -> Result<Reply> {
    let (pack, file) = viewer.download_zip(request.segment("pack")?)?;
    Ok(Reply::file("application/zip", file).saved_as(&file_stem(&pack), "zip"))
}

pub fn pdf(request: &Request, viewer: &Viewer) -> Result<Reply> {
    let (pack, report) = viewer.download_report(request.segment("pack")?)?;
    Ok(Reply::new("application/pdf", report).saved_as(&file_stem(&pack), "pdf"))
}

fn ready(pack: u64) -> String {
    format!("/packs/{pack}?download=1")
}

pub fn file_stem(pack: &StoredPack) -> String {
    format!("evidence-{}-{}", pack.terms.period.name.replace("..", "_"), pack.closing)
}
