//! The server's log: one JSON object a line, on standard error.

use std::{io, panic};

use tracing::Level;
use tracing_subscriber::{filter::Targets, fmt, prelude::*};

use crate::{cli::causes, text::visible};

#[derive(Clone, Copy, clap::ValueEnum)]
pub enum LogLevel {
    Warn,
    Info,
}

pub fn start(level: LogLevel) {
    let level = match level {
        LogLevel::Warn => Level::WARN,
        LogLevel::Info => Level::INFO,
    };
    // Only our own events, since libraries log addresses, headers and SQL.
    let ours = Targets::new().with_target(env!("CARGO_CRATE_NAME"), level);
    let lines = fmt::layer().json().flatten_event(true).with_target(false).with_writer(io::stderr);
    // Reporting a log that cannot be written would panic, and a full disk must not take requests down.
    tracing_subscriber::registry().with(lines.log_internal_errors(false)).with(ours).init();
    // A panic's message can quote the text that caused it.
    panic::set_hook(Box::new(|panic| tracing::error!(at = panic.location().map(tracing::field::display), "panic")));
}

pub fn complain(error: &anyhow::Error) {
    tracing::error!(cause = &*visible(&causes(error)), "failure");
}
