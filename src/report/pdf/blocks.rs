//! Cuts each kind of block into strips, and spaces the blocks apart.

use super::drawing::Drawing;
use super::flow::{self, Strip};
use super::table::{self, Span};
use super::text::{Line, wrap, wrap_clipped};
use super::theme::{self, BODY, BODY_WIDTH, Colour, FIGURE, HEADING, NOTE, SECTION, Style, TEAL};
use super::{chart, commands};
use crate::report::document::{Align, Block, Cell, Figure, Tone};

const BOX_PADDING: f32 = 12.0;

pub fn strips(blocks: &[Block]) -> Vec<Strip> {
    let mut strips: Vec<Strip> = Vec::new();
    let mut previous = None;
    for block in blocks {
        if let Some(last) = strips.last_mut() {
            last.keep_with_next |= belong_together(previous, block);
        }
        strips.extend(flow::spaced(space_between(previous, block), block_strips(block)));
        previous = Some(block);
    }
    strips
}

pub fn section_title(number: usize, title: &str) -> Vec<Strip> {
    let number = Line::new(&number.to_string(), SECTION.coloured(TEAL));
    let indent = number.width() + 11.0;
    let mut strips = paragraph(title, SECTION, indent, BODY_WIDTH - indent);
    // The number is drawn first, so that it is also copied first.
    let first_line = std::mem::replace(&mut strips[0].drawing, Drawing::of_line(0.0, number));
    strips[0].drawing.place(0.0, 0.0, first_line);
    let mut underline = Drawing::default();
    underline.rule(5.0);
    strips.push(Strip::new(5.0, underline));
    flow::keep_with_next(&mut strips);
    flow::spaced(30.0, strips)
}

/// At least one strip.
pub fn paragraph(text: &str, style: Style, left: f32, width: f32) -> Vec<Strip> {
    let mut strips: Vec<Strip> = wrap(text, style, width).into_iter().map(|line| Strip::of_line(left, line)).collect();
    flow::keep_ends(&mut strips, 2);
    strips
}

fn block_strips(block: &Block) -> Vec<Strip> {
    match block {
        Block::Heading(cell) => heading(cell),
        Block::Paragraph(text) => paragraph(text, BODY, 0.0, BODY_WIDTH),
        Block::Caption(text) => {
            let mut strips = paragraph(text, super::theme::COLUMN_TITLE, 0.0, BODY_WIDTH);
            flow::keep_with_next(&mut strips);
            strips
        }
        Block::Note(text) => paragraph(text, NOTE, 0.0, BODY_WIDTH),
        Block::Bullets(points) => bullets(points, TEAL, 2.0, BODY_WIDTH),
        Block::Callout { tone, title, points } => callout(*tone, title, points),
        Block::Fields(fields) => table::fields(fields),
        Block::Figures(row) => figures(row),
        Block::Table(content) => table::table(content),
        Block::Chart(content) => chart::strips(content),
        Block::Commands(lines) => commands::strips(lines),
    }
}

/// A paragraph introduces what follows it, and a note is about what stands above it.
fn belong_together(previous: Option<&Block>, block: &Block) -> bool {
    match (previous, block) {
        (Some(Block::Paragraph(_)), Block::Paragraph(_)) => false,
        (Some(Block::Paragraph(_)), _) | (_, Block::Note(_)) => true,
        _ => false,
    }
}

fn space_between(previous: Option<&Block>, block: &Block) -> f32 {
    match (previous, block) {
        (None, _) => 10.0,
        (Some(Block::Heading(_)), _) => 5.0,
        (_, Block::Heading(_)) => 18.0,
        (Some(Block::Caption(_)), _) => 4.0,
        (_, Block::Note(_) | Block::Caption(_)) => 7.0,
        (Some(Block::Paragraph(_)), Block::Paragraph(_) | Block::Bullets(_) | Block::Commands(_)) => 7.0,
        (Some(Block::Paragraph(_)), _) => 11.0,
        _ => 16.0,
    }
}

fn heading(cell: &Cell) -> Vec<Strip> {
    let lines = table::cell_lines(cell, HEADING, Span { left: 0.0, width: BODY_WIDTH, align: Align::Start });
    let mut strips: Vec<Strip> = lines.into_iter().map(|line| Strip::new(HEADING.leading, line)).collect();
    flow::keep_with_next(&mut strips);
    strips
}

fn bullets(points: &[String], colour: Colour, left: f32, right: f32) -> Vec<Strip> {
    let indent = left + 11.0;
    let bullet = |point: &String| {
        let mut strips = paragraph(point, BODY, indent, right - indent);
        strips[0].pad(1.5, 0.0);
        strips[0].drawing.rounded(left, 7.5, 3.2, 3.2, colour);
        flow::pad(&mut strips, 0.0, 1.5);
        strips
    };
    points.iter().flat_map(bullet).collect()
}

fn callout(tone: Tone, title: &str, points: &[String]) -> Vec<Strip> {
    let colour = theme::strong(tone);
    let (left, right) = (BOX_PADDING + 3.0, BODY_WIDTH - BOX_PADDING);
    let mut strips = paragraph(title, HEADING.coloured(colour), left, right - left);
    flow::pad(&mut strips, 0.0, 2.0);
    strips.extend(bullets(points, colour, left, right));
    flow::boxed(&mut strips, BOX_PADDING - 2.0, theme::tint(tone));
    for strip in &mut strips {
        strip.drawing.fill(0.0, 0.0, 2.5, strip.height + flow::OVERLAP, colour);
    }
    strips
}

fn figures(figures: &[Figure]) -> Vec<Strip> {
    const GAP: f32 = 8.0;
    const LABEL_TOP: f32 = 9.0 + FIGURE.leading;
    let pitch = (BODY_WIDTH + GAP) / figures.len() as f32;
    let room = pitch - GAP - 2.0 * BOX_PADDING;
    let labels: Vec<Vec<Line>> = figures.iter().map(|figure| wrap_clipped(&figure.label, NOTE, room, 6)).collect();
    let Some(label_lines) = labels.iter().map(Vec::len).max() else { return Vec::new() };
    let height = LABEL_TOP + label_lines as f32 * NOTE.leading + 11.0;
    // All the numbers shrink together until the widest fits, with a point to spare for rounding.
    let widest = figures.iter().map(|figure| Line::new(&figure.value, FIGURE).width()).fold(1.0, f32::max);
    let size = (FIGURE.size * (room - 1.0) / widest).clamp(7.0, FIGURE.size);

    let mut drawing = Drawing::default();
    for (index, (figure, label)) in figures.iter().zip(labels).enumerate() {
        let left = index as f32 * pitch;
        let style = Style { size, colour: theme::strong(figure.tone), ..FIGURE };
        drawing.rounded(left, 0.0, pitch - GAP, height, theme::tint(figure.tone));
        drawing.text(left + BOX_PADDING, LABEL_TOP - FIGURE.leading, Line::clipped(&figure.value, style, room));
        for (row, line) in label.into_iter().enumerate() {
            drawing.text(left + BOX_PADDING, LABEL_TOP + row as f32 * NOTE.leading, line);
        }
    }
    vec![Strip::new(height, drawing)]
}
