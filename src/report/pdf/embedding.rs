//! Writes lines as glyphs that a reader can copy back out as text, and embeds only the glyphs used.

use std::collections::{BTreeMap, HashMap};

use harfrust::ShaperFont;
use printpdf::{Codepoint, DictItem, FontId, Op, ParsedFont, PdfDocument, PdfFont, PdfFontHandle, Point, Pt, TextItem};
use subsetter::GlyphRemapper;

use super::PdfError;
use super::fonts::{Face, UNITS_PER_EM};
use super::shaping::{Cluster, Glyph};
use super::text::Line;

/// The glyphs that a document has used so far.
#[derive(Default)]
pub struct Subsets(BTreeMap<Face, Subset>);

impl Subsets {
    /// Draws a line from the left end of its baseline, in PDF coordinates.
    pub fn show(&mut self, line: &Line, x: f32, y: f32, operations: &mut Vec<Op>) {
        let size = line.style.size;
        operations.extend([Op::StartTextSection, Op::SetTextCursor { pos: Point { x: Pt(x), y: Pt(y) } }]);
        let mut face = None;
        for cluster in line.left_to_right() {
            if face.replace(cluster.face) != Some(cluster.face) {
                operations.push(Op::SetFont { font: PdfFontHandle::External(font_id(cluster.face)), size: Pt(size) });
            }
            self.0.entry(cluster.face).or_insert_with(|| Subset::new(cluster.face)).show(cluster, size, operations);
        }
        operations.push(Op::EndTextSection);
    }

    pub fn embed(self, pdf: &mut PdfDocument) -> Result<(), PdfError> {
        for (face, subset) in self.0 {
            let font = face.name();
            let bytes = subsetter::subset(face.bytes(), 0, &subset.numbering)
                .map_err(|source| PdfError::Subset { font, source })?;
            let mut parsed =
                ParsedFont::from_bytes(&bytes, 0, &mut Vec::new()).ok_or(PdfError::UnreadableSubset { font })?;
            // Six capitals and a plus sign mark a font as a subset (ISO 32000-1, 9.6.4).
            parsed.font_name = Some(format!("TICKMK+{font}"));
            pdf.resources.fonts.map.insert(font_id(face), PdfFont::new(parsed));
        }
        Ok(())
    }
}

struct Subset {
    font: ShaperFont<'static, 'static>,
    numbering: GlyphRemapper,
    /// A PDF font maps each glyph to one text, so the first use of a glyph decides.
    meanings: HashMap<u16, String>,
}

impl Subset {
    fn new(face: Face) -> Self {
        Self { font: ShaperFont::new(face.font()), numbering: GlyphRemapper::new(), meanings: HashMap::new() }
    }

    fn show(&mut self, cluster: &Cluster, size: f32, operations: &mut Vec<Op>) {
        // Readers take characters in page order and then reverse each right-to-left run, ligatures included.
        let text = if cluster.level.is_rtl() { cluster.text.chars().rev().collect() } else { cluster.text.clone() };
        // A mirrored bracket must not give its meaning to the glyph that all the other text uses too.
        let may_be_mirrored = cluster.level.is_rtl() && text.contains(|c: char| c.is_ascii_punctuation());
        if let [glyph] = cluster.glyphs[..]
            && !may_be_mirrored
            && *self.meanings.entry(glyph.id).or_insert_with(|| text.clone()) == text
        {
            return self.show_glyph(glyph, text, size, operations);
        }

        // The font's map cannot express this cluster, so the page states its text. The widest glyph carries it,
        // since readers would take the gap beside a narrow accent for a space.
        let widest = (0..cluster.glyphs.len()).max_by_key(|&index| cluster.glyphs[index].advance);
        for (index, &glyph) in cluster.glyphs.iter().enumerate() {
            operations.push(begin_actual_text(if Some(index) == widest { &text } else { "" }));
            self.show_glyph(glyph, String::new(), size, operations);
            operations.push(Op::EndMarkedContent);
        }
    }

    fn show_glyph(&mut self, glyph: Glyph, text: String, size: f32, operations: &mut Vec<Op>) {
        // PDF moves the pen by the glyph's own width, and then back by this correction.
        let correction = self.font.glyph_h_advance(glyph.id.into()) + glyph.x_offset - glyph.advance;
        let code = Codepoint::with_cid(self.numbering.remap(glyph.id), correction as f32, text);
        if (glyph.x_offset, glyph.y_offset) != (0, 0) {
            operations.extend([
                Op::SetLineOffset { multiplier: glyph.y_offset as f32 * size / UNITS_PER_EM },
                Op::ShowText { items: vec![TextItem::Offset(-glyph.x_offset as f32), TextItem::GlyphIds(vec![code])] },
                Op::SetLineOffset { multiplier: 0.0 },
            ]);
        } else if let Some(Op::ShowText { items }) = operations.last_mut()
            && let Some(TextItem::GlyphIds(codes)) = items.last_mut()
        {
            codes.push(code);
        } else {
            operations.push(Op::ShowText { items: vec![TextItem::GlyphIds(vec![code])] });
        }
    }
}

fn begin_actual_text(text: &str) -> Op {
    let utf16 = [0xFEFF].into_iter().chain(text.encode_utf16()).flat_map(u16::to_be_bytes).collect();
    let map = BTreeMap::from([("ActualText".to_owned(), DictItem::Bytes(utf16))]);
    Op::BeginMarkedContentWithProperties { tag: "Span".into(), properties: DictItem::Dict { map } }
}

fn font_id(face: Face) -> FontId {
    FontId(face.name().to_owned())
}
