//! What must outlast a restart. The file is made when something is first kept in it.

use std::path::PathBuf;

use contracts::RefusalCode;
use grove_engine::{Context, Result};
use parking_lot::Mutex;
use rusqlite::{Connection, OptionalExtension, Transaction};
use serde::Serialize;
use serde::de::DeserializeOwned;

/// Entry `n` takes the file from format version `n` to `n + 1`. Released entries never change.
const MIGRATIONS: &[&str] = &["
    CREATE TABLE entries (
        shelf TEXT NOT NULL, key TEXT NOT NULL, value TEXT NOT NULL, PRIMARY KEY (shelf, key)
    ) STRICT, WITHOUT ROWID;
"];

/// A kind of record, kept as JSON under a key.
pub(crate) trait Kept: Serialize + DeserializeOwned {
    const SHELF: &'static str;
}

pub(crate) struct Memory {
    path: PathBuf,
    database: Mutex<Option<Connection>>,
}

/// Changes that are kept all together or not at all.
pub(crate) struct Batch<'a>(Transaction<'a>);

impl Memory {
    pub fn at(path: PathBuf) -> Self {
        Self { path, database: Mutex::default() }
    }

    pub fn get<T: Kept>(&self, key: &str) -> Result<Option<T>> {
        if self.path.exists() { self.change(|batch| batch.get(key)) } else { Ok(None) }
    }

    /// In the order of their keys.
    pub fn all<T: Kept>(&self) -> Result<Vec<(String, T)>> {
        if !self.path.exists() {
            return Ok(Vec::new());
        }
        self.change(|batch| {
            let mut query = batch.0.prepare("SELECT key, value FROM entries WHERE shelf = ? ORDER BY key")?;
            query.query_map([T::SHELF], |row| Ok((row.get(0)?, parse(&row.get::<_, String>(1)?)?)))?.collect()
        })
    }

    pub fn put<T: Kept>(&self, key: &str, value: &T) -> Result<()> {
        self.change(|batch| batch.put(key, value))
    }

    pub fn remove<T: Kept>(&self, key: &str) -> Result<()> {
        self.change(|batch| batch.remove::<T>(key))
    }

    pub fn change<T>(&self, change: impl FnOnce(&Batch) -> rusqlite::Result<T>) -> Result<T> {
        let mut slot = self.database.lock();
        let database = slot.take().map_or_else(|| self.open(), Ok)?;
        let batch = Batch(slot.insert(database).transaction().cannot_on("use", &self.path)?);
        change(&batch).and_then(|outcome| batch.0.commit().map(|()| outcome)).cannot_on("use", &self.path)
    }

    fn open(&self) -> Result<Connection> {
        let database = Connection::open(&self.path).cannot_on("open", &self.path)?;
        let version = database.pragma_query_value(None, "user_version", |row| row.get::<_, u16>(0));
        let Some(pending) = MIGRATIONS.get(version.cannot_on("read", &self.path)?.into()..) else {
            return Err(RefusalCode::GroveError
                .because(format!("{} was written by a newer Grove", self.path.display()))
                .hint("upgrade Grove; the file is untouched"));
        };
        let (steps, version) = (pending.concat(), MIGRATIONS.len());
        let script =
            format!("PRAGMA journal_mode = WAL; BEGIN; {steps} PRAGMA user_version = {version}; COMMIT;");
        database.execute_batch(&script).cannot_on("prepare", &self.path)?;
        Ok(database)
    }
}

impl Batch<'_> {
    pub fn get<T: Kept>(&self, key: &str) -> rusqlite::Result<Option<T>> {
        let query = "SELECT value FROM entries WHERE shelf = ? AND key = ?";
        self.0.query_row(query, [T::SHELF, key], |row| parse(&row.get::<_, String>(0)?)).optional()
    }

    pub fn put<T: Kept>(&self, key: &str, value: &T) -> rusqlite::Result<()> {
        let json = serde_json::to_string(value)
            .map_err(|error| rusqlite::Error::ToSqlConversionFailure(error.into()))?;
        self.0.execute("REPLACE INTO entries VALUES (?, ?, ?)", [T::SHELF, key, &json]).map(drop)
    }

    pub fn remove<T: Kept>(&self, key: &str) -> rusqlite::Result<()> {
        self.0.execute("DELETE FROM entries WHERE shelf = ? AND key = ?", [T::SHELF, key]).map(drop)
    }
}

fn parse<T: Kept>(json: &str) -> rusqlite::Result<T> {
    serde_json::from_str(json).map_err(|error| {
        rusqlite::Error::FromSqlConversionFailure(0, rusqlite::types::Type::Text, error.into())
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    impl Kept for u32 {
        const SHELF: &'static str = "numbers";
    }

    #[test]
    fn the_file_is_made_by_the_first_write_and_a_newer_one_is_refused() {
        let dir = tempfile::tempdir().unwrap();
        let path = dir.path().join("memory.sqlite3");
        let memory = || Memory::at(path.clone());
        assert_eq!((memory().all::<u32>().unwrap(), path.exists()), (Vec::new(), false));
        memory().put("a", &7_u32).unwrap();
        assert_eq!(memory().get::<u32>("a").unwrap(), Some(7));
        Connection::open(&path).unwrap().pragma_update(None, "user_version", 99).unwrap();
        assert!(memory().get::<u32>("a").unwrap_err().message.ends_with("written by a newer Grove"));
    }
}
