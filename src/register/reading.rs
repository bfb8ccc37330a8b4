//! Turns what people typed, in a form or a sheet, into rows.

use std::{collections::HashMap, fmt};

use chrono::TimeZone;

use super::{Book, Cell, Field, FieldKind, Need, Register, Row, When, row::LARGEST_NUMBER};
use crate::{
    digest::Digest,
    period::Calendar,
    sheet::{self, DateOrder, Moment, SheetError, plain},
    text::shortened,
    timestamp::Timestamp,
};

#[derive(Clone, Copy)]
pub struct Reader {
    pub register: Register,
    pub calendar: Calendar,
    pub now: Timestamp,
    /// How to read 01/02/2026. Without it, a sheet's other dates must show the order.
    pub order: Option<DateOrder>,
}

/// The trimmed text of each field that a row gives, by the field's name.
pub type Given = HashMap<&'static str, String>;

pub struct Loaded {
    /// Each with its number.
    pub rows: Vec<(u64, Row)>,
    /// The headings of the sheet's columns that the register does not have.
    pub other_columns: Vec<String>,
}

#[derive(Debug)]
pub struct Mistake {
    /// As the spreadsheet numbers it.
    pub row: Option<u64>,
    pub column: Option<String>,
    pub cause: String,
}

/// Everything that is wrong with a form or a sheet. Nothing of it is kept.
#[derive(Debug, thiserror::Error)]
pub struct Mistakes(pub Vec<Mistake>);

impl Reader {
    /// `typed` gives each field's text.
    pub fn row(&self, typed: impl Fn(&Field) -> String) -> Result<Row, Mistakes> {
        let (mut row, mut mistakes) = (Row::blank(self.register), Vec::new());
        for field in self.register.columns() {
            match self.cell(field, typed(field).trim()) {
                Ok(cell) => row.cells.extend(cell.map(|cell| (field.name.into(), cell))),
                Err(cause) => mistakes.push(Mistake::in_field(field, cause)),
            }
        }
        if mistakes.is_empty() {
            mistakes.extend(self.register.columns().filter_map(|field| self.clash(field, &row)));
        }
        if mistakes.is_empty() { Ok(row) } else { Err(Mistakes(mistakes)) }
    }

    /// Reads numbered rows, all or none. A field that a row leaves out keeps the value that `book` has under its key.
    pub fn rows(
        &self,
        given: impl Iterator<Item = (u64, Result<Given, Mistakes>)>,
        book: &Book,
    ) -> Result<Vec<(u64, Row)>, Mistakes> {
        let (mut rows, mut mistakes, mut seen) = (Vec::new(), Vec::new(), HashMap::new());
        for (number, given) in given {
            // Two versions of one row would each correct the other at every retry.
            let read = given.and_then(|given| self.amended(&given, book)).and_then(|row| {
                let repeated = |first| Mistake::general(format!("{} is also in row {first}", row.title(self.calendar)));
                seen.insert(row.key(), number).map(repeated).map_or(Ok(row), |mistake| Err(mistake.into()))
            });
            match read {
                Ok(row) => rows.push((number, row)),
                Err(found) => mistakes.extend(found.in_row(number).0),
            }
        }
        if mistakes.is_empty() { Ok(rows) } else { Err(Mistakes(mistakes)) }
    }

    pub fn sheet(&self, bytes: &[u8], book: &Book) -> Result<Loaded, Mistakes> {
        let is_heading = |cells: &[String]| {
            let known = cells.iter().filter(|cell| self.column(cell).is_some()).count();
            known >= 3
                || (known > 0
                    && 2 * known >= cells.iter().filter(|cell| !cell.is_empty()).count().max(cells.len().min(3)))
        };
        let table = sheet::read(bytes, is_heading).map_err(|error| match error {
            SheetError::NoHeading => Mistake::general(format!("no row has the headings {}", self.headings())),
            other => Mistake::general(other.to_string()),
        })?;
        let (heading, lines) = table.rows.split_first().expect("a table has its heading");
        let (columns, other_columns) = self.columns(heading, lines)?;
        let cell = |line: &sheet::Row, index: usize| line.cells.get(index).cloned().unwrap_or_default();
        let times =
            self.register.columns().filter(|field| field.kind.is_time()).filter_map(|field| columns.get(field.name));
        let times: Vec<_> = times.flat_map(|index| lines.iter().map(|line| cell(line, *index))).collect();
        let reader =
            Self { order: self.order.or_else(|| DateOrder::shown_by(times.iter().map(String::as_str))), ..*self };

        let given = lines.iter().filter(|line| line.cells != heading.cells).flat_map(|line| {
            let given = columns.iter().map(|(name, index)| (*name, cell(line, *index))).collect();
            self.for_each_agent(given).into_iter().map(|given| (line.number, Ok(given)))
        });
        Ok(Loaded { rows: reader.rows(given, book)?, other_columns })
    }

