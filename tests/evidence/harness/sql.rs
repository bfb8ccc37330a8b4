//! Access to the store behind the product's back.

use super::operator::Operator;

impl Operator {
    /// The position of the record with this id.
    pub fn seq_of(&self, id: &str) -> i64 {
        self.integer(&format!("SELECT MIN(seq) FROM entries WHERE facts LIKE '%\"id\":\"{id}\"%'"))
    }

    pub fn blob(&self, sql: &str) -> Vec<u8> {
        self.column(sql).remove(0)
    }

    /// Keeps the database's rows and the heads, for [`Self::rewind_store`].
    pub fn keep_store(&self) {
        self.keep_tables();
        self.copy("data/heads", "kept-heads");
    }

    /// Leaves the operator no trace of what came since.
    pub fn rewind_store(&self) {
        self.roll_tables_back();
        self.copy("kept-heads", "data/heads");
    }
}
