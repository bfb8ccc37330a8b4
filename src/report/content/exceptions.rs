//! The section on exceptions: the first records behind each reason.

use super::{Block, Cell, cut_note, table, text};
use crate::{
    controls::Reason,
    pack::{Exhibit, Summary},
    text::shortened,
};

pub fn blocks(summary: &Summary) -> Vec<Block> {
    if summary.exhibits.is_empty() {
        return vec![Block::Paragraph("No control has an exception in this scope.".into())];
    }
    let mut blocks = vec![Block::Paragraph(
        "An entry's number leads to its row in population.csv. A failed run, tool error or policy block is a signal, \
         not an incident: a person decides that. What an invalid record says of itself is only a claim."
            .into(),
    )];
    for (reason, exhibits) in &summary.exhibits {
        let controls: Vec<_> = summary
            .controls
            .iter()
            .filter_map(|result| Some((&*result.id, result.exceptions.get(reason)?.count)))
            .collect();
        let (ids, total) =
            (controls.iter().map(|(id, _)| *id).collect::<Vec<_>>(), controls.iter().map(|(_, count)| *count).max());
        blocks.push(Block::Heading(text(format!("{} ({})", reason.description(), ids.join(", ")))));

        let has_detail = exhibits.iter().any(|exhibit| detail(*reason, exhibit, summary).is_some());
        let columns = [("#Entry", 4), ("Id", 10), ("Agent", 10), ("Time (UTC)", 8), ("Detail", 11)];
        let rows = exhibits.iter().map(|exhibit| {
            row(exhibit)
                .chain(has_detail.then(|| text(detail(*reason, exhibit, summary).unwrap_or_default())))
                .collect()
        });
        blocks.push(table(&columns[..4 + usize::from(has_detail)], rows));
        blocks.extend(cut_note(exhibits.len(), total.unwrap_or_default(), "first", "controls.json lists them all."));
    }
    blocks
}

fn row(exhibit: &Exhibit) -> impl Iterator<Item = Cell> {
    let cut = |text: &Option<String>| shortened(text.as_deref().unwrap_or("(none)"), 100);
    let time = exhibit.at.utc().format("%Y-%m-%d %H:%M").to_string();
    [text(exhibit.seq.to_string()), Cell::Code(cut(&exhibit.id)), text(cut(&exhibit.agent)), text(time)].into_iter()
}

fn detail(reason: Reason, exhibit: &Exhibit, summary: &Summary) -> Option<String> {
    match reason {
        Reason::FailedChecks | Reason::Unconfirmed => Some(exhibit.outcome.explain(&summary.trust)),
        Reason::PolicyBlock => Some(shortened(&exhibit.rules.join(", "), 160)),
        _ => None,
    }
}
