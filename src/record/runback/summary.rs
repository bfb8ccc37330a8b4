//! The `run` summary and the manifest are unsigned, yet they are what a person reads first. So they must not
//! contradict the signed events. The first four messages are worded as Runback's verifier words them.

use chrono::TimeDelta;

use super::{end_time, first_run_id, run_event};
use crate::{canonical::Value, record::facts::time};

pub fn contradictions(record: Value<'_>) -> Vec<String> {
    let (manifest, run, events) = (record.get("manifest"), record.get("run"), record.get("events"));
    let (start, end) = (run_event(events, "start"), run_event(events, "end"));
    let mut found = Vec::new();

    let is_foreign = |id: Value<'_>| {
        id.is_truthy() && first_run_id(events).exists() && !events.find(|event| event.get("run_id").equals(id)).exists()
    };
    if is_foreign(manifest.get("run_id")) {
        found.push(format!("manifest.run_id ({}) is not the run_id in the signed events", manifest.get("run_id")));
    }
    found.extend(outcome_contradictions(run, end, events));
    if is_foreign(run.get("run_id")) {
        found.push(format!("run.run_id ({}) is not the run_id in the signed events", run.get("run_id")));
    }

    let same_instant = |claimed: Value<'_>, signed: Value<'_>| match (time(claimed), time(signed)) {
        (Some(claimed), Some(signed)) => (claimed.utc() - signed.utc()).abs() < TimeDelta::milliseconds(1),
        (_, signed) => signed.is_none(),
    };
    let equal = |claimed: Value<'_>, signed: Value<'_>| claimed.equals(signed);
    let actor = start.get("actor");
    for (name, signed, agree) in [
        ("name", start.get("name"), &equal as &dyn Fn(Value<'_>, Value<'_>) -> bool),
        ("actor_type", actor.get("type"), &equal),
        ("actor_id", actor.get("id"), &equal),
        ("started_at", start.get("ts_start"), &same_instant),
        ("ended_at", end_time(end), &same_instant),
    ] {
        let claimed = run.get(name);
        if claimed.is_given() && signed.is_given() && !agree(claimed, signed) {
            found.push(format!("run.{name} ({claimed}) contradicts the signed events ({signed})"));
        }
    }
    if run.get("input").is_given() && start.get("input").is_given() && !run.get("input").equals(start.get("input")) {
        found.push("run.input does not match the sealed run-start event".into());
    }

    let (claimed, count) = (manifest.get("event_count"), events.elements().len());
    if claimed.is_given() && claimed.number() != Some(count as f64) {
        found.push(format!("manifest.event_count ({claimed}) contradicts the signed events ({count})"));
    }
    found
}

fn outcome_contradictions(run: Value<'_>, end: Value<'_>, events: Value<'_>) -> Vec<String> {
    let (claimed, sealed) = (run.get("status"), end.get("status"));
    let mut found = Vec::new();
    if !end.exists() {
        // With no events at all the run was pruned, which is not tampering. It is never VALID anyway.
        if claimed.is_given() && !claimed.is("running") && events.elements().len() > 0 {
            found.push(format!("run.status ({claimed}) claims an outcome, but no signed event ends the run"));
        }
        return found;
    }
    if claimed.exists() && !(sealed.exists() && claimed.equals(sealed)) {
        found.push(format!("run.status ({claimed}) contradicts the sealed run-end event ({sealed})"));
    }
    let differs = |name: &&str| run.get(name).exists() && !run.get(name).equals(end.get(name));
    let differing = ["output", "error"].into_iter().filter(differs);
    found.extend(differing.map(|name| format!("run.{name} does not match the sealed run-end event")));
    found
}
