//! The addresses that need no token.

use actix_web::http::StatusCode;
use anyhow::Result;
use serde_json::json;

use crate::{
    app::NotFound,
    canonical::{Cause, Json},
    input,
    record::{Detail, Record},
    web::{
        reply::{Rejection, Reply},
        request::Request,
    },
};

/// Workspaces are not named here, since anyone may ask.
pub fn keys(request: &Request) -> Result<Reply> {
    let workspaces = request.portal().directory()?;
    let keys = workspaces
        .iter()
        .map(|known| json!({"workspace": known.id, "fingerprint": known.key.fingerprint(), "pem": known.key.pem()}));
    Reply::json(&json!({"keys": keys.collect::<Vec<_>>()}))
}

pub fn key(request: &Request) -> Result<Reply> {
    let id: String = request.segment("workspace")?;
    let workspace =
        request.portal().directory()?.into_iter().find(|known| known.id.to_string() == id).ok_or(NotFound)?;
    Ok(Reply::new("application/x-pem-file", workspace.key.pem()).saved_as("workspace.pub", "pem"))
}

/// Check one record, and keep nothing
///
/// Answers as Runback's own endpoint does, so that its clients work unchanged. A receipt gets the CLAS shape.
#[utoipa::path(post, path = "/api/audit/verify", request_body(content = Object), responses(
    (status = 200, description = "Any verdict", body = Object),
))]
pub fn verify(request: &Request) -> Result<Reply> {
    let bad = |message: String| Rejection::new(StatusCode::BAD_REQUEST, message);
    let text =
        input::read_text(&request.body.files.first().ok_or(NotFound)?.path).map_err(|_| bad("Invalid JSON".into()))?;
    let json = Json::parse(text.as_bytes()).map_err(|error| match error.cause {
        Cause::TooDeep => bad(format!("Invalid JSON: {}", error.cause)),
        _ => bad("Invalid JSON".into()),
    })?;
    let record = Record::read(&json).map_err(|_| bad("Not a Runback audit record".into()))?;
    match record.check(&record.trust_alone(&request.portal().public_trust()?)).detail {
        Detail::Receipt(receipt) => Reply::json(&receipt),
        Detail::Run(run) => Reply::json(&json!({
            "valid": run.valid,
            "verdict": run.verdict,
            "integrity": run.integrity,
            "checks": {
                "schema": run.checks.schema,
                "consistent": run.checks.consistent,
                "chain": run.checks.chain,
                "digest": run.checks.digest,
                "cassette": run.checks.cassette,
                "signature": run.checks.signature,
            },
            "consistencyFailures": run.consistency_failures,
        })),
    }
}