    /// An AI system may be made of several agents, and each gets a row.
    fn for_each_agent(&self, given: Given) -> Vec<Given> {
        let agents = given.get("agent").filter(|_| self.register == Register::System).map_or("", String::as_str);
        let own = |agent: &str| given.clone().into_iter().chain([("agent", agent.into())]).collect();
        let several: Vec<_> = items(agents).map(own).collect();
        if several.is_empty() { vec![given] } else { several }
    }

    fn amended(&self, given: &Given, book: &Book) -> Result<Row, Mistakes> {
        let earlier = book.history(self.register, &self.key(given)).last().map(|kept| &kept.row);
        // The earlier file must not pass for another one that is named, but was not sent.
        let names_another_file = |row: &Row| given.get("file").is_some_and(|name| row.text("file") != Some(name));
        let kept = |field: &Field| earlier.filter(|row| field.name != "sha256" || !names_another_file(row));
        let typed =
            |field: &Field| given.get(field.name).cloned().or_else(|| Some(kept(field)?.shown(field, self.calendar)));
        self.row(|field| typed(field).unwrap_or_default())
    }

    fn key(&self, given: &Given) -> Vec<String> {
        let part = |name: &&str| match self.cell(self.register.field(name)?, given.get(name)?) {
            Ok(Some(Cell::One(text))) => Some(text),
            _ => None,
        };
        self.register.schema().key.iter().map(|name| part(name).unwrap_or_default()).collect()
    }

    /// Where each field is, and the other columns that hold values. One that looks like a field's misspelled heading
    /// is refused, since its values were meant to be loaded.
    fn columns(
        &self,
        heading: &sheet::Row,
        lines: &[sheet::Row],
    ) -> Result<(HashMap<&'static str, usize>, Vec<String>), Mistakes> {
        let (mut columns, mut others, mut causes) = (HashMap::new(), Vec::new(), Vec::new());
        for index in 0..lines.iter().chain([heading]).map(|line| line.cells.len()).max().unwrap_or_default() {
            let title = heading.cells.get(index).map_or("", String::as_str);
            let has_values = || lines.iter().any(|line| line.cells.get(index).is_some_and(|cell| !cell.is_empty()));
            match self.column(title) {
                Some(field) if columns.insert(field.name, index).is_some() => {
                    causes.push(format!("two columns are {:?}", field.label))
                }
                None if has_values() => others.push((index + 1, shortened(title, 60))),
                _ => {}
            }
        }
        for (number, title) in &others {
            let is_like = |field: &&Field| {
                let (typed, label) = (plain(title), plain(field.label));
                strsim::normalized_damerau_levenshtein(&typed, &label) >= 0.7
                    || (label.len() > 4 && typed.contains(&label))
            };
            let meant = self.register.columns().filter(|field| !columns.contains_key(field.name)).find(is_like);
            causes.extend(meant.map(|field| {
                format!("column {number} is headed {title:?}; rename it {:?}, or remove it", field.label)
            }));
        }
        let mistakes = Mistakes(causes.into_iter().map(Mistake::general).collect()).in_row(heading.number);
        let others =
            others.into_iter().map(|(number, title)| if title.is_empty() { format!("column {number}") } else { title });
        if mistakes.0.is_empty() { Ok((columns, others.collect())) } else { Err(mistakes) }
    }

