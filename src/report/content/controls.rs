//! The sections on controls: each framework's results, each control in full, and the cross-references.

use super::{Block, Cell, Tone, cut_note, field, number, table, text};
use crate::{
    controls::{ControlResult, Exhibit, Framework, Listed, Reason, Status},
    pack::Summary,
    register::{Register, When},
    text::{capitalised, shortened, with_commas},
};

pub fn results(summary: &Summary) -> Vec<Block> {
    let mut blocks = vec![Block::Paragraph(
        "Each control is tested by rules over the records and registers in scope. The requirements are paraphrased, and \
         the rules are Tickmark's design, not law. A control with nothing to test has no evidence; it does not pass."
            .into(),
    )];
    for framework in summary.frameworks.iter().filter(|framework| !framework.controls.is_empty()) {
        let row = |result: &ControlResult| {
            let citation = text(result.citation.as_deref().unwrap_or("Not in the edition in force"));
            vec![text(&result.title), citation, badge(result), number(result.population), number(result.failed)]
        };
        blocks.extend([Block::Heading(text(&framework.name)), Block::Paragraph(introduction(framework, summary))]);
        let columns = [("Control", 13), ("Citation", 9), ("Result", 8), ("#Tested", 4), ("#Failing", 4)];
        blocks.push(table(&columns, summary.results_of(framework).map(row)));
    }
    blocks
}

pub fn details(summary: &Summary) -> Vec<Block> {
    let mut blocks = vec![Block::Paragraph(
        "An entry's number leads to its row in population.csv or the workbook. A failed run, tool error or policy block \
         is a signal, not an incident: a person decides that. What an invalid record says of itself is only a claim."
            .into(),
    )];
    for result in summary.controls.iter().filter(|result| result.citation.is_some()) {
        blocks.extend([
            Block::Heading(text(format!("{} ({})", result.title, result.id))),
            Block::Fields(detail(result, summary)),
        ]);
        for (reason, listed) in &result.exceptions {
            blocks.extend(exceptions(*reason, listed, summary));
        }
        blocks.extend(responses(result, summary));
    }
    blocks
}

pub fn references(summary: &Summary) -> Vec<Block> {
    let mut blocks = vec![Block::Paragraph(
        "These clauses are not tested. The controls beside each are supporting evidence only, and show no conformity."
            .into(),
    )];
    for framework in summary.frameworks.iter().filter(|framework| !framework.references.is_empty()) {
        let support = |id: &String| {
            summary
                .controls
                .iter()
                .find(|result| result.id == *id)
                .map(|result| format!("{id}: {}", result.label().to_lowercase()))
        };
        let rows = framework.references.iter().map(|reference| {
            let supporters: Vec<_> = reference.supported_by.iter().filter_map(support).collect();
            vec![text(&reference.id), text(&reference.title), text(supporters.join("; "))]
        });
        blocks.extend([Block::Heading(text(&framework.name)), Block::Paragraph(introduction(framework, summary))]);
        blocks.push(table(&[("Clause", 4), ("Topic", 9), ("Supporting evidence", 10)], rows));
    }
    blocks
}

fn introduction(framework: &Framework, summary: &Summary) -> String {
    let editions = framework.editions_in(&summary.manifest.terms.period).iter().map(|edition| edition.name.as_str());
    let mut sentences = vec![format!("Cited from {}.", editions.collect::<Vec<_>>().join(" and "))];
    if summary.results_of(framework).any(|result| result.readiness) {
        sentences.push("Where the period starts before a duty applies, its result shows readiness only.".into());
    }
    if !framework.is_released() {
        sentences.push("This definition is the operator's own, not one that Tickmark released.".into());
    }
    sentences.extend(framework.note.clone());
    sentences.join(" ")
}

