//! The SQLite store. Reads come from memory; a write is on disk before anyone can see it.

pub(crate) mod import;
mod record;

use std::collections::HashMap;
use std::path::Path;
use std::sync::Arc;

use contracts::{Refusal, RefusalCode, WorkspaceId};
use parking_lot::{Mutex, RwLock};
pub(crate) use record::*;
use rusqlite::Connection;

use crate::{Context, Result};

/// Entry `n` takes a store from format version `n` to `n + 1`. Released entries never change.
const MIGRATIONS: &[&str] = &["
    CREATE TABLE workspaces (id TEXT PRIMARY KEY, record TEXT NOT NULL) STRICT;
    CREATE TABLE facts (key TEXT PRIMARY KEY, value TEXT NOT NULL) STRICT;
"];

pub(crate) struct Store {
    database: Mutex<Connection>,
    records: RwLock<HashMap<WorkspaceId, Arc<Record>>>,
    facts: RwLock<HashMap<String, String>>,
}

impl Store {
    pub fn open(path: &Path) -> Result<Self> {
        let mut database = Connection::open(path).cannot_on("open", path)?;
        let version = database.pragma_query_value(None, "user_version", |row| row.get::<_, u16>(0));
        let Some(pending) = MIGRATIONS.get(version.cannot_on("read", path)?.into()..) else {
            let message = format!("{} was written by a newer Grove", path.display());
            return Err(RefusalCode::GroveError
                .because(message)
                .hint("upgrade Grove; the file is untouched"));
        };
        prepare(&mut database, pending).cannot_on("prepare", path)?;

        let mut records = HashMap::new();
        for (id, json) in pairs(&database, "SELECT id, record FROM workspaces").cannot_on("read", path)? {
            match serde_json::from_str::<Record>(&json) {
                Ok(record) => drop(records.insert(record.id.clone(), Arc::new(record))),
                Err(error) => tracing::error!("workspace {id} is unreadable and left as it is: {error}"),
            }
        }
        let facts = pairs(&database, "SELECT key, value FROM facts").cannot_on("read", path)?;
        Ok(Self { database: Mutex::new(database), records: RwLock::new(records), facts: RwLock::new(facts) })
    }

    pub fn find(&self, id: &str) -> Option<Arc<Record>> {
        self.records.read().get(id).cloned()
    }

    /// A workspace that has not been killed.
    pub fn listed(&self, id: &str) -> Result<Arc<Record>> {
        self.find(id).filter(|record| record.is_listed()).ok_or_else(|| not_found(id))
    }

    /// Oldest first.
    pub fn all(&self) -> Vec<Arc<Record>> {
        let mut records: Vec<_> = self.records.read().values().cloned().collect();
        records.sort_by(|a, b| (a.created_at, &a.id).cmp(&(b.created_at, &b.id)));
        records
    }

    pub fn insert(&self, record: Record) -> Result<Arc<Record>> {
        self.write(&self.database.lock(), record)
    }

    /// Changes the current record, so that concurrent changes to other fields are kept.
    pub fn update(&self, id: &str, change: impl FnOnce(&mut Record)) -> Result<Arc<Record>> {
        let database = self.database.lock();
        let current = self.find(id).ok_or_else(|| not_found(id))?;
        let mut record = Record::clone(&current);
        change(&mut record);
        if record == *current { Ok(current) } else { self.write(&database, record) }
    }

    pub fn delete(&self, id: &str) -> Result<()> {
        let database = self.database.lock();
        database.execute("DELETE FROM workspaces WHERE id = ?", [id]).cannot("write to the store")?;
        self.records.write().remove(id);
        Ok(())
    }

    pub fn fact(&self, key: &str) -> Option<String> {
        self.facts.read().get(key).cloned()
    }

    pub fn set_fact(&self, key: &str, value: &str) -> Result<()> {
        let database = self.database.lock();
        database.execute("REPLACE INTO facts VALUES (?, ?)", [key, value]).cannot("write to the store")?;
        self.facts.write().insert(key.into(), value.into());
        Ok(())
    }

    fn write(&self, database: &Connection, record: Record) -> Result<Arc<Record>> {
        let json = serde_json::to_string(&record).cannot("store the workspace")?;
        database
            .execute("REPLACE INTO workspaces VALUES (?, ?)", [&*record.id, &json])
            .cannot("write to the store")?;
        let record = Arc::new(record);
        self.records.write().insert(record.id.clone(), record.clone());
        Ok(record)
    }
}

pub fn not_found(id: &str) -> Refusal {
    RefusalCode::WorkspaceNotFound
        .because(format!("there is no workspace with the id {}", contracts::caps::cap(id, 80)))
}

fn prepare(database: &mut Connection, migrations: &[&str]) -> rusqlite::Result<()> {
    database.execute_batch("PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL;")?;
    if migrations.is_empty() {
        return Ok(());
    }
    let transaction = database.transaction()?;
    transaction.execute_batch(&format!(
        "{} PRAGMA user_version = {};",
        migrations.concat(),
        MIGRATIONS.len()
    ))?;
    transaction.commit()
}

fn pairs(database: &Connection, query: &str) -> rusqlite::Result<HashMap<String, String>> {
    database.prepare(query)?.query_map([], |row| Ok((row.get(0)?, row.get(1)?)))?.collect()
}
