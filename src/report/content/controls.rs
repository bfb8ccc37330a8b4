//! The section on controls: each framework's results, and the rule behind each.

use super::{Block, Cell, Tone, field, number, table, text};
use crate::{
    controls::{ControlResult, Framework, Status},
    pack::Summary,
    period::Period,
    text::{capitalised, with_commas},
};

pub fn blocks(summary: &Summary) -> Vec<Block> {
    let mut blocks = vec![Block::Paragraph(
        "Each control is tested by a rule over the records in scope. The requirements are paraphrased, and the rules \
         are Tickmark's design, not law. A control with nothing to test has no evidence; it does not pass."
            .into(),
    )];
    for framework in &summary.frameworks {
        let results: Vec<_> = summary.controls.iter().filter(|result| result.framework == framework.id).collect();
        blocks.push(Block::Heading(text(&framework.name)));
        blocks.push(Block::Paragraph(introduction(framework, &summary.manifest.terms.period)));
        let columns = [("Control", 13), ("Citation", 8), ("Result", 7), ("#Tested", 4), ("#Failing", 4)];
        blocks.push(table(&columns, results.iter().map(|result| row(result))));
    }
    for result in summary.controls.iter().filter(|result| result.citation.is_some()) {
        blocks.push(Block::Heading(text(format!("{} ({})", result.title, result.id))));
        blocks.push(Block::Fields(detail(result)));
    }
    blocks
}

fn introduction(framework: &Framework, period: &Period) -> String {
    let editions = framework.editions_in(period).iter().map(|edition| edition.name.as_str());
    let mut sentences = vec![format!("Cited from {}.", editions.collect::<Vec<_>>().join(" and "))];
    if framework.is_readiness(period) {
        sentences.push("The period starts before these duties apply, so the results show readiness only.".into());
    }
    if !framework.is_released() {
        sentences.push("This definition is the operator's own, not one that Tickmark released.".into());
    }
    sentences.extend(framework.note.clone());
    sentences.join(" ")
}

fn row(result: &ControlResult) -> Vec<Cell> {
    let citation = text(result.citation.as_deref().unwrap_or("Not in the edition in force"));
    vec![text(&result.title), citation, badge(result.result), number(result.population), number(result.failed)]
}

fn detail(result: &ControlResult) -> Vec<(String, Cell)> {
    let control = &result.control;
    let mut citation = result.citation.clone().unwrap_or_default();
    if !control.secondary_sources.is_empty() {
        citation += &format!(". The {} numbering is from secondary sources.", control.secondary_sources.join(" and "));
    }
    let label = if result.readiness { "Result (readiness)" } else { "Result" };
    let mut fields = vec![
        (label.into(), badge(result.result)),
        field("Requirement", format!("{} {}", control.requirement, capitalised(&citation))),
        field("Rule", control.rule.description()),
    ];
    if result.population > 0 {
        let counts = [
            (result.passed, "passed"),
            (result.failed, "failed"),
            (result.open, "open, not yet due"),
            (result.unconfirmed, "would pass, but no trusted key confirms them"),
            (result.asserted, "of those tested are asserted by the operator"),
        ];
        let counts = counts
            .into_iter()
            .filter(|(count, _)| *count > 0)
            .map(|(count, what)| format!("{} {what}", with_commas(count)));
        fields.push(field(
            "Population",
            format!("{} tested: {}.", with_commas(result.population), counts.collect::<Vec<_>>().join("; ")),
        ));
    }
    for (label, lists) in [("Exceptions", &result.exceptions), ("Open", &result.open_items)] {
        let reasons: Vec<_> = lists
            .iter()
            .map(|(reason, list)| format!("{} ({}).", reason.description(), with_commas(list.count)))
            .collect();
        fields.extend((!reasons.is_empty()).then(|| field(label, reasons.join(" "))));
    }
    fields.extend(control.beyond_logs.iter().map(|beyond| field("Logs cannot show", beyond)));
    fields
}

fn badge(status: Status) -> Cell {
    let tone = match status {
        Status::Pass => Tone::Good,
        Status::Exception => Tone::Bad,
        Status::Open | Status::NeedsDocument => Tone::Caution,
        Status::NoEvidence | Status::NotApplicable => Tone::Neutral,
    };
    Cell::Badge(tone, status.label().into())
}
