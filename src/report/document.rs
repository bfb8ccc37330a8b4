//! A report's content, free of layout. The PDF and the HTML page both draw this, so they cannot disagree.

use chrono::{DateTime, Utc};
use unicode_bidi::{BidiClass, bidi_class};

use crate::text::{shortened, visible, with_commas};

/// A whole report. Every string is plain text, and may come from a record.
pub struct Document {
    pub title: String,
    /// Stands under the title, and in each page's running header.
    pub subtitle: String,
    /// A word, such as SAMPLE, that every page must show.
    pub mark: Option<String>,
    /// Stands at the foot of each page.
    pub footer: String,
    pub created: DateTime<Utc>,
    /// The first page.
    pub cover: Vec<Block>,
    pub sections: Vec<Section>,
}

/// A numbered part of the report, with a bookmark.
pub struct Section {
    pub title: String,
    pub blocks: Vec<Block>,
}

pub enum Block {
    /// A heading within a section, kept with what follows it.
    Heading(Cell),
    Paragraph(String),
    /// Says what the table after it lists.
    Caption(String),
    /// Small print.
    Note(String),
    Bullets(Vec<String>),
    /// A boxed list that the reader must not miss.
    Callout {
        tone: Tone,
        title: String,
        points: Vec<String>,
    },
    /// Labels with their values.
    Fields(Vec<(String, Cell)>),
    /// A row of up to five headline numbers.
    Figures(Vec<Figure>),
    Table(Table),
    Chart(Chart),
    /// Lines to type in a terminal.
    Commands(Vec<String>),
}

pub struct Figure {
    pub label: String,
    pub value: String,
    pub tone: Tone,
}

pub struct Table {
    pub columns: Vec<Column>,
    pub rows: Vec<Vec<Cell>>,
}

impl Table {
    /// The fraction of the table's width that each column takes. A weight of zero counts as one.
    pub fn shares(&self) -> Vec<f32> {
        let weights = self.columns.iter().map(|column| f32::from(column.weight.max(1)));
        let total: f32 = weights.clone().sum();
        weights.map(|weight| weight / total).collect()
    }
}

