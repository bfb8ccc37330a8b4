//! Checkpoints and proofs.

use anyhow::Result;
use serde::Serialize;
use utoipa::ToSchema;

use super::{Head, number};
use crate::{
    app::{Refused, portal::Program},
    digest::Digest,
    web::{pages, reply::Reply, request::Request},
};

/// Read the current signed head
#[utoipa::path(get, path = "/api/head", responses((status = 200, description = "The head", body = Head)))]
pub fn head(_: &Request, program: &Program) -> Result<Reply> {
    Reply::json(&Head::from(program.head()?))
}

#[derive(Serialize, ToSchema)]
struct CheckpointList {
    checkpoints: Vec<Head>,
    /// The `before` of the next page, if there is one.
    next: Option<u64>,
}

/// List the kept checkpoints
#[utoipa::path(get, path = "/api/checkpoints",
    params(("before" = Option<u64>, Query, description = "Only those of a smaller size")),
    responses((status = 200, description = "Newest first, 100 to a page", body = CheckpointList)),
)]
pub fn checkpoints(request: &Request, program: &Program) -> Result<Reply> {
    const PAGE: usize = 100;
    let kept = program.reader(request.portal())?.checkpoints(number(request, "before")?, PAGE as u64 + 1)?;
    let next = (kept.len() > PAGE).then(|| kept[PAGE - 1].0.size);
    let checkpoints = kept.into_iter().take(PAGE).map(|(checkpoint, _)| checkpoint.into()).collect();
    Reply::json(&CheckpointList { checkpoints, next })
}

/// Prove that an entry is in the ledger
#[utoipa::path(get, path = "/api/entries/{seq}/proof", params(("seq" = u64, Path)), responses((
    status = 200,
    description = "`header` and `facts` as they are hashed, the `path` of `{side, hash}` from the leaf up, and the `checkpoint`",
    body = Object,
)))]
pub fn inclusion(request: &Request, program: &Program) -> Result<Reply> {
    pages::entry::download_proof(request, &program.reader(request.portal())?)
}

#[derive(Serialize, ToSchema)]
struct Consistency {
    /// As in RFC 6962 section 2.1.2, with the ledger's hashing.
    path: Vec<String>,
    head: Head,
}

/// Prove that the ledger has only grown since an earlier head
#[utoipa::path(get, path = "/api/consistency",
    params(("from" = u64, Query, description = "The earlier head's size")),
    responses((status = 200, description = "The proof, up to the current head", body = Consistency)),
)]
pub fn consistency(request: &Request, program: &Program) -> Result<Reply> {
    let from = number(request, "from")?.ok_or(Refused("from must be the size of an earlier head".into()))?;
    let (path, head) = program.reader(request.portal())?.prove_growth(from)?;
    Reply::json(&Consistency { path: path.iter().map(Digest::to_string).collect(), head: head.into() })
}
