//! Lets an auditor's own tests see each record while a pack is verified, and bring texts that the pack lacks.

use std::io;

use super::population::RowSink;
use crate::{
    digest::Digest,
    ledger::audit::{Audited, Halt, Part, Shard, Shards, Span},
};

pub struct Visitor<'a> {
    /// Gets each record in scope, in ledger order. What it sees counts only if the pack then proves sound.
    pub visit: Visit<'a>,
    /// A text from outside the pack, by its hash.
    pub disclosed: TextByHash<'a>,
}

type Visit<'a> = &'a mut dyn FnMut(&Audited<'_>) -> Result<(), Halt>;
type TextByHash<'a> = &'a (dyn Fn(Digest) -> io::Result<Option<Vec<u8>>> + Sync);

impl<'a> Visitor<'a> {
    pub fn new(visit: Visit<'a>) -> Self {
        Self { visit, disclosed: &|_| Ok(None) }
    }

    /// The shards and the rows to derive with.
    pub(super) fn around<'b, S, R>(self, shards: &'b S, rows: &'b mut R) -> (WithDisclosed<'b, S>, Visited<'a, 'b, R>)
    where
        'a: 'b,
    {
        (WithDisclosed { shards, disclosed: self.disclosed }, Visited { rows, visit: self.visit })
    }
}

pub(super) struct WithDisclosed<'a, S> {
    shards: &'a S,
    disclosed: TextByHash<'a>,
}

impl<S: Shards> Shards for WithDisclosed<'_, S> {
    fn spans(&self) -> &[Span] {
        self.shards.spans()
    }

    fn load(&self, span: &Span, parts: Part) -> Result<Shard, Halt> {
        self.shards.load(span, parts)
    }

    fn disclosed(&self, text: Digest) -> io::Result<Option<Vec<u8>>> {
        (self.disclosed)(text)
    }
}

pub(super) struct Visited<'a, 'b, R> {
    rows: &'b mut R,
    visit: Visit<'a>,
}

impl<R: RowSink> RowSink for Visited<'_, '_, R> {
    fn line(&mut self, part: u64, line: &[u8]) -> Result<(), Halt> {
        self.rows.line(part, line)
    }

    fn record(&mut self, record: &Audited<'_>) -> Result<(), Halt> {
        (self.visit)(record)
    }
}
