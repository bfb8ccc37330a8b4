//! The server's database, of either kind, and access to it behind the product's back.

use std::env;

use sqlx::{AnyConnection, AssertSqlSafe, Connection, Row};

use crate::support::Sandbox;

#[derive(Clone, Copy)]
pub enum Backend {
    Sqlite,
    Postgres,
}

pub struct Database {
    url: String,
    /// The PostgreSQL server, and the database to drop there.
    to_drop: Option<(String, String)>,
}

impl Database {
    pub fn create(backend: Backend, sandbox: &mut Sandbox) -> Self {
        let Backend::Postgres = backend else {
            return Self { url: format!("sqlite:{}", sandbox.path("data/tickmark.db").display()), to_drop: None };
        };
        let server = env::var("TICKMARK_TEST_POSTGRES_URL").expect("TICKMARK_TEST_POSTGRES_URL names a server");
        let name = format!("tickmark_test_{:016x}", fastrand::u64(..));
        integers(&server, format!("CREATE DATABASE {name}")).unwrap();
        let url = format!("{server}{}dbname={name}", if server.contains('?') { '&' } else { '?' });
        sandbox.environment.push(("TICKMARK_DATABASE_URL".into(), url.clone()));
        Self { url, to_drop: Some((server, name)) }
    }

    #[track_caller]
    pub fn integer(&self, sql: &str) -> i64 {
        *integers(&self.url, sql.into()).unwrap().first().unwrap_or_else(|| panic!("no row from {sql}"))
    }

    #[track_caller]
    pub fn execute(&self, sql: &str) {
        integers(&self.url, sql.into()).unwrap();
    }

    /// Runs a statement that must change at least one row.
    #[track_caller]
    pub fn change(&self, sql: &str) {
        self.integer(&format!("{sql} RETURNING CAST(1 AS BIGINT)"));
    }
}

impl Drop for Database {
    fn drop(&mut self) {
        let Some((server, name)) = &self.to_drop else { return };
        // A panic here would hide the test's own failure.
        if let Err(error) = integers(server, format!("DROP DATABASE {name} WITH (FORCE)")) {
            eprintln!("cannot drop {name}: {error}");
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
