//! How a framework file picks register rows.

use std::collections::BTreeMap;

use serde::Deserialize;

use crate::register::{Field, Need, Register, Row};

/// The rows of one register that belong to the period, and fit a filter.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Selection {
    pub register: Register,
    #[serde(default, rename = "where")]
    pub filter: Filter,
}

/// Conditions by field name, all of which must hold.
#[derive(Clone, Debug, Default, Deserialize)]
pub struct Filter(pub BTreeMap<String, Condition>);

#[derive(Clone, Debug, Deserialize)]
#[serde(
    untagged,
    expecting = "a condition is \"*\", \"\", a value, a list of values, or a table with all, not or unless"
)]
pub enum Condition {
    /// `*` for any value, and nothing for none.
    Is(String),
    AnyOf(Vec<String>),
    AllOf {
        all: Vec<String>,
    },
    /// Has a value besides these.
    Besides {
        not: Vec<String>,
    },
    /// Has none of these. A blank field passes.
    NoneOf {
        unless: Vec<String>,
    },
}

/// Ordered so that the worst of several conditions decides.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Fit {
    No,
    /// It turns on a decision that nobody has made.
    Undecided,
    Yes,
}

impl Filter {
    pub fn fit(&self, row: &Row) -> Fit {
        let is_decision = |field: &Field| matches!(field.need, Need::Decision | Need::Derived);
        let fit = |(name, condition): (&String, &Condition)| match row.values(name) {
            values if condition.holds(values) => Fit::Yes,
            [] if row.register.field(name).is_some_and(is_decision) => Fit::Undecided,
            _ => Fit::No,
        };
        self.0.iter().map(fit).min().unwrap_or(Fit::Yes)
    }

    /// The fields that fail their condition.
    pub fn unmet<'a>(&'a self, row: &'a Row) -> impl Iterator<Item = &'static Field> + 'a {
        let unmet = self.0.iter().filter(|(name, condition)| !condition.holds(row.values(name)));
        unmet.filter_map(|(name, _)| row.register.field(name))
    }
}

impl Condition {
    pub fn values(&self) -> &[String] {
        match self {
            Self::Is(value) if value.is_empty() || value == "*" => &[],
            Self::Is(value) => std::slice::from_ref(value),
            Self::AnyOf(values)
            | Self::AllOf { all: values }
            | Self::Besides { not: values }
            | Self::NoneOf { unless: values } => values,
        }
    }

    fn holds(&self, values: &[String]) -> bool {
        let is_among = |list: &[String], value: &String| list.iter().any(|other| other.eq_ignore_ascii_case(value));
        match self {
            Self::Is(wanted) if wanted.is_empty() => values.is_empty(),
            Self::Is(wanted) if wanted == "*" => !values.is_empty(),
            Self::Is(_) | Self::AnyOf(_) => self.values().iter().any(|wanted| is_among(values, wanted)),
            Self::AllOf { all } => all.iter().all(|wanted| is_among(values, wanted)),
            Self::Besides { not } => values.iter().any(|value| !is_among(not, value)),
            Self::NoneOf { unless } => !values.iter().any(|value| is_among(unless, value)),
        }
    }
}
