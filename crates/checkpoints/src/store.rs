//! The store's folder: a lock, and an SQLite database. A call opens both for itself, so nothing stays open between calls.

use std::{fs, io::ErrorKind, path::Path, time::Duration};

use natives_base::{CancelToken, Error, Result};
use natives_fs::{LockedFile, is_unsupported, private};
use rusqlite::{Connection, OpenFlags, Params};

use super::{
    manifest::Hash,
    objects::{Reader, Writer, damaged, sql_error},
    record::{Kind, Record},
};

const FORMAT_VERSION: i64 = 2;
/// "agnc".
const APPLICATION_ID: i64 = 0x6167_6e63;
const DATABASE: &str = "checkpoints.sqlite";
const LOCK: &str = "checkpoints.lock";

/// An object is a file's content, a link's target, a node of a manifest, or a list of transitions. Its `hash` is the BLAKE3
/// of those bytes, and `data` is one Zstandard frame that states its size. `Record` explains the other table.
const TABLES: &str = "
    CREATE TABLE objects (hash BLOB NOT NULL UNIQUE, data BLOB NOT NULL);
    CREATE TABLE checkpoints (
        number INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE, root TEXT NOT NULL, label TEXT, time INTEGER NOT NULL,
        manifest BLOB NOT NULL, written BLOB, suspect INTEGER NOT NULL DEFAULT 0
    );";
/// Format 2 only adds: columns, and kinds of entries and of objects.
const TO_FORMAT_2: &str = "
    ALTER TABLE checkpoints ADD COLUMN mode INTEGER;
    ALTER TABLE checkpoints ADD COLUMN kind INTEGER NOT NULL DEFAULT 0;
    PRAGMA user_version = 2;";

/// No other call, in any host, uses the store while this lives.
pub struct Store {
    /// It closes before the lock goes.
    database: Connection,
    _lock: LockedFile,
}

impl Store {
    /// It waits up to `max_wait` for another call to end.
    pub fn open(folder: &Path, max_wait: Duration, token: &CancelToken) -> Result<Self> {
        let failed = |cause| Error::io(format_args!("open the checkpoint store {}", folder.display()), cause);
        let (lock, path) = (folder.join(LOCK), folder.join(DATABASE));
        let lock = loop {
            token.heartbeat()?;
            if !lock.exists() {
                private::make_folder(folder).map_err(failed)?;
            }
            match LockedFile::within(max_wait, private::open(&lock).map_err(failed)?, &lock, token) {
                Ok(Some(lock)) => break lock,
                // The store has been deleted meanwhile.
                Ok(None) => {}
                Err(cause) if cause.kind() == ErrorKind::WouldBlock => {
                    return Err(Error::new("EBUSY", "Another program is using the checkpoint store"));
                }
                // Going ahead unlocked could damage it.
                Err(cause) if is_unsupported(&cause) => {
                    let problem =
                        format!("The checkpoint store {} is on a file system without locks", folder.display());
                    return Err(Error::new("ENOLCK", format!("{problem}. Give it a folder on a local disk")));
                }
                Err(cause) => return token.heartbeat().and(Err(Error::io("lock the checkpoint store", cause))),
            }
        };
        // SQLite would create it for all to read, and does not tell why it cannot open a file.
        drop(private::open(&path).map_err(failed)?);
        let flags = OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_NO_MUTEX;
        let store = Self { database: Connection::open_with_flags(path, flags).map_err(sql_error)?, _lock: lock };
        store.check_format(folder)?;
        // A write-ahead log would write a first save twice.
        store.run(
            "PRAGMA synchronous = NORMAL; PRAGMA cache_size = -16384; PRAGMA temp_store = MEMORY;
            PRAGMA secure_delete = FAST; PRAGMA cell_size_check = ON",
        )?;
        Ok(store)
    }

    /// Removes its files from `folder`, and then that if it is empty.
    pub fn delete(self, folder: &Path) -> Result<()> {
        let Self { database, _lock } = self;
        drop(database);
        for name in [DATABASE, LOCK] {
            let failed = |cause| Error::io(format_args!("delete the checkpoint store {}", folder.display()), cause);
            fs::remove_file(folder.join(name)).map_err(failed)?;
        }
        fs::remove_dir(folder).or(Ok(()))
    }

    fn run(&self, script: &str) -> Result<()> {
        self.database.execute_batch(script).map_err(sql_error)
    }

    fn execute(&self, statement: &str, values: impl Params) -> Result<()> {
        self.database.execute(statement, values).map(drop).map_err(sql_error)
    }

    fn number(&self, pragma: &str) -> Result<i64> {
        self.database.pragma_query_value(None, pragma, |row| row.get(0)).map_err(sql_error)
    }

    fn check_format(&self, folder: &Path) -> Result<()> {
        match (self.number("application_id")?, self.number("user_version")?) {
            (APPLICATION_ID, 1..=FORMAT_VERSION) => Ok(()),
            (APPLICATION_ID, version) if version > FORMAT_VERSION => Err(Error::new(
                "ERR_STORE_VERSION",
                format!(
                    "The checkpoint store {} has format {version}, and this version reads up to {FORMAT_VERSION}. \
                    Update agent-natives, or use another store",
                    folder.display()
                ),
            )),
            (0, 0) if self.number("schema_version")? == 0 => self.run(&format!(
                "PRAGMA auto_vacuum = FULL; BEGIN; {TABLES} {TO_FORMAT_2}
                PRAGMA application_id = {APPLICATION_ID}; COMMIT"
            )),
            _ => Err(damaged(format_args!("{DATABASE} is not one of its databases"))),
        }
    }

