//! Writing to the terminal. Results go to standard output; progress and complaints go to standard error.

use std::{
    cell::Cell,
    fmt::Display,
    io::{self, BufWriter, IsTerminal, Write},
    time::{Duration, Instant},
};

use indicatif::ProgressBar;

use crate::{
    keys::Verdict,
    text::{visible, visible_json},
};

/// Standard output. Unlike `println!`, it returns an error when the reader has gone.
pub struct Out {
    writer: BufWriter<io::Stdout>,
    is_terminal: bool,
    has_colour: bool,
}

impl Out {
    pub fn new() -> Self {
        let is_terminal = io::stdout().is_terminal();
        let has_colour = is_terminal && std::env::var_os("NO_COLOR").is_none_or(|value| value.is_empty());
        Self { writer: BufWriter::new(io::stdout()), is_terminal, has_colour }
    }

    /// One line. Control characters are spelled out, so a record's text cannot forge a line or steer the terminal.
    pub fn line(&mut self, text: impl Display) -> io::Result<()> {
        writeln!(self.writer, "{}", visible(&text.to_string()))
    }

    pub fn field(&mut self, label: &str, value: impl Display) -> io::Result<()> {
        self.line(format_args!("  {label:<12} {value}"))
    }

    /// A line that starts with a verdict.
    pub fn verdict(&mut self, verdict: Verdict, text: impl Display) -> io::Result<()> {
        let colour = match verdict {
            Verdict::Valid => 32,
            Verdict::Unverified => 33,
            Verdict::Invalid => 31,
        };
        match self.has_colour {
            true => write!(self.writer, "\x1b[1;{colour}m{verdict}\x1b[0m ")?,
            false => write!(self.writer, "{verdict} ")?,
        }
        self.line(text)
    }

    /// Text of our own, as it is.
    #[cfg(feature = "operator")]
    pub fn raw(&mut self, text: &str) -> io::Result<()> {
        self.writer.write_all(text.as_bytes())
    }

    pub fn json(&mut self, value: &impl serde::Serialize) -> io::Result<()> {
        writeln!(self.writer, "{}", visible_json(&serde_json::to_string_pretty(value)?))
    }

    pub fn json_line(&mut self, value: &impl serde::Serialize) -> io::Result<()> {
        writeln!(self.writer, "{}", visible_json(&serde_json::to_string(value)?))
    }

    pub fn flush_if_terminal(&mut self) -> io::Result<()> {
        if self.is_terminal { self.flush() } else { Ok(()) }
    }

    pub fn flush(&mut self) -> io::Result<()> {
        self.writer.flush()
    }
}

pub fn warn(text: impl Display) {
    // If standard error is gone, there is nobody left to tell.
    writeln!(io::stderr(), "{}", visible(&text.to_string())).ok();
}

/// A live line on a terminal. In a log, a line every ten seconds.
pub struct Progress {
    spinner: ProgressBar,
    last_shown: Cell<Instant>,
}

impl Progress {
    pub fn new() -> Self {
        Self { spinner: ProgressBar::new_spinner(), last_shown: Cell::new(Instant::now()) }
    }

    pub fn update(&self, message: impl FnOnce() -> String) {
        let is_log = self.spinner.is_hidden();
        if self.last_shown.get().elapsed() < Duration::from_millis(if is_log { 10_000 } else { 100 }) {
            return;
        }
        self.last_shown.set(Instant::now());
        match is_log {
            true => warn(message()),
            false => {
                self.spinner.set_message(message());
                self.spinner.enable_steady_tick(Duration::from_millis(100));
            }
        }
    }

    /// Takes the live line away while `write` runs.
    pub fn pause<T>(&self, write: impl FnOnce() -> T) -> T {
        self.spinner.suspend(write)
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        self.spinner.finish_and_clear();
    }
}
