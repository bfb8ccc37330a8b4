//! `population.csv`: one row for each record in scope, safe to open in a spreadsheet.

use std::{fmt::Display, io::Write};

use crate::{
    ledger::audit::{Audited, Halt},
    sheet::csv_cell,
};

/// Where the rows go: into a pack, or to be compared with one.
pub trait RowSink {
    /// Called with the heading that begins each part, and then with each row. Parts count from 1.
    fn line(&mut self, part: u64, line: &[u8]) -> Result<(), Halt>;

    /// Called with each record, before its row.
    fn record(&mut self, _: &Audited<'_>) -> Result<(), Halt> {
        Ok(())
    }
}

/// For a summary that nobody will write down.
pub struct NoRows;

impl RowSink for NoRows {
    fn line(&mut self, _: u64, _: &[u8]) -> Result<(), Halt> {
        Ok(())
    }
}

pub struct Population<'a, S> {
    sink: &'a mut S,
    rows: u64,
    line: Vec<u8>,
}

impl<'a, S: RowSink> Population<'a, S> {
    pub fn begin(sink: &'a mut S) -> Result<Self, Halt> {
        sink.line(1, HEADING.as_bytes())?;
        Ok(Self { sink, rows: 0, line: Vec::new() })
    }

    /// `exceptions` holds the ids of the controls that the record fails.
    pub fn add(&mut self, record: &Audited<'_>, exceptions: &str) -> Result<(), Halt> {
        self.sink.record(record)?;
        let part = 1 + self.rows / ROWS_IN_A_PART;
        if part > 1 && self.rows.is_multiple_of(ROWS_IN_A_PART) {
            self.sink.line(part, HEADING.as_bytes())?;
        }
        self.rows += 1;

        let (header, facts, run) = (record.header, &record.entry.facts, record.entry.facts.run());
        let cells: [&dyn Display; 19] = [
            &header.seq,
            &facts.noun(),
            &csv_cell(facts.display_id().unwrap_or_default()),
            &csv_cell(facts.agent.as_deref().unwrap_or_default()),
            &header.at,
            &Blank(facts.started_at),
            &Blank(facts.ended_at),
            &header.recorded_at,
            &csv_cell(facts.status.as_deref().unwrap_or_default()),
            &record.verdict.name(),
            &record.standing,
            &Blank(header.about),
            &Blank(run.map(|_| facts.links)),
            &Blank(run.map(|run| run.steps)),
            &Blank(run.map(|run| run.block_count())),
            &Blank(run.map(|run| run.tool_errors)),
            &exceptions,
            &Blank(record.outcome.signer()),
            &facts.content_digest,
        ];
        self.line.clear();
        for cell in cells {
            write!(self.line, "{cell},")?;
        }
        self.line.pop();
        self.line.extend_from_slice(b"\r\n");
        self.sink.line(part, &self.line)
    }

    pub fn parts(&self) -> u64 {
        self.rows.div_ceil(ROWS_IN_A_PART).max(1)
    }
}

struct Blank<T>(Option<T>);

impl<T: Display> Display for Blank<T> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.0.as_ref().map_or(Ok(()), |value| value.fmt(f))
    }
}

/// Excel reads a file as UTF-8 only if it starts with a byte order mark.
const HEADING: &str = "\u{feff}seq,type,run_id,agent,at,started_at,ended_at,recorded_at,status,verdict,standing,about,\
                       events,steps,policy_blocks,tool_errors,exceptions,signer,content_digest\r\n";

/// A spreadsheet holds 1,048,576 rows.
const ROWS_IN_A_PART: u64 = 1_000_000;
