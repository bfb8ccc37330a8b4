//! Reads a business id from a record's metadata. Only what the source signed counts.

use std::collections::BTreeSet;

use crate::{
    canonical::{Json, Value},
    record::Record,
    text::shortened,
};

pub struct Field<'a> {
    name: &'a str,
    /// Some of the names that the records do have.
    seen: BTreeSet<String>,
}

impl<'a> Field<'a> {
    pub fn new(name: &'a str) -> Self {
        Self { name, seen: BTreeSet::new() }
    }

    /// Several if the field is a list, as when one run handles a batch.
    pub fn ids_in(&mut self, text: &[u8]) -> BTreeSet<String> {
        let Ok(json) = Json::parse(text) else { return BTreeSet::new() };
        let record = Record::read(&json);
        let members: Vec<(String, Value<'_>)> = match &record {
            // The run's summary repeats the start event's metadata, but no signature covers it.
            Ok(Record::Run(_)) => {
                let is_start = |event: Value<'_>| event.get("type").is("run") && event.get("phase").is("start");
                named_members(json.root().get("events").find(is_start).get("metadata")).collect()
            }
            Ok(Record::Receipt(receipt)) => {
                let signed = receipt.members().into_iter().filter(|(.., is_signed)| *is_signed);
                signed.map(|(path, value, _)| (path.strip_prefix("metadata.").unwrap_or(&path).into(), value)).collect()
            }
            Err(_) => Vec::new(),
        };
        let room = MOST_NAMES.saturating_sub(self.seen.len());
        self.seen.extend(members.iter().take(room).map(|(name, _)| shortened(name, 60)));
        let value = find(members, self.name);
        value.into_iter().flat_map(|value| value.elements().chain([value])).filter_map(id).collect()
    }

    pub fn not_found(&self) -> String {
        let seen = Vec::from_iter(self.seen.iter().map(String::as_str)).join(", ");
        let others = if seen.is_empty() { "they have none".into() } else { format!("their fields include {seen}") };
        format!("no record has an id in the signed metadata field {:?}; {others}", self.name)
    }
}

/// A dot in `path` may be part of a name, or lead into an object.
fn find<'v>(members: Vec<(String, Value<'v>)>, path: &str) -> Option<Value<'v>> {
    members.into_iter().find_map(|(name, value)| match path.strip_prefix(&name)? {
        "" => Some(value),
        rest => find(named_members(value).collect(), rest.strip_prefix('.')?),
    })
}

fn named_members(object: Value<'_>) -> impl Iterator<Item = (String, Value<'_>)> {
    object.members().filter_map(|(name, value)| Some((name.text()?.into_owned(), value)))
}

/// A number is signed only as the nearest double, so the last digits of a long one are not evidence.
fn id(value: Value<'_>) -> Option<String> {
    let exact = value.number().filter(|number| number.abs() < 2f64.powi(53)).map(|number| number.to_string());
    value.text().map(|text| text.trim().to_owned()).filter(|text| !text.is_empty()).or(exact)
}

const MOST_NAMES: usize = 20;
