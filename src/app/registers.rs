//! Keeping the registers. A change is a new entry, so every row has its history.

use std::io::Read;

use anyhow::Result;
use serde::Serialize;

use super::{Refused, Workspace};
use crate::{
    controls::Framework,
    digest::Digest,
    ledger::{Entry, RowEntry},
    register::{Book, Loaded, Mistake, Mistakes, Reader, Register, Row},
    sheet::DateOrder,
    store::Append,
    text::shortened,
};

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
pub struct SavedRows {
    pub new: u64,
    pub corrected: u64,
    pub unchanged: u64,
    /// A sheet's columns that the register does not have, and that were not loaded.
    #[serde(skip)]
    pub other_columns: Vec<String>,
}

impl Workspace {
    pub fn book(&self, registers: &[Register]) -> Result<Book> {
        self.ledger.book(&mut self.ledger.database.session()?, registers)
    }

    pub fn reader(&self, register: Register, order: Option<DateOrder>) -> Reader {
        Reader { register, calendar: self.genesis().calendar, now: self.now(), order }
    }

    /// Loads a whole sheet, or none of it. `attach` may give a document's file, by the name in its row.
    pub fn import_sheet(
        &self,
        reader: Reader,
        sheet: &[u8],
        attach: impl Fn(&str) -> Result<Option<Digest>>,
    ) -> Result<SavedRows> {
        let book = self.book(&[reader.register])?;
        let Loaded { mut rows, other_columns } = reader.sheet(sheet, &book)?;
        for (_, row) in &mut rows {
            let hash = row.text("file").map(&attach).transpose()?.flatten();
            hash.into_iter().for_each(|hash| row.set("sha256", hash));
        }
        Refused::unless(!rows.is_empty(), "the sheet has headings, but no rows; fill it in first")?;
        Ok(SavedRows { other_columns, ..self.save_rows(rows)? })
    }

    /// Adds rows, and corrects those that exist, in one commit. Each comes with the number that a mistake in it is
    /// reported under. A [`Mistakes`] error means that nothing was saved.
    pub fn save_rows(&self, rows: Vec<(u64, Row)>) -> Result<SavedRows> {
        let frameworks = self.frameworks()?;
        let mistake =
            |(number, row): &(u64, Row)| self.check_row(row, &frameworks).err().map(|found| found.in_row(*number).0);
        let mistakes: Vec<_> = rows.iter().filter_map(mistake).flatten().collect();
        if !mistakes.is_empty() {
            return Err(Mistakes(mistakes).into());
        }
        let mut registers: Vec<_> = rows.iter().map(|(_, row)| row.register).collect();
        registers.sort_unstable();
        registers.dedup();

        let (mut append, mut saved) = (self.begin()?, SavedRows::default());
        let mut book = self.ledger.book(append.session(), &registers)?;
        for (_, row) in rows {
            let latest = book.history(row.register, &row.key()).last();
            if latest.is_some_and(|latest| latest.row == row) {
                saved.unchanged += 1;
                continue;
            }
            *(if latest.is_some() { &mut saved.corrected } else { &mut saved.new }) += 1;
            self.push_row(&mut append, &mut book, row);
        }
        append.commit().map(|_| saved)
    }

    /// Saves one row from a form, and returns its latest entry. `based_on` is the entry that the form showed, so that
    /// nobody overwrites a change that they have not seen.
    pub fn save_row(&self, row: Row, based_on: Option<u64>) -> Result<u64> {
        self.check_row(&row, &self.frameworks()?)?;
        let mut append = self.begin()?;
        let mut book = self.ledger.book(append.session(), &[row.register])?;
        let (title, latest) = (row.title(self.genesis().calendar), book.history(row.register, &row.key()).last());
        let cause = match (latest, based_on) {
            (Some(latest), None) => {
                format!("{title} is already in the register, as entry {}; correct that row", latest.seq)
            }
            (latest, _) if latest.map(|latest| latest.seq) != based_on => {
                format!("{title} was changed meanwhile; open it again")
            }
            (Some(latest), _) if latest.row == row => return Ok(latest.seq),
            _ => {
                let seq = self.push_row(&mut append, &mut book, row);
                return append.commit().map(|_| seq);
            }
        };
        Err(Mistakes::from(Mistake::general(cause)).into())
    }

    /// Keeps a document's file under its hash.
    pub fn keep_document(&self, file: impl Read) -> Result<Digest> {
        let mut bytes = Vec::new();
        file.take(LARGEST_DOCUMENT + 1).read_to_end(&mut bytes)?;
        Refused::unless(bytes.len() as u64 <= LARGEST_DOCUMENT, "the file is larger than the limit of 100 MiB")?;
        Refused::unless(!bytes.is_empty(), "the file is empty, and so would show nothing")?;
        self.ledger.files.save_document(self.genesis().id, &bytes)
    }

    fn push_row(&self, append: &mut Append<'_>, book: &mut Book, row: Row) -> u64 {
        let earlier = book.history(row.register, &row.key()).last().map(|latest| latest.seq);
        let entry = RowEntry { row, author: self.actor.clone() };
        let header = append.push(Entry::Row(entry.clone()).draft(self.genesis()).about(earlier));
        book.add(entry.version(&header));
        header.seq
    }

    /// What a row cannot show by itself. A mistyped control would leave a document silently unused.
    fn check_row(&self, row: &Row, frameworks: &[Framework]) -> Result<(), Mistakes> {
        let mistake = |name, cause: String| {
            Err(Mistake::in_field(row.register.field(name).expect("it is in the schema"), cause).into())
        };
        // The ledger is append-only, so a row that a verifier would refuse must never get in.
        if let Some(field) = row.flaw() {
            return mistake(field.name, "is missing or malformed".into());
        }

        for name in ["controls", "control"].into_iter().filter(|_| row.withdrawn.is_none()) {
            if let Some(id) = row.values(name).iter().find(|id| Framework::control_in(frameworks, id).is_none()) {
                return mistake(name, format!("no framework has a control {:?}", shortened(id, 60)));
            }
        }
        let is_held = |hash| self.ledger.files.holds_document(self.genesis().id, hash).is_ok_and(|is_held| is_held);
        match (row.register, row.text("file"), row.file()) {
            (Register::Document, None, _) if row.text("statement").is_none() => {
                mistake("file", "a document needs a file or a statement".into())
            }
            (Register::Document, Some(name), hash) if !hash.is_some_and(is_held) && row.withdrawn.is_none() => mistake(
                "file",
                format!("{name} is not here; give it with the sheet (on the command line, with --files)"),
            ),
            _ => Ok(()),
        }
    }
}

const LARGEST_DOCUMENT: u64 = 100 << 20;
