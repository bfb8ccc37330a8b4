//! Connections. sqlx is asynchronous and the use cases are not, so every call here blocks its thread.

use std::{fmt::Write, path::Path, sync::LazyLock, time::Duration};

use anyhow::{Context, Result};
use sqlx::{
    Any, AnyConnection, AnyPool, AssertSqlSafe, ConnectOptions, Executor,
    any::{AnyArguments, AnyPoolOptions, AnyRow},
    pool::PoolConnection,
    query::Query,
    sqlite::SqliteConnectOptions,
};
use tokio::runtime::{Builder, Runtime};

use super::tuning::{POSTGRES_SESSION, POSTGRES_STATISTICS, POSTGRES_STORAGE, SQLITE_READER, SQLITE_WRITER};
use crate::{digest::Digest, timestamp::Timestamp};

#[derive(Clone)]
pub struct Database {
    pool: AnyPool,
    /// For those who take a workspace's lock. SQLite has one writer at a time, so they share one connection. It keeps
    /// the indexes in its cache, which a write through any other connection empties.
    writers: AnyPool,
    pub(super) dialect: Dialect,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Dialect {
    Sqlite,
    Postgres,
}

impl Database {
    /// Opens a file that exists, and brings its schema up to date.
    pub fn sqlite(path: &Path) -> Result<Self> {
        let url = SqliteConnectOptions::new().filename(std::path::absolute(path)?).to_url_lossy();
        Self::connect(url.as_str(), Dialect::Sqlite).with_context(|| format!("cannot open {}", path.display()))
    }

    pub fn postgres(url: &str) -> Result<Self> {
        anyhow::ensure!(
            url.starts_with("postgres://") || url.starts_with("postgresql://"),
            "the database URL must start with postgres://"
        );
        // The URL may hold a password, so it is not repeated.
        Self::connect(url, Dialect::Postgres).context("cannot open the PostgreSQL database")
    }

    pub fn session(&self) -> Result<Session> {
        self.session_from(&self.pool)
    }

    /// A session that holds the workspace's lock.
    pub(super) fn lock(&self, workspace: i64) -> Result<Session> {
        let mut session = self.session_from(&self.writers)?;
        session.lock(workspace).map(|()| session)
    }

    /// Rewrites the texts, so that erased ones are in no free page, and empties SQLite's log.
    pub fn scrub(&self) -> Result<()> {
        let mut session = self.session()?;
        if self.dialect == Dialect::Postgres {
            return session.execute("VACUUM FULL texts, staged_events", []);
        }
        session.execute("VACUUM", [])?;
        let is_busy: i64 = sqlx::Row::try_get(&session.rows("PRAGMA wal_checkpoint(TRUNCATE)", [])?[0], 0)?;
        anyhow::ensure!(
            is_busy == 0,
            "the texts are erased, but a reader holds the database's log open; run this again"
        );
        Ok(())
    }

    /// Lets SQLite fold its write-ahead log into the database file, and PostgreSQL see a clean goodbye.
    pub fn close(&self) {
        RUNTIME.block_on(self.pool.close());
        RUNTIME.block_on(self.writers.close());
    }

    fn session_from(&self, pool: &AnyPool) -> Result<Session> {
        let connection = RUNTIME.block_on(pool.acquire()).context("cannot reach the database")?;
        Ok(Session { connection: Some(connection), dialect: self.dialect, is_in_transaction: false })
    }

    fn connect(url: &str, dialect: Dialect) -> Result<Self> {
        sqlx::any::install_default_drivers();
        let options = |settings: &'static str| {
            AnyPoolOptions::new()
                .max_connections(rayon::current_num_threads() as u32 + 40)
                .acquire_timeout(Duration::from_secs(15))
                .test_before_acquire(dialect == Dialect::Postgres)
                .after_connect(move |connection, _| {
                    Box::pin(async move { connection.execute(settings).await.map(drop) })
                })
        };
        RUNTIME.block_on(async {
            let settings = if dialect == Dialect::Sqlite { SQLITE_READER } else { POSTGRES_SESSION };
            let pool = options(settings).connect(url).await?;
            sqlx::migrate!().run(&pool).await?;
            let writers = match dialect {
                Dialect::Sqlite => options(SQLITE_WRITER)
                    .max_connections(1)
                    .acquire_timeout(Duration::from_secs(600))
                    .connect_lazy(url)?,
                Dialect::Postgres => pool.execute(POSTGRES_STORAGE).await.map(|_| pool.clone())?,
            };
            Ok(Self { pool, writers, dialect })
        })
    }
}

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

pub(super) static RUNTIME: LazyLock<Runtime> = LazyLock::new(|| {
    Builder::new_multi_thread().worker_threads(1).enable_all().build().expect("the system can start a thread")
});

/// Keeps our advisory locks apart from those of other programs in the same database.
const LOCK_SPACE: i64 = i64::from_be_bytes(*b"tickmark");
