//! One row of a register, as it is sealed.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::{Field, FieldKind, Life, Need, Register, When};
use crate::{
    digest::Digest,
    period::{Calendar, Period},
    timestamp::Timestamp,
};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Row {
    pub register: Register,
    /// By field name. A blank field has no cell.
    pub cells: BTreeMap<String, Cell>,
    /// Why the row should never have been entered. Rules then pass over it, and reports list it.
    pub withdrawn: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(untagged)]
pub enum Cell {
    One(String),
    Many(Vec<String>),
}

impl Row {
    pub fn blank(register: Register) -> Self {
        Self { register, cells: BTreeMap::new(), withdrawn: None }
    }

    pub fn set(&mut self, name: &str, value: impl ToString) {
        self.cells.insert(name.into(), Cell::One(value.to_string()));
    }

    pub fn values(&self, name: &str) -> &[String] {
        match self.cells.get(name) {
            None => &[],
            Some(Cell::One(value)) => std::slice::from_ref(value),
            Some(Cell::Many(values)) => values,
        }
    }

    pub fn text(&self, name: &str) -> Option<&str> {
        self.values(name).first().map(String::as_str)
    }

    pub fn has(&self, name: &str, value: &str) -> bool {
        self.values(name).iter().any(|known| known == value)
    }

    pub fn when(&self, name: &str) -> Option<When> {
        self.text(name)?.parse().ok()
    }

    pub fn number(&self, name: &str) -> Option<f64> {
        self.text(name)?.parse().ok()
    }

    pub fn agent(&self) -> Option<&str> {
        self.text("agent")
    }

    /// The attached file's hash.
    pub fn file(&self) -> Option<Digest> {
        self.text("sha256")?.parse().ok()
    }

    /// What all versions of the row share.
    pub fn key(&self) -> Vec<String> {
        self.register.schema().key.iter().map(|name| self.text(name).unwrap_or_default().to_owned()).collect()
    }

    /// The key, for people.
    pub fn title(&self, calendar: Calendar) -> String {
        let fields = self.register.schema().key.iter().filter_map(|name| self.register.field(name));
        let parts = fields.map(|field| self.shown(field, calendar)).filter(|part| !part.is_empty());
        parts.collect::<Vec<_>>().join(" · ")
    }

    /// A cell for people, in a form that reads back as the same cell.
    pub fn shown(&self, field: &Field, calendar: Calendar) -> String {
        if let Some(when) = self.when(field.name).filter(|_| field.kind.is_time()) {
            return when.local(calendar);
        }
        self.values(field.name).iter().map(|value| field.label_of(value)).collect::<Vec<_>>().join("; ")
    }

    /// When it happened, or began.
    pub fn dated(&self) -> Option<When> {
        self.when(self.register.schema().dated_by())
    }

    /// The time that the row claims, which decides the packs that hold it. One that claims none is in them all.
    pub fn claimed_at(&self, calendar: Calendar) -> Timestamp {
        self.dated().map_or(Timestamp::EPOCH, |when| when.earliest(calendar))
    }

    pub fn belongs_to(&self, period: &Period, calendar: Calendar) -> bool {
        let begins = self.claimed_at(calendar);
        match self.register.schema().life {
            Life::Event(_) => period.contains(begins),
            Life::Standing { to, .. } => {
                begins < period.end && self.when(to).is_none_or(|ends| ends.latest(calendar) >= period.start)
            }
        }
    }

    /// The first field that is not spelled as the format says. Fields that a later release added are let be.
    pub fn flaw(&self) -> Option<&'static Field> {
        self.register.schema().fields.iter().find(|field| {
            let is_spelled = |value: &String| match field.kind {
                FieldKind::Line | FieldKind::Paragraph | FieldKind::List => !value.is_empty(),
                FieldKind::Past | FieldKind::Date => value.parse::<When>().is_ok(),
                FieldKind::Number => value.parse().is_ok_and(|number: f64| (0.0..=LARGEST_NUMBER).contains(&number)),
                FieldKind::Sha256 => value.parse::<Digest>().is_ok(),
                FieldKind::OneOf(options) | FieldKind::SomeOf(options) => options.iter().any(|(id, _)| id == value),
            };
            match self.cells.get(field.name) {
                None => field.need == Need::Required,
                Some(_) if field.need == Need::Derived => true,
                Some(Cell::One(value)) => field.kind.is_list() || !is_spelled(value),
                Some(Cell::Many(values)) => {
                    !field.kind.is_list() || values.is_empty() || !values.iter().all(is_spelled)
                }
            }
        })
    }
}

pub(super) const LARGEST_NUMBER: f64 = 1e12;
