//! One connection's transactions and statements, in the SQL that both databases share.

use std::fmt::Write;

use anyhow::Result;
use sqlx::{
    Any, AnyConnection, AssertSqlSafe,
    any::{AnyArguments, AnyRow},
    pool::PoolConnection,
    query::Query,
};

use super::{
    database::{Dialect, RUNTIME},
    tuning::POSTGRES_STATISTICS,
};
use crate::{digest::Digest, timestamp::Timestamp};

/// One connection. Dropping it rolls back what was not committed.
pub struct Session {
    /// `None` only while dropping.
    connection: Option<PoolConnection<Any>>,
    dialect: Dialect,
    is_in_transaction: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Param {
    Int(Option<i64>),
    Text(String),
    Bytes(Vec<u8>),
    /// PostgreSQL needs to know the type of a null.
    NoText,
    NoBytes,
}

impl Session {
    pub(super) fn new(connection: PoolConnection<Any>, dialect: Dialect) -> Self {
        Self { connection: Some(connection), dialect, is_in_transaction: false }
    }

    /// Starts a transaction that excludes every other writer to the workspace, in any process.
    pub(super) fn lock(&mut self, workspace: i64) -> Result<()> {
        self.is_in_transaction = true;
        match self.dialect {
            Dialect::Sqlite => self.execute("BEGIN IMMEDIATE", []),
            Dialect::Postgres => {
                self.execute("BEGIN ISOLATION LEVEL READ COMMITTED", [])?;
                self.execute("SELECT 1 FROM pg_advisory_xact_lock($1)", [(LOCK_SPACE ^ workspace).into()])
            }
        }
    }

    /// Starts a transaction that sees one moment, and holds up no writer.
    pub(super) fn begin_snapshot(&mut self) -> Result<()> {
        self.is_in_transaction = true;
        match self.dialect {
            Dialect::Sqlite => self.execute("BEGIN", []),
            Dialect::Postgres => self.execute("BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY", []),
        }
    }

    /// For when tables have grown severalfold.
    pub(super) fn update_statistics(&mut self) -> Result<()> {
        if self.dialect == Dialect::Postgres { self.execute(POSTGRES_STATISTICS, []) } else { Ok(()) }
    }

    /// Durable on return.
    pub(super) fn commit(&mut self) -> Result<()> {
        self.execute("COMMIT", [])?;
        self.is_in_transaction = false;
        Ok(())
    }

    pub(super) fn execute(&mut self, sql: &'static str, params: impl IntoIterator<Item = Param>) -> Result<()> {
        self.rows(sql, params).map(drop)
    }

    pub(super) fn rows(&mut self, sql: &'static str, params: impl IntoIterator<Item = Param>) -> Result<Vec<AnyRow>> {
        self.fetch(sqlx::query(sql), params)
    }

    /// Runs `sql` with its `{list}` replaced by the numbers, which are the only thing ever put into SQL text.
    pub(super) fn rows_in<const N: usize>(
        &mut self,
        sql: &'static str,
        params: [i64; N],
        list: impl Iterator<Item = i64>,
    ) -> Result<Vec<AnyRow>> {
        let list = list.map(|number| number.to_string()).collect::<Vec<_>>().join(",");
        if list.is_empty() {
            return Ok(Vec::new());
        }
        self.rows_built(sql.replace("{list}", &list), params.map(Param::from))
    }

    /// For SQL that is put together from fixed fragments and numbers.
    pub(super) fn rows_built(&mut self, sql: String, params: impl IntoIterator<Item = Param>) -> Result<Vec<AnyRow>> {
        self.fetch(sqlx::query(AssertSqlSafe(sql)).persistent(false), params)
    }

    /// Inserts rows of `N` columns, several to a statement. `into` is the table with its column list.
    pub(super) fn insert<const N: usize>(&mut self, into: &'static str, rows: Vec<[Param; N]>) -> Result<()> {
        self.insert_cells(into, N, rows.into_flattened(), "")
    }

