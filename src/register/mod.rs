//! Registers: the evidence that people keep, which logs cannot give. `docs/registers.md` describes them.

mod book;
mod field;
mod reading;
mod row;
mod schemas;
mod template;
mod when;

use std::{fmt, str::FromStr};

pub use book::{Book, Version};
pub use field::{Field, FieldKind, Need};
pub use reading::{Given, Loaded, Mistake, Mistakes, Reader, items};
pub use row::{Cell, Row};
use serde::{Deserialize, Serialize};
pub use when::When;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Register {
    System,
    Model,
    Incident,
    Suspension,
    Request,
    Operation,
    Provider,
    Agreement,
    Control,
    Finding,
    Review,
    Document,
    Response,
    Holiday,
    Hold,
}

pub struct Schema {
    /// The `kind` of its entries. With an `s`, its name in commands and addresses.
    pub name: &'static str,
    pub title: &'static str,
    /// What one row is.
    pub noun: &'static str,
    pub purpose: &'static str,
    /// The fields that name a row. A later entry with the same ones corrects it.
    pub key: &'static [&'static str],
    /// The fields that a list shows, after the key.
    pub listed: &'static [&'static str],
    pub life: Life,
    pub audience: Audience,
    pub fields: &'static [Field],
}

impl Schema {
    /// The field that says when a row happened, or began.
    pub fn dated_by(&self) -> &'static str {
        let (Life::Event(field) | Life::Standing { from: field, .. }) = self.life;
        field
    }
}

/// Which periods a row belongs to.
#[derive(Clone, Copy)]
pub enum Life {
    /// The one that holds this field's time.
    Event(&'static str),
    /// All between these fields' times. A blank one sets no bound.
    Standing { from: &'static str, to: &'static str },
}

/// Whether a pack for only some agents holds a row.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Audience {
    /// If it names one of them.
    ItsAgent,
    /// Never, since it could be about any agent.
    WholeWorkspace,
    Anyone,
}

impl Register {
    pub const ALL: [Self; 15] = [
        Self::System,
        Self::Model,
        Self::Incident,
        Self::Suspension,
        Self::Request,
        Self::Operation,
        Self::Provider,
        Self::Agreement,
        Self::Control,
        Self::Finding,
        Self::Review,
        Self::Document,
        Self::Response,
        Self::Holiday,
        Self::Hold,
    ];

    pub fn schema(self) -> &'static Schema {
        &schemas::ALL[self as usize]
    }

    pub fn field(self, name: &str) -> Option<&'static Field> {
        self.schema().fields.iter().find(|field| field.name == name)
    }

    /// The fields that people fill in.
    pub fn columns(self) -> impl Iterator<Item = &'static Field> {
        self.schema().fields.iter().filter(|field| field.need != Need::Derived)
    }

    pub fn plural(self) -> String {
        format!("{self}s")
    }
}

impl fmt::Display for Register {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.schema().name)
    }
}

impl FromStr for Register {
    type Err = String;

    /// Takes the name or the title, singular or plural, in any case.
    fn from_str(text: &str) -> Result<Self, String> {
        let stem = |text: &str| crate::sheet::plain(text).trim_end_matches('s').to_owned();
        let is_named = |register: &Self| {
            let Schema { name, title, noun, .. } = register.schema();
            [name, title, noun].into_iter().any(|name| stem(name) == stem(text))
        };
        let unknown = || format!("there is no such register; there are: {}", Self::ALL.map(Self::plural).join(", "));
        Self::ALL.into_iter().find(is_named).ok_or_else(unknown)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_schema_is_its_register_s_and_names_only_fields_that_it_has() {
        for register in Register::ALL {
            let schema = register.schema();
            assert_eq!(serde_json::to_value(register).unwrap(), schema.name);
            assert_eq!(register.plural().parse(), Ok(register));
            let life = match schema.life {
                Life::Event(field) => vec![field],
                Life::Standing { from, to } => vec![from, to],
            };
            let links = schema.fields.iter().flat_map(|field| field.after.into_iter().chain(field.needs));
            for name in schema.key.iter().chain(schema.listed).copied().chain(life).chain(links) {
                assert!(name.is_empty() || register.field(name).is_some(), "{register}: {name}");
            }
            assert!(schema.audience != Audience::ItsAgent || register.field("agent").is_some(), "{register}");
        }
    }
}
