//! The body of an API request. A small one stays in memory, since a file would cost more than checking it.

use std::{
    fs,
    io::{self, BufRead, BufReader, Read, Write},
};

use actix_web::http::StatusCode;
use anyhow::Result;
use flate2::bufread::MultiGzDecoder;
use tempfile::NamedTempFile;

use super::reply::Rejection;

#[derive(Default)]
pub struct Content {
    pub held: Held,
    pub size: usize,
    /// The route's limit, which holds again after unpacking.
    most_mib: usize,
}

pub enum Held {
    InMemory(Vec<u8>),
    OnDisk(NamedTempFile),
}

impl Content {
    pub fn within(most_mib: usize) -> Self {
        Self { most_mib, ..Self::default() }
    }

    /// Plain JSON that is checked in a moment, so that handing it to another thread would be much of its cost.
    pub fn is_slight(&self) -> bool {
        matches!(&self.held, Held::InMemory(bytes) if bytes.len() <= 64 << 10 && bytes.starts_with(b"{"))
    }

    /// Lends the content to `read`, without its gzip wrapping if it has one. No JSON starts as gzip does, so this
    /// serves both `Content-Encoding: gzip` and a `.gz` file sent as it is.
    pub fn unpacked<T>(&self, read: impl FnOnce(&Self) -> Result<T>) -> Result<T> {
        let mut packed = self.reader()?;
        if !packed.fill_buf()?.starts_with(&[0x1f, 0x8b]) {
            return read(self);
        }
        let (mut decoder, mut plain, mut chunk) = (MultiGzDecoder::new(packed), Self::default(), vec![0; 64 << 10]);
        let damaged = |error| Rejection::new(StatusCode::BAD_REQUEST, format!("The gzip data is damaged: {error}"));
        while let length @ 1.. = decoder.read(&mut chunk).map_err(damaged)? {
            if plain.size + length > self.most_mib << 20 {
                let message = format!("Larger than the limit of {} MiB when unpacked", self.most_mib);
                return Err(Rejection::new(StatusCode::PAYLOAD_TOO_LARGE, message).into());
            }
            plain.write_all(&chunk[..length])?;
        }
        read(&plain)
    }

    pub fn reader(&self) -> Result<Box<dyn BufRead + '_>> {
        Ok(match &self.held {
            Held::InMemory(bytes) => Box::new(bytes.as_slice()),
            Held::OnDisk(file) => Box::new(BufReader::new(file.reopen()?)),
        })
    }

    pub fn bytes(&self) -> Result<Vec<u8>> {
        Ok(match &self.held {
            Held::InMemory(bytes) => bytes.clone(),
            Held::OnDisk(file) => fs::read(file.path())?,
        })
    }
}

impl Default for Held {
    fn default() -> Self {
        Self::InMemory(Vec::new())
    }
}

impl Write for Content {
    fn write(&mut self, chunk: &[u8]) -> io::Result<usize> {
        self.size += chunk.len();
        match &mut self.held {
            Held::InMemory(bytes) if self.size <= MOST_IN_MEMORY => bytes.extend_from_slice(chunk),
            Held::InMemory(bytes) => {
                let mut file = NamedTempFile::new()?;
                file.write_all(bytes).and_then(|()| file.write_all(chunk))?;
                self.held = Held::OnDisk(file);
            }
            Held::OnDisk(file) => file.write_all(chunk)?,
        }
        Ok(chunk.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

const MOST_IN_MEMORY: usize = 1 << 20;
