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
            // A note may start with a member's name, whose case matters.
            let is_prose = note.split(' ').next().is_some_and(|word| !word.contains(['.', '_']));
            (capitalised(&name), badge, if is_prose { capitalised(&note) } else { note })
        };
        Self {
            verdict: Badge::verdict(finding.verdict),
            reason: capitalised(&finding.reason(trust)),
            lines: finding.checklist().into_iter().map(line).collect(),
            unsigned: finding.unsigned(),
        }
    }
}
