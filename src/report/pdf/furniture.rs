//! What frames the content: the cover's masthead, and each page's header and footer.

use super::blocks::paragraph;
use super::drawing::Drawing;
use super::flow::{self, Strip};
use super::text::{Line, wrap_clipped};
use super::theme::{
    AMBER, BODY_HEIGHT, BODY_WIDTH, MARK, NAVY, PAGE_WIDTH, SIDE_MARGIN, SMALL, SUBTITLE, TEAL, TITLE, TOP_MARGIN,
    WHITE, WORDMARK,
};
use crate::report::document::Document;

/// Both are measured from the top of the body.
const HEADER_TOP: f32 = -46.0;
const FOOTER_RULE: f32 = BODY_HEIGHT + 18.0;
const GUTTER: f32 = 18.0;
const TICK: [(f32, f32); 6] = [(3.4, 8.6), (4.8, 7.2), (6.8, 9.2), (11.3, 4.4), (12.7, 5.8), (6.8, 12.0)];

/// The wordmark, title and subtitle, on a band that reaches the edges of the page.
pub fn masthead(document: &Document) -> Vec<Strip> {
    let mut wordmark = Drawing::default();
    wordmark.fill(-SIDE_MARGIN, -TOP_MARGIN, PAGE_WIDTH, TOP_MARGIN + flow::OVERLAP, NAVY);
    wordmark.rounded(0.0, HEADER_TOP + 1.0, 16.0, 16.0, TEAL);
    wordmark.polygon(0.0, HEADER_TOP + 1.0, &TICK, WHITE);
    wordmark.text(22.0, HEADER_TOP, Line::new("Tickmark", WORDMARK));

    let mut strips = vec![Strip::new(14.0, wordmark)];
    strips.extend(paragraph(&document.title, TITLE, 0.0, BODY_WIDTH));
    let mut subtitle = paragraph(&document.subtitle, SUBTITLE, 0.0, BODY_WIDTH);
    flow::pad(&mut subtitle, 5.0, 28.0);
    strips.extend(subtitle);
    strips.iter_mut().for_each(|strip| strip.shade(-SIDE_MARGIN, PAGE_WIDTH, NAVY));

    let mut edge = Drawing::default();
    edge.fill(-SIDE_MARGIN, 0.0, PAGE_WIDTH, 3.0, TEAL);
    strips.push(Strip::new(14.0, edge));
    strips
}

/// Surrounds each body with its margins, which moves the origin to the corner of the page.
pub fn add_margins(document: &Document, pages: &mut [Drawing]) {
    let total = pages.len();
    for (number, page) in (1..).zip(pages) {
        let body = std::mem::take(page);
        page.place(SIDE_MARGIN, TOP_MARGIN, body);
        page.place(SIDE_MARGIN, TOP_MARGIN + HEADER_TOP, header(document, number));
        page.place(SIDE_MARGIN, TOP_MARGIN + FOOTER_RULE, footer(document, number, total));
    }
}

fn header(document: &Document, number: usize) -> Drawing {
    const MARK_PADDING: f32 = 10.0;
    let mut drawing = Drawing::default();
    let mut room = BODY_WIDTH;
    if let Some(mark) = &document.mark {
        let mark = Line::clipped(mark, MARK, BODY_WIDTH / 2.0);
        let width = mark.width() + 2.0 * MARK_PADDING;
        drawing.rounded(BODY_WIDTH - width, 0.0, width, MARK.leading + 0.5, AMBER);
        drawing.text(BODY_WIDTH - width + MARK_PADDING, 0.0, mark);
        room -= width + GUTTER;
    }
    // The cover has the subtitle in its masthead.
    if number > 1 {
        drawing.text(0.0, 5.0, Line::clipped(&document.subtitle, SMALL, room));
    }
    drawing
}

fn footer(document: &Document, number: usize, total: usize) -> Drawing {
    const TEXT_TOP: f32 = 5.0;
    let mut drawing = Drawing::default();
    drawing.rule(0.0);
    let count = Line::new(&format!("Page {number} of {total}"), SMALL);
    let count_left = BODY_WIDTH - count.width();
    for (row, line) in wrap_clipped(&document.footer, SMALL, count_left - GUTTER, 2).into_iter().enumerate() {
        drawing.text(0.0, TEXT_TOP + row as f32 * SMALL.leading, line);
    }
    drawing.text(count_left, TEXT_TOP, count);
    drawing
}
