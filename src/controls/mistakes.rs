//! What can be wrong with a framework file that is well-formed TOML.

use std::collections::HashSet;

use super::{Control, Framework, Rule, filter::Filter};
use crate::register::Register;

impl Framework {
    /// The id near which the first mistake is, and what it is.
    pub(super) fn first_mistake(&self) -> Option<(&str, String)> {
        let mut ids = HashSet::new();
        let filters = self.deferred.iter().map(|deferral| &deferral.filter).chain([&self.binds]);
        let own = match () {
            _ if !is_plain_id(&self.id) => Some(PLAIN_ID.into()),
            _ if self.editions.is_empty() || !self.editions.is_sorted_by(|a, b| a.from < b.from) => {
                Some("a framework needs editions, oldest first".into())
            }
            _ if self.controls.is_empty() && self.references.is_empty() => {
                Some("a framework needs controls or references".into())
            }
            _ => filters.filter_map(|filter| filter_mistake(filter, Register::System)).next(),
        };
        own.map(|cause| (self.id.as_str(), cause)).or_else(|| {
            self.controls.iter().find_map(|control| {
                let is_edition = |id: &&String| self.editions.iter().any(|edition| edition.id == **id);
                let cause = match control.cite.keys().chain(&control.secondary_sources).find(|id| !is_edition(id)) {
                    _ if !is_plain_id(&control.id) => PLAIN_ID.into(),
                    _ if !ids.insert(&control.id) => format!("the control id {} is used twice", control.id),
                    Some(edition) => format!("{} cites the edition {edition}, which is not defined", control.id),
                    None => format!("{}: {}", control.id, control.mistake()?),
                };
                Some((control.id.as_str(), cause))
            })
        })
    }
}

impl Control {
    fn mistake(&self) -> Option<String> {
        match (self.rules.iter().any(Rule::is_timed), self.within_hours) {
            _ if self.rules.is_empty() => Some("a control needs a rule".into()),
            (true, None) => Some("its rule needs within_hours".into()),
            (false, Some(_)) => Some("none of its rules uses within_hours".into()),
            _ => filter_mistake(&self.binds, Register::System).or_else(|| self.rules.iter().find_map(Rule::mistake)),
        }
    }
}

impl Rule {
    fn mistake(&self) -> Option<String> {
        let is_empty = match self {
            Self::RunFields { require } => require.is_empty(),
            Self::Signals { kinds } => kinds.is_empty(),
            Self::Rows { require, .. } => require.0.is_empty(),
            Self::Deadline(deadline) => deadline.done.is_empty(),
            Self::Approvals { people } => *people == 0,
            _ => false,
        };
        let months = match self {
            Self::Retention { months } => Some(*months),
            Self::Reviewed { any_within_months: months, .. } | Self::Document { max_age_months: months, .. } => *months,
            _ => None,
        };
        let own = match self {
            _ if is_empty => Some("a rule that requires nothing cannot fail".into()),
            _ if months.is_some_and(|months| !(1..=1200).contains(&months)) => {
                Some("months must be from 1 to 1200".into())
            }
            Self::Document { of: Some(_), max_age_months: Some(_), .. } => {
                Some("max_age_months does not go with of".into())
            }
            Self::Agents { require } => filter_mistake(require, Register::System),
            Self::Reviewed { by, .. } => filter_mistake(by, Register::Review),
            Self::Rows { of, require, .. } => filter_mistake(require, of.register),
            _ => None,
        };
        own.or_else(|| {
            let of = self.selection()?;
            let field_mistake = |name: &String| match of.register.field(name) {
                None => Some(no_such_field(name, of.register)),
                Some(field) => (matches!(self, Self::Deadline(_)) && !field.kind.is_time())
                    .then(|| format!("{name} is not a time")),
            };
            filter_mistake(&of.filter, of.register).or_else(|| self.fields().into_iter().find_map(field_mistake))
        })
    }
}

fn filter_mistake(filter: &Filter, register: Register) -> Option<String> {
    filter.0.iter().find_map(|(name, condition)| {
        let Some(field) = register.field(name) else { return Some(no_such_field(name, register)) };
        let ids: Vec<_> = field.kind.options().iter().map(|(id, _)| *id).collect();
        let stray = condition.values().iter().find(|value| !ids.is_empty() && !ids.contains(&value.as_str()))?;
        Some(format!("{name} is never {stray:?}; it is one of: {}", ids.join(", ")))
    })
}

fn no_such_field(name: &str, register: Register) -> String {
    let names: Vec<_> = register.schema().fields.iter().map(|field| field.name).collect();
    format!("the register {register} has no field {name}; it has: {}", names.join(", "))
}

/// An id becomes a file name in a pack, and so must be safe on every system.
fn is_plain_id(id: &str) -> bool {
    let is_allowed = |c: char| c.is_ascii_lowercase() || c.is_ascii_digit() || c == '-';
    let is_windows_device =
        matches!(id.trim_end_matches(|c: char| c.is_ascii_digit()), "con" | "prn" | "aux" | "nul" | "com" | "lpt");
    id.len() <= 48
        && id.starts_with(|c: char| c.is_ascii_lowercase())
        && id.chars().all(is_allowed)
        && !is_windows_device
}

const PLAIN_ID: &str =
    "an id is up to 48 lower-case letters, digits and hyphens, starts with a letter, and is not a Windows device name";
