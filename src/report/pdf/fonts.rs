//! The fonts built into the program, and which of them draws a character.

use std::sync::LazyLock;

use harfrust::Font;

/// All the faces share this grid, which is also the one that PDF measures glyphs in.
pub const UNITS_PER_EM: f32 = 1000.0;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Face {
    Regular,
    Bold,
    Mono,
    Arabic,
}

impl Face {
    const ALL: [Self; 4] = [Self::Regular, Self::Bold, Self::Mono, Self::Arabic];

    /// This face if it has the character, or else the first other face that does.
    pub fn or_fallback(self, character: char) -> Option<Self> {
        [self].into_iter().chain(Self::ALL).find(|face| face.font().charmap().map_unicode(character).is_some())
    }

    pub fn font(self) -> &'static Font {
        static FONTS: LazyLock<[Font; 4]> =
            LazyLock::new(|| Face::ALL.map(|face| Font::new(face.bytes(), 0).expect("the built-in fonts are valid")));
        &FONTS[self as usize]
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Regular => "NotoSans-Regular",
            Self::Bold => "NotoSans-Bold",
            Self::Mono => "NotoSansMono-Regular",
            Self::Arabic => "NotoSansArabic-Regular",
        }
    }

    pub fn bytes(self) -> &'static [u8] {
        // Statics, so that inlining cannot put a font in the binary twice.
        static REGULAR: &[u8] = include_bytes!("../../../static/fonts/NotoSans-Regular.ttf");
        static BOLD: &[u8] = include_bytes!("../../../static/fonts/NotoSans-Bold.ttf");
        static MONO: &[u8] = include_bytes!("../../../static/fonts/NotoSansMono-Regular.ttf");
        static ARABIC: &[u8] = include_bytes!("../../../static/fonts/NotoSansArabic-Regular.ttf");
        match self {
            Self::Regular => REGULAR,
            Self::Bold => BOLD,
            Self::Mono => MONO,
            Self::Arabic => ARABIC,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_face_uses_the_same_grid() {
        assert_eq!(Face::ALL.map(|face| f32::from(face.font().units_per_em())), [UNITS_PER_EM; 4]);
    }

    #[test]
    fn a_missing_character_comes_from_another_face() {
        let faces = ['ż', 'م', '→', '中'].map(|character| Face::Bold.or_fallback(character));
        assert_eq!(faces, [Some(Face::Bold), Some(Face::Arabic), Some(Face::Mono), None]);
    }
}
