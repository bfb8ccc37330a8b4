//! Pours strips of content into pages.

use std::rc::Rc;

use super::drawing::Drawing;
use super::text::Line;
use super::theme::{BODY_HEIGHT, BODY_WIDTH, Colour};

/// How far a background reaches into the next strip, so that viewers show no pale seam between the two.
pub const OVERLAP: f32 = 0.75;

/// A slice across the body that no page break can cut.
#[derive(Clone, Default)]
pub struct Strip {
    pub drawing: Drawing,
    pub height: f32,
    /// Dropped at the top of a page.
    pub space_before: f32,
    pub keep_with_next: bool,
    /// Drawn above this strip if it opens a page.
    pub header: Option<Rc<[Strip]>>,
}

impl Strip {
    pub fn new(height: f32, drawing: Drawing) -> Self {
        Self { drawing, height, ..Self::default() }
    }

    pub fn of_line(x: f32, line: Line) -> Self {
        Self::new(line.style.leading, Drawing::of_line(x, line))
    }

    pub fn pad(&mut self, above: f32, below: f32) {
        let content = std::mem::take(&mut self.drawing);
        self.drawing.place(0.0, above, content);
        self.height += above + below;
    }

    /// Paints behind what the strip already holds.
    pub fn shade(&mut self, x: f32, width: f32, colour: Colour) {
        let content = std::mem::take(&mut self.drawing);
        self.drawing.fill(x, 0.0, width, self.height + OVERLAP, colour);
        self.drawing.place(0.0, 0.0, content);
    }
}

/// Adds room above the first strip and below the last.
pub fn pad(strips: &mut [Strip], above: f32, below: f32) {
    if let Some(first) = strips.first_mut() {
        first.pad(above, 0.0);
    }
    if let Some(last) = strips.last_mut() {
        last.pad(0.0, below);
    }
}

/// Puts the strips in a tinted box, which stays on one page unless it is tall.
pub fn boxed(strips: &mut [Strip], padding: f32, tint: Colour) {
    pad(strips, padding, padding);
    strips.iter_mut().for_each(|strip| strip.shade(0.0, BODY_WIDTH, tint));
    keep_ends(strips, if height(strips) < BODY_HEIGHT / 3.0 { strips.len() } else { 3 });
}

/// Forbids a page break that would leave fewer than `count` of the strips on either side.
pub fn keep_ends(strips: &mut [Strip], count: usize) {
    let total = strips.len();
    for (before, strip) in (1..total).zip(strips) {
        strip.keep_with_next |= before < count || total - before < count;
    }
}

pub fn keep_with_next(strips: &mut [Strip]) {
    strips.iter_mut().for_each(|strip| strip.keep_with_next = true);
}

pub fn spaced(space: f32, mut strips: Vec<Strip>) -> Vec<Strip> {
    if let Some(first) = strips.first_mut() {
        first.space_before = space;
    }
    strips
}

pub fn height(strips: &[Strip]) -> f32 {
    strips.iter().map(|strip| strip.space_before + strip.height).sum()
}

/// Pages as they fill. Their origin is the top left of the body.
#[derive(Default)]
pub struct Flow {
    full: Vec<Drawing>,
    page: Drawing,
    used: f32,
}

impl Flow {
    /// Returns the number of the page that the first strip lands on.
    pub fn pour(&mut self, strips: Vec<Strip>) -> usize {
        // What must fit for each strip to stay on the page: all that is kept together, or the strip alone.
        let mut needs = Vec::with_capacity(strips.len());
        for group in strips.chunk_by(|strip, _| strip.keep_with_next) {
            needs.push(height(group));
            needs.extend(group[1..].iter().map(|strip| strip.space_before + strip.height));
        }

        let mut first_page = None;
        for (strip, need) in strips.into_iter().zip(needs) {
            if self.used > 0.0 && self.used + need > BODY_HEIGHT {
                self.turn_page();
                strip.header.iter().flat_map(|header| header.iter()).for_each(|part| self.place(part.clone()));
            }
            first_page.get_or_insert(self.page_number());
            self.place(strip);
        }
        first_page.unwrap_or(self.page_number())
    }

    pub fn turn_page(&mut self) {
        self.full.push(std::mem::take(&mut self.page));
        self.used = 0.0;
    }

    pub fn into_pages(mut self) -> Vec<Drawing> {
        self.turn_page();
        self.full
    }

    fn page_number(&self) -> usize {
        self.full.len() + 1
    }

    fn place(&mut self, strip: Strip) {
        if self.used > 0.0 {
            self.used += strip.space_before;
        }
        self.page.place(0.0, self.used, strip.drawing);
        self.used += strip.height;
    }
}
