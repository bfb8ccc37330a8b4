//! An incident's derived fields, which follow from the other registers.

use chrono::TimeDelta;

use super::context::Known;
use crate::register::{Book, Register, Row, When};

pub fn fill_in(incident: &mut Row, known: &Known<'_>) {
    let yes_no = |holds| if holds { "yes" } else { "no" };
    if let Some(breach) = breach(incident, known) {
        incident.set("within_tolerance", yes_no(breach.is_none()));
        breach.into_iter().for_each(|when| incident.set("breached_at", when));
    }
    if let Some(serious) = incident.text("serious") {
        let system = incident.agent().and_then(|agent| known.system(agent, known.time_of(incident)));
        let system_has = |field, value| system.is_some_and(|system| system.has(field, value));
        let is_reportable = serious == "yes"
            && (!system_has("role", "deployer") || incident.has("provider_unreachable", "yes"))
            && (!system_has("equivalent_regime", "yes") || incident.has("harm", "rights"));
        incident.set("reportable", yes_no(is_reportable));
    }
}

/// When the disruption first passed a tolerance, if it did. `None` while that cannot be told.
fn breach(incident: &Row, known: &Known<'_>) -> Option<Option<When>> {
    let (calendar, began) = (known.calendar(), incident.when("disrupted_at")?);
    let name = incident.text("operation")?.to_lowercase();
    let is_named = |history: &&[_]| {
        Book::in_effect(history, known.as_at, calendar)
            .and_then(|it| it.row.text("name"))
            .is_some_and(|other| other.to_lowercase() == name)
    };
    let history = known.book.histories(Register::Operation).find(is_named)?;
    let operation = &Book::in_effect(history, began.earliest(calendar), calendar)?.row;

    let pair = |suffered, tolerance| incident.number(suffered).zip(operation.number(tolerance));
    let lost_too_much = pair("data_loss_hours", "max_data_loss_hours").map(|(lost, most)| lost > most);
    let fell_too_low = pair("service_level", "min_service_level").map(|(level, least)| level < least);
    if lost_too_much == Some(true) || fell_too_low == Some(true) {
        return Some(Some(began));
    }

    let longest = TimeDelta::seconds((operation.number("max_disruption_hours")?.min(1e6) * 3600.0).round() as i64);
    let restored = incident.when("restored_at");
    let breached_at = began.earliest(calendar).plus(longest);
    if restored.map_or(known.as_at, |restored| restored.earliest(calendar)) > began.latest(calendar).plus(longest) {
        return Some(Some(if let When::At(_) = began {
            When::At(breached_at)
        } else {
            When::Day(calendar.day_of(breached_at))
        }));
    }
    (restored?.latest(calendar) <= breached_at && lost_too_much.and(fell_too_low).is_some()).then_some(None)
}
