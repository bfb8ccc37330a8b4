//! The workbook in which an auditor records the testing of a sample.

use super::{Draw, Evaluation, Item, Percent, Plan, Sample};
use crate::{
    fieldwork::cover::{Subject, cover, text},
    sheet::{self, Cell, Worksheet},
    text::{counted, with_commas},
};

pub struct Workpaper<'a> {
    pub subject: Subject<'a>,
    pub draw: &'a Draw,
    /// If the size was computed.
    pub plan: Option<Plan>,
    pub confidence: Percent,
    pub sample: &'a Sample,
    /// If the deviations have been counted.
    pub evaluation: Option<Evaluation>,
}

pub fn workpaper(paper: &Workpaper<'_>) -> anyhow::Result<Vec<u8>> {
    Ok(sheet::workbook([summary(paper), items(&paper.sample.items), limits(paper)?])?)
}

fn summary(paper: &Workpaper<'_>) -> Worksheet<'static> {
    let Workpaper { subject, draw, plan, confidence, sample, evaluation } = paper;
    let copies = counted(subject.pack.summary.manifest.totals.copies, "copy");
    let basis = plan.map_or("Chosen by the auditor".into(), |Plan { tolerable, expected, .. }| {
        format!("Binomial, for a tolerable rate of {tolerable} and an expected rate of {expected}")
    });
    let whole = if sample.is_whole_population() { ", the whole population" } else { "" };
    let facts = vec![
        ("Population", format!("{}, after leaving out {copies}", counted(sample.population, "record"))),
        ("Seed", draw.seed.as_str().into()),
        ("Method", METHOD.into()),
        ("Size asked for", with_commas(draw.size)),
        ("Basis of the size", basis),
        ("Items drawn", format!("{}{whole}", with_commas(sample.items.len() as u64))),
        ("Confidence", confidence.to_string()),
        ("Control or attribute tested", String::new()),
        ("Deviations found", evaluation.map(|found| with_commas(found.deviations)).unwrap_or_default()),
        ("Upper deviation limit", evaluation.map(|found| format!("{:.2}%", found.upper_limit)).unwrap_or_default()),
    ];
    cover(*subject, facts)
}

fn items(items: &[Item]) -> Worksheet<'_> {
    let about = [("Item", 7), ("Entry", 9), ("Type", 9), ("Run id", 32), ("Agent", 22), ("Started", 24)];
    let state = [("Status", 11), ("Verdict", 13), ("Standing", 11), ("Text in the pack", 10)];
    let to_fill_in = [("Result", 16), ("Notes", 40), ("Tested by", 14), ("Date", 12)];
    let titles = [&about[..], &state, &to_fill_in, &[("Rank", 68), ("Text SHA-256", 68)]].concat();
    let row = move |item: &Item| {
        let given = |value: &Option<String>| Cell::Text(value.clone().unwrap_or_default());
        let mut row = vec![Cell::Number(item.position), Cell::Number(item.seq), text(item.noun)];
        row.extend([&item.run_id, &item.agent, &item.started_at.map(|start| start.brief()), &item.status].map(given));
        row.extend([text(item.verdict), text(item.standing), text(if item.has_text { "yes" } else { "no" })]);
        row.extend(to_fill_in.map(|_| text("")));
        row.extend([item.rank, item.text_sha256].map(text));
        row
    };
    let mut sheet = Worksheet::new("Items", &titles, items.iter().map(row));
    sheet.columns[about.len() + state.len()].choices =
        ["No deviation", "Deviation", "Could not test"].map(String::from).into();
    sheet
}

fn limits(paper: &Workpaper<'_>) -> anyhow::Result<Worksheet<'static>> {
    let tested = paper.sample.items.len() as u64;
    let limit = format!("Upper limit at {} confidence", paper.confidence);
    let within = paper.plan.map(|plan| format!("Within the tolerable {}", plan.tolerable));
    let mut titles = vec![("Deviations", 12), (&limit, 32)];
    titles.extend(within.as_deref().map(|title| (title, 28)));
    let mut rows = Vec::new();
    for deviations in 0..=tested.min(MOST_DEVIATIONS_LISTED) {
        let evaluation = Evaluation::of(deviations, tested, paper.confidence)?;
        let mut row = vec![Cell::Number(deviations), text(format!("{:.2}%", evaluation.upper_limit))];
        row.extend(paper.plan.map(|plan| text(if plan.tolerates(deviations, tested) { "yes" } else { "no" })));
        rows.push(row);
    }
    Ok(Worksheet::new("Limits", &titles, rows))
}

const METHOD: &str = "Every record in scope but the copies is ranked by H(\"sample:\" + H(seed) + \":\" + type + \":\" + \
                      started_at + \":\" + run_id), where H is SHA-256 in hex and the values are those of \
                      population.csv. A record with no run_id uses its content_digest. The lowest ranks are drawn; \
                      ties go by content_digest, then seq. A larger size keeps these items and adds more.";
const MOST_DEVIATIONS_LISTED: u64 = 20;
