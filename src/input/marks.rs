//! Finds what shapes a JSON text, a block at a time: its line breaks, and the brackets outside its strings.

use wide::u8x64;

pub const BLOCK: usize = 64;

/// What the blocks so far left open.
#[derive(Default)]
pub struct Scanner {
    in_string: bool,
    is_escaped: bool,
}

/// One bit for each byte of a block, lowest first.
pub struct Marks {
    shape: u64,
    strings: u64,
}

impl Scanner {
    /// Scans the block that starts `bytes`. Only the last one may be short.
    #[inline]
    pub fn scan(&mut self, bytes: &[u8]) -> Marks {
        let block = u8x64::from_array(
            bytes
                .first_chunk()
                .copied()
                .unwrap_or_else(|| std::array::from_fn(|index| bytes.get(index).copied().unwrap_or(b' '))),
        );
        let find = |block: u8x64, byte| block.simd_eq(u8x64::splat(byte)).to_bitmask();

        let mut escaped = u64::from(std::mem::take(&mut self.is_escaped));
        let mut backslashes = find(block, b'\\') & !escaped;
        while backslashes != 0 {
            let first = 1 << backslashes.trailing_zeros();
            self.is_escaped = first == 1 << (BLOCK - 1);
            escaped |= first << 1;
            backslashes &= !(first | first << 1);
        }
        // Each byte gets the parity of the quotes up to it.
        let strings = (0..6).fold(find(block, b'"') & !escaped, |bits, step| bits ^ (bits << (1 << step)));
        let strings = if self.in_string { !strings } else { strings };
        self.in_string = strings >> (BLOCK - 1) == 1;

        // Square brackets differ from curly ones in this bit alone.
        let folded = block | u8x64::splat(0x20);
        Marks { shape: ((find(folded, b'{') | find(folded, b'}')) & !strings) | find(block, b'\n'), strings }
    }
}

impl Iterator for Marks {
    /// The place in the block, and whether it is within a string.
    type Item = (usize, bool);

    #[inline]
    fn next(&mut self) -> Option<Self::Item> {
        let place = (self.shape != 0).then(|| self.shape.trailing_zeros())?;
        self.shape &= self.shape - 1;
        Some((place as usize, self.strings >> place & 1 == 1))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn blocks_give_what_reading_byte_by_byte_gives() {
        let mut random = fastrand::Rng::with_seed(7);
        for _ in 0..2000 {
            let text: Vec<u8> =
                (0..random.usize(..300)).map(|_| *random.choice(b"\"\\\\{}[]\n;=\xfba").unwrap()).collect();
            let (mut expected, mut in_string, mut is_escaped) = (Vec::new(), false, false);
            for (place, &byte) in text.iter().enumerate() {
                in_string ^= byte == b'"' && !is_escaped;
                is_escaped = byte == b'\\' && !is_escaped;
                if byte == b'\n' || (b"{}[]".contains(&byte) && !in_string) {
                    expected.push((place, in_string));
                }
            }
            let mut scanner = Scanner::default();
            let marks = |start| scanner.scan(&text[start..]).map(move |(place, within)| (start + place, within));
            assert_eq!((0..text.len()).step_by(BLOCK).flat_map(marks).collect::<Vec<_>>(), expected, "{text:?}");
        }
    }
}
