//! The addresses that Runback's SDKs call.

use actix_web::http::StatusCode;
use anyhow::Result;
use serde::Serialize;
use utoipa::ToSchema;

use super::{Eventual, Failure, Stored};
use crate::{
    app::{
        Ingested,
        portal::{Program, Submitted, Submitter},
    },
    web::{reply::Reply, request::Request},
};

#[derive(Serialize, ToSchema)]
struct Events {
    ok: bool,
    #[serde(flatten)]
    outcome: Ingested,
}

/// Send a run's events, as Runback's SDKs do
///
/// The body is `{"events": [...]}`. Each event needs `run_id`, `span_id` and `seq`. A run is signed and sealed when
/// it is complete, or has been idle for a while.
#[utoipa::path(post, path = "/api/ingest", request_body(content = Object), responses(
    (status = 200, description = "Every event is durable. The head covers the runs that are sealed", body = Stored<Events>),
    (status = 422, description = "Some events were refused. The others are durable", body = Stored<Events>),
))]
pub fn ingest(request: &Request, submitter: &Submitter) -> Result<Eventual> {
    let idle = request.site.settings.idle_limit;
    let ticket =
        (request.body.content).unpacked(|content| submitter.submit_events((content.size, || content.bytes()), idle))?;
    Ok(Box::pin(async {
        let Submitted { outcome, head } = ticket.redeem().await?;
        let error = outcome.problems.first().map(|cause| format!("{cause}. The other events were kept"));
        Stored::reply(Events { ok: error.is_none(), outcome }, head, error)
    }))
}

/// Ask for a policy decision, which is never given
///
/// On a server error the SDK applies its own fail mode. A 404 would make it block every tool call, and an `allow`
/// would overrule an agent that is set to fail closed.
#[utoipa::path(post, path = "/api/policies/decide", responses((status = 501, description = "Always", body = Failure)))]
pub fn decide(_: &Request, _: &Program) -> Result<Reply> {
    let error = "Tickmark is not a policy engine. It records what agents did, and decides nothing".into();
    Ok(Reply::json(&Failure { error })?.with_status(StatusCode::NOT_IMPLEMENTED))
}
