//! Connections. sqlx is asynchronous and the use cases are not, so every call here blocks its thread.

use std::{path::Path, sync::LazyLock, thread, time::Duration};

use anyhow::{Context, Result, bail};
use sqlx::{AnyPool, ConnectOptions, Executor, Row, any::AnyPoolOptions, sqlite::SqliteConnectOptions};
use tokio::runtime::{Builder, Runtime};

use super::{
    Session,
    tuning::{POSTGRES_SESSION, POSTGRES_STORAGE, SQLITE_READER, SQLITE_WRITER},
};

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
        loop {
            let row = session.rows("PRAGMA wal_checkpoint(TRUNCATE)", [])?.remove(0);
            match (row.try_get::<i64, _>(0)?, row.try_get::<i64, _>(1)?) {
                (0, _) => return Ok(()),
                // Another connection is copying the log.
                (_, -1) => thread::sleep(Duration::from_millis(20)),
                _ => bail!("the texts are erased, but a reader holds the database's log open; run this again"),
            }
        }
    }

    /// Copies SQLite's log into the database beside the writer, which otherwise stops to do it all when the log is full.
    pub fn copy_log(&self) -> Result<()> {
        match self.dialect {
            Dialect::Sqlite => self.session()?.execute("PRAGMA wal_checkpoint(PASSIVE)", []),
            Dialect::Postgres => Ok(()),
        }
    }

    /// Lets SQLite fold its write-ahead log into the database file, and PostgreSQL see a clean goodbye.
    pub fn close(&self) {
        RUNTIME.block_on(self.pool.close());
        RUNTIME.block_on(self.writers.close());
    }

    fn session_from(&self, pool: &AnyPool) -> Result<Session> {
        let connection = RUNTIME.block_on(pool.acquire()).context("cannot reach the database")?;
        Ok(Session::new(connection, self.dialect))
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

pub(super) static RUNTIME: LazyLock<Runtime> = LazyLock::new(|| {
    Builder::new_multi_thread().worker_threads(1).enable_all().build().expect("the system can start a thread")
});