    fn has_format_1(&self) -> Result<bool> {
        Ok(self.number("user_version")? == 1)
    }

    /// Makes the commits to come outlast a power cut, which may otherwise take back the last one.
    ///
    /// On macOS only `fullfsync` empties the drive's cache. It takes tens of milliseconds, which is why a save goes without.
    pub fn make_durable(&self) -> Result<()> {
        self.run("PRAGMA synchronous = EXTRA; PRAGMA fullfsync = ON")
    }

    /// All of `work` is stored, or none of it. A store of format 1 is migrated with it, and so only by a call that writes.
    pub fn transaction<T>(&mut self, work: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.run("BEGIN IMMEDIATE")?;
        let migrate_and_work = || {
            if self.has_format_1()? {
                self.run(TO_FORMAT_2)?;
            }
            let value = work(self)?;
            self.run("COMMIT")?;
            Ok(value)
        };
        let outcome = migrate_and_work();
        if outcome.is_err() {
            // After some failures SQLite has already done so.
            let _ = self.run("ROLLBACK");
        }
        outcome
    }

    pub fn reader(&self) -> Result<Reader<'_>> {
        Reader::new(&self.database)
    }

    pub fn writer(&self) -> Result<Writer<'_>> {
        Writer::new(&self.database)
    }

    /// The size that the database will have after a commit, or a little more.
    pub fn bytes(&self) -> Result<usize> {
        Ok(((self.number("page_count")? - self.number("freelist_count")?) * self.number("page_size")?) as usize)
    }

    /// `rest` is what follows `FROM checkpoints`.
    pub fn select(&self, rest: &str, values: impl Params) -> Result<Vec<Record>> {
        let table =
            if self.has_format_1()? { "(SELECT *, NULL AS mode, 0 AS kind FROM checkpoints)" } else { "checkpoints" };
        let mut select =
            self.database.prepare(&format!("SELECT {} FROM {table} {rest}", Record::COLUMNS)).map_err(sql_error)?;
        select.query_map(values, Record::from_row).and_then(Iterator::collect).map_err(sql_error)
    }

    /// Of all roots, oldest first.
    pub fn records(&self) -> Result<Vec<Record>> {
        self.select("ORDER BY number", [])
    }

    pub fn record(&self, id: &str) -> Result<Option<Record>> {
        Ok(self.select("WHERE id = ?", [id])?.pop())
    }

    /// The newest checkpoint of the whole tree.
    pub fn newest(&self, root: &str) -> Result<Option<Record>> {
        Ok(self.select("WHERE root = ? AND kind <= ? ORDER BY number DESC LIMIT 1", (root, Kind::Tree as i64))?.pop())
    }

    pub fn last_number(&self) -> Result<i64> {
        Ok(self.select("ORDER BY number DESC LIMIT 1", [])?.pop().map_or(0, |record| record.number))
    }

    pub fn set_kind(&self, id: &str, kind: Kind) -> Result<()> {
        self.execute("UPDATE checkpoints SET kind = ? WHERE id = ?", (kind as i64, id))
    }

    pub fn add(&self, record: &Record) -> Result<()> {
        let insert = "INSERT INTO checkpoints (id, root, label, time, manifest, written, mode, kind)
            VALUES (?, ?, ?, ?, ?, ?, ?, ?)";
        let Record { id, root, label, time, manifest, written, root_mode, kind, .. } = record;
        self.execute(insert, (id, root, label, time, manifest, written, root_mode, *kind as i64))
    }

    pub fn remove(&self, id: &str) -> Result<()> {
        self.execute("DELETE FROM checkpoints WHERE id = ?", [id])
    }

    pub fn suspect_all(&self) -> Result<()> {
        self.run("UPDATE checkpoints SET suspect = 1 WHERE suspect = 0")
    }

    /// Calls `visit` with the row and the hash of each object.
    pub fn each_object(&self, mut visit: impl FnMut(i64, Option<Hash>) -> Result<()>) -> Result<()> {
        let mut select = self.database.prepare("SELECT rowid, hash FROM objects").map_err(sql_error)?;
        let mut rows = select.query([]).map_err(sql_error)?;
        while let Some(row) = rows.next().map_err(sql_error)? {
            visit(row.get(0).map_err(sql_error)?, row.get(1).ok())?;
        }
        Ok(())
    }

    pub fn remove_objects(&self, rows: &mut [i64], token: &CancelToken) -> Result<()> {
        rows.sort_unstable();
        let mut delete = self.database.prepare("DELETE FROM objects WHERE rowid = ?").map_err(sql_error)?;
        rows.iter()
            .try_for_each(|row| token.heartbeat().and_then(|()| delete.execute([row]).map(drop).map_err(sql_error)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_durable_commit_asks_the_drive_to_flush() {
        let folder = tempfile::tempdir().unwrap();
        let store = Store::open(folder.path(), Duration::ZERO, &CancelToken::default()).unwrap();
        let settings = || ["fullfsync", "synchronous"].map(|pragma| store.number(pragma).unwrap());
        assert_eq!(settings(), [0, 1]);
        store.make_durable().unwrap();
        assert_eq!(settings(), [1, 3]);
    }
}