    fn column(&self, heading: &str) -> Option<&'static Field> {
        let heading = plain(heading);
        let is_named =
            |field: &&Field| [field.name, field.label].iter().chain(field.aliases).any(|name| plain(name) == heading);
        self.register.columns().find(is_named)
    }

    fn headings(&self) -> String {
        self.register.columns().map(|field| field.label).collect::<Vec<_>>().join(", ")
    }

    fn cell(&self, field: &Field, text: &str) -> Result<Option<Cell>, String> {
        let is_text = matches!(field.kind, FieldKind::Line | FieldKind::Paragraph | FieldKind::List);
        if text.is_empty() || (!is_text && ["", "na", "tbd"].contains(&plain(text).as_str())) {
            return if field.need == Need::Required { Err("must be filled in".into()) } else { Ok(None) };
        }
        let longest = if let FieldKind::Paragraph | FieldKind::List = field.kind { 20_000 } else { 300 };
        if text.chars().nth(longest).is_some() {
            return Err(format!("is longer than the limit of {longest} characters"));
        }
        let one = match field.kind {
            FieldKind::Line if text.contains(['\n', '\r']) => return Err("must be on one line".into()),
            FieldKind::Line | FieldKind::Paragraph => text.replace("\r\n", "\n"),
            FieldKind::Past | FieldKind::Date => self.when(field, text)?.to_string(),
            FieldKind::Number => {
                match sheet::decimal(text.trim_end_matches('%').trim()).map_err(|error| error.to_string())? {
                    number if (0.0..=LARGEST_NUMBER).contains(&number) => number.abs().to_string(),
                    _ => return Err(format!("{text} is negative or too large")),
                }
            }
            FieldKind::Sha256 => Digest::from_typed(text).ok_or("is not 64 hex digits")?.to_string(),
            FieldKind::OneOf(_) => choice(field, text)?,
            FieldKind::List | FieldKind::SomeOf(_) => {
                let read = |item: &str| if is_text { Ok(item.to_owned()) } else { choice(field, item) };
                let mut values = items(text).map(read).collect::<Result<Vec<_>, _>>()?;
                values.sort_unstable();
                values.dedup();
                return if values.is_empty() { self.cell(field, "") } else { Ok(Some(Cell::Many(values))) };
            }
        };
        Ok(Some(Cell::One(one)))
    }

    fn when(&self, field: &Field, text: &str) -> Result<When, String> {
        let zone = self.calendar.zone;
        let when = match sheet::moment(text, self.order).map_err(|error| error.to_string())? {
            Moment::Day(day) => Some(When::Day(day)),
            Moment::Exact(time) => Timestamp::new(time).map(When::At),
            Moment::Local(local) => {
                let unclear = || format!("the clocks in {zone} skip or repeat {text}; add the offset, as in +10:00");
                Timestamp::new(zone.from_local_datetime(&local).single().ok_or_else(unclear)?.to_utc()).map(When::At)
            }
        };
        match when.filter(|when| when.to_string().parse::<When>().is_ok()) {
            None => Err(format!("{text} is not between 1970 and 2999")),
            Some(when) if matches!(field.kind, FieldKind::Past) && when.earliest(self.calendar) > self.now => {
                Err(format!("{text} is in the future, in {zone}"))
            }
            Some(when) => Ok(when),
        }
    }

    fn clash(&self, field: &Field, row: &Row) -> Option<Mistake> {
        let other = |name: Option<&str>| self.register.field(name?).filter(|_| row.text(field.name).is_some());
        if let Some(needed) = other(field.needs).filter(|needed| row.text(needed.name).is_none()) {
            return Some(Mistake::in_field(needed, format!("must be filled in, since {:?} is", field.label)));
        }
        let earlier = other(field.after)?;
        (row.when(field.name)?.latest(self.calendar) < row.when(earlier.name)?.earliest(self.calendar))
            .then(|| Mistake::in_field(field, format!("is before {:?}", earlier.label)))
    }
}

/// The items of a list, as people type one.
pub fn items(text: &str) -> impl Iterator<Item = &str> {
    text.split([';', ',', '|', '\n']).map(str::trim).filter(|item| !item.is_empty())
}

fn choice(field: &Field, text: &str) -> Result<String, String> {
    let (options, typed) = (field.kind.options(), plain(text));
    let typed = match typed.as_str() {
        "y" | "true" | "1" | "x" => "yes",
        "n" | "false" | "0" => "no",
        other => other,
    };
    let chosen = options.iter().find(|(id, label)| plain(id) == typed || plain(label) == typed);
    chosen.map(|(id, _)| id.to_string()).ok_or_else(|| {
        let labels: Vec<_> = options.iter().map(|(_, label)| *label).collect();
        format!("{:?} is not one of: {}", shortened(text, 60), labels.join("; "))
    })
}

impl Mistake {
    pub fn general(cause: String) -> Self {
        Self { row: None, column: None, cause }
    }

    pub fn in_field(field: &Field, cause: String) -> Self {
        Self { row: None, column: Some(field.label.into()), cause }
    }
}

impl Mistakes {
    pub fn in_row(self, number: u64) -> Self {
        Self(self.0.into_iter().map(|mistake| Mistake { row: Some(number), ..mistake }).collect())
    }
}

impl From<Mistake> for Mistakes {
    fn from(mistake: Mistake) -> Self {
        Self(vec![mistake])
    }
}

impl fmt::Display for Mistake {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self.row, &self.column) {
            (Some(row), Some(column)) => write!(f, "row {row}, column {column:?}: "),
            (Some(row), None) => write!(f, "row {row}: "),
            (None, Some(column)) => write!(f, "{column}: "),
            (None, None) => Ok(()),
        }?;
        f.write_str(&self.cause)
    }
}

impl fmt::Display for Mistakes {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.first().map_or(Ok(()), |first| first.fmt(f))?;
        if self.0.len() > 1 { write!(f, " (and {} more)", self.0.len() - 1) } else { Ok(()) }
    }
}
