//! Opening an index.

use std::fs::{DirBuilder, OpenOptions};
use std::os::unix::fs::{DirBuilderExt, OpenOptionsExt};
use std::path::Path;
use std::time::Duration;

use contracts::{Refusal, RefusalCode};
use rusqlite::Connection;

use crate::Settings;

pub(crate) type Failure = Box<dyn std::error::Error + Send + Sync>;
pub(crate) type Outcome<T> = Result<T, Failure>;

/// `migrations` only ever grows: the format version is how many have run.
pub(crate) fn open(path: &Path, migrations: &[&str], settings: &Settings) -> Outcome<Connection> {
    // Two connections must not both find a new file empty.
    static OPENING: parking_lot::Mutex<()> = parking_lot::Mutex::new(());
    let _turn = OPENING.lock();
    if let Some(folder) = path.parent() {
        DirBuilder::new().recursive(true).mode(0o700).create(folder)?;
    }
    if !path.exists() {
        // SQLite gives its side files the mode of this one.
        OpenOptions::new().append(true).create(true).mode(0o600).open(path)?;
    }
    let mut database = Connection::open(path)?;
    database.busy_timeout(Duration::from_millis(settings.busy_timeout_ms.min(600_000)))?;
    database.execute_batch(
        "PRAGMA page_size = 16384; PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL;
         PRAGMA secure_delete = ON; PRAGMA journal_size_limit = 4000000; PRAGMA cache_size = -1000;",
    )?;
    let version: u32 = database.pragma_query_value(None, "user_version", |row| row.get(0))?;
    let due = migrations.get(version as usize..).ok_or("a newer release of Grove wrote it")?;
    if !due.is_empty() {
        let change = database.transaction()?;
        change.execute_batch(&due.join(";"))?;
        change.pragma_update(None, "user_version", migrations.len() as u32)?;
        change.commit()?;
    }
    Ok(database)
}

pub(crate) fn in_transaction<T>(database: &Connection, work: impl FnOnce() -> Outcome<T>) -> Outcome<T> {
    let transaction = database.unchecked_transaction()?;
    let result = work()?;
    transaction.commit()?;
    Ok(result)
}

pub(crate) fn refusal(path: &Path, error: &dyn std::error::Error) -> Refusal {
    let name = path.file_name().unwrap_or_default().display();
    RefusalCode::GroveError.because(format!("cannot use the index {name}: {error}")).hint(
        "check that Grove's state folder is writable and has room; if the file is damaged, stop the daemon and \
         move the file away, and it is rebuilt from the transcripts that still exist",
    )
}
