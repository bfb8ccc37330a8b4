//! What a visitor is told when a request fails.

use actix_web::http::StatusCode;
use anyhow::{Error, Result};
use askama::Template;
use serde_json::json;

use crate::{
    app::{
        NotFound, Refused,
        portal::{Busy, TokenRefused},
    },
    keys::{KeyError, TrustFileError},
    ledger::audit::Fault,
    period::PeriodError,
    register::Mistakes,
    text::capitalised,
    web::{
        frame::Frame,
        reply::{Rejection, Reply, TEXT},
        request::Request,
    },
};

#[derive(Template)]
#[template(path = "portal/problem.html")]
struct Page<'a> {
    frame: Frame<'a>,
    message: String,
}

pub fn reply(request: &Request, error: &Error) -> Reply {
    let (status, title, message) = match (refusal(error), error.downcast_ref::<Fault>()) {
        _ if error.is::<NotFound>() => (
            StatusCode::NOT_FOUND,
            "Not found",
            "There is nothing at this address, or it is outside your access".into(),
        ),
        (Some((status, message)), _) => (status, "That did not work", message),
        (None, Some(fault)) if request.viewer.is_some() || request.is_from_program => {
            let message = format!("Nothing was shown or signed on top of it. The check that failed: {fault}");
            (StatusCode::INTERNAL_SERVER_ERROR, "The ledger failed a check", message)
        }
        _ => (
            StatusCode::INTERNAL_SERVER_ERROR,
            "Something went wrong",
            "The server could not finish this. Its log has the cause".into(),
        ),
    };
    if status == StatusCode::INTERNAL_SERVER_ERROR {
        (request.site.settings.complain)(error);
    }
    let rendered = match request.path.starts_with("/api/") {
        true => Reply::json(&json!({"error": message})),
        false => Reply::page(&Page { frame: Frame::new(request, "", title), message: capitalised(&message) }),
    };
    with_retry_after(rendered.unwrap_or_else(|_| Reply::new(TEXT, title)).with_status(status), error)
}

/// Shows a form again with what was wrong with it, unless the error is not the visitor's to mend.
pub fn show_again(error: Error, render: impl FnOnce(&str) -> Result<Reply>) -> Result<Reply> {
    match refusal(&error) {
        Some((status, message)) => Ok(with_retry_after(render(&message)?.with_status(status), &error)),
        None => Err(error),
    }
}

fn refusal(error: &Error) -> Option<(StatusCode, String)> {
    let is_bad_input = error.is::<Refused>()
        || error.is::<Mistakes>()
        || error.is::<PeriodError>()
        || error.is::<KeyError>()
        || error.is::<TrustFileError>();
    let status = error.downcast_ref::<Rejection>().map(|rejection| rejection.status);
    let status = status.or(error.is::<TokenRefused>().then_some(StatusCode::UNAUTHORIZED));
    let status = status.or(error.is::<Busy>().then_some(StatusCode::SERVICE_UNAVAILABLE));
    status.or(is_bad_input.then_some(StatusCode::BAD_REQUEST)).map(|status| (status, error.to_string()))
}

fn with_retry_after(reply: Reply, error: &Error) -> Reply {
    match error.downcast_ref::<Rejection>().and_then(|rejection| rejection.retry_after) {
        Some(seconds) => reply.with_header("Retry-After", seconds.to_string()),
        None if error.is::<Busy>() => reply.with_header("Retry-After", "1"),
        None if error.is::<TokenRefused>() => reply.with_header("WWW-Authenticate", "Bearer"),
        None => reply,
    }
}
