//! `/runs`: finding runs and receipts.

use anyhow::Result;
use askama::Template;

use crate::{
    app::portal::{Cursor, ListedRecord, RecordPage, RecordQuery, Viewer},
    keys::Verdict,
    record::Ending,
    text::{capitalised, counted, shortened, with_commas},
    timestamp::Timestamp,
    web::{
        frame::{Badge, Choice, Frame},
        reply::{Reply, link},
        request::Request,
    },
};

#[derive(Template)]
#[template(path = "portal/runs.html")]
struct Page<'a> {
    frame: Frame<'a>,
    id: &'a str,
    /// Each filter's field, label, word for no choice, and choices.
    filters: [(&'static str, &'static str, &'static str, Vec<Choice>); 4],
    is_filtered: bool,
    matches: String,
    records: Vec<RecordRow>,
    first: Option<String>,
    next: Option<String>,
}

pub struct RecordRow {
    pub seq: u64,
    pub id: String,
    pub noun: String,
    pub agent: String,
    pub at: Timestamp,
    pub ending: Badge,
    pub verdict: Badge,
    /// Such as `1 policy block`.
    pub signals: String,
}

impl RecordRow {
    pub fn new(ListedRecord { record, verdict }: ListedRecord) -> Self {
        let facts = &record.entry.facts;
        let signals = facts
            .run()
            .into_iter()
            .flat_map(|run| [(run.block_count(), "policy block"), (run.tool_errors, "tool error")]);
        Self {
            seq: record.header.seq,
            id: facts.display_id().map_or_else(|| format!("Entry {}", record.header.seq), |id| shortened(id, 48)),
            noun: capitalised(facts.noun()),
            agent: shortened(facts.agent.as_deref().unwrap_or("None named"), 48),
            at: record.header.at,
            ending: Badge::ending(facts),
            verdict: Badge::verdict(verdict),
            signals: signals
                .filter(|(count, _)| *count > 0)
                .map(|(count, noun)| counted(count, noun))
                .collect::<Vec<_>>()
                .join(", "),
        }
    }
}

pub fn list(request: &Request, viewer: &Viewer) -> Result<Reply> {
    let query = &request.query;
    let period = query.filled("period").map(|name| viewer.period(Some(name))).transpose()?;
    viewer.note_opened("Runs", period.as_ref(), None)?;
    let after = query.parsed("at").zip(query.parsed("seq")).map(|(at_micros, seq)| Cursor { at_micros, seq });
    let RecordPage { records, matches, next } = viewer.search(RecordQuery {
        period: period.clone(),
        agent: query.filled("agent").map(|agent| agent.parse().unwrap_or_else(|_| viewer.genesis().id.agent(agent))),
        ending: chosen(&ENDINGS, query.text("status")),
        verdict: chosen(&VERDICTS, query.text("verdict")),
        id: query.filled("q").map(String::from),
        after,
    })?;

    let filters = || query.pairs().filter(|(name, value)| !["at", "seq"].contains(name) && !value.is_empty());
    let agent = query.text("agent");
    Reply::page(&Page {
        frame: Frame::new(request, "/runs", "Runs"),
        id: query.text("q"),
        filters: [
            ("period", "Period", "Any period", Choice::periods(viewer.periods()?, period.as_slice())),
            ("agent", "Agent", "Any agent", Choice::agents(viewer, |name, value| agent == name || agent == value)?),
            ("status", "Status", "Any status", choices(&ENDINGS, query.text("status"))),
            ("verdict", "Verdict", "Any verdict", choices(&VERDICTS, query.text("verdict"))),
        ],
        is_filtered: filters().next().is_some(),
        matches: match matches > RecordPage::MOST_COUNTED {
            true => format!("More than {} records", with_commas(RecordPage::MOST_COUNTED)),
            false => counted(matches, "record"),
        },
        records: records.into_iter().map(RecordRow::new).collect(),
        first: after.map(|_| link("/runs", filters())),
        next: next.map(|next| {
            let (at, seq) = (next.at_micros.to_string(), next.seq.to_string());
            let kept = query.pairs().filter(|(name, _)| !["at", "seq"].contains(name));
            link("/runs", kept.chain([("at", at.as_str()), ("seq", seq.as_str())]))
        }),
    })
}

fn chosen<T: Copy>(options: &[(&str, &str, T)], value: &str) -> Option<T> {
    options.iter().find(|(known, ..)| *known == value).map(|(.., option)| *option)
}

fn choices<T>(options: &[(&str, &str, T)], chosen: &str) -> Vec<Choice> {
    options
        .iter()
        .map(|(value, label, _)| Choice {
            value: value.to_string(),
            label: label.to_string(),
            is_chosen: *value == chosen,
        })
        .collect()
}

const ENDINGS: [(&str, &str, Ending); 4] = [
    ("success", "Completed", Ending::Succeeded),
    ("error", "Failed", Ending::Failed),
    ("running", "Unfinished", Ending::Unfinished),
    ("none", "Not stated", Ending::NotStated),
];
const VERDICTS: [(&str, &str, Verdict); 3] = [
    ("valid", "Valid", Verdict::Valid),
    ("unverified", "Unverified", Verdict::Unverified),
    ("invalid", "Invalid", Verdict::Invalid),
];
