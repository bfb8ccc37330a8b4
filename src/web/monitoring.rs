//! What an operator's tools see of the server: the two probes, and a log line and a count for each request.

use std::{sync::Arc, time::Instant};

use actix_web::{HttpRequest, HttpResponse, http::StatusCode, web::Payload};
use anyhow::Result;

use super::{
    Route, Site, gate,
    reply::{Reply, TEXT},
    request::Request,
};

/// It asks nothing of the database, since restarting the server would not mend that.
pub fn health(_: &Request) -> Result<Reply> {
    Ok(Reply::new(TEXT, "ok\n"))
}

pub fn readiness(request: &Request) -> Result<Reply> {
    Ok(match request.portal().vitals().inspect_err(request.site.settings.complain) {
        Ok(_) => Reply::new(TEXT, "ready\n"),
        Err(_) => Reply::new(TEXT, "not ready\n").with_status(StatusCode::SERVICE_UNAVAILABLE),
    })
}

/// Only the route's pattern is logged. A path or a query can hold a one-time link, a sign-in code or a search.
pub(super) async fn observed(
    site: Arc<Site>,
    route: &'static Route,
    http: HttpRequest,
    payload: Payload,
) -> HttpResponse {
    let (start, client) = (Instant::now(), site.settings.proxies.client(&http));
    let response = gate::admit(site.clone(), route, http, payload).await;
    let (status, took) = (response.status(), start.elapsed());
    let name = if route.path.is_empty() { "unknown".into() } else { format!("{} {}", route.method, route.path) };
    site.metrics.count(&name, status, took);
    if !(status.is_success() && PROBES.contains(&route.path)) {
        let client = client.map(tracing::field::display);
        tracing::info!(route = name, status = status.as_u16(), ms = took.as_millis() as u64, client, "request");
    }
    response
}

const PROBES: [&str; 2] = ["/healthz", "/readyz"];
