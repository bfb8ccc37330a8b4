//! SHA-256 values. Every format here joins hashes as lower-case hex text, so `sha256sum` can repeat any step.

use std::{fmt, io, str::FromStr};

use serde::{Deserialize, Deserializer, Serialize, Serializer, de};
use sha2::{Digest as _, Sha256};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Digest(pub [u8; 32]);

impl Digest {
    pub fn of(bytes: impl AsRef<[u8]>) -> Self {
        Self(Sha256::digest(bytes).into())
    }

    pub fn of_stream(stream: impl io::Read) -> io::Result<Self> {
        let mut hasher = Hasher::default();
        io::copy(&mut io::BufReader::with_capacity(256 << 10, stream), &mut hasher).map(|_| hasher.finish())
    }

    /// The hash of the parts joined with nothing between them.
    pub fn of_parts(parts: &[&[u8]]) -> Self {
        let mut hasher = Hasher::default();
        parts.iter().for_each(|part| hasher.update(part));
        hasher.finish()
    }

    /// The next link of a hash chain: `H(previous + item)`, where the first link has no previous.
    pub fn link(previous: Option<Self>, item: &[u8]) -> Self {
        match previous {
            Some(previous) => Self::of_parts(&[&previous.hex(), item]),
            None => Self::of(item),
        }
    }

    pub fn hex(&self) -> [u8; 64] {
        let mut hex = [0; 64];
        const_hex::encode_to_slice(self.0, &mut hex).expect("32 bytes make 64 digits");
        hex
    }

    /// Reads a fingerprint as people copy it: with colons, spaces or capitals.
    pub fn from_typed(text: &str) -> Option<Self> {
        decode_hex_of_any_case(&text.replace(|c: char| c == ':' || c.is_whitespace(), "")).map(Self)
    }

    /// Whether `text` is exactly this hash in lower-case hex.
    pub fn is(&self, text: &str) -> bool {
        text.as_bytes() == self.hex()
    }

    /// The first 64 bits, for an index whose hits are then compared in full.
    pub fn prefix(&self) -> i64 {
        i64::from_be_bytes(*self.0.first_chunk().expect("32 bytes hold 8"))
    }
}

impl fmt::Display for Digest {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(const_hex::Buffer::<32>::new().format(&self.0))
    }
}

impl fmt::Debug for Digest {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl FromStr for Digest {
    type Err = NotHex;

    fn from_str(text: &str) -> Result<Self, NotHex> {
        decode_hex(text).map(Self)
    }
}

impl Serialize for Digest {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        hex::serialize(&self.0, serializer)
    }
}

impl<'de> Deserialize<'de> for Digest {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        hex::deserialize(deserializer).map(Self)
    }
}

/// Hashes a stream.
#[derive(Default)]
pub struct Hasher(Sha256);

impl Hasher {
    pub fn update(&mut self, bytes: &[u8]) {
        self.0.update(bytes);
    }

    pub fn finish(self) -> Digest {
        Digest(self.0.finalize().into())
    }
}

impl io::Write for Hasher {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.update(bytes);
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

#[derive(Debug, thiserror::Error)]
#[error("expected {0} lower-case hex digits")]
pub struct NotHex(usize);

/// Reads the one spelling that we write, so that equal values have equal text.
fn decode_hex<const N: usize>(text: &str) -> Result<[u8; N], NotHex> {
    let is_lower = !text.bytes().fold(false, |upper, byte| upper | byte.is_ascii_uppercase());
    decode_hex_of_any_case(text).filter(|_| is_lower).ok_or(NotHex(2 * N))
}

/// Reads exactly `2 * N` hex digits.
pub fn decode_hex_of_any_case<const N: usize>(text: &str) -> Option<[u8; N]> {
    // The length also rules out the "0x" that const_hex would skip.
    (text.len() == 2 * N).then(|| const_hex::decode_to_array(text).ok()).flatten()
}

/// For `#[serde(with)]` on byte arrays.
pub mod hex {
    use super::{Deserializer, Serializer, de, decode_hex, fmt};

    pub fn serialize<S: Serializer, const N: usize>(bytes: &[u8; N], serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(const_hex::Buffer::<N>::new().format(bytes))
    }

    pub fn deserialize<'de, D: Deserializer<'de>, const N: usize>(deserializer: D) -> Result<[u8; N], D::Error> {
        deserializer.deserialize_str(Visitor)
    }

    struct Visitor<const N: usize>;

    impl<const N: usize> de::Visitor<'_> for Visitor<N> {
        type Value = [u8; N];

        fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
            write!(f, "{} hex digits", 2 * N)
        }

        fn visit_str<E: de::Error>(self, text: &str) -> Result<[u8; N], E> {
            decode_hex(text).map_err(E::custom)
        }
    }
}
