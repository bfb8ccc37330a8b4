//! Which facts must be shown. This follows from the headers alone, so a verifier can tell if any were held back.

use std::collections::HashSet;

use super::{Closing, Content, Header, Kind, SeqSet, WorkspaceId};
use crate::{digest::Digest, period::Period};

pub enum Scope {
    /// The whole ledger, as the operator sees it.
    Everything,
    Pack {
        period: Period,
        /// Empty for every agent.
        agents: HashSet<Digest>,
        content: Content,
        /// The position of the pack's own closing entry.
        closing: u64,
    },
}

impl Scope {
    pub fn of_pack(workspace: WorkspaceId, terms: &Closing, closing: u64) -> Self {
        let agents = terms.agents.iter().map(|name| workspace.agent(name)).collect();
        Self::Pack { period: terms.period.clone(), agents, content: terms.content, closing }
    }

    pub fn has_record(&self, header: &Header) -> bool {
        header.kind.is_record()
            && match self {
                Self::Everything => true,
                Self::Pack { period, agents, .. } => {
                    period.contains(header.at)
                        && (agents.is_empty() || header.agent.is_some_and(|agent| agents.contains(&agent)))
                }
            }
    }

    pub fn has_texts(&self) -> bool {
        !matches!(self, Self::Pack { content: Content::Withheld, .. })
    }
}

/// Decides, header by header in ledger order, whether an entry's facts are shown.
pub struct Disclosure<'a> {
    scope: &'a Scope,
    records: SeqSet,
}

impl<'a> Disclosure<'a> {
    pub fn new(scope: &'a Scope) -> Self {
        Self { scope, records: SeqSet::default() }
    }

    pub fn admit(&mut self, header: &Header) -> bool {
        match (header.kind, self.scope) {
            (Kind::Run | Kind::Receipt | Kind::Failed, scope) => {
                self.records.set(header.seq, scope.has_record(header));
                self.has_record(header.seq)
            }
            (Kind::Workspace | Kind::Key | Kind::Settings | Kind::Gap, _) | (_, Scope::Everything) => true,
            (Kind::Activity, Scope::Pack { period, .. }) => period.contains(header.at),
            (Kind::Recheck | Kind::Refuted, _) => header.about.is_some_and(|seq| self.has_record(seq)),
            // Other packs' terms name other agents and periods.
            (Kind::Pack | Kind::Issued, Scope::Pack { closing, .. }) => header.seq == *closing,
        }
    }

    /// Whether an earlier entry is a record in scope.
    pub fn has_record(&self, seq: u64) -> bool {
        self.records.contains(seq)
    }
}