    /// Like [`Self::insert`], and passes over each row whose key is there already.
    pub(super) fn insert_missing<const N: usize>(&mut self, into: &'static str, rows: Vec<[Param; N]>) -> Result<()> {
        self.insert_cells(into, N, rows.into_flattened(), " ON CONFLICT DO NOTHING")
    }

    /// Like [`Self::insert`], with the rows run together, and with `ending` after each statement.
    pub(super) fn insert_cells(&mut self, into: &str, columns: usize, cells: Vec<Param>, ending: &str) -> Result<()> {
        const MOST_ROWS: usize = 128;
        // An error ends the whole transaction, so SQLite need not journal pages to undo one statement.
        let (mut cells, insert) =
            (cells.into_iter(), if self.dialect == Dialect::Sqlite { "INSERT OR FAIL" } else { "INSERT" });
        while let count @ 1.. = (cells.len() / columns).min(MOST_ROWS) {
            let sql = format!("{insert} INTO {into} VALUES {}{ending}", self.placeholders(count, columns));
            // Only the common sizes stay prepared, so that they are not pushed out by the rest.
            let query = sqlx::query(AssertSqlSafe(sql)).persistent(count <= 4 || count == MOST_ROWS);
            self.fetch(query, cells.by_ref().take(count * columns))?;
        }
        Ok(())
    }

    /// Such as `($1,$2),($3,$4)`, for a statement that has no others. SQLite's have no numbers, since it finds each
    /// numbered one by a linear search.
    pub(super) fn placeholders(&self, rows: usize, columns: usize) -> String {
        let mut sql = String::from("(");
        for index in 0..rows * columns {
            if index > 0 {
                sql += if index % columns == 0 { "),(" } else { "," };
            }
            match self.dialect {
                Dialect::Sqlite => sql.push('?'),
                Dialect::Postgres => write!(sql, "${}", index + 1).expect("writing to a String cannot fail"),
            }
        }
        sql + ")"
    }

    fn fetch(
        &mut self,
        query: Query<'_, Any, AnyArguments>,
        params: impl IntoIterator<Item = Param>,
    ) -> Result<Vec<AnyRow>> {
        let query = params.into_iter().fold(query, |query, param| match param {
            Param::Int(number) => query.bind(number),
            Param::Text(text) => query.bind(text),
            Param::Bytes(bytes) => query.bind(bytes),
            Param::NoText => query.bind(None::<String>),
            Param::NoBytes => query.bind(None::<Vec<u8>>),
        });
        Ok(RUNTIME.block_on(query.fetch_all(self.connection()))?)
    }

    pub(super) fn connection(&mut self) -> &mut AnyConnection {
        self.connection.as_mut().expect("a session has its connection until it is dropped")
    }
}

impl Drop for Session {
    fn drop(&mut self) {
        let is_spoiled = self.is_in_transaction && self.execute("ROLLBACK", []).is_err();
        // sqlx hands a connection back on a task, which needs a runtime to be current.
        let _current = RUNTIME.enter();
        if let Some(mut connection) = self.connection.take().filter(|_| is_spoiled) {
            connection.close_on_drop();
        }
    }
}

impl From<i64> for Param {
    fn from(number: i64) -> Self {
        Self::Int(Some(number))
    }
}

impl From<u64> for Param {
    fn from(number: u64) -> Self {
        Self::Int(Some(number.try_into().unwrap_or(i64::MAX)))
    }
}

impl From<Timestamp> for Param {
    fn from(time: Timestamp) -> Self {
        time.utc().timestamp_micros().into()
    }
}

impl From<&str> for Param {
    fn from(text: &str) -> Self {
        Self::Text(text.into())
    }
}

impl From<Digest> for Param {
    fn from(digest: Digest) -> Self {
        Self::Text(digest.to_string())
    }
}

impl From<String> for Param {
    fn from(text: String) -> Self {
        Self::Text(text)
    }
}

/// Keeps our advisory locks apart from those of other programs in the same database.
const LOCK_SPACE: i64 = i64::from_be_bytes(*b"tickmark");
