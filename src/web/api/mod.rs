//! The addresses that programs use. Errors are `{"error": text}`.

pub mod ledger;
pub mod openapi;
pub mod packs;
mod public;
pub mod records;
pub mod registers;
pub mod sdk;

use std::pin::Pin;

use actix_web::http::StatusCode;
use anyhow::Result;
pub use public::{key, keys, verify};
use serde::{Serialize, de::DeserializeOwned};
use utoipa::ToSchema;

use super::{reply::Reply, request::Request};
use crate::{app::Refused, ledger::Checkpoint};

/// A reply that is ready once a commit is durable. No thread waits for it.
pub type Eventual = Pin<Box<dyn Future<Output = Result<Reply>> + Send>>;

/// The ledger's signed head. Saved as a file, it is a checkpoint for `tickmark verify --since`.
#[derive(Serialize, ToSchema)]
struct Head {
    workspace: String,
    /// How many entries it covers.
    size: u64,
    /// The end of their hash chain.
    head: String,
    /// The root of their tree.
    root: String,
    /// Ed25519 over `ledger:WORKSPACE:SIZE:HEAD:ROOT`, in hex.
    signature: String,
}

impl From<Checkpoint> for Head {
    fn from(Checkpoint { workspace, size, head, root, signature }: Checkpoint) -> Self {
        let (workspace, signature) = (workspace.to_string(), const_hex::encode(signature.0));
        Self { workspace, size, head: head.to_string(), root: root.to_string(), signature }
    }
}

/// What a submission added, with a head that covers it.
#[derive(Serialize, ToSchema)]
struct Stored<T> {
    #[serde(flatten)]
    outcome: T,
    head: Head,
    /// Only with status 422.
    #[serde(skip_serializing_if = "Option::is_none")]
    error: Option<String>,
}

impl<T: Serialize> Stored<T> {
    /// `error` says that a part was refused, though the rest is durable.
    fn reply(outcome: T, head: Checkpoint, error: Option<String>) -> Result<Reply> {
        let status = if error.is_some() { StatusCode::UNPROCESSABLE_ENTITY } else { StatusCode::OK };
        Ok(Reply::json(&Self { outcome, head: head.into(), error })?.with_status(status))
    }
}

#[derive(Serialize, ToSchema)]
struct Failure {
    /// The cause, in words.
    error: String,
}

fn json_body<T: DeserializeOwned>(request: &Request) -> Result<T> {
    let body = request.body.content.unpacked(|content| content.bytes())?;
    Ok(serde_json::from_slice(&body).map_err(|error| Refused(format!("the body is not the expected JSON: {error}")))?)
}

/// A parameter that is given must be a whole number: ignoring it would answer another question.
fn number(request: &Request, name: &str) -> Result<Option<u64>, Refused> {
    let given = request.query.filled(name);
    given.map(|text| text.parse().map_err(|_| Refused(format!("{name} must be a whole number")))).transpose()
}
