//! Breaks shaped text into lines.

use unicode_bidi::{BidiInfo, Level};

use super::fonts::UNITS_PER_EM;
use super::shaping::{Cluster, shape};
use super::theme::Style;

/// One line of text, ready to draw.
#[derive(Clone)]
pub struct Line {
    pub style: Style,
    /// In reading order.
    clusters: Vec<Cluster>,
}

impl Line {
    /// The whole text on one line, however long.
    pub fn new(text: &str, style: Style) -> Self {
        Self { style, clusters: shape(text, style.face) }
    }

    /// The text on one line, cut short with an ellipsis if it is wider than `width`.
    pub fn clipped(text: &str, style: Style, width: f32) -> Self {
        let line = Self::new(text, style);
        if line.width() <= width { line } else { line.with_ellipsis(width) }
    }

    pub fn width(&self) -> f32 {
        self.clusters.iter().map(|cluster| width_of(cluster, self.style)).sum()
    }

    pub fn left_to_right(&self) -> impl Iterator<Item = &Cluster> {
        let levels: Vec<Level> = self.clusters.iter().map(|cluster| cluster.level).collect();
        BidiInfo::reorder_visual(&levels).into_iter().map(|index| &self.clusters[index])
    }

    fn text(&self) -> String {
        self.clusters.iter().map(|cluster| cluster.text.as_str()).collect()
    }

    fn with_ellipsis(mut self, width: f32) -> Self {
        let ellipsis = Self::new("…", self.style);
        let mut room = width - ellipsis.width();
        self.clusters.retain(|cluster| {
            room -= width_of(cluster, self.style);
            room >= 0.0
        });
        self.clusters.extend(ellipsis.clusters);
        self
    }
}

/// At least one line. Lines break where Unicode allows, and within a word only if it is wider than `width`.
pub fn wrap(text: &str, style: Style, width: f32) -> Vec<Line> {
    let whole = Line::new(text, style);
    if whole.width() <= width {
        return vec![whole];
    }
    let lengths = line_lengths(&whole, width);
    let mut rest = whole.clusters.into_iter();
    let line = |length| {
        let mut clusters: Vec<Cluster> = rest.by_ref().take(length).collect();
        while clusters.pop_if(|cluster| cluster.text == " ").is_some() {}
        Line { style, clusters }
    };
    lengths.into_iter().map(line).collect()
}

/// Like [`wrap`], for a place that cannot grow: text beyond `limit` lines gives way to an ellipsis.
pub fn wrap_clipped(text: &str, style: Style, width: f32, limit: usize) -> Vec<Line> {
    let mut lines = wrap(text, style, width);
    if lines.len() > limit {
        let last = lines.swap_remove(limit - 1).with_ellipsis(width);
        lines.truncate(limit - 1);
        lines.push(last);
    }
    lines
}

/// How many clusters go on each line.
fn line_lengths(whole: &Line, width: f32) -> Vec<usize> {
    let breaks: Vec<usize> = unicode_linebreak::linebreaks(&whole.text()).map(|(offset, _)| offset).collect();
    let mut lengths = Vec::new();
    let (mut line_start, mut line_width) = (0, 0.0);
    let (mut word_start, mut word_width) = (0, 0.0);
    let mut offset = 0;
    for (index, cluster) in whole.clusters.iter().enumerate() {
        if breaks.binary_search(&offset).is_ok() {
            (word_start, word_width) = (index, 0.0);
        }
        let advance = width_of(cluster, whole.style);
        // Spaces may hang past the edge, since they are trimmed.
        while cluster.text != " " && line_width + advance > width && index > line_start {
            if word_start == line_start {
                (word_start, word_width) = (index, 0.0);
            }
            lengths.push(word_start - line_start);
            (line_start, line_width) = (word_start, word_width);
        }
        line_width += advance;
        word_width += advance;
        offset += cluster.text.len();
    }
    lengths.push(whole.clusters.len() - line_start);
    lengths
}

fn width_of(cluster: &Cluster, style: Style) -> f32 {
    cluster.advance() as f32 * style.size / UNITS_PER_EM
}

#[cfg(test)]
mod tests {
    use super::super::theme::{BODY, COMMAND};
    use super::*;

    /// Room for ten fixed-width characters.
    const TEN: f32 = 10.5 * 0.6 * COMMAND.size;

    fn texts(lines: Vec<Line>) -> Vec<String> {
        lines.iter().map(Line::text).collect()
    }

    #[test]
    fn lines_break_between_words() {
        assert_eq!(texts(wrap("the ledger is sealed each day", COMMAND, TEN)), ["the ledger", "is sealed", "each day"]);
        assert_eq!(texts(wrap("", COMMAND, TEN)), [""]);
    }

    #[test]
    fn a_word_wider_than_the_line_is_split() {
        assert_eq!(texts(wrap("id 0123456789abcdef ok", COMMAND, TEN)), ["id", "0123456789", "abcdef ok"]);
        assert_eq!(texts(wrap("abc", COMMAND, 0.0)), ["a", "b", "c"]);
    }

    #[test]
    fn a_code_point_stays_in_one_piece() {
        assert_eq!(texts(wrap("中文", COMMAND, TEN)), ["[U+4E2D]", "[U+6587]"]);
    }

    #[test]
    fn clipped_text_ends_in_an_ellipsis() {
        assert_eq!(Line::clipped("0123456789abc", COMMAND, TEN).text(), "012345678…");
        assert_eq!(texts(wrap_clipped("the ledger is sealed each day", COMMAND, TEN, 2)), ["the ledger", "is sealed…"]);
    }

    #[test]
    fn arabic_runs_right_to_left_within_english() {
        let line = Line::new("by سجل 12 بوت today", BODY);
        let drawn: String = line.left_to_right().map(|cluster| cluster.text.as_str()).collect();
        assert_eq!(drawn, "by توب 12 لجس today");
    }
}
