//! The portal: server-rendered pages that work without JavaScript, and a small API.
//!
//! [`routes`] lists every address with its rule, and `gate` applies that rule before any handler runs.

mod address;
mod api;
mod assets;
mod body;
mod content;
mod cookies;
mod describe;
mod frame;
mod gate;
mod metrics;
mod monitoring;
mod oidc;
mod pages;
mod proxy;
mod reply;
mod request;
mod routes;
mod shutdown;
mod throttle;

use std::{net::TcpListener, sync::Arc};

use actix_web::{App, HttpRequest, HttpServer, middleware::DefaultHeaders, web};
pub use address::{DEFAULT_LISTEN, PublicUrl};
use chrono::TimeDelta;
pub use oidc::Provider;
pub use proxy::Proxies;
pub use routes::{Route, Rule, routes};

use crate::app::portal::Portal;

pub struct Settings {
    pub public_url: PublicUrl,
    pub provider: Option<Provider>,
    pub proxies: Proxies,
    /// Where to serve metrics, if anywhere.
    pub metrics: Option<TcpListener>,
    /// How long an incomplete run from an SDK waits for more events before it is sealed.
    pub idle_limit: TimeDelta,
    /// Told of each failure whose cause is not shown to the visitor.
    pub complain: fn(&anyhow::Error),
}

/// What all requests share.
struct Site {
    portal: Arc<Portal>,
    settings: Settings,
    limits: throttle::Limits,
    metrics: metrics::Metrics,
}

/// Serves until the process is told to stop.
pub fn serve(portal: Arc<Portal>, mut settings: Settings, listener: TcpListener) -> std::io::Result<()> {
    portal.start_workers(settings.complain);
    let metrics_listener = settings.metrics.take();
    let site =
        Arc::new(Site { portal: portal.clone(), settings, limits: Default::default(), metrics: Default::default() });
    let metrics = metrics_listener.map(|listener| (site.clone(), listener));
    let app = move || {
        let headers = SECURITY_HEADERS.into_iter().fold(DefaultHeaders::new(), DefaultHeaders::add);
        let handler = |route: &'static Route| {
            let site = site.clone();
            move |request: HttpRequest, payload: web::Payload| {
                monitoring::observed(site.clone(), route, request, payload)
            }
        };
        let app = App::new().wrap(headers).default_service(web::to(handler(&routes::NOT_FOUND)));
        routes()
            .iter()
            .fold(app, |app, route| app.route(route.path, web::route().guard(route.method_guard()).to(handler(route))))
    };
    // Each blocking thread may hold a database connection, or the 19 MiB of a password hash.
    let server = HttpServer::new(app).workers(2).worker_max_blocking_threads(12);
    actix_web::rt::System::new().block_on(async {
        if let Some((site, listener)) = metrics {
            actix_web::rt::spawn(metrics::server(site, listener)?);
        }
        let (requested, portal) = (shutdown::requested()?, portal.clone());
        let stopping = async move {
            requested.await;
            portal.wind_down();
            tracing::info!("stopping");
        };
        server.shutdown_signal(stopping).shutdown_timeout(shutdown::GRACE.as_secs()).listen(listener)?.run().await
    })?;
    let finished_work = portal.close(shutdown::GRACE);
    tracing::info!(finished_work, "stopped");
    Ok(())
}

/// A handler that sets one of these keeps its own.
const SECURITY_HEADERS: [(&str, &str); 6] = [
    (
        "Content-Security-Policy",
        "default-src 'none'; style-src 'self'; img-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'",
    ),
    ("X-Content-Type-Options", "nosniff"),
    ("X-Frame-Options", "DENY"),
    // An invitation's secret is in its address.
    ("Referrer-Policy", "same-origin"),
    ("Cross-Origin-Opener-Policy", "same-origin"),
    ("Cache-Control", "no-store"),
];
