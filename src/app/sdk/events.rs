//! Reads the body of `POST /api/ingest`.
//!
//! An SDK resends a refused event for ever, so only what cannot be placed in a run or hashed is refused. Members
//! that we do not know are kept.

use std::{collections::BTreeMap, fmt};

use serde::{Deserialize, Deserializer, de};
use serde_json::value::RawValue;

use super::Ingested;
use crate::{
    app::Refused,
    canonical::{Json, Value},
    digest::Digest,
    store::Mark,
};

/// One request's events, by the hash of their run's id.
pub struct Events {
    pub(super) runs: BTreeMap<Digest, SentRun>,
    /// So far, only what was refused.
    pub(super) outcome: Ingested,
}

pub(super) struct SentRun {
    /// For messages.
    pub id: String,
    pub events: Vec<Event>,
}

pub(super) struct Event {
    pub mark: Mark,
    pub seq: u64,
    pub is_end: bool,
    /// Canonical, and without `_hash`.
    pub text: Vec<u8>,
    /// The most that it adds to a record's size.
    pub cost: usize,
}

#[derive(Deserialize)]
struct Body<'a> {
    #[serde(borrow, deserialize_with = "at_most_the_limit")]
    events: Vec<&'a RawValue>,
}

impl Events {
    pub fn read(body: &[u8]) -> Result<Self, Refused> {
        let Body { events } = serde_json::from_slice(body)
            .map_err(|error| Refused(format!(r#"the body must be JSON of the form {{"events": [...]}}: {error}"#)))?;
        let mut read = Self { runs: BTreeMap::new(), outcome: Ingested::default() };
        for (index, event) in events.into_iter().enumerate() {
            if let Err(cause) = read.add(event.get()) {
                read.outcome.refuse(1, format!("events[{index}]: {cause}"));
            }
        }
        Ok(read)
    }

    fn add(&mut self, text: &str) -> Result<(), String> {
        // It is parsed where it will be in its record, so that the limit on depth is met here and not when sealing.
        let placed = format!(r#"{{"event":[{text}]}}"#);
        let json = Json::parse(placed.as_bytes()).map_err(|error| error.cause.to_string())?;
        if let Some(flaw) = json.flaw() {
            return Err(flaw.to_string().replacen("event[0].", "", 1));
        }
        let event = json.root().get("event").find(Value::is_object);
        if !event.exists() {
            return Err("an event must be an object".into());
        }
        if let Some(name) = ["run_id", "span_id"].into_iter().find(|name| event.get(name).filled_text().is_none()) {
            return Err(format!("{name} must be a string that is not empty"));
        }
        let seq = event.get("seq").number().filter(|seq| seq.fract() == 0.0 && (0.0..1e15).contains(seq));
        let seq = seq.ok_or("seq must be a whole number from 0")? as u64;

        let (id, text) = (event.get("run_id").canonical(), text_of(event));
        let is_envelope = event.get("type").is("run");
        // A record's summary repeats parts of the start and the end, and its manifest repeats the id.
        let copies = if is_envelope { text.len() } else { 0 };
        let run = self.runs.entry(Digest::of(&id));
        run.or_insert_with(|| SentRun { id: event.get("run_id").to_string(), events: Vec::new() }).events.push(Event {
            mark: Mark { span: span_of(event), digest: Digest::of(&text) },
            seq,
            is_end: is_envelope && event.get("phase").is("end"),
            cost: text.len() + copies + 2 * id.len() + HASH_MEMBER,
            text,
        });
        Ok(())
    }
}

/// Without this, a body of millions of tiny elements would take many times its size.
fn at_most_the_limit<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<&'de RawValue>, D::Error> {
    struct Bounded;

    impl<'de> de::Visitor<'de> for Bounded {
        type Value = Vec<&'de RawValue>;

        fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
            f.write_str("an array")
        }

        fn visit_seq<A: de::SeqAccess<'de>>(self, mut array: A) -> Result<Self::Value, A::Error> {
            let elements = std::iter::from_fn(|| array.next_element().transpose());
            let events = elements.take(MOST_EVENTS + 1).collect::<Result<Vec<_>, _>>()?;
            match events.len() > MOST_EVENTS {
                true => Err(de::Error::custom(format!("it has more than the limit of {MOST_EVENTS} events"))),
                false => Ok(events),
            }
        }
    }
    deserializer.deserialize_seq(Bounded)
}

pub(super) fn span_of(event: Value<'_>) -> i64 {
    Digest::of(event.get("span_id").canonical()).prefix()
}

pub(super) fn text_of(event: Value<'_>) -> Vec<u8> {
    let mut text = Vec::new();
    event.write_members(&mut text, |name| !name.is("_hash"));
    text
}

/// In one request. An SDK's smallest events fill a body before they reach this.
const MOST_EVENTS: usize = 300_000;
/// `,"_hash":"…"`, and the comma before the next event.
const HASH_MEMBER: usize = 76;
