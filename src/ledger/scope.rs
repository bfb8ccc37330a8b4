//! Which facts must be shown. This follows from the headers alone, so a verifier can tell if any were held back.

use std::collections::{BTreeMap, HashSet};

use chrono::TimeDelta;

use super::{Closing, Content, Header, Kind, SeqSet, WorkspaceId};
use crate::{
    digest::Digest,
    period::Period,
    register::{Audience, Life, Register},
};

pub enum Scope {
    /// The whole ledger, as the operator sees it.
    Everything,
    Pack {
        period: Period,
        /// Empty for every agent.
        agents: HashSet<Digest>,
        registers: BTreeMap<Register, u32>,
        content: Content,
        /// The position of the pack's own closing entry.
        closing: u64,
    },
}

impl Scope {
    pub fn of_pack(workspace: WorkspaceId, terms: &Closing, closing: u64) -> Self {
        let agents = terms.agents.iter().map(|name| workspace.agent(name)).collect();
        let registers = terms.registers.clone();
        Self::Pack { period: terms.period.clone(), agents, registers, content: terms.content, closing }
    }

    pub fn has_texts(&self) -> bool {
        !matches!(self, Self::Pack { content: Content::Withheld, .. })
    }

    /// Whether the entry is in scope by itself, whatever it is about.
    pub fn has(&self, header: &Header) -> bool {
        let Self::Pack { period, agents, registers, closing, .. } = self else { return true };
        let has_agent = || agents.is_empty() || header.agent.is_some_and(|agent| agents.contains(&agent));
        match header.kind {
            Kind::Run | Kind::Receipt | Kind::Failed => period.contains(header.at) && has_agent(),
            Kind::Workspace | Kind::Key | Kind::Rotation | Kind::Settings | Kind::Gap => true,
            Kind::Activity => period.contains(header.at),
            Kind::Recheck | Kind::Refuted | Kind::Decision | Kind::Erasure => false,
            // Other packs' terms name other agents and periods.
            Kind::Pack | Kind::Issued => header.seq == *closing,
            Kind::Row(register) => registers.get(&register).is_some_and(|days| {
                let schema = register.schema();
                let is_recent = header.at >= period.start.plus(-TimeDelta::days((*days).into()));
                header.at < period.end
                    && (is_recent || matches!(schema.life, Life::Standing { .. }))
                    && (has_agent() || schema.audience == Audience::Anyone)
            }),
        }
    }
}

/// Decides, header by header in ledger order, whether an entry's facts are shown.
pub struct Disclosure<'a> {
    scope: &'a Scope,
    shown: SeqSet,
}

impl<'a> Disclosure<'a> {
    pub fn new(scope: &'a Scope) -> Self {
        Self { scope, shown: SeqSet::default() }
    }

    pub fn admit(&mut self, header: &Header) -> bool {
        // A row's corrections go with it, so that none can be hidden by dating it elsewhere.
        let follows = header.kind.is_annotation() || matches!(header.kind, Kind::Row(_));
        let is_shown = self.scope.has(header) || (follows && header.about.is_some_and(|seq| self.shown.contains(seq)));
        self.shown.set(header.seq, is_shown);
        is_shown
    }
}
