//! The command line: it parses a request, calls a use case, and shows the result.

mod exit;
mod fieldwork;
mod files;
#[cfg(feature = "operator")]
mod operator;
mod output;
mod progress;
mod verify;

use std::{io, path::Path};

use anyhow::Result;
use clap::{
    CommandFactory, FromArgMatches, Parser, Subcommand,
    error::{ContextKind, ErrorKind},
};
pub use exit::Exit;

use crate::pack::is_pack;

/// Seals AI agents' signed records in a ledger, and issues evidence packs that an auditor can check offline.
#[derive(Parser)]
#[command(version, after_help = format!("{START}\n\n{EXIT_CODES}"))]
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
    #[command(after_help = "Examples:
  source <(tickmark completions bash)
  tickmark completions powershell | Out-String | Invoke-Expression")]
    Completions {
        /// The shell that you use
        shell: clap_complete::Shell,
    },
}

pub fn run() -> Exit {
    // A bug must not end with an exit code that a script could take for a verdict, or with a backtrace.
    std::panic::set_hook(Box::new(|panic| {
        output::warn(format_args!("error: this is a bug in Tickmark; please report it: {panic}"))
    }));
    std::panic::catch_unwind(run_command).unwrap_or(Exit::CouldNotRun)
}

fn run_command() -> Exit {
    let cli = match command().try_get_matches().and_then(|matches| Cli::from_arg_matches(&matches)) {
        Ok(cli) => cli,
        Err(error) => return show_usage(&error),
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
            complain(&error);
        }
        Exit::for_error(&error)
    })
}

/// The store's options go anywhere on the line, but are left out of the help of commands that use no store.
fn command() -> clap::Command {
    let command = Cli::command();
    let hidden: Vec<_> = command.get_arguments().map(|option| option.clone().hide(true)).collect();
    let offline = ["verify", "sample", "reconcile", "completions"].into_iter();
    offline.fold(command, |command, name| command.mut_subcommand(name, |offline| offline.args(&hidden)))
}

/// clap itself would exit with 2, which here means UNVERIFIED.
fn show_usage(error: &clap::Error) -> Exit {
    if error.print().is_ok() && !error.use_stderr() {
        return Exit::Done;
    }
    let stray = match error.kind() {
        ErrorKind::InvalidSubcommand => error.get(ContextKind::InvalidSubcommand),
        ErrorKind::UnknownArgument => error.get(ContextKind::InvalidArg),
        _ => None,
    };
    match stray.map(ToString::to_string) {
        Some(word) if is_pack(Path::new(&word)) => {
            output::warn(format_args!("To check a pack, run: tickmark verify \"{word}\" --fingerprint FINGERPRINT"))
        }
        Some(word) if error.kind() == ErrorKind::UnknownArgument && !word.starts_with('-') => {
            output::warn("If a name or text has spaces in it, put it in double quotes.")
        }
        _ => {}
    }
    Exit::CouldNotRun
}

fn completions(shell: clap_complete::Shell) -> Result<Exit> {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut command(), "tickmark", &mut script);
    io::Write::write_all(&mut io::stdout(), &script)?;
    Ok(Exit::Done)
}

fn complain(error: &anyhow::Error) {
    output::warn(format_args!("error: {}", causes(error)));
}

/// The error and its causes on one line. Libraries often repeat a cause in their own message, so it is said once.
fn causes(error: &anyhow::Error) -> String {
    error.chain().map(ToString::to_string).fold(String::new(), |line, cause| match line.as_str() {
        "" => cause,
        _ if line.contains(&cause) => line,
        _ => format!("{line}: {cause}"),
    })
}

#[cfg(feature = "operator")]
const START: &str = "Start here:
  To see it work       tickmark demo
  With your records    tickmark init --name NAME --timezone ZONE
  With a pack          tickmark verify PACK --fingerprint FINGERPRINT";
#[cfg(not(feature = "operator"))]
const START: &str = "Start here:\n  tickmark verify PACK --fingerprint FINGERPRINT";
const EXIT_CODES: &str = "Exit codes: 0 VALID or done, 1 INVALID or wrong content, 2 UNVERIFIED, 3 could not run.";
