//! The one-page summary.

use super::{Block, Cell, Figure, Tone, controls::badge, cut_note, number, table, text};
use crate::{
    controls::{ClockState, ControlResult, Documented, Status},
    pack::Summary,
    register::Register,
    text::{counted, shortened, with_commas},
};

pub fn blocks(summary: &Summary) -> Vec<Block> {
    const SHOWN: usize = 7;
    let frameworks = summary.frameworks.iter().filter(|framework| !framework.controls.is_empty());
    let by_framework = frameworks.map(|framework| {
        let counts = ControlResult::count_by_label(summary.results_of(framework));
        let readiness = if summary.results_of(framework).any(|result| result.readiness) { " (readiness)" } else { "" };
        [text(format!("{}{readiness}", shortened(&framework.name, 60)))]
            .into_iter()
            .chain(counts.map(|(.., count)| number(count as u64)))
            .collect()
    });
    let titles = ControlResult::count_by_label([]).map(|(_, label, _)| format!("#{label}"));
    let weight = |title: &str| if title.len() > 5 { 6 } else { 4 };
    let columns =
        Vec::from_iter([("Framework", 11)].into_iter().chain(titles.iter().map(|title| (&**title, weight(title)))));
    let mut blocks =
        vec![Block::Paragraph(opening(summary)), Block::Figures(figures(summary)), table(&columns, by_framework)];

    let mut pressing: Vec<_> =
        summary.controls.iter().filter(|result| result.result <= Status::NeedsDocument).collect();
    pressing.sort_by_key(|result| result.result);
    blocks.push(Block::Heading(text("Matters for attention")));
    blocks.push(match pressing.is_empty() {
        true => Block::Paragraph("No control has an exception, or lacks its document.".into()),
        false => table(
            &[("Control", 10), ("Result", 6), ("Finding", 16)],
            pressing.iter().take(SHOWN).map(|result| matter(result)),
        ),
    });
    blocks.extend(cut_note(SHOWN, pressing.len() as u64, "first", "The control results have them all."));
    let points = summary.cautions();
    blocks.extend((!points.is_empty()).then(|| Block::Callout {
        tone: Tone::Caution,
        title: "To weigh with these results".into(),
        points,
    }));
    blocks
}

fn opening(summary: &Summary) -> String {
    let totals = &summary.manifest.totals;
    let tested = counted(summary.controls.len() as u64, "control");
    match totals.records.total {
        0 => format!(
            "The ledger holds no record in this scope, so this pack has no evidence from logs. It lists {tested}."
        ),
        _ => format!(
            "This pack holds {} and {} from {}, and {}. It tests them against {tested}.",
            counted(totals.runs, "run"),
            counted(totals.receipts, "receipt"),
            counted(totals.agents.keys().filter(|name| !name.is_empty()).count() as u64, "agent"),
            counted(totals.rows.entries, "register entry"),
        ),
    }
}

fn figures(summary: &Summary) -> Vec<Figure> {
    let clocks = || ControlResult::clocks_of(&summary.controls);
    let missed = clocks().filter(|(_, clock)| matches!(clock.state, ClockState::Late | ClockState::Overdue)).count();
    let lacking =
        summary.controls.iter().filter(|result| result.document.is_some_and(|state| state != Documented::Supplied));
    vec![
        super::figure("Incidents and near misses", summary.rows(Register::Incident).count() as u64, Tone::Neutral),
        super::figure("Deadlines", clocks().count() as u64, Tone::Neutral),
        super::figure("Deadlines missed", missed as u64, Tone::Bad),
        super::figure("Documents lacking", lacking.count() as u64, Tone::Caution),
    ]
}

fn matter(result: &ControlResult) -> Vec<Cell> {
    let lists = if result.exceptions.is_empty() { &result.open_items } else { &result.exceptions };
    let commonest = lists.iter().max_by_key(|(_, listed)| listed.count);
    let more = if lists.len() > 1 { ", and more" } else { "" };
    let finding =
        commonest.map(|(reason, listed)| format!("{} ({}){more}", reason.description(), with_commas(listed.count)));
    let finding = finding.or(result.document.map(|state| state.label().into())).unwrap_or_default();
    vec![text(shortened(&result.title, 70)), badge(result), text(finding)]
}
