//! A sandbox's database, of either kind, and access to it behind the product's back.

use std::env;

use sqlx::{Any, AnyConnection, AssertSqlSafe, Connection, Decode, Row, Type};
use tickmark::app::Config;

use super::Sandbox;

impl Sandbox {
    /// For a test that opens the store in its own process.
    pub fn config(&self) -> Config {
        Config { database_url: self.database_url(), ..Config::new(self.path("data")) }
    }

    /// The first column of each row.
    #[track_caller]
    pub fn column<T: for<'r> Decode<'r, Any> + Type<Any>>(&self, sql: &str) -> Vec<T> {
        let url = self.database_url().unwrap_or_else(|| format!("sqlite:{}", self.path("data/tickmark.db").display()));
        column(&url, sql.into()).unwrap_or_else(|error| panic!("{sql}: {error}"))
    }

    #[track_caller]
    pub fn integers(&self, sql: &str) -> Vec<i64> {
        self.column(sql)
    }

    #[track_caller]
    pub fn integer(&self, sql: &str) -> i64 {
        *self.integers(sql).first().unwrap_or_else(|| panic!("no row from {sql}"))
    }

    /// Runs a statement that must change at least one row.
    #[track_caller]
    pub fn tamper(&self, sql: &str) {
        self.integer(&format!("{sql} RETURNING CAST(1 AS BIGINT)"));
    }

    /// The product's own.
    pub fn tables(&self) -> Vec<String> {
        let mut tables: Vec<String> = self.column(match self.database_url() {
            Some(_) => "SELECT CAST(tablename AS TEXT) FROM pg_tables WHERE schemaname = current_schema()",
            None => "SELECT name FROM sqlite_schema WHERE type = 'table'",
        });
        tables.retain(|name| !name.starts_with('_'));
        tables
    }

    /// Keeps every row as it is now, for [`Self::roll_tables_back`].
    pub fn keep_tables(&self) {
        self.in_each_table("DROP TABLE IF EXISTS _kept_{}; CREATE TABLE _kept_{} AS SELECT * FROM {};");
    }

    pub fn roll_tables_back(&self) {
        self.in_each_table("DELETE FROM {}; INSERT INTO {} SELECT * FROM _kept_{};");
    }

    fn in_each_table(&self, statements: &str) {
        let all: String = self.tables().iter().map(|table| statements.replace("{}", table)).collect();
        self.integers(&format!("BEGIN; {all} COMMIT"));
    }
}

/// A new database on the server in `TICKMARK_TEST_POSTGRES_URL`. It is dropped with this.
pub struct Postgres {
    server: String,
    name: String,
}

impl Postgres {
    pub fn create() -> Self {
        let server = env::var("TICKMARK_TEST_POSTGRES_URL").expect("TICKMARK_TEST_POSTGRES_URL names a server");
        let name = format!("tickmark_test_{:016x}", rand::random::<u64>());
        column::<i64>(&server, format!("CREATE DATABASE {name}")).unwrap();
        Self { server, name }
    }

    pub fn url(&self) -> String {
        // This parameter overrides any database that the URL's path names.
        format!("{}{}dbname={}", self.server, if self.server.contains('?') { '&' } else { '?' }, self.name)
    }
}

impl Drop for Postgres {
    fn drop(&mut self) {
        // A panic here would hide the test's own failure.
        if let Err(error) = column::<i64>(&self.server, format!("DROP DATABASE {} WITH (FORCE)", self.name)) {
            eprintln!("cannot drop {}: {error}", self.name);
        }
    }
}

fn column<T: for<'r> Decode<'r, Any> + Type<Any>>(url: &str, sql: String) -> sqlx::Result<Vec<T>> {
    sqlx::any::install_default_drivers();
    tokio::runtime::Builder::new_current_thread().enable_all().build()?.block_on(async {
        let mut connection = AnyConnection::connect(url).await?;
        let rows = sqlx::raw_sql(AssertSqlSafe(sql)).fetch_all(&mut connection).await?;
        connection.close().await?;
        rows.iter().map(|row| row.try_get(0)).collect()
    })
}
