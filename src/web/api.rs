//! The addresses that programs use. Errors are `{"error": text}`.

use actix_web::http::StatusCode;
use anyhow::Result;
use serde_json::json;

use super::{
    pages::{upload, verify},
    reply::{Rejection, Reply},
    request::Request,
};
use crate::{
    app::{NotFound, Workspace},
    canonical::{Cause, Json},
    input,
    record::{Detail, Record},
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

/// Answers as Runback's own endpoint does, so that its clients work unchanged. A receipt gets the CLAS shape.
pub fn verify(request: &Request) -> Result<Reply> {
    let bad = |message: String| Rejection::new(StatusCode::BAD_REQUEST, message);
    let text =
        input::read_text(&request.body.files.first().ok_or(NotFound)?.path).map_err(|_| bad("Invalid JSON".into()))?;
    let json = Json::parse(text.as_bytes()).map_err(|error| match error.cause {
        Cause::TooDeep => bad(format!("Invalid JSON: {}", error.cause)),
        _ => bad("Invalid JSON".into()),
    })?;
    let record = Record::read(&json).map_err(|_| bad("Not a Runback audit record".into()))?;
    match record.check(&verify::server_trust(request)?).detail {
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

/// A record that fails its checks is still kept, so only what could not be read makes this an error.
pub fn submit(request: &Request, workspace: &Workspace) -> Result<Reply> {
    let report = upload::import_files(request, workspace)?;
    let mut answer = json!(report);
    if report.counts.unreadable > 0 {
        answer["error"] = json!("Part of the request could not be read. The rest was kept");
        return Ok(Reply::json(&answer)?.with_status(StatusCode::UNPROCESSABLE_ENTITY));
    }
    Reply::json(&answer)
}
