//! A record's content, laid out for reading: a run's events, or a receipt's members. Values are shown in canonical
//! form, since only that is signed.

use crate::{
    canonical::Value,
    record::{Check, Finding, clas::Receipt},
    text::{shortened, with_commas},
    timestamp::Timestamp,
    web::frame::Badge,
};

pub struct Event {
    pub index: usize,
    pub kind: &'static str,
    pub name: String,
    pub time: Option<Timestamp>,
    pub duration: Option<String>,
    pub flag: Option<Badge>,
    /// The chain broke at or before it, so nothing vouches for it.
    pub is_unproven: bool,
    pub is_first_failure: bool,
    pub members: Vec<Member>,
}

pub struct Member {
    pub name: String,
    pub value: String,
    pub is_unsigned: bool,
}

/// Up to `count` events from the one at `first`.
pub fn events(record: Value<'_>, finding: &Finding, first: usize, count: usize) -> Vec<Event> {
    let broken_at =
        finding.problems.iter().find(|problem| problem.check == Check::Chain).and_then(|problem| problem.place);
    let event = |(index, event): (usize, Value<'_>)| {
        let time = |name| event.get(name).text().and_then(|text| Timestamp::parse(&text));
        let (kind, name) = match event.get("type").text().as_deref() {
            Some("run") if event.get("phase").is("start") => ("Run started", event.get("name")),
            Some("run") => ("Run ended", event.get("status")),
            Some("llm") => ("Model call", event.get("model").get("model_id")),
            Some("tool") => ("Tool call", event.get("tool_name")),
            Some("reasoning") => ("Reasoning", event.get("label")),
            Some("env") => ("Environment", event.get("kind")),
            _ => ("Event", event.get("type")),
        };
        let milliseconds =
            time("ts_start").zip(time("ts_end")).map(|(start, end)| (end.utc() - start.utc()).num_milliseconds());
        let flag = match (event.get("policy_block").is_truthy(), event.get("error").is_truthy()) {
            (true, _) => Some(Badge::new("caution", "Blocked by policy")),
            (false, has_error) => has_error.then(|| Badge::new("bad", "Error")),
        };
        let is_telling = |(name, value): &(Value<'_>, Value<'_>)| {
            value.is_given() && !BOOKKEEPING.iter().any(|known| name.is(known))
        };
        Event {
            index,
            kind,
            name: if name.is_given() { name.to_string() } else { String::new() },
            time: time("ts_start"),
            duration: milliseconds
                .and_then(|length| u64::try_from(length).ok())
                .filter(|length| *length > 0)
                .map(|length| format!("{} ms", with_commas(length))),
            flag,
            is_unproven: broken_at.is_some_and(|place| index as u64 >= place),
            is_first_failure: broken_at == Some(index as u64),
            members: listed(
                event.members().filter(is_telling).map(|(name, value)| member(name.to_string(), value, false)),
            ),
        }
    };
    record.get("events").elements().enumerate().skip(first).take(count).map(event).collect()
}

pub fn receipt_members(receipt: &Receipt<'_>) -> Vec<Member> {
    listed(receipt.members().into_iter().map(|(name, value, is_signed)| member(name, value, !is_signed)))
}

fn listed(mut members: impl Iterator<Item = Member>) -> Vec<Member> {
    let mut shown: Vec<_> = members.by_ref().take(MOST_MEMBERS).collect();
    let more = || Member { name: "…".into(), value: format!("There are more members. {WHOLE}"), is_unsigned: false };
    shown.extend(members.next().map(|_| more()));
    shown
}

fn member(name: String, value: Value<'_>, is_unsigned: bool) -> Member {
    let mut text = String::new();
    match value.text() {
        Some(plain) => text = shortened(&plain, LONGEST_VALUE + 1),
        None => indent(value, 0, &mut text),
    }
    let is_cut = text.chars().nth(LONGEST_VALUE).is_some();
    let value = if is_cut { format!("{}\n(Cut here. {WHOLE})", shortened(&text, LONGEST_VALUE)) } else { text };
    Member { name, value, is_unsigned }
}

/// Writes JSON with one member to a line, except where a value is short. It stops once there is more than is shown.
fn indent(value: Value<'_>, depth: usize, out: &mut String) {
    let compact = value.canonical();
    if compact.len() <= 72 || !(value.is_object() || value.is_array()) {
        return out.extend(String::from_utf8_lossy(&compact).chars().take(LONGEST_VALUE + 1));
    }
    drop(compact);
    let (open, close) = if value.is_object() { ('{', '}') } else { ('[', ']') };
    let children =
        value.members().map(|(name, child)| (Some(name), child)).chain(value.elements().map(|child| (None, child)));
    for (index, (name, child)) in children.enumerate() {
        if out.len() > 4 * LONGEST_VALUE {
            return;
        }
        out.extend([if index == 0 { open } else { ',' }, '\n'].into_iter().chain("  ".repeat(depth + 1).chars()));
        if let Some(name) = name {
            indent(name, 0, out);
            out.push_str(": ");
        }
        indent(child, depth + 1, out);
    }
    out.extend(['\n'].into_iter().chain("  ".repeat(depth).chars()).chain([close]));
}

/// Shown in the event's heading, or of no use to a reader.
const BOOKKEEPING: [&str; 11] = [
    "_hash",
    "schema_version",
    "run_id",
    "span_id",
    "parent_span_id",
    "seq",
    "type",
    "phase",
    "ts_start",
    "ts_end",
    "tool_name",
];
const LONGEST_VALUE: usize = 4000;
const MOST_MEMBERS: usize = 40;
const WHOLE: &str = "The download has the whole record.";
