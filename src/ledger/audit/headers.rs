//! What every header must obey, whether or not its facts are shown.

use std::collections::HashMap;

use super::{Fault, Stage};
use crate::{
    ledger::{Header, Kind, SeqSet},
    timestamp::Timestamp,
};

/// Takes the headers in ledger order.
#[derive(Default)]
pub struct HeaderRules {
    clock: Option<Timestamp>,
    records: SeqSet,
    /// The rows and closing entries so far, which are the other things that an entry can be about.
    others: HashMap<u64, Kind>,
}

impl HeaderRules {
    pub fn check(&mut self, header: &Header) -> Result<(), Fault> {
        let (kind, is_row) = (header.kind, matches!(header.kind, Kind::Row(_)));
        let is_about_suitable = match header.about {
            None => !kind.is_annotation() && kind != Kind::Issued,
            Some(about) if kind.is_record() || kind.is_annotation() => self.records.contains(about),
            Some(about) => self.others.get(&about) == Some(if kind == Kind::Issued { &Kind::Pack } else { &kind }),
        };
        let is_timeless = header.at == header.recorded_at && header.agent.is_none();
        let rules = [
            ((kind == Kind::Workspace) == (header.seq == 0), "entry 0, and no other, describes the workspace"),
            (self.clock <= Some(header.recorded_at), "was recorded earlier than the entry before it"),
            (header.at <= header.recorded_at, "is dated later than it was recorded"),
            (kind.is_record() || is_row || is_timeless, "has a time or agent, which only a record or row can"),
            (is_about_suitable, "is not about an earlier entry that suits its kind"),
        ];
        self.clock = Some(header.recorded_at);
        self.records.set(header.seq, kind.is_record());
        self.others.extend((is_row || kind == Kind::Pack).then_some((header.seq, kind)));
        let broken = rules.into_iter().find(|(holds, _)| !holds);
        broken.map_or(Ok(()), |(_, message)| Err(Fault::at_entry(Stage::Ledger, header.seq, message)))
    }
}
