//! The way from an entry to the controls that it bears on.

use crate::{
    controls::{ControlResult, Status},
    keys::Verdict,
    pack::Summary,
    period::Period,
    web::{frame::Badge, reply::link},
};

pub struct ControlLine {
    pub title: String,
    pub href: String,
    pub badge: Badge,
    pub reasons: String,
}

impl ControlLine {
    pub fn of_record(summary: &Summary, seq: u64, verdict: Verdict) -> Vec<Self> {
        let tested = summary.controls.iter().filter(|result| result.tested.contains(seq));
        tested.map(|result| Self::testing(result, seq, &summary.manifest.terms.period, verdict)).collect()
    }

    /// With what the control found in this one entry.
    pub fn testing(result: &ControlResult, seq: u64, period: &Period, verdict: Verdict) -> Self {
        let [failed, open] = [&result.exceptions, &result.open_items].map(|lists| {
            let reasons = lists.iter().filter(|(_, listed)| listed.entries.contains(seq));
            reasons.map(|(reason, _)| reason.description()).collect::<Vec<_>>()
        });
        let badge = match (failed.is_empty(), open.is_empty(), result.is_met_under(verdict)) {
            (false, ..) => Badge::status(Status::Exception),
            (true, false, _) => Badge::status(Status::Open),
            (true, true, false) => Badge::new("caution", "Unconfirmed"),
            (true, true, true) => Badge::labelled(Status::Pass, result.pass_label()),
        };
        Self { badge, reasons: [failed, open].concat().join(". "), ..Self::whole(result, period) }
    }

    /// With the control's own result.
    pub fn whole(result: &ControlResult, period: &Period) -> Self {
        let href = link(&format!("/frameworks/{}", result.id), [("period", period.name.as_str())]);
        Self {
            title: result.title.clone(),
            href,
            badge: Badge::result(result),
            reasons: "The control's own result".into(),
        }
    }
}
