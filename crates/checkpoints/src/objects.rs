//! The store's objects: compressed, named by their hash, and verified when read.

use natives_base::{Error, Result};
use rusqlite::{Connection, ErrorCode, OptionalExtension, Statement};
use zstd::bulk::{Compressor, Decompressor};

use super::manifest::{Hash, hash_of};

/// An object is held in memory whole.
pub const MAX_OBJECT_BYTES: usize = 256 << 20;
const DAMAGED: &str = "ERR_STORE_DAMAGED";

pub fn damaged(what: impl std::fmt::Display) -> Error {
    Error::new(DAMAGED, format!("The checkpoint store is damaged: {what}"))
}

pub fn is_damage(error: &Error) -> bool {
    error.code == DAMAGED
}

pub fn sql_error(cause: rusqlite::Error) -> Error {
    let code = match cause.sqlite_error_code() {
        Some(ErrorCode::DiskFull) => "ENOSPC",
        Some(ErrorCode::OutOfMemory) => "ENOMEM",
        Some(ErrorCode::DatabaseBusy | ErrorCode::DatabaseLocked) => "EBUSY",
        Some(ErrorCode::PermissionDenied | ErrorCode::ReadOnly) => "EACCES",
        Some(ErrorCode::SystemIoFailure | ErrorCode::CannotOpen | ErrorCode::NoLargeFileSupport) => "EIO",
        // The statements are fixed, so what is left comes from the file.
        _ => return damaged(cause),
    };
    Error::new(code, format!("Failed to use the checkpoint store: {cause}"))
}

pub struct Packer(Compressor<'static>);

impl Packer {
    pub fn for_files() -> Result<Self> {
        Self::new(1)
    }

    /// Negative levels leave out entropy coding, which gains nothing on hashes and slows the reading of small objects.
    pub fn for_nodes() -> Result<Self> {
        Self::new(-1)
    }

    fn new(level: i32) -> Result<Self> {
        Compressor::new(level).map(Self).map_err(|cause| Error::io("start compressing", cause))
    }

    pub fn pack(&mut self, bytes: &[u8]) -> Result<Vec<u8>> {
        self.0.compress(bytes).map_err(|cause| Error::io("compress", cause))
    }
}

pub struct Writer<'a>(Statement<'a>);

impl<'a> Writer<'a> {
    pub fn new(database: &'a Connection) -> Result<Self> {
        // The update mends a damaged copy.
        let insert = "INSERT INTO objects (hash, data) VALUES (?, ?)
            ON CONFLICT (hash) DO UPDATE SET data = excluded.data WHERE data IS NOT excluded.data";
        Ok(Self(database.prepare(insert).map_err(sql_error)?))
    }

    pub fn put(&mut self, hash: &Hash, packed: &[u8]) -> Result<()> {
        self.0.execute((hash, packed)).map(drop).map_err(sql_error)
    }
}

pub struct Reader<'a> {
    select: Statement<'a>,
    decompressor: Decompressor<'static>,
}

impl<'a> Reader<'a> {
    pub fn new(database: &'a Connection) -> Result<Self> {
        let decompressor = Decompressor::new().map_err(|cause| Error::io("start decompressing", cause))?;
        Ok(Self {
            select: database.prepare("SELECT data FROM objects WHERE hash = ?").map_err(sql_error)?,
            decompressor,
        })
    }

    pub fn get(&mut self, hash: &Hash) -> Result<Vec<u8>> {
        let mut unpack = |packed: &[u8]| {
            let size = zstd::zstd_safe::get_frame_content_size(packed).ok()??;
            self.decompressor.decompress(packed, size.min(MAX_OBJECT_BYTES as u64) as usize).ok()
        };
        let found = self.select.query_row([hash], |row| Ok(row.get_ref(0)?.as_blob().ok().and_then(&mut unpack)));
        let bytes = found.optional().map_err(sql_error)?.ok_or_else(|| damaged("some content is missing"))?;
        bytes.filter(|bytes| hash_of(bytes) == *hash).ok_or_else(|| damaged("some content does not match its hash"))
    }
}
