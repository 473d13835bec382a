//! What a caller passes back to say which content of a file it has seen.

use std::{io::Read, path::Path};

use natives_base::{CancelToken, Result};
use twox_hash::XxHash3_128;

use super::{failed, open_regular, read::CHUNK_BYTES};

/// The version of a path with no file.
pub const ABSENT: &str = "absent";

/// A hash of a file's bytes. It tells changes apart, and is no defence against a forger.
#[derive(Default)]
pub struct Version(XxHash3_128);

impl Version {
    pub fn of(bytes: &[u8]) -> String {
        let mut version = Self::default();
        version.add(bytes);
        version.finish()
    }

    /// Of a file of any size. What is no file, or cannot be read, counts as absent.
    pub fn at(path: &Path, token: &CancelToken) -> Result<String> {
        let Ok(file) = open_regular(path) else { return Ok(ABSENT.into()) };
        let (mut version, mut bytes) = (Self::default(), Vec::new());
        while (&file).take(CHUNK_BYTES as u64).read_to_end(&mut bytes).map_err(failed("read", path))? > 0 {
            token.heartbeat()?;
            version.add(&bytes);
            bytes.clear();
        }
        Ok(version.finish())
    }

    pub fn add(&mut self, bytes: &[u8]) {
        self.0.write(bytes);
    }

    pub fn finish(self) -> String {
        format!("{:032x}", self.0.finish_128())
    }
}
