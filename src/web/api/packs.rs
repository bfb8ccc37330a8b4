//! Requesting and downloading packs.

use actix_web::http::StatusCode;
use anyhow::Result;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::json_body;
use crate::{
    app::portal::{JobState, PackOrder, Program, Requested, StoredPack, Viewer},
    ledger::Content,
    web::{pages, reply::Reply, request::Request},
};

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct PackTerms {
    #[schema(example = "2026-Q3")]
    period: String,
    /// Every agent, if there are none.
    #[serde(default)]
    agents: Vec<String>,
    /// `full`, the default, or `withheld`.
    #[schema(value_type = Option<String>)]
    content: Option<Content>,
}

#[derive(Serialize, ToSchema)]
#[serde(tag = "state", rename_all = "lowercase")]
enum PackState {
    /// `job` is the address to ask again.
    Building {
        job: String,
        percent: u64,
    },
    Done {
        pack: Pack,
    },
    Failed {
        error: String,
    },
}

#[derive(Serialize, ToSchema)]
struct Pack {
    /// The position of its closing entry.
    number: u64,
    period: String,
    agents: Vec<String>,
    #[schema(value_type = String)]
    content: Content,
    as_at: String,
    sha256: String,
    bytes: u64,
    /// The address of its ZIP.
    download: String,
}

/// Request a pack
///
/// Asking again gives the same job or pack, unless there is new evidence or a day has passed.
#[utoipa::path(post, path = "/api/packs", request_body = PackTerms, responses(
    (status = 200, description = "A current pack exists", body = PackState),
    (status = 202, description = "It is being built", body = PackState),
))]
pub fn request_pack(request: &Request, program: &Program) -> Result<Reply> {
    let (reader, PackTerms { period, agents, content }) = (program.reader(request.portal())?, json_body(request)?);
    let order = PackOrder {
        period: reader.period(Some(&period))?,
        agents,
        content: content.unwrap_or(Content::Full),
        reason: None,
    };
    match reader.request_pack(order)? {
        Requested::Issued(pack) => reply(&reader, "", JobState::Done(pack)),
        Requested::Job(id) => reply(&reader, &id, JobState::Waiting),
    }
}

/// See how a pack's build is going
#[utoipa::path(get, path = "/api/pack-jobs/{id}", params(("id" = String, Path)), responses(
    (status = 200, description = "It is done", body = PackState),
    (status = 202, description = "It is being built", body = PackState),
    (status = 409, description = "It could not be built", body = PackState),
))]
pub fn job(request: &Request, program: &Program) -> Result<Reply> {
    let reader = program.reader(request.portal())?;
    let job = reader.job(&request.segment::<String>("id")?)?;
    reply(&reader, &job.id, job.state)
}

/// List the issued packs
#[utoipa::path(get, path = "/api/packs", responses((status = 200, description = "Newest first", body = Vec<Pack>)))]
pub fn list_packs(request: &Request, program: &Program) -> Result<Reply> {
    Reply::json(&program.reader(request.portal())?.packs()?.into_iter().map(Pack::from).collect::<Vec<_>>())
}

/// Download a pack
#[utoipa::path(get, path = "/api/packs/{pack}/zip", params(("pack" = u64, Path)), responses(
    (status = 200, description = "The signed ZIP", content_type = "application/zip"),
))]
pub fn download_pack(request: &Request, program: &Program) -> Result<Reply> {
    pages::packs::zip(request, &program.reader(request.portal())?)
}

fn reply(reader: &Viewer, job: &str, state: JobState) -> Result<Reply> {
    let building =
        |percent| (StatusCode::ACCEPTED, PackState::Building { job: format!("/api/pack-jobs/{job}"), percent });
    let (status, state) = match state {
        JobState::Waiting => building(0),
        JobState::Building { percent } => building(percent),
        JobState::Done(pack) => (StatusCode::OK, PackState::Done { pack: reader.pack(pack)?.into() }),
        JobState::Failed(error) => (StatusCode::CONFLICT, PackState::Failed { error }),
    };
    Ok(Reply::json(&state)?.with_status(status))
}

impl From<StoredPack> for Pack {
    fn from(pack: StoredPack) -> Self {
        Self {
            number: pack.closing,
            period: pack.terms.period.name,
            agents: pack.terms.agents,
            content: pack.terms.content,
            as_at: pack.as_at.to_string(),
            sha256: pack.issued.sha256.to_string(),
            bytes: pack.issued.bytes,
            download: format!("/api/packs/{}/zip", pack.closing),
        }
    }
}
