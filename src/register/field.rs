//! A register's column.

use std::cmp::Ordering;

#[derive(Clone, Copy, Debug)]
pub struct Field {
    /// In the ledger and in framework files.
    pub name: &'static str,
    /// On pages, and as a sheet's heading.
    pub label: &'static str,
    pub kind: FieldKind,
    pub need: Need,
    pub help: &'static str,
    /// Other headings that people give this column.
    pub aliases: &'static [&'static str],
    /// The heading of the part of the form that starts here.
    pub section: Option<&'static str>,
    /// A time that this one cannot precede.
    pub after: Option<&'static str>,
    /// A field that must be filled in if this one is.
    pub needs: Option<&'static str>,
}

/// Each is an id and a label.
pub type Options = &'static [(&'static str, &'static str)];

#[derive(Clone, Copy, Debug)]
pub enum FieldKind {
    Line,
    Paragraph,
    /// Names or ids.
    List,
    /// The day or time of something that has happened.
    Past,
    /// A day or time, which may be in the future.
    Date,
    /// Not negative.
    Number,
    Sha256,
    OneOf(Options),
    SomeOf(Options),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Need {
    Required,
    Optional,
    /// Blank until a person decides. Rules do not take that for a no.
    Decision,
    /// Worked out from other fields and registers, and never stored. Blank while that cannot be done.
    Derived,
}

impl FieldKind {
    pub const YES_NO: Self = Self::OneOf(&[("yes", "Yes"), ("no", "No")]);

    pub fn options(self) -> Options {
        if let Self::OneOf(options) | Self::SomeOf(options) = self { options } else { &[] }
    }

    pub fn is_time(self) -> bool {
        matches!(self, Self::Past | Self::Date)
    }

    pub fn is_list(self) -> bool {
        matches!(self, Self::List | Self::SomeOf(_))
    }
}

impl Field {
    pub(super) const fn new(name: &'static str, label: &'static str, kind: FieldKind) -> Self {
        Self {
            name,
            label,
            kind,
            need: Need::Optional,
            help: "",
            aliases: &[],
            section: None,
            after: None,
            needs: None,
        }
    }

    pub(super) const fn need(self, need: Need) -> Self {
        Self { need, ..self }
    }

    pub(super) const fn help(self, help: &'static str) -> Self {
        Self { help, ..self }
    }

    pub(super) const fn also(self, aliases: &'static [&'static str]) -> Self {
        Self { aliases, ..self }
    }

    pub(super) const fn section(self, section: &'static str) -> Self {
        Self { section: Some(section), ..self }
    }

    pub(super) const fn after(self, field: &'static str) -> Self {
        Self { after: Some(field), ..self }
    }

    pub(super) const fn needs(self, field: &'static str) -> Self {
        Self { needs: Some(field), ..self }
    }

    /// A choice's label, or any other value as it is.
    pub fn label_of<'a>(&self, value: &'a str) -> &'a str {
        self.kind.options().iter().find(|(id, _)| *id == value).map_or(value, |(_, label)| label)
    }
}

impl PartialEq for Field {
    fn eq(&self, other: &Self) -> bool {
        self.name == other.name
    }
}

impl Eq for Field {}

impl PartialOrd for Field {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl Ord for Field {
    fn cmp(&self, other: &Self) -> Ordering {
        self.name.cmp(other.name)
    }
}