pub struct Column {
    pub title: String,
    /// Its share of the table's width, relative to the other columns.
    pub weight: u8,
    pub align: Align,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Align {
    Start,
    End,
}

pub enum Cell {
    Text(String),
    /// A hash, key or id, in fixed-width type. It may break anywhere.
    Code(String),
    /// A result or verdict.
    Badge(Tone, String),
    /// The path of another file in the pack. The HTML page links to it.
    File(String),
    /// Words, and the path that the HTML page links them to.
    Link(String, String),
}

impl Cell {
    pub fn text(&self) -> &str {
        match self {
            Self::Text(text) | Self::Code(text) | Self::Badge(_, text) | Self::File(text) | Self::Link(text, _) => text,
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Tone {
    Neutral,
    Good,
    Caution,
    Bad,
}

/// Counts over time, as up to 400 bars.
pub struct Chart {
    pub caption: String,
    pub bars: Vec<Bar>,
}

impl Chart {
    /// The y axis: round values from zero to the first that the tallest bar does not pass.
    pub fn ticks(&self) -> Vec<Tick> {
        let (step, steps) = self.scale();
        (0..=steps).map(|n| Tick { at: n as f32 / steps as f32, label: with_commas(n * step) }).collect()
    }

    /// The x axis: as many labels, evenly spread, as fit in a line of `room` characters.
    pub fn labels(&self, room: usize) -> Vec<Tick> {
        let label = |bar: &Bar| shortened(&visible(&bar.label), 24);
        let longest = self.bars.iter().map(|bar| label(bar).chars().count()).max().unwrap_or(0);
        // Half a label of slack, because the outermost labels are pushed inwards to stay on the axis.
        let stride = (self.bars.len() * (longest * 3 / 2 + 2)).div_ceil(room).max(1);
        let tick = |(index, bar)| Tick { at: (index as f32 + 0.5) / self.bars.len() as f32, label: label(bar) };
        self.bars.iter().enumerate().step_by(stride).map(tick).collect()
    }

    /// Where each bar stands. Any count above zero is tall enough to see.
    pub fn outlines(&self) -> Vec<Outline> {
        let (step, steps) = self.scale();
        let slot = 1.0 / self.bars.len() as f32;
        let width = (slot * 0.74).min(0.08);
        let outline = |(index, bar): (usize, &Bar)| Outline {
            left: (index as f32 + 0.5) * slot - width / 2.0,
            width,
            height: if bar.count == 0 { 0.0 } else { (bar.count as f32 / (step * steps) as f32).max(0.006) },
        };
        self.bars.iter().enumerate().map(outline).collect()
    }

    /// The y axis's step and number of steps. Rounding up can pass `u64::MAX`.
    fn scale(&self) -> (u128, u128) {
        let tallest = u128::from(self.bars.iter().map(|bar| bar.count).max().unwrap_or(0).max(1));
        let least = tallest.div_ceil(5);
        let magnitude = 10u128.pow(least.ilog10());
        let step = [1, 2, 5].into_iter().map(|n| n * magnitude).find(|&step| step >= least).unwrap_or(10 * magnitude);
        (step, tallest.div_ceil(step))
    }
}

pub struct Bar {
    pub label: String,
    pub count: u64,
}

/// A labelled place on a chart's axis.
pub struct Tick {
    /// From 0 at the origin to 1 at the far end.
    pub at: f32,
    pub label: String,
}

/// A bar's place, in fractions of the plot's width and height.
pub struct Outline {
    pub left: f32,
    pub width: f32,
    pub height: f32,
}

/// Whether every letter reads right to left. An English sentence that opens with an Arabic name does not.
pub fn reads_right_to_left(text: &str) -> bool {
    let has = |wanted: &[BidiClass]| text.chars().any(|character| wanted.contains(&bidi_class(character)));
    !has(&[BidiClass::L]) && has(&[BidiClass::R, BidiClass::AL])
}

#[cfg(test)]
mod tests {
    use super::*;

    fn chart(counts: impl IntoIterator<Item = u64>) -> Chart {
        let bar = |(index, count)| Bar { label: format!("day {index:03}"), count };
        Chart { caption: String::new(), bars: counts.into_iter().enumerate().map(bar).collect() }
    }

    fn labels(ticks: Vec<Tick>) -> Vec<String> {
        ticks.into_iter().map(|tick| tick.label).collect()
    }

    #[test]
    fn only_wholly_right_to_left_text_reads_that_way() {
        assert_eq!(["مرحبا 12.", "مرحبا failed", "12"].map(reads_right_to_left), [true, false, false]);
    }

    #[test]
    fn ticks_are_round_and_cover_the_tallest_bar() {
        assert_eq!(labels(chart([3, 1730]).ticks()), ["0", "500", "1,000", "1,500", "2,000"]);
        assert_eq!(labels(chart([0, 0]).ticks()), ["0", "1"]);
        assert_eq!(labels(chart([u64::MAX]).ticks())[4], "20,000,000,000,000,000,000");
    }

    #[test]
    fn labels_are_thinned_to_the_room() {
        assert_eq!(labels(chart(0..400).labels(48)), ["day 000", "day 100", "day 200", "day 300"]);
        assert_eq!(labels(chart([7]).labels(48)), ["day 000"]);
        assert!(chart([]).labels(48).is_empty());
    }

    #[test]
    fn a_small_count_still_shows_and_zero_does_not() {
        let heights: Vec<f32> = chart([0, 1, 1_000_000]).outlines().iter().map(|bar| bar.height).collect();
        assert_eq!(heights, [0.0, 0.006, 1.0]);
    }
}
