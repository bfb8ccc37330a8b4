//! The page's measures, colours and type. Lengths are in points.

use super::fonts::Face;
use crate::report::document::Tone;

pub const PAGE_WIDTH: f32 = 595.28;
pub const PAGE_HEIGHT: f32 = 841.89;
pub const SIDE_MARGIN: f32 = 56.0;
pub const TOP_MARGIN: f32 = 80.0;
pub const BODY_WIDTH: f32 = PAGE_WIDTH - 2.0 * SIDE_MARGIN;
pub const BODY_HEIGHT: f32 = PAGE_HEIGHT - TOP_MARGIN - 68.0;
pub const HAIRLINE: f32 = 0.5;

/// An sRGB colour, as 0xRRGGBB.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Colour(pub u32);

pub const NAVY: Colour = Colour(0x12264A);
pub const INK: Colour = Colour(0x1C2942);
pub const MUTED: Colour = Colour(0x586479);
pub const RULE: Colour = Colour(0xD6DCE5);
pub const WASH: Colour = Colour(0xF1F4F8);
pub const TEAL: Colour = Colour(0x0F7B80);
pub const WHITE: Colour = Colour(0xFFFFFF);
pub const AMBER: Colour = Colour(0xF6C85F);

/// The colour of a tone's text and accents.
pub fn strong(tone: Tone) -> Colour {
    match tone {
        Tone::Neutral => NAVY,
        Tone::Good => Colour(0x17663F),
        Tone::Caution => Colour(0x845200),
        Tone::Bad => Colour(0xA3262A),
    }
}

/// The colour behind a tone's text.
pub fn tint(tone: Tone) -> Colour {
    match tone {
        Tone::Neutral => WASH,
        Tone::Good => Colour(0xE7F4EC),
        Tone::Caution => Colour(0xFDF4E0),
        Tone::Bad => Colour(0xFBEBEA),
    }
}

#[derive(Clone, Copy)]
pub struct Style {
    pub face: Face,
    pub size: f32,
    /// The height of one line.
    pub leading: f32,
    pub colour: Colour,
}

impl Style {
    pub const fn coloured(self, colour: Colour) -> Self {
        Self { colour, ..self }
    }

    /// The fixed-width type that can share a line with this style.
    pub const fn fixed_width(self) -> Self {
        Self { face: Face::Mono, size: self.size * 0.92, ..self }
    }
}

pub const TITLE: Style = Style { face: Face::Bold, size: 26.0, leading: 33.0, colour: WHITE };
pub const SUBTITLE: Style = Style { face: Face::Regular, size: 12.0, leading: 18.0, colour: Colour(0xC9D6EA) };
pub const WORDMARK: Style = Style { face: Face::Bold, size: 11.5, leading: 18.0, colour: WHITE };
pub const MARK: Style = Style { face: Face::Bold, size: 10.5, leading: 18.0, colour: NAVY };
pub const SECTION: Style = Style { face: Face::Bold, size: 15.0, leading: 21.0, colour: NAVY };
pub const HEADING: Style = Style { face: Face::Bold, size: 10.5, leading: 16.0, colour: NAVY };
pub const BODY: Style = Style { face: Face::Regular, size: 9.5, leading: 14.5, colour: INK };
pub const NOTE: Style = Style { face: Face::Regular, size: 8.0, leading: 12.0, colour: MUTED };
pub const FIELD: Style = Style { face: Face::Regular, size: 9.0, leading: 13.5, colour: INK };
pub const CELL: Style = Style { face: Face::Regular, size: 8.5, leading: 12.5, colour: INK };
pub const COLUMN_TITLE: Style = Style { face: Face::Bold, size: 8.0, leading: 12.0, colour: NAVY };
pub const FIGURE: Style = Style { face: Face::Bold, size: 19.0, leading: 26.0, colour: NAVY };
pub const COMMAND: Style = Style { face: Face::Mono, size: 8.0, leading: 13.0, colour: INK };
pub const SMALL: Style = Style { face: Face::Regular, size: 7.5, leading: 10.5, colour: MUTED };
