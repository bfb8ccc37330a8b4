//! Writing to the terminal. Results go to standard output; progress and complaints go to standard error.

use std::{
    env,
    fmt::Display,
    io::{self, BufWriter, IsTerminal, Write},
};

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
        // Of Windows' consoles, only Windows Terminal takes colour codes without being asked to.
        let can_colour = match cfg!(windows) {
            true => env::var_os("WT_SESSION").is_some(),
            false => env::var_os("TERM").is_none_or(|name| name != "dumb"),
        };
        let has_colour = is_terminal && can_colour && env::var_os("NO_COLOR").is_none_or(|value| value.is_empty());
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

    /// Advice, on standard error and after the results so far.
    pub fn note(&mut self, text: impl Display) -> io::Result<()> {
        self.flush().map(|()| warn(text))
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
