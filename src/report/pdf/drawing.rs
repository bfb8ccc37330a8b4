//! Shapes and text at fixed places. The origin is at the top left, and y grows downwards.

use super::text::Line;
use super::theme::{BODY_WIDTH, Colour, HAIRLINE, RULE};

/// All text lies above all shapes, so that no background can hide a descender.
#[derive(Clone, Default)]
pub struct Drawing {
    pub shapes: Vec<Placed<Shape>>,
    /// Each is placed by the left end of its baseline.
    pub lines: Vec<Placed<Line>>,
}

impl Drawing {
    /// A drawing of one line of text.
    pub fn of_line(x: f32, line: Line) -> Self {
        let mut drawing = Self::default();
        drawing.text(x, 0.0, line);
        drawing
    }

    /// Sets a line whose top is at `y`.
    pub fn text(&mut self, x: f32, y: f32, line: Line) {
        // The baseline depends on the leading alone, so that different sizes in one row share it.
        self.lines.push(Placed { x, y: y + line.style.leading * 0.73, item: line });
    }

    pub fn fill(&mut self, x: f32, y: f32, width: f32, height: f32, colour: Colour) {
        self.shapes.push(Placed { x, y, item: Shape { form: Form::Rectangle { width, height }, colour } });
    }

    pub fn rounded(&mut self, x: f32, y: f32, width: f32, height: f32, colour: Colour) {
        self.shapes.push(Placed { x, y, item: Shape { form: Form::Rounded { width, height }, colour } });
    }

    pub fn polygon(&mut self, x: f32, y: f32, corners: &'static [(f32, f32)], colour: Colour) {
        self.shapes.push(Placed { x, y, item: Shape { form: Form::Polygon(corners), colour } });
    }

    /// A hairline across the body, ending at `y`.
    pub fn rule(&mut self, y: f32) {
        self.fill(0.0, y - HAIRLINE, BODY_WIDTH, HAIRLINE, RULE);
    }

    pub fn place(&mut self, x: f32, y: f32, other: Self) {
        self.shapes.extend(other.shapes.into_iter().map(|shape| shape.moved(x, y)));
        self.lines.extend(other.lines.into_iter().map(|line| line.moved(x, y)));
    }
}

#[derive(Clone)]
pub struct Placed<T> {
    pub x: f32,
    pub y: f32,
    pub item: T,
}

impl<T> Placed<T> {
    fn moved(self, x: f32, y: f32) -> Self {
        Self { x: self.x + x, y: self.y + y, item: self.item }
    }
}

#[derive(Clone, Copy)]
pub struct Shape {
    pub form: Form,
    pub colour: Colour,
}

#[derive(Clone, Copy)]
pub enum Form {
    Rectangle { width: f32, height: f32 },
    Rounded { width: f32, height: f32 },
    Polygon(&'static [(f32, f32)]),
}
