//! What became of one record's signals, for its page.

use anyhow::Result;

use super::{registers::row_link, signals::incidents};
use crate::{
    app::portal::Viewer,
    ledger::{Entry, Header},
    pack::Summary,
    record::Facts,
    register::{Register, Version},
    text::shortened,
    timestamp::Timestamp,
    web::{frame::Choice, reply::link},
};

pub struct Decisions {
    pub made: Vec<Made>,
    /// While it is in the queue: where a decision is sent, and the incidents on offer.
    pub awaited: Option<(String, Vec<Choice>)>,
}

pub struct Made {
    pub outcome: String,
    pub href: String,
    pub reason: String,
    pub by: String,
    pub at: Timestamp,
}

impl Decisions {
    pub fn of(
        viewer: &Viewer,
        (seq, facts): (u64, &Facts),
        related: &[(Header, Entry)],
        summary: Option<&Summary>,
    ) -> Result<Self> {
        let period = summary.map_or("", |summary| &summary.manifest.terms.period.name);
        let known = || summary.into_iter().flat_map(|summary| summary.book.current(Register::Incident));
        let linked = |id: &str| format!("Linked to the incident {}", shortened(id, 60));
        let decided = related.iter().filter_map(|(header, entry)| {
            let Entry::Decision(decision) = entry else { return None };
            let incident = decision.incident.as_ref().and_then(|id| known().find(|known| known.row.has("id", id)));
            let proof = || format!("/audit-log/entries/{}", header.seq);
            Some(Made {
                outcome: decision.incident.as_deref().map_or("Dismissed".into(), linked),
                href: incident.map_or_else(proof, |incident| row_link(incident.seq, period)),
                reason: decision.reason.clone(),
                by: decision.by.name(),
                at: header.recorded_at,
            })
        });
        let listing = known().filter(|known| facts.id.as_ref().is_some_and(|id| known.row.has("runs", id)));
        let listed = listing.map(|Version { seq, recorded_at, author, row, .. }| Made {
            outcome: linked(&row.key().concat()),
            href: row_link(*seq, period),
            reason: "The incident lists it among its runs.".into(),
            by: author.clone(),
            at: *recorded_at,
        });
        let made: Vec<_> = decided.chain(listed).collect();

        let results = summary.into_iter().flat_map(|summary| &summary.controls);
        let mut lists = results.flat_map(|result| result.exceptions.iter().chain(&result.open_items));
        let is_waiting =
            made.is_empty() && lists.any(|(reason, listed)| reason.is_signal() && listed.entries.contains(seq));
        let awaited =
            if is_waiting { Some((link("/signals", [("period", period)]), incidents(viewer, "")?)) } else { None };
        Ok(Self { made, awaited })
    }
}
