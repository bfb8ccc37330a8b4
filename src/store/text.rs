//! A record's text as it is stored: compressed alone, so that one record can be read or erased without the others.

use std::{
    cell::RefCell,
    io::{self, Seek},
};

use zstd::bulk::{Compressor, Decompressor};

use crate::canonical::MAX_BYTES;

pub struct StoredText {
    pub(super) body: Vec<u8>,
    /// Its size before compression.
    pub(super) bytes: usize,
}

impl StoredText {
    pub fn new(text: &[u8]) -> io::Result<Self> {
        let mut body = COMPRESSOR.with_borrow_mut(|compressor| compressor.compress(text))?;
        body.shrink_to_fit();
        Ok(Self { body, bytes: text.len() })
    }

    pub fn text(&self) -> io::Result<Vec<u8>> {
        let mut text = Vec::new();
        unpack(&self.body, &mut text).map(|()| text)
    }

    pub fn compressed_bytes(&self) -> usize {
        self.body.len()
    }
}

/// Appends the text that `body` holds.
pub(super) fn unpack(body: &[u8], out: &mut Vec<u8>) -> io::Result<()> {
    let size = zstd::zstd_safe::get_frame_content_size(body).ok().flatten().filter(|size| *size <= MAX_BYTES as u64);
    out.reserve(size.ok_or(io::ErrorKind::InvalidData)? as usize);
    let mut end = io::Cursor::new(out);
    end.seek(io::SeekFrom::End(0))?;
    DECOMPRESSOR.with_borrow_mut(|decompressor| decompressor.decompress_to_buffer(body, &mut end).map(drop))
}

thread_local! {
    // Making a context costs more than compressing one record with it.
    static COMPRESSOR: RefCell<Compressor<'static>> = RefCell::new(Compressor::new(1).expect("1 is a zstd level"));
    static DECOMPRESSOR: RefCell<Decompressor<'static>> = RefCell::default();
}
