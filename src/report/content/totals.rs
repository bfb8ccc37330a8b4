//! The section on activity: what is in scope, by day and by agent.

use std::cmp::Reverse;

use super::{Block, Tone, cut_note, figure, number, table, text};
use crate::{
    pack::{AgentTotals, Manifest, Summary, Totals},
    report::document::{Bar, Chart},
    text::shortened,
};

pub fn blocks(summary: &Summary) -> Vec<Block> {
    let (manifest, totals) = (&summary.manifest, &summary.manifest.totals);
    let mut blocks = Vec::new();
    match totals.records.total {
        0 => blocks
            .push(Block::Paragraph("The ledger holds no record in this scope, so this pack has no evidence.".into())),
        _ => blocks.extend(
            [Block::Chart(daily(manifest)), signals(totals), Block::Heading(text("By agent"))]
                .into_iter()
                .chain(agents(totals)),
        ),
    }
    blocks
}

fn signals(totals: &Totals) -> Block {
    Block::Figures(vec![
        figure("Reported failures", totals.errored, Tone::Caution),
        figure("Policy blocks", totals.policy_blocks, Tone::Caution),
        figure("Tool errors", totals.tool_errors, Tone::Caution),
        figure("Unfinished runs", totals.unfinished, Tone::Caution),
    ])
}

/// A long period gets one bar for several days.
pub fn daily(manifest: &Manifest) -> Chart {
    let days: Vec<_> = manifest.terms.period.days().collect();
    let width = days.len().div_ceil(400);
    let format = if days.len() > 366 { "%-d %b %Y" } else { "%-d %b" };
    let bar = |days: &[chrono::NaiveDate]| Bar {
        label: days[0].format(format).to_string(),
        count: manifest.totals.days.range(days[0]..=days[days.len() - 1]).map(|(_, count)| count).sum(),
    };
    let each = if width == 1 { "each day".into() } else { format!("in each {width} days") };
    Chart {
        caption: format!("Records {each}, {}", manifest.workspace.calendar.zone),
        bars: days.chunks(width).map(bar).collect(),
    }
}

fn agents(totals: &Totals) -> impl Iterator<Item = Block> {
    const SHOWN: usize = 25;
    let mut agents: Vec<_> = totals.agents.iter().collect();
    agents.sort_by_key(|(_, agent)| Reverse(agent.records.total));
    let rows = agents.into_iter().take(SHOWN).map(|(name, agent)| {
        let name = text(if name.is_empty() { "(none named)".into() } else { shortened(name, 100) });

        [name].into_iter().chain(agent.counts().map(|(_, count)| number(count))).collect()
    });
    let titles = AgentTotals::default().counts().map(|(title, _)| format!("#{title}"));
    let columns = Vec::from_iter([("Agent", 7)].into_iter().chain(titles.iter().map(|title| (&**title, 3))));
    let note = cut_note(SHOWN, totals.agents.len() as u64, "busiest", "manifest.json has them all.");
    [table(&columns, rows)].into_iter().chain(note)
}
