//! What each database is told, so that it is durable and stays quick as it grows.

/// Large pages hold several compressed records each with little waste. FULL syncs the log at every commit.
/// A writer waits up to ten minutes, since trusting a key rechecks every receipt under one lock.
macro_rules! sqlite {
    (cache_kib: $size:literal) => {
        concat!(
            "PRAGMA busy_timeout = 600000; PRAGMA page_size = 16384; PRAGMA journal_mode = WAL;
            PRAGMA synchronous = FULL; PRAGMA wal_autocheckpoint = 8000; PRAGMA cache_size = -",
            $size
        )
    };
}

pub const SQLITE_READER: &str = sqlite!(cache_kib: 2000);
/// It holds the index of ids for over half a million records.
pub const SQLITE_WRITER: &str = sqlite!(cache_kib: 56000);

/// Whatever the server's default, a commit must be on disk before it is acknowledged. The keepalives free the lock of
/// a node that vanished within a minute, and not after the system's two hours. Every query is short and has an index.
pub const POSTGRES_SESSION: &str =
    "SELECT set_config('synchronous_commit', 'on', false) WHERE current_setting('synchronous_commit') = 'off';
    SET tcp_keepalives_idle = 30; SET tcp_keepalives_interval = 10; SET tcp_keepalives_count = 3;
    SET random_page_cost = 1.1; SET max_parallel_workers_per_gather = 0; SET jit = off";

/// Texts are compressed already, so PostgreSQL should neither try again nor cut them up.
pub const POSTGRES_STORAGE: &str = "DO $$ BEGIN
    IF (SELECT reloptions IS NULL FROM pg_class WHERE oid = 'texts'::regclass) THEN
        ALTER TABLE texts SET (toast_tuple_target = 8160);
    END IF; END $$";

/// A ledger can grow many times over before PostgreSQL measures it. Until then it takes a workspace to have few rows,
/// and reads them all for each look-up.
pub const POSTGRES_STATISTICS: &str = "ANALYZE (SKIP_LOCKED) entries (workspace, seq, kind, about), records, texts (workspace, seq), nodes, sdk_runs (workspace, run)";
