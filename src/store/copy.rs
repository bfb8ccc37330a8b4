//! Copies every table from one database to another, of either kind. It knows no table by name, so it keeps up with
//! the migrations.

use anyhow::{Context, Result, bail, ensure};
use futures_util::TryStreamExt;
use sqlx::{AssertSqlSafe, Row, any::AnyRow};

use super::{
    Database, Session,
    database::{Dialect, RUNTIME},
    session::Param,
};

impl Database {
    /// Copies one moment's rows, while writers carry on.
    pub fn copy_into(&self, target: &Database) -> Result<()> {
        let (tables, mut source) = (tables(self, target)?, self.session()?);
        source.begin_snapshot()?;
        copy(&tables, &mut source, target)
    }

    /// Copies this SQLite database, and leaves it refusing every write. A server that still has it open can then
    /// acknowledge nothing that the copy lacks.
    pub fn move_into(&self, target: &Database) -> Result<()> {
        let (tables, mut source) = (tables(self, target)?, self.session()?);
        source.lock(0)?;
        for Table { name, .. } in &tables {
            for write in ["INSERT", "UPDATE", "DELETE"] {
                let trigger = format!("CREATE TRIGGER IF NOT EXISTS \"moved_{name}_{write}\" BEFORE {write}");
                source.rows_built(format!("{trigger} ON \"{name}\" BEGIN SELECT RAISE(ABORT, '{MOVED}'); END"), [])?;
            }
        }
        copy(&tables, &mut source, target)?;
        source.commit()
    }

    pub fn ensure_empty(&self) -> Result<()> {
        self.session()?.ensure_empty()
    }
}

impl Session {
    fn ensure_empty(&mut self) -> Result<()> {
        let is_empty = self.rows("SELECT number FROM workspaces LIMIT 1", [])?.is_empty();
        ensure!(is_empty, "the database to fill already holds a workspace, so nothing was changed; use an empty one");
        Ok(())
    }
}

struct Table {
    name: String,
    columns: Vec<(String, Type)>,
}

#[derive(Clone, Copy)]
enum Type {
    Int,
    Text,
    Bytes,
}

/// In the order in which they were made. One end of a copy is always SQLite, and both have the same migrations.
fn tables(source: &Database, target: &Database) -> Result<Vec<Table>> {
    let sqlite = [target, source].into_iter().find(|database| database.dialect == Dialect::Sqlite);
    let sql = "SELECT t.name, c.name, upper(c.type) FROM sqlite_schema t, pragma_table_info(t.name) c
               WHERE t.type = 'table' AND t.name NOT GLOB 'sqlite_*' AND t.name NOT GLOB '_*' ORDER BY t.rowid, c.cid";
    let mut tables: Vec<Table> = Vec::new();
    for row in sqlite.context("neither database is SQLite")?.session()?.rows(sql, [])? {
        let (name, column): (String, String) = (row.try_get(0)?, row.try_get(1)?);
        // These go into SQL text, and a backup may come from anywhere.
        let is_plain = |name: &str| name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
        let kind = match row.try_get::<String, _>(2)?.as_str() {
            _ if !is_plain(&name) || !is_plain(&column) => bail!("{name}.{column} is not one of Tickmark's columns"),
            "BIGINT" => Type::Int,
            "TEXT" => Type::Text,
            "BYTEA" => Type::Bytes,
            other => bail!("{name}.{column} has the type {other}, which cannot be copied"),
        };
        match tables.last_mut().filter(|table| table.name == name) {
            Some(table) => table.columns.push((column, kind)),
            None => tables.push(Table { name, columns: vec![(column, kind)] }),
        }
    }
    Ok(tables)
}

/// In one transaction, so the target gets everything or nothing.
fn copy(tables: &[Table], source: &mut Session, target: &Database) -> Result<()> {
    let mut target = target.lock(0)?;
    target.ensure_empty()?;
    for table in tables {
        table.copy(source, &mut target).with_context(|| format!("cannot copy the table {}", table.name))?;
    }
    target.update_statistics()?;
    target.commit()
}

impl Table {
    fn copy(&self, source: &mut Session, target: &mut Session) -> Result<()> {
        let columns = self.columns.iter().map(|(name, _)| format!("\"{name}\"")).collect::<Vec<_>>().join(", ");
        let (select, into) =
            (format!("SELECT {columns} FROM \"{}\"", self.name), format!("\"{}\" ({columns})", self.name));
        let mut rows = sqlx::query(AssertSqlSafe(select)).fetch(source.connection());
        loop {
            let (mut cells, mut bytes) = (Vec::new(), 0);
            RUNTIME.block_on(async {
                while bytes < BATCH_BYTES
                    && cells.len() < BATCH_ROWS * self.columns.len()
                    && let Some(row) = rows.try_next().await?
                {
                    for (index, (_, kind)) in self.columns.iter().enumerate() {
                        let (cell, size) = kind.read(&row, index)?;
                        cells.push(cell);
                        bytes += size;
                    }
                }
                anyhow::Ok(())
            })?;
            let is_last = bytes < BATCH_BYTES && cells.len() < BATCH_ROWS * self.columns.len();
            target.insert_cells(&into, self.columns.len(), cells, "")?;
            if is_last {
                return Ok(());
            }
        }
    }
}

impl Type {
    /// The cell, and its size.
    fn read(self, row: &AnyRow, index: usize) -> sqlx::Result<(Param, usize)> {
        Ok(match self {
            Self::Int => (Param::Int(row.try_get(index)?), 8),
            Self::Text => (row.try_get::<Option<String>, _>(index)?)
                .map_or((Param::NoText, 0), |text| (text.as_str().into(), text.len())),
            Self::Bytes => (row.try_get::<Option<Vec<u8>>, _>(index)?)
                .map(|bytes| (bytes.len(), bytes))
                .map_or((Param::NoBytes, 0), |(size, bytes)| (Param::Bytes(bytes), size)),
        })
    }
}

const BATCH_ROWS: usize = 1024;
const BATCH_BYTES: usize = 8 << 20;
const MOVED: &str = "this deployment has moved to PostgreSQL; set TICKMARK_DATABASE_URL";
