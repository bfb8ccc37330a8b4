//! Prometheus metrics. They have a listener of their own, so the portal's proxy cannot publish them by mistake.

use std::{net::TcpListener, sync::Arc, time::Duration};

use actix_web::{App, HttpResponse, HttpServer, dev::Server, http::StatusCode, web};
use prometheus_client::{
    encoding::text::encode,
    metrics::{
        counter::Counter,
        family::Family,
        gauge::Gauge,
        histogram::{Histogram, exponential_buckets},
    },
    registry::Registry,
};

use super::Site;
use crate::app::portal::Portal;

pub struct Metrics {
    requests: Family<Labels<2>, Counter>,
    durations: Family<Labels<1>, Histogram, fn() -> Histogram>,
}

type Labels<const N: usize> = [(&'static str, String); N];

impl Metrics {
    /// `route` comes from the table of routes, so a stranger cannot make new series.
    pub fn count(&self, route: &str, status: StatusCode, took: Duration) {
        self.requests.get_or_create(&[("route", route.into()), ("status", status.as_str().into())]).inc();
        self.durations.get_or_create(&[("route", route.into())]).observe(took.as_secs_f64());
    }

    /// The gauges are read afresh, since other nodes and the command line change the store too.
    fn render(&self, portal: &Portal) -> Result<String, std::fmt::Error> {
        let mut registry = Registry::with_prefix("tickmark");
        registry.register("http_requests", "Requests answered", self.requests.clone());
        registry.register("http_request_duration_seconds", "Time until the answer began", self.durations.clone());

        let (vitals, ready) = (portal.vitals(), <Gauge>::default());
        ready.set(vitals.is_ok().into());
        registry.register("ready", "Whether the database and the file store answer", ready);
        let [intact, entries, waiting] = [(); 3].map(|()| Family::<Labels<1>, Gauge>::default());
        for vitals in vitals.unwrap_or_default() {
            let labels = [("workspace", vitals.workspace.to_string())];
            intact.get_or_create(&labels).set(vitals.entries.is_some().into());
            waiting.get_or_create(&labels).set(vitals.packs_waiting as i64);
            if let Some(size) = vitals.entries {
                entries.get_or_create(&labels).set(size as i64);
            }
        }
        registry.register("head_intact", "Whether the signed head holds, so that appends can go on", intact);
        registry.register("ledger_entries", "Entries under the signed head", entries);
        registry.register("packs_waiting", "Packs that are queued or being built", waiting);

        let mut text = String::new();
        encode(&mut text, &registry).map(|()| text)
    }
}

impl Default for Metrics {
    fn default() -> Self {
        // From a millisecond to a minute.
        let histogram = || Histogram::new(exponential_buckets(0.001, 3.0, 11));
        Self { requests: Family::default(), durations: Family::new_with_constructor(histogram) }
    }
}

pub(super) fn server(site: Arc<Site>, listener: TcpListener) -> std::io::Result<Server> {
    let app = move || App::new().app_data(web::Data::from(site.clone())).route("/metrics", web::get().to(scrape));
    Ok(HttpServer::new(app).workers(1).worker_max_blocking_threads(2).disable_signals().listen(listener)?.run())
}

async fn scrape(site: web::Data<Site>) -> HttpResponse {
    match web::block(move || site.metrics.render(&site.portal)).await {
        Ok(Ok(text)) => HttpResponse::Ok().content_type(OPEN_METRICS).body(text),
        _ => HttpResponse::InternalServerError().finish(),
    }
}

const OPEN_METRICS: &str = "application/openmetrics-text; version=1.0.0; charset=utf-8";
