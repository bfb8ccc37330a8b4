//! The command line: it parses a request, calls a use case, and shows the result.

mod exit;
mod fieldwork;
#[cfg(feature = "operator")]
mod operator;
mod output;
mod verify;

use std::{io, path::Path};

use anyhow::{Context, Result};
use clap::{CommandFactory, Parser, Subcommand};
pub use exit::Exit;

use crate::{
    input,
    keys::{TrustedKey, parse_trust_file},
    text::visible,
};

/// Seals AI agents' signed records in a ledger, and issues evidence packs that an auditor can check offline.
#[derive(Parser)]
#[command(version, after_help = EXIT_CODES)]
struct Cli {
    #[command(subcommand)]
    command: Command,
    #[cfg(feature = "operator")]
    #[command(flatten)]
    store: operator::StoreArgs,
}

#[derive(Subcommand)]
enum Command {
    #[cfg(feature = "operator")]
    #[command(flatten)]
    Operator(operator::Command),
    /// Check records, receipts and evidence packs, offline
    #[command(after_help = verify::EXAMPLES)]
    Verify(verify::Args),
    /// Draw a sample from a pack, with your own seed
    #[command(after_help = fieldwork::sample::EXAMPLES)]
    Sample(fieldwork::sample::Args),
    /// Compare a business system's ids with a pack, to find runs that were never logged
    #[command(after_help = fieldwork::reconcile::EXAMPLES)]
    Reconcile(fieldwork::reconcile::Args),
    /// Print a script that completes commands in your shell
    #[command(
        after_help = "Example:\n  tickmark completions bash > ~/.local/share/bash-completion/completions/tickmark"
    )]
    Completions { shell: clap_complete::Shell },
}

pub fn run() -> Exit {
    // A bug must not end with an exit code that a script could take for a verdict, or with a backtrace.
    std::panic::set_hook(Box::new(|panic| {
        output::warn(format_args!("error: this is a bug in Tickmark; please report it: {panic}"))
    }));
    std::panic::catch_unwind(run_command).unwrap_or(Exit::CouldNotRun)
}

fn run_command() -> Exit {
    let cli = match Cli::try_parse() {
        Ok(cli) => cli,
        // clap would exit with 2, which here means UNVERIFIED.
        Err(error) => return if error.print().is_err() || error.use_stderr() { Exit::CouldNotRun } else { Exit::Done },
    };
    let result = match cli.command {
        #[cfg(feature = "operator")]
        Command::Operator(command) => command.run(cli.store),
        Command::Verify(args) => args.run(),
        Command::Completions { shell } => completions(shell),
        Command::Sample(args) => args.run(),
        Command::Reconcile(args) => args.run(),
    };
    result.unwrap_or_else(|error| {
        let is_reader_gone =
            error.downcast_ref::<io::Error>().is_some_and(|error| error.kind() == io::ErrorKind::BrokenPipe);
        if !is_reader_gone {
            output::warn(format_args!("error: {}", visible(&causes(&error))));
        }
        Exit::for_error(&error)
    })
}

fn completions(shell: clap_complete::Shell) -> Result<Exit> {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Cli::command(), "tickmark", &mut script);
    io::Write::write_all(&mut io::stdout(), &script)?;
    Ok(Exit::Done)
}

/// The error and its causes on one line. Libraries often repeat a cause in their own message, so it is said once.
fn causes(error: &anyhow::Error) -> String {
    error.chain().map(ToString::to_string).fold(String::new(), |line, cause| match line.as_str() {
        "" => cause,
        _ if line.contains(&cause) => line,
        _ => format!("{line}: {cause}"),
    })
}

fn read_text(path: &Path) -> Result<String> {
    input::read_text(path).with_context(|| format!("cannot read {}", path.display()))
}

fn read_keys(path: &Path) -> Result<Vec<TrustedKey>> {
    parse_trust_file(&read_text(path)?).with_context(|| path.display().to_string())
}

const EXIT_CODES: &str = "Exit codes: 0 VALID or done, 1 INVALID or wrong content, 2 UNVERIFIED, 3 could not run.";
