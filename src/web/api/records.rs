//! Submitting, finding and downloading records.

use std::future::ready;

use anyhow::Result;
use serde::Serialize;
use utoipa::ToSchema;

use super::{Eventual, Stored};
use crate::{
    app::{
        ImportReport, Refused,
        portal::{Cursor, ListedRecord, Program, RecordQuery, Submitted, Submitter},
    },
    input,
    web::{
        content::Held,
        reply::{JSON, Reply},
        request::Request,
    },
};

/// Submit records and receipts
///
/// The body is one record, JSON Lines, an array or a ZIP, and may be gzipped. A record that fails its checks is kept
/// as an exception. Sending the same records again adds nothing.
#[utoipa::path(post, path = "/api/records", request_body(content = Object), responses(
    (status = 200, description = "Every record is durable, and the head covers it", body = Stored<ImportReport>),
    (status = 422, description = "Part was unreadable. The rest is durable", body = Stored<ImportReport>),
))]
pub fn submit(request: &Request, submitter: &Submitter) -> Result<Eventual> {
    request.body.content.unpacked(|content| match &content.held {
        Held::InMemory(text) if !input::is_zip(text) => {
            let ticket = submitter.submit_records(text)?;
            Ok(Box::pin(async { reply(ticket.redeem().await?) }) as Eventual)
        }
        _ => {
            let imported = submitter.import(|sink| input::read_stream("request", content.reader()?, sink))?;
            Ok(Box::pin(ready(reply(imported))))
        }
    })
}

/// A record that fails its checks is still kept, so only what could not be read makes this an error.
fn reply(Submitted { outcome: report, head }: Submitted<ImportReport>) -> Result<Reply> {
    let error = (report.counts.unreadable > 0)
        .then(|| "Part of the request could not be read, as `problems` says. The rest was kept".to_owned());
    Stored::reply(report, head, error)
}

#[derive(Serialize, ToSchema)]
struct RecordList {
    records: Vec<RecordSummary>,
    /// The `after` of the next page, if there is one.
    next: Option<String>,
}

#[derive(Serialize, ToSchema)]
struct RecordSummary {
    /// Its position in the ledger.
    seq: u64,
    id: Option<String>,
    agent: Option<String>,
    /// The time that decides its period.
    at: String,
    /// `valid`, `unverified` or `invalid`.
    verdict: String,
}

/// Find records
///
/// Newest first, 50 to a page. Each version of a run is listed.
#[utoipa::path(get, path = "/api/records", responses((status = 200, description = "One page", body = RecordList)), params(
    ("id" = Option<String>, Query, description = "What the run's or receipt's id starts with"),
    ("period" = Option<String>, Query, description = "Such as 2026-Q3"),
    ("after" = Option<String>, Query, description = "The `next` of the page before"),
))]
pub fn find(request: &Request, program: &Program) -> Result<Reply> {
    let (reader, query) = (program.reader(request.portal())?, &request.query);
    let cursor = |text: &str| {
        let (at, seq) = text.split_once('_')?;
        Some(Cursor { at_micros: at.parse().ok()?, seq: seq.parse().ok()? })
    };
    let after = query.filled("after").map(|text| cursor(text).ok_or(Refused("after must be a page's next".into())));
    let page = reader.search(RecordQuery {
        period: query.filled("period").map(|name| reader.period(Some(name))).transpose()?,
        id: query.filled("id").map(String::from),
        after: after.transpose()?,
        ..RecordQuery::default()
    })?;
    let summary = |ListedRecord { record, verdict, .. }| RecordSummary {
        seq: record.header.seq,
        id: record.entry.facts.display_id().map(String::from),
        agent: record.entry.facts.agent.clone(),
        at: record.header.at.to_string(),
        verdict: verdict.to_string().to_lowercase(),
    };
    let next = page.next.map(|Cursor { at_micros, seq }| format!("{at_micros}_{seq}"));
    Reply::json(&RecordList { records: page.records.into_iter().map(summary).collect(), next })
}

/// Download a record
#[utoipa::path(get, path = "/api/records/{seq}", params(("seq" = u64, Path)), responses(
    (status = 200, description = "The record, exactly as it was sealed", body = Object),
))]
pub fn download(request: &Request, program: &Program) -> Result<Reply> {
    let (_, text) = program.reader(request.portal())?.download_record(request.segment("seq")?)?;
    Ok(Reply::new(JSON, text))
}
