//! The same product on PostgreSQL. Each test makes and drops a database of its own.

use std::env;

use serde_json::json;
use sqlx::{AssertSqlSafe, Connection, PgConnection};

use crate::{
    harness::{
        assert_has,
        operator::Operator,
        runs::{JULY, brief_runs, recorder, rival, run, running, stranger, tampered, whole},
        sql::block_on,
    },
    support::{Sandbox, records::with_hmac},
    writers::assert_concurrent_writers_agree,
};

#[test]
#[ignore = "needs a PostgreSQL server in TICKMARK_TEST_POSTGRES_URL"]
fn records_are_imported_packed_and_verified() {
    let database = Database::create();
    let operator = database.operator();
    operator.trust(&recorder().pem());
    operator.import(&brief_runs(100));
    let versions = [recorder().sign(running("a")), run("a"), recorder().sign(rival("a"))];
    let records = [&versions[..], &[tampered(run("b")), recorder().run("nul\0", "nul\0", JULY)]].concat();
    assert_has(&operator.import(&records), json!({"new": 5, "failed": 1, "conflicts": 1}));
    assert_has(&operator.import(&records), json!({"new": 0, "duplicate": 5}));
    let totals = json!({"runs": 102, "copies": 1, "conflicts": 1, "unusable": 1});
    assert_has(&operator.pack("2026-Q3").report["totals"], totals);
    operator.assert_intact();
    assert!(!operator.path("data/tickmark.db").exists());
}

#[test]
#[ignore = "needs a PostgreSQL server in TICKMARK_TEST_POSTGRES_URL"]
fn keys_that_come_later_confirm_and_refute_earlier_records() {
    let database = Database::create();
    let operator = database.operator();
    let receipts = [recorder().receipt("c1", "billing", JULY), stranger().receipt("c2", "billing", JULY)];
    let records = [&receipts[..], &[run("r1"), with_hmac(whole("r2"), "secret")]].concat();
    assert_eq!(operator.import(&records)["unconfirmed"], 4);
    operator
        .trust(&recorder().text_records("billing"))
        .says("1 earlier record now confirmed, and 1 earlier record now");
    operator.trust(&recorder().pem());
    operator.trust_secret("secret");
    assert_has(&operator.pack("2026-Q3").report["records"], json!({"valid": 3, "invalid": 1, "unverified": 0}));
    operator.assert_intact();
}

#[test]
#[ignore = "needs a PostgreSQL server in TICKMARK_TEST_POSTGRES_URL"]
fn thirty_two_writers_and_a_retried_upload_give_one_gapless_sequence() {
    let database = Database::create();
    let operator = database.operator();
    operator.trust(&recorder().pem());
    assert_concurrent_writers_agree(&operator);
}

struct Database {
    server: String,
    name: String,
}

impl Database {
    fn create() -> Self {
        let server = env::var("TICKMARK_TEST_POSTGRES_URL").expect("TICKMARK_TEST_POSTGRES_URL names a server");
        let database = Self { server, name: format!("tickmark_test_{:016x}", fastrand::u64(..)) };
        database.administer(format!("CREATE DATABASE {}", database.name)).unwrap();
        database
    }

    fn operator(&self) -> Operator {
        // This parameter overrides any database that the URL's path names.
        let url = format!("{}{}dbname={}", self.server, if self.server.contains('?') { '&' } else { '?' }, self.name);
        let mut sandbox = Sandbox::new();
        sandbox.environment.push(("TICKMARK_DATABASE_URL".into(), url));
        Operator::init(sandbox, "")
    }

    fn administer(&self, sql: String) -> sqlx::Result<()> {
        block_on(async {
            let mut connection = PgConnection::connect(&self.server).await?;
            sqlx::raw_sql(AssertSqlSafe(sql)).execute(&mut connection).await?;
            connection.close().await
        })
    }
}

impl Drop for Database {
    fn drop(&mut self) {
        // A panic here would hide the test's own failure.
        if let Err(error) = self.administer(format!("DROP DATABASE {} WITH (FORCE)", self.name)) {
            eprintln!("cannot drop {}: {error}", self.name);
        }
    }
}
