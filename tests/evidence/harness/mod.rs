//! What the topics share.

pub mod clocked;
pub mod forger;
pub mod operator;
pub mod pack;
pub mod runs;
pub mod sql;

use serde_json::Value;

/// Compares the members that `expected` names, at any depth, so that a new member breaks no test.
#[track_caller]
pub fn assert_has(actual: &Value, expected: Value) {
    assert_eq!(members_like(actual, &expected), expected, "\nin {actual}");
}

fn members_like(actual: &Value, shape: &Value) -> Value {
    match shape.as_object().filter(|members| !members.is_empty()) {
        Some(members) => {
            members.iter().map(|(name, inner)| (name.clone(), members_like(&actual[name], inner))).collect()
        }
        None => actual.clone(),
    }
}

/// One control's result, from what `verify --json` printed.
#[track_caller]
pub fn control<'a>(report: &'a Value, id: &str) -> &'a Value {
    let mut controls = report["controls"].as_array().into_iter().flatten();
    controls.find(|control| control["id"] == id).unwrap_or_else(|| panic!("no {id} in {report}"))
}
