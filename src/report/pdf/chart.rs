//! The bar chart.

use super::blocks::paragraph;
use super::drawing::Drawing;
use super::flow::{self, Strip};
use super::text::Line;
use super::theme::{BODY_WIDTH, COLUMN_TITLE, HAIRLINE, MUTED, RULE, SMALL, TEAL};
use crate::report::document::Chart;

const PLOT_TOP: f32 = 12.0;
const PLOT_HEIGHT: f32 = 120.0;
const AXIS: f32 = PLOT_TOP + PLOT_HEIGHT;
const LABEL_GAP: f32 = 6.0;

pub fn strips(chart: &Chart) -> Vec<Strip> {
    let mut strips = paragraph(&chart.caption, COLUMN_TITLE, 0.0, BODY_WIDTH);
    flow::keep_with_next(&mut strips);
    strips.push(Strip::new(AXIS + LABEL_GAP + SMALL.leading, plot(chart)));
    strips
}

fn plot(chart: &Chart) -> Drawing {
    let mut drawing = Drawing::default();
    let ticks: Vec<(f32, Line)> = chart.ticks().iter().map(|tick| (tick.at, Line::new(&tick.label, SMALL))).collect();
    let left = ticks.iter().map(|(_, label)| label.width()).fold(0.0, f32::max) + LABEL_GAP;
    let width = BODY_WIDTH - left;
    for (at, label) in ticks {
        let y = AXIS - at * PLOT_HEIGHT;
        drawing.fill(left, y, width, HAIRLINE, if at == 0.0 { MUTED } else { RULE });
        drawing.text(left - LABEL_GAP - label.width(), y - SMALL.leading / 2.0, label);
    }

    for bar in chart.outlines().iter().filter(|bar| bar.height > 0.0) {
        let height = bar.height * PLOT_HEIGHT;
        drawing.fill(left + bar.left * width, AXIS - height, bar.width * width, height, TEAL);
    }

    let labels = chart.labels((width / (0.55 * SMALL.size)) as usize);
    for tick in &labels {
        let x = left + tick.at * width;
        let label = Line::clipped(&tick.label, SMALL, width / labels.len() as f32);
        drawing.fill(x - HAIRLINE / 2.0, AXIS, HAIRLINE, 3.0, MUTED);
        drawing.text((x - label.width() / 2.0).min(BODY_WIDTH - label.width()).max(0.0), AXIS + LABEL_GAP, label);
    }
    drawing
}
