//! Records' texts in a nameless temporary file, so that memory does not grow with them.

use std::{
    fs::File,
    io::{self, Read, Seek, SeekFrom, Write},
    sync::Mutex,
};

#[derive(Default)]
pub struct Spool(Option<Mutex<File>>);

#[derive(Clone, Copy, Debug)]
pub struct Spooled {
    start: u64,
    length: usize,
}

impl Spool {
    pub fn put(&mut self, text: &[u8]) -> io::Result<Spooled> {
        let file = match &mut self.0 {
            Some(file) => file,
            None => self.0.insert(Mutex::new(tempfile::tempfile()?)),
        };
        let file = file.get_mut().expect("reading does not panic");
        let start = file.seek(SeekFrom::End(0))?;
        file.write_all(text)?;
        Ok(Spooled { start, length: text.len() })
    }

    pub fn get(&self, Spooled { start, length }: Spooled) -> io::Result<Vec<u8>> {
        let mut file = self.0.as_ref().ok_or(io::ErrorKind::NotFound)?.lock().expect("reading does not panic");
        let mut text = vec![0; length];
        file.seek(SeekFrom::Start(start))?;
        file.read_exact(&mut text)?;
        Ok(text)
    }
}
