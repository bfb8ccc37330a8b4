//! A file that is hashed and compressed on any thread, ready to go into a pack's ZIP.

use std::io::{self, Read, Seek, Write};

use libdeflater::{CompressionLvl, Compressor};
use zip::{DateTime, ZipWriter, read::read_zipfile_from_stream};

use crate::digest::Digest;

pub struct Member {
    pub name: String,
    pub hash: Digest,
    /// The zip crate takes data that is already compressed only from another ZIP, so this is a local file header
    /// (APPNOTE 4.3.7) for it to read. It then writes headers of its own.
    header: Vec<u8>,
    deflated: Vec<u8>,
}

impl Member {
    /// At the same size, libdeflate takes three fifths of the time of the zip crate's encoder.
    pub fn new(name: String, content: &[u8]) -> io::Result<Self> {
        let mut compressor = Compressor::new(CompressionLvl::new(1).expect("1 is a level"));
        let mut deflated = vec![0; compressor.deflate_compress_bound(content.len())];
        let length = compressor.deflate_compress(content, &mut deflated).map_err(io::Error::other)?;
        deflated.truncate(length);

        let size = |length| u32::try_from(length).map(u32::to_le_bytes).map_err(io::Error::other);
        let header = [
            DEFLATED_FILE,
            &libdeflater::crc32(content).to_le_bytes(),
            &size(deflated.len())?,
            &size(content.len())?,
            // Two bytes for the name's length, and two for that of the extra fields, which is 0.
            &size(name.len())?,
            name.as_bytes(),
        ];
        Ok(Self { header: header.concat(), name, hash: Digest::of(content), deflated })
    }

    pub fn add_to(&self, zip: &mut ZipWriter<impl Write + Seek>, modified: DateTime) -> io::Result<()> {
        let mut stream = self.header.chain(self.deflated.as_slice());
        let file = read_zipfile_from_stream(&mut stream)?.expect("the stream starts with a file's header");
        Ok(zip.raw_copy_file_touch(file, modified, Some(PERMISSIONS))?)
    }
}

pub const PERMISSIONS: u32 = 0o644;
/// The signature, version 2.0, no flags, method 8, and the start of 1980.
const DEFLATED_FILE: &[u8] = b"PK\x03\x04\x14\0\0\0\x08\0\0\0\x21\0";
