//! One row of the store's table of checkpoints.

use std::time::SystemTime;

use rusqlite::{
    Row,
    types::{FromSql, FromSqlError, FromSqlResult, ValueRef},
};

use super::manifest::Hash;

/// Who saved it, and what its `manifest` is. The numbers are stored.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd)]
pub enum Kind {
    /// By a program or an earlier release. Every other kind is the tools' own, and expires.
    Saved = 0,
    /// The whole tree, around a command.
    Tree = 1,
    /// What a file tool is about to change. From here on, `manifest` is a list of transitions.
    Hold = 2,
    /// The same, of a call that then changed nothing.
    UnusedHold = 3,
    /// What a file tool or an undo changed.
    FileStep = 4,
    CommandStep = 5,
}

impl Kind {
    pub fn is_whole_tree(self) -> bool {
        self <= Self::Tree
    }
}

impl FromSql for Kind {
    fn column_result(value: ValueRef) -> FromSqlResult<Self> {
        let number = value.as_i64()?;
        let kinds = [Self::Saved, Self::Tree, Self::Hold, Self::UnusedHold, Self::FileStep, Self::CommandStep];
        kinds.into_iter().find(|kind| *kind as i64 == number).ok_or(FromSqlError::OutOfRange(number))
    }
}

#[derive(Clone)]
pub struct Record {
    /// Its place in the order, once it is stored.
    pub number: i64,
    pub id: String,
    pub root: String,
    pub label: Option<String>,
    /// Milliseconds since 1970.
    pub time: i64,
    pub manifest: Hash,
    /// For an `undo`, the manifest of what its restore set out to write.
    pub written: Option<Hash>,
    /// Damage has been found since it was saved, so a new checkpoint must not rely on its objects.
    pub is_suspect: bool,
    pub root_mode: Option<u16>,
    pub kind: Kind,
}

/// As a record has its time.
pub fn epoch_ms(time: SystemTime) -> i64 {
    time.duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default().as_millis() as i64
}

impl Record {
    pub const COLUMNS: &str = "number, id, root, label, time, manifest, written, suspect, mode, kind";

    pub fn new(kind: Kind, root: &str, label: Option<String>, manifest: Hash) -> Self {
        let time = epoch_ms(SystemTime::now());
        let id = format!("{:016x}", std::hash::BuildHasher::hash_one(&std::hash::RandomState::new(), time));
        let root = root.into();
        Self { number: 0, id, root, label, time, manifest, written: None, is_suspect: false, root_mode: None, kind }
    }

    pub fn from_row(row: &Row) -> rusqlite::Result<Self> {
        let (number, id, root, label, time, manifest, written, is_suspect, root_mode, kind) = row.try_into()?;
        Ok(Self { number, id, root, label, time, manifest, written, is_suspect, root_mode, kind })
    }
}
