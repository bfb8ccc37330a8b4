//! Reading the registers out of the ledger.

use anyhow::Result;

use super::{Ledger, Session, records::stored_entry};
use crate::{
    ledger::Entry,
    register::{Book, Register},
};

impl Ledger {
    pub fn book(&self, session: &mut Session, registers: &[Register]) -> Result<Book> {
        let sql = concat!(
            "SELECT seq, header, facts FROM entries WHERE workspace = $1 AND kind = $2 AND ",
            rare_kinds!(),
            " ORDER BY seq"
        );
        let mut book = Book::default();
        for register in registers {
            for row in session.rows(sql, [self.number.into(), register.to_string().into()])? {
                if let (header, Entry::Row(entry)) = stored_entry(&row)? {
                    book.add(entry.version(&header));
                }
            }
        }
        Ok(book)
    }
}
