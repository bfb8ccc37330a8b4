//! Turns text into positioned glyphs.

use std::cell::RefCell;
use std::collections::HashMap;
use std::ops::Range;

use harfrust::{Buffer, Direction, Feature, Script, ShapeOptions, ShapePlan, ShaperFont, Tag};
use unicode_bidi::{Level, ParagraphBidiInfo};

use super::fonts::Face;
use crate::{report::document::reads_right_to_left, text::visible_in_font};

/// Characters and the glyphs that draw them: the smallest thing that a line can break around.
#[derive(Clone)]
pub struct Cluster {
    pub text: String,
    pub face: Face,
    pub level: Level,
    /// From left to right.
    pub glyphs: Vec<Glyph>,
}

impl Cluster {
    /// In font units.
    pub fn advance(&self) -> i32 {
        self.glyphs.iter().map(|glyph| glyph.advance).sum()
    }
}

/// Lengths are in font units.
#[derive(Clone, Copy)]
pub struct Glyph {
    pub id: u16,
    pub advance: i32,
    pub x_offset: i32,
    pub y_offset: i32,
}

/// The text as a reader sees it, with whatever no face can draw spelled out as a code point.
pub fn drawable(text: &str) -> String {
    visible_in_font(text, |character| Face::Regular.or_fallback(character).is_some()).into_owned()
}

/// The clusters of the [`drawable`] text, in reading order.
pub fn shape(text: &str, face: Face) -> Vec<Cluster> {
    let text = drawable(text);
    let mut clusters = Vec::with_capacity(text.len());
    for run in runs(&text, face) {
        clusters.extend(run.shape(&text[run.range.clone()]));
    }
    clusters
}

/// A stretch of text in one face, direction and script.
struct Run {
    range: Range<usize>,
    face: Face,
    level: Level,
    /// `None` while the run holds only digits and punctuation, which belong to any script.
    script: Option<Script>,
}

impl Run {
    fn shape(&self, text: &str) -> Vec<Cluster> {
        let buffer = self.glyphs(text);
        let mut shaped: Vec<_> = buffer.glyph_infos().iter().zip(buffer.glyph_positions()).collect();
        // The sort is stable, so the glyphs within a right-to-left cluster keep their order on the page.
        shaped.sort_by_key(|(info, _)| info.cluster);

        let groups = shaped.chunk_by(|(left, _), (right, _)| left.cluster == right.cluster);
        let ends = groups.clone().skip(1).map(|group| group[0].0.cluster as usize).chain([text.len()]);
        let clusters = groups.zip(ends).map(|(group, end)| {
            let glyphs = group.iter().map(|(info, position)| Glyph {
                id: info.glyph_id as u16,
                advance: position.x_advance,
                x_offset: position.x_offset,
                y_offset: position.y_offset,
            });
            let text = text[group[0].0.cluster as usize..end].to_owned();
            Cluster { text, face: self.face, level: self.level, glyphs: glyphs.collect() }
        });
        clusters.collect()
    }

    fn glyphs(&self, text: &str) -> Buffer {
        thread_local! {
            // Making a plan costs far more than shaping a table cell with it.
            static PLANS: RefCell<HashMap<(Face, Direction, Script), ShapePlan>> = RefCell::default();
        }
        let font = self.face.font();
        let direction = if self.level.is_rtl() { Direction::RightToLeft } else { Direction::LeftToRight };
        let script = self.script.unwrap_or(Script::LATIN);
        // Optional ligatures would squeeze "fi" into one column of fixed-width type.
        let features = [Feature::new(Tag::new(b"liga"), 0, ..)];

        let mut buffer = Buffer::new();
        buffer.push_str(text);
        buffer.set_direction(direction);
        buffer.set_script(Some(script));
        PLANS.with_borrow_mut(|plans| {
            let plan = plans
                .entry((self.face, direction, script))
                .or_insert_with(|| ShapePlan::new(font, direction, Some(script), None, &features));
            let options = ShapeOptions::new().plan(Some(plan)).features(&features);
            harfrust::shape(&ShaperFont::new(font), &mut buffer, options).expect("the plan was made for this buffer");
        });
        buffer
    }
}

fn runs(text: &str, preferred: Face) -> Vec<Run> {
    let base = if reads_right_to_left(text) { Level::rtl() } else { Level::ltr() };
    let levels = (!text.is_ascii()).then(|| ParagraphBidiInfo::new(text, Some(base)).levels);
    let mut runs: Vec<Run> = Vec::new();
    for (start, character) in text.char_indices() {
        let end = start + character.len_utf8();
        let level = levels.as_ref().map_or(base, |levels| levels[start]);
        let script = harfrust::unicode::script(character.into());
        // A combining mark can only attach to a letter of its own face.
        let wanted = runs.last().filter(|_| script == Script::INHERITED).map_or(preferred, |run| run.face);
        let face = wanted.or_fallback(character).unwrap_or(preferred);
        let script = Some(script).filter(|script| ![Script::COMMON, Script::INHERITED].contains(script));
        match runs.last_mut() {
            Some(run) if (run.face, run.level) == (face, level) && run.script.or(script) == script.or(run.script) => {
                run.range.end = end;
                run.script = run.script.or(script);
            }
            _ => runs.push(Run { range: start..end, face, level, script }),
        }
    }
    runs
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_no_face_has_becomes_a_code_point() {
        let clusters = shape("Łódź Ωμέγα Жук — 中😀\u{202E}", Face::Regular);
        let text: String = clusters.iter().map(|cluster| cluster.text.as_str()).collect();
        assert_eq!(text, "Łódź Ωμέγα Жук — [U+4E2D][U+1F600][U+202E]");
    }

    #[test]
    fn no_character_is_drawn_as_a_box() {
        let text: String = ('\0'..='\u{2FFF}').chain('\u{A000}'..='\u{ABFF}').chain('\u{FB00}'..='\u{FFFF}').collect();
        for face in [Face::Regular, Face::Bold, Face::Mono] {
            let boxed = shape(&text, face).into_iter().find(|cluster| cluster.glyphs.iter().any(|glyph| glyph.id == 0));
            assert_eq!(boxed.map(|cluster| cluster.text), None);
        }
    }

    #[test]
    fn arabic_letters_join() {
        let mut forms: Vec<u16> = shape("ههه ه", Face::Regular).iter().map(|cluster| cluster.glyphs[0].id).collect();
        forms.remove(3);
        forms.sort_unstable();
        forms.dedup();
        assert_eq!(forms.len(), 4, "initial, medial, final and isolated forms all differ");
    }
}
