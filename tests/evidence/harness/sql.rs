//! Access to the database behind the product's back.

use sqlx::{AssertSqlSafe, Connection, Row, SqliteConnection, sqlite::SqliteConnectOptions};

use super::operator::Operator;

impl Operator {
    /// Runs a statement that must change at least one row.
    #[track_caller]
    pub fn tamper(&self, sql: &str) {
        let changed = self.integers(&format!("{sql} RETURNING 1"));
        assert!(!changed.is_empty(), "nothing was changed by {sql}");
    }

    /// The position of the record with this id.
    pub fn seq_of(&self, id: &str) -> i64 {
        self.integers(&format!("SELECT seq FROM entries WHERE json_extract(facts, '$.entry.record.facts.id') = '{id}'"))
            [0]
    }

    /// The first column of each row.
    pub fn integers(&self, sql: &str) -> Vec<i64> {
        self.first_column(sql)
    }

    pub fn blob(&self, sql: &str) -> Vec<u8> {
        self.first_column(sql).remove(0)
    }

    fn first_column<T: sqlx::Type<sqlx::Sqlite> + for<'r> sqlx::Decode<'r, sqlx::Sqlite>>(&self, sql: &str) -> Vec<T> {
        let options = SqliteConnectOptions::new().filename(self.path("data/tickmark.db"));
        block_on(async {
            let mut connection = SqliteConnection::connect_with(&options).await.unwrap();
            let rows = sqlx::query(AssertSqlSafe(sql.to_owned())).fetch_all(&mut connection).await.unwrap();
            connection.close().await.unwrap();
            rows.iter().map(|row| row.get(0)).collect()
        })
    }
}

pub fn block_on<T>(future: impl Future<Output = T>) -> T {
    tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap().block_on(future)
}