fn detail(result: &ControlResult, summary: &Summary) -> Vec<(String, Cell)> {
    let control = &result.control;
    let mut citation = capitalised(result.citation.as_deref().unwrap_or_default());
    if !control.secondary_sources.is_empty() {
        citation += &format!("; the {} numbering is from secondary sources", control.secondary_sources.join(" and "));
    }
    let label = if result.readiness { "Result (readiness)" } else { "Result" };
    let mut fields =
        vec![(label.into(), badge(result)), field("Requirement", format!("{} {citation}.", control.requirement))];
    fields.extend(result.why.map(|why| field("Why", format!("{}.", why.description()))));
    if result.result != Status::NotApplicable {
        fields.push(field("Rule", control.description()));
        let chosen = summary.settings.starts.get(&result.id).map(|day| format!(" The operator applies it from {day}."));
        fields.extend(
            control
                .reading
                .iter()
                .map(|reading| field("Our reading", format!("{reading}{}", chosen.as_deref().unwrap_or_default()))),
        );
    }
    fields.extend((result.population > 0).then(|| field("Population", format!("{}.", result.counts_in_words()))));
    let open: Vec<_> = result
        .open_items
        .iter()
        .map(|(reason, list)| format!("{} ({}).", reason.description(), with_commas(list.count)))
        .collect();
    fields.extend((!open.is_empty()).then(|| field("Open", open.join(" "))));
    if let Some((what, state)) = control.supporting_document.as_ref().zip(result.document) {
        fields.push(field("Beyond the rule", format!("It also needs {what}. {}.", state.label())));
    }
    let documents = summary.rows(Register::Document).filter(|document| result.documents.contains(document.seq));
    let named = documents.map(|document| {
        let [title, approver] =
            ["title", "approver"].map(|name| shortened(document.row.text(name).unwrap_or_default(), 100));
        let kind = if document.row.has("type", "nil") { "nil attestation, " } else { "" };
        format!("{title} ({kind}approved by {approver})")
    });
    let named: Vec<_> = named.collect();
    let rest = if named.len() > 5 { format!("; and {} more", named.len() - 5) } else { String::new() };
    fields.extend(
        (!named.is_empty())
            .then(|| field("Management asserts", format!("{}{rest}.", named[..named.len().min(5)].join("; ")))),
    );
    fields
}

fn exceptions(reason: Reason, listed: &Listed, summary: &Summary) -> Vec<Block> {
    let calendar = summary.manifest.workspace.calendar;
    let row = |Exhibit { seq, id, agent, at, detail }: &Exhibit| {
        let cut = |text: &Option<String>| shortened(text.as_deref().unwrap_or_default(), 100);
        let at = at.map(|at| if let When::At(time) = at { super::when(time, summary) } else { at.local(calendar) });
        vec![
            text(seq.to_string()),
            Cell::Code(cut(id)),
            text(cut(agent)),
            text(cut(&at)),
            text(detail.clone().unwrap_or_default()),
        ]
    };
    let title = format!("Exception: {} ({})", reason.description(), with_commas(listed.count));
    let columns = [("#Entry", 4), ("Id", 10), ("Agent", 9), ("Time", 8), ("Detail", 11)];
    let mut blocks = vec![Block::Caption(title), table(&columns, listed.exhibits.iter().map(row))];
    blocks.extend(cut_note(listed.exhibits.len(), listed.count, "first", "controls.json lists them all."));
    blocks
}

fn responses(result: &ControlResult, summary: &Summary) -> Vec<Block> {
    const SHOWN: usize = 5;
    let all = summary.rows(Register::Response).filter(|response| result.responses.contains(response.seq));
    let points: Vec<_> = all
        .map(|response| {
            let [words, owner] = ["response", "owner"].map(|name| response.row.text(name).unwrap_or_default());
            let about = response.row.text("entry").map(|entry| format!("On entry {entry}: ")).unwrap_or_default();
            format!("{about}{} ({owner}, {})", shortened(words, 1500), super::when(response.recorded_at, summary))
        })
        .collect();
    let note = cut_note(SHOWN, points.len() as u64, "first", "The workbook has them all.");
    let points: Vec<_> = points.into_iter().take(SHOWN).collect();
    let callout = (!points.is_empty()).then(|| Block::Callout {
        tone: Tone::Neutral,
        title: "Management's response".into(),
        points,
    });
    callout.into_iter().chain(note).collect()
}

pub fn badge(result: &ControlResult) -> Cell {
    let tone = match result.result {
        Status::Pass => Tone::Good,
        Status::Exception => Tone::Bad,
        Status::Open | Status::NeedsDocument => Tone::Caution,
        Status::NoEvidence | Status::NotApplicable => Tone::Neutral,
    };
    Cell::Badge(tone, result.label().into())
}
