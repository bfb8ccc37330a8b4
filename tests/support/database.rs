//! A sandbox's database, of either kind, and access to it behind the product's back.

use std::env;

use sqlx::{AnyConnection, AssertSqlSafe, Connection, Row};

use super::Sandbox;

impl Sandbox {
    /// The first column of each row.
    #[track_caller]
    pub fn integers(&self, sql: &str) -> Vec<i64> {
        let url = self.database_url().unwrap_or_else(|| format!("sqlite:{}", self.path("data/tickmark.db").display()));
        integers(&url, sql.into()).unwrap_or_else(|error| panic!("{sql}: {error}"))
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
        integers(&server, format!("CREATE DATABASE {name}")).unwrap();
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
        if let Err(error) = integers(&self.server, format!("DROP DATABASE {} WITH (FORCE)", self.name)) {
            eprintln!("cannot drop {}: {error}", self.name);
        }
    }
}

fn integers(url: &str, sql: String) -> sqlx::Result<Vec<i64>> {
    sqlx::any::install_default_drivers();
    tokio::runtime::Builder::new_current_thread().enable_all().build()?.block_on(async {
        let mut connection = AnyConnection::connect(url).await?;
        let rows = sqlx::raw_sql(AssertSqlSafe(sql)).fetch_all(&mut connection).await?;
        connection.close().await?;
        rows.iter().map(|row| row.try_get(0)).collect()
    })
}
