//! A record's checks, as a page shows them.

use crate::{
    keys::TrustList,
    record::{CheckLine, CheckState, Finding},
    text::capitalised,
    web::frame::Badge,
};

pub struct Checks {
    pub verdict: Badge,
    pub reason: String,
    /// Each check's name, state and note.
    pub lines: Vec<(String, Badge, String)>,
    pub unsigned: Option<String>,
}

impl Checks {
    pub fn new(finding: &Finding, trust: &TrustList) -> Self {
        let line = |CheckLine { name, state, note }| {
            let badge = match state {
                CheckState::Passed => Badge::new("good", "Passed"),
                CheckState::Failed => Badge::new("bad", "Failed"),
                CheckState::Unconfirmed => Badge::new("caution", "Unconfirmed"),
            };
            (capitalised(&name), badge, note)
        };
        Self {
            verdict: Badge::verdict(finding.verdict),
            reason: capitalised(&finding.reason(trust)),
            lines: finding.checklist().into_iter().map(line).collect(),
            unsigned: finding.unsigned(),
        }
    }
}
