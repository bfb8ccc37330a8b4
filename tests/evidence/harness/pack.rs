//! A pack's files in memory, read and written without Tickmark's own code.

use std::{
    collections::BTreeMap,
    fs::File,
    io::{Cursor, Read, Write},
    path::Path,
};

use serde_json::Value;
use zip::{CompressionMethod, ZipArchive, ZipWriter, write::SimpleFileOptions};

#[derive(Clone, PartialEq)]
pub struct Pack {
    pub files: BTreeMap<String, Vec<u8>>,
}

impl Pack {
    pub fn read(path: &Path) -> Self {
        let (mut archive, mut files) = (ZipArchive::new(File::open(path).unwrap()).unwrap(), BTreeMap::new());
        for index in 0..archive.len() {
            let (mut member, mut content) = (archive.by_index(index).unwrap(), Vec::new());
            member.read_to_end(&mut content).unwrap();
            files.insert(String::from_utf8(member.name_raw().into()).unwrap(), content);
        }
        Self { files }
    }

    pub fn zip(&self) -> Vec<u8> {
        let mut zip = ZipWriter::new(Cursor::new(Vec::new()));
        for (name, content) in &self.files {
            zip.start_file(name, SimpleFileOptions::default().compression_method(CompressionMethod::Stored)).unwrap();
            zip.write_all(content).unwrap();
        }
        zip.finish().unwrap().into_inner()
    }

    pub fn text(&self, name: &str) -> &str {
        str::from_utf8(&self.files[name]).unwrap()
    }

    pub fn json(&self, name: &str) -> Value {
        serde_json::from_slice(&self.files[name]).unwrap()
    }

    /// The lines of every file whose name starts with `prefix`, in order.
    pub fn lines(&self, prefix: &str) -> impl Iterator<Item = &str> {
        self.files.keys().filter(move |name| name.starts_with(prefix)).flat_map(|name| self.text(name).lines())
    }

    pub fn headers(&self) -> Vec<Value> {
        self.lines("ledger/headers-").map(|line| serde_json::from_str(line).unwrap()).collect()
    }

    /// One column of `population.csv`.
    pub fn column(&self, name: &str) -> Vec<String> {
        let mut reader = csv::Reader::from_reader(self.files["population.csv"].as_slice());
        let index = reader.headers().unwrap().iter().position(|heading| heading == name).unwrap();
        reader.records().map(|row| row.unwrap()[index].to_owned()).collect()
    }

    pub fn files_holding(&self, text: &str) -> Vec<&str> {
        let holds = |content: &[u8]| memchr::memmem::find(content, text.as_bytes()).is_some();
        self.files.iter().filter(|(_, content)| holds(content)).map(|(name, _)| name.as_str()).collect()
    }

    pub fn edit_json(&mut self, name: &str, edit: impl FnOnce(&mut Value)) {
        let mut value = self.json(name);
        edit(&mut value);
        self.files.insert(name.into(), serde_json::to_vec_pretty(&value).unwrap());
    }

    #[track_caller]
    pub fn replace(&mut self, name: &str, from: &str, to: &str) {
        assert!(self.text(name).contains(from), "no {from:?} in {name}");
        self.files.insert(name.into(), self.text(name).replacen(from, to, 1).into());
    }
}
