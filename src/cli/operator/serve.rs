//! `serve`, and `invite`, which lets people in.

use std::net::TcpListener;

use anyhow::{Context, Result, anyhow, ensure};
use chrono::{NaiveDate, TimeDelta};

use super::{
    logging::{self, LogLevel},
    pack::ContentArg,
    variable,
};
use crate::{
    app::{Access, Deployment, Email, Grant, GrantRequest, Workspace, portal::Portal},
    cli::{Exit, complain, output::Out},
    ledger::Content,
    web::{self, DEFAULT_LISTEN, Provider, Proxies, PublicUrl, Settings},
};

#[derive(clap::Args)]
pub struct ServeArgs {
    /// The address and port. For other machines, put it behind an HTTPS proxy and set TICKMARK_PUBLIC_URL
    #[arg(long, value_name = "ADDR", default_value = DEFAULT_LISTEN)]
    listen: String,
    /// Believe X-Forwarded-For from these addresses or networks, or from loopback if none is given
    #[arg(long, value_name = "NETWORKS", num_args = 0..=1, default_missing_value = "127.0.0.1,::1")]
    behind_proxy: Option<Proxies>,
    /// Serve Prometheus metrics at /metrics on this second address. They need no sign-in, so keep it private
    #[arg(long, value_name = "ADDR")]
    metrics_listen: Option<String>,
    /// What to log, as JSON lines on standard error: warnings and failures, or also each request and pack
    #[arg(long, value_enum, default_value = "info")]
    log: LogLevel,
    /// How long an incomplete run from an SDK waits for more events before it is sealed as it is
    #[arg(long, value_name = "SECONDS", default_value_t = IDLE_SECONDS)]
    seal_idle_after: u32,
}

impl ServeArgs {
    pub fn run(self, deployment: Deployment, out: &mut Out) -> Result<Exit> {
        deployment.check_workspaces()?;
        let (provider, listener) = (provider()?, listen(&self.listen)?);
        let bound = listener.local_addr()?;
        let public_url = public_url()?.unwrap_or_else(|| bound.into());
        let bind = |address| TcpListener::bind(address).with_context(|| format!("--metrics-listen {address}"));
        let metrics = self.metrics_listen.as_ref().map(bind).transpose()?;
        let metrics_bound = metrics.as_ref().map(TcpListener::local_addr).transpose()?.map(tracing::field::display);

        logging::start(self.log);
        tracing::info!(version = env!("CARGO_PKG_VERSION"), listen = %bound, metrics = metrics_bound, "started");
        if !bound.ip().is_loopback() && !public_url.is_https() {
            tracing::warn!(
                "passwords and records cross the network in clear text; use an HTTPS proxy, and set TICKMARK_PUBLIC_URL"
            );
        }
        let idle_limit = TimeDelta::seconds(self.seal_idle_after.into());
        let proxies = self.behind_proxy.unwrap_or_default();
        let settings = Settings { public_url, provider, proxies, metrics, idle_limit, complain: logging::complain };
        serve(deployment, listener, settings, out)
    }
}

pub fn listen(address: &str) -> Result<TcpListener> {
    TcpListener::bind(address)
        .with_context(|| format!("cannot listen on {address}; choose another address with --listen"))
}

pub fn serve(deployment: Deployment, listener: TcpListener, settings: Settings, out: &mut Out) -> Result<Exit> {
    out.line(format_args!("Listening on {}. Press Ctrl+C to stop.", PublicUrl::from(listener.local_addr()?)))?;
    out.flush()?;
    web::serve(Portal::new(deployment), settings, listener)?;
    Ok(Exit::Done)
}

/// With no provider, proxy, metrics or log.
pub fn settings(public_url: PublicUrl) -> Settings {
    let idle_limit = TimeDelta::seconds(IDLE_SECONDS.into());
    Settings { public_url, provider: None, proxies: Proxies::default(), metrics: None, idle_limit, complain }
}

pub fn public_url() -> Result<Option<PublicUrl>> {
    variable("TICKMARK_PUBLIC_URL")
        .map(|url| url.parse().map_err(|error| anyhow!("TICKMARK_PUBLIC_URL: {error}")))
        .transpose()
}

fn provider() -> Result<Option<Provider>> {
    let Some(issuer) = variable("TICKMARK_OIDC_ISSUER") else { return Ok(None) };
    let client_id = variable("TICKMARK_OIDC_CLIENT_ID")
        .context("TICKMARK_OIDC_ISSUER is set, but TICKMARK_OIDC_CLIENT_ID is not")?;
    Provider::new(issuer, client_id, variable("TICKMARK_OIDC_CLIENT_SECRET")).map(Some).context("TICKMARK_OIDC_ISSUER")
}

#[derive(clap::Args)]
pub struct InviteArgs {
    /// Who it is for. Tickmark sends no mail, so you pass the link on
    email: Email,
    /// An admin manages everything, a member keeps the evidence, and an auditor reads within limits
    #[arg(long, value_enum)]
    role: Role,
    /// A period that the auditor may see. At least one is needed
    #[arg(long, required_if_eq("role", "auditor"))]
    period: Vec<String>,
    /// Limit the auditor to this agent. May be repeated
    #[arg(long, value_name = "NAME")]
    agent: Vec<String>,
    /// Whether the auditor may read prompts and outputs [default: withheld]
    #[arg(long, value_enum)]
    content: Option<ContentArg>,
    /// The last day of the auditor's access [default: in 90 days]
    #[arg(long, value_name = "YYYY-MM-DD", value_parser = super::day)]
    until: Option<NaiveDate>,
}

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
enum Role {
    Admin,
    Member,
    Auditor,
}

impl InviteArgs {
    pub fn run(self, workspace: &Workspace, out: &mut Out) -> Result<Exit> {
        let Self { email, role, period: periods, agent: agents, content, until } = self;
        // Ignoring a limit would give someone more than was meant.
        let is_limited = !periods.is_empty() || !agents.is_empty() || content.is_some() || until.is_some();
        ensure!(role == Role::Auditor || !is_limited, "--period, --agent, --content and --until limit an auditor only");
        let content = content.unwrap_or(ContentArg::Withheld).into();
        let access = match role {
            Role::Admin => Access::Admin,
            Role::Member => Access::Member,
            Role::Auditor => Access::Auditor(workspace.grant(GrantRequest { periods, agents, content, until })?),
        };
        let site = public_url()?;
        let is_local = site.is_none();
        out.line(site.unwrap_or_default().invitation(&workspace.invite(Some(&email), &access)?))?;
        out.note(format_args!(
            "Give this link to {email}. It works once, within 7 days, while `tickmark serve` runs."
        ))?;
        if let Some(Grant { periods, content, expires, .. }) = access.grant() {
            let periods = periods.iter().map(|period| period.name.as_str()).collect::<Vec<_>>().join(", ");
            let with = if *content == Content::Full { "with" } else { "without" };
            out.note(format_args!("They can read {periods}, {with} prompts and outputs, until {}.", expires.brief()))?;
        }
        if is_local {
            out.note(
                "warning: the link opens on this machine only. For others, set TICKMARK_PUBLIC_URL, and invite again.",
            )?;
        }
        Ok(Exit::Done)
    }
}

const IDLE_SECONDS: u32 = 15 * 60;
