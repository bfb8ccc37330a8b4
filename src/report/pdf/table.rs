//! Tables, lists of fields, and the cells in them.

use std::rc::Rc;

use super::drawing::Drawing;
use super::flow::{self, Strip};
use super::fonts::Face;
use super::text::{Line, wrap};
use super::theme::{
    self, BODY_HEIGHT, BODY_WIDTH, CELL, COLUMN_TITLE, FIELD, HAIRLINE, MUTED, NAVY, Style, TEAL, WASH,
};
use crate::report::document::{Align, Cell, Table, Tone};

const CELL_PADDING: f32 = 6.0;
const ROW_PADDING: f32 = 4.5;
const BADGE_PADDING: f32 = 4.0;
const LABEL_WIDTH: f32 = 132.0;
/// A row with more lines than this may break across pages.
const UNBROKEN_LINES: usize = 16;

/// The horizontal room that a cell's text has.
#[derive(Clone, Copy)]
pub struct Span {
    pub left: f32,
    pub width: f32,
    pub align: Align,
}

impl Span {
    fn start_of(self, width: f32) -> f32 {
        match self.align {
            Align::Start => self.left,
            Align::End => self.left + self.width - width,
        }
    }
}

pub fn table(table: &Table) -> Vec<Strip> {
    let mut edge = 0.0;
    let spans = table.columns.iter().zip(table.shares()).map(|(column, share)| {
        let (left, width) = (edge + CELL_PADDING, share * BODY_WIDTH - 2.0 * CELL_PADDING);
        edge += share * BODY_WIDTH;
        Span { left, width, align: column.align }
    });
    let spans: Vec<Span> = spans.collect();

    let mut strips = header(table, &spans);
    // A header that took much of each page would leave the rows no room.
    let repeats = flow::height(&strips) < BODY_HEIGHT / 4.0;
    let plain: Rc<[Strip]> = strips.as_slice().into();
    // A row that continues from the page before has left its own padding there.
    let padded: Rc<[Strip]> = plain.iter().cloned().chain([Strip::new(ROW_PADDING, Drawing::default())]).collect();
    if !table.rows.is_empty() {
        flow::keep_with_next(&mut strips);
    }
    let mut rows = Vec::new();
    for cells in &table.rows {
        let cells = cells.iter().zip(&spans).map(|(cell, &span)| cell_lines(cell, CELL, span));
        for (index, strip) in ruled_row(cells.collect(), CELL.leading).into_iter().enumerate() {
            rows.push(Strip { header: repeats.then(|| Rc::clone(if index == 0 { &plain } else { &padded })), ..strip });
        }
    }
    flow::keep_ends(&mut rows, 2);
    strips.extend(rows);
    strips
}

pub fn fields(fields: &[(String, Cell)]) -> Vec<Strip> {
    let labels = Span { left: 0.0, width: LABEL_WIDTH - 2.0 * CELL_PADDING, align: Align::Start };
    let values = Span { left: LABEL_WIDTH, width: BODY_WIDTH - LABEL_WIDTH, align: Align::Start };
    let rows = fields.iter().flat_map(|(label, value)| {
        let label = text_lines(label, FIELD.coloured(MUTED), labels);
        ruled_row(vec![label, cell_lines(value, FIELD, values)], FIELD.leading)
    });
    let mut strips: Vec<Strip> = rows.collect();
    flow::keep_ends(&mut strips, 2);
    strips
}

/// One drawing for each line of the cell, each as tall as the style's leading.
pub fn cell_lines(cell: &Cell, style: Style, span: Span) -> Vec<Drawing> {
    let style = match cell {
        Cell::Text(_) => style,
        Cell::Code(_) => style.fixed_width(),
        Cell::Link(..) => style,
        Cell::File(_) => style.fixed_width().coloured(TEAL),
        Cell::Badge(tone, text) => return badge_lines(*tone, text, style, span),
    };
    text_lines(cell.text(), style, span)
}

fn text_lines(text: &str, style: Style, span: Span) -> Vec<Drawing> {
    wrap(text, style, span.width).into_iter().map(|line| Drawing::of_line(span.start_of(line.width()), line)).collect()
}

fn badge_lines(tone: Tone, text: &str, style: Style, span: Span) -> Vec<Drawing> {
    let style = Style { face: Face::Bold, size: style.size * 0.9, colour: theme::strong(tone), ..style };
    // The tint may reach into the cell's padding, which keeps a one-word verdict whole in a narrow column.
    let lines = wrap(text, style, span.width - BADGE_PADDING);
    let width = lines.iter().map(Line::width).fold(0.0, f32::max) + 2.0 * BADGE_PADDING;
    let left = span.start_of(width);
    let badge = |line| {
        let mut drawing = Drawing::of_line(left + BADGE_PADDING, line);
        drawing.rounded(left, -1.0, width, style.leading + 2.5, theme::tint(tone));
        drawing
    };
    lines.into_iter().map(badge).collect()
}

fn header(table: &Table, spans: &[Span]) -> Vec<Strip> {
    let titles = table.columns.iter().zip(spans).map(|(column, &span)| text_lines(&column.title, COLUMN_TITLE, span));
    let mut strips = row(titles.collect(), COLUMN_TITLE.leading);
    strips.iter_mut().for_each(|strip| strip.shade(0.0, BODY_WIDTH, WASH));
    if let Some(last) = strips.last_mut() {
        last.drawing.fill(0.0, last.height, BODY_WIDTH, 0.75, NAVY);
    }
    strips
}

fn ruled_row(cells: Vec<Vec<Drawing>>, leading: f32) -> Vec<Strip> {
    let mut strips = row(cells, leading);
    if let Some(last) = strips.last_mut() {
        last.drawing.rule(last.height);
    }
    strips
}

/// Sets cells side by side: as one strip, or as a strip for each line if the row is tall.
fn row(cells: Vec<Vec<Drawing>>, leading: f32) -> Vec<Strip> {
    let lines = cells.iter().map(Vec::len).max().unwrap_or(0).max(1);
    let per_strip = if lines <= UNBROKEN_LINES { lines } else { 1 };
    let mut strips = vec![Strip::new(per_strip as f32 * leading, Drawing::default()); lines / per_strip];
    for (index, line) in cells.into_iter().flat_map(|cell| cell.into_iter().enumerate()) {
        strips[index / per_strip].drawing.place(0.0, (index % per_strip) as f32 * leading, line);
    }
    flow::pad(&mut strips, ROW_PADDING, ROW_PADDING + HAIRLINE);
    flow::keep_ends(&mut strips, 3);
    strips
}
