//! The results as OSCAL Assessment Results, with the plan that they import.

use serde_json::{Value, json};
use uuid::Uuid;

use super::content::period_in_words;
use crate::{
    controls::{ControlResult, Status},
    pack::Summary,
    text::visible,
};

pub fn results(summary: &Summary) -> Value {
    let (manifest, period) = (&summary.manifest, &summary.manifest.terms.period);
    let mut result = json!({
        "uuid": id(summary, "result"),
        "title": visible(&format!("Evidence for {}", period.name)),
        "description": visible(&format!("{}. {}. {}.", period_in_words(manifest), manifest.scope_in_words(), manifest.totals.records)),
        "start": time(period.start.min(manifest.as_at)),
        "end": time(period.end.min(manifest.as_at)),
        "reviewed-controls": reviewed(summary),
        "observations": summary.controls.iter().map(|result| observation(summary, result)).collect::<Value>(),
    });
    let findings: Vec<_> = summary.controls.iter().filter_map(|result| finding(summary, result)).collect();
    if !findings.is_empty() {
        result["findings"] = findings.into();
    }
    json!({"assessment-results": {
        "uuid": id(summary, "results"),
        "metadata": metadata(summary, "Assessment results"),
        "import-ap": {"href": "assessment-plan.json"},
        "results": [result],
    }})
}

pub fn plan(summary: &Summary) -> Value {
    let system = id(summary, "system");
    json!({"assessment-plan": {
        "uuid": id(summary, "plan"),
        "metadata": metadata(summary, "Assessment plan"),
        "import-ssp": {"href": format!("#{system}"), "remarks": "There is no OSCAL system security plan. The pack's manifest describes the scope."},
        "reviewed-controls": reviewed(summary),
        "back-matter": {"resources": [{"uuid": system, "title": "The pack's manifest", "rlinks": [{"href": "../manifest.json"}]}]},
    }})
}

fn metadata(summary: &Summary, title: &str) -> Value {
    let manifest = &summary.manifest;
    let sample = if manifest.workspace.sample { " (SAMPLE)" } else { "" };
    json!({
        "title": visible(&format!("{title}: {}, {}{sample}", manifest.workspace.name, manifest.terms.period.name)),
        "last-modified": time(manifest.as_at),
        "version": manifest.closing_checkpoint().size.to_string(),
        "oscal-version": "1.2.3",
    })
}

fn reviewed(summary: &Summary) -> Value {
    let controls: Value = summary.controls.iter().map(|result| json!({"control-id": result.id})).collect();
    json!({"control-selections": [{"include-controls": controls}]})
}

fn observation(summary: &Summary, result: &ControlResult) -> Value {
    let property = |name, value: String| json!({"name": name, "ns": NAMESPACE, "value": value});
    json!({
        "uuid": id(summary, &format!("observation:{}", result.id)),
        "title": visible(&result.title),
        "description": format!("{}: {}. {}", result.label(), result.counts_in_words(), result.control.description()),
        "props": [
            property("control", result.id.clone()),
            property("result", result.result.to_string()),
            property("readiness", result.readiness.to_string()),
        ],
        "methods": [if result.population > 0 { "TEST" } else { "EXAMINE" }],
        "collected": time(summary.manifest.as_at),
    })
}

/// OSCAL has two states. Anything short of a pass by all that was tested stays an observation.
fn finding(summary: &Summary, result: &ControlResult) -> Option<Value> {
    let is_whole = result.passed == result.population && result.label() == Status::Pass.label();
    let state = match result.result {
        Status::Exception => "not-satisfied",
        Status::Pass if is_whole => "satisfied",
        _ => return None,
    };
    let reasons =
        result.exceptions.iter().map(|(reason, listed)| format!(" {} ({}).", reason.description(), listed.count));
    Some(json!({
        "uuid": id(summary, &format!("finding:{}", result.id)),
        "title": visible(&result.title),
        "description": format!("{}.{}", result.counts_in_words(), reasons.collect::<String>()),
        "target": {"type": "objective-id", "target-id": result.id, "status": {"state": state}},
        "related-observations": [{"observation-uuid": id(summary, &format!("observation:{}", result.id))}],
    }))
}

/// The same pack always gives the same ids.
fn id(summary: &Summary, what: &str) -> String {
    Uuid::new_v5(
        &Uuid::NAMESPACE_URL,
        format!("{NAMESPACE}:{}:{what}", summary.manifest.closing_checkpoint().head).as_bytes(),
    )
    .to_string()
}

/// OSCAL's times start in 1900.
fn time(time: crate::timestamp::Timestamp) -> String {
    time.max(crate::timestamp::Timestamp::EPOCH).utc().format("%Y-%m-%dT%H:%M:%SZ").to_string()
}

const NAMESPACE: &str = "urn:tickmark:oscal";
