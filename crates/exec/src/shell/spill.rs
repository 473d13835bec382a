//! The file that gets all of a run's output. It is written off the workers, as a disk can stall.

use std::{
    io::{self, Write},
    path::PathBuf,
};

use natives_base::{Error, Result};
use tempfile::NamedTempFile;
use tokio::task::{JoinHandle, spawn_blocking};

const BATCH_BYTES: usize = 256 << 10;

pub struct Spill {
    unwritten: Vec<u8>,
    /// Hands the file back when the last batch is in it.
    writing: JoinHandle<io::Result<NamedTempFile>>,
}

impl Spill {
    pub fn create() -> Result<Self> {
        let file = tempfile::Builder::new().prefix("agent-natives-").suffix(".log").tempfile();
        let file = file.map_err(|cause| Error::io("create the output file", cause))?;
        Ok(Self { unwritten: Vec::new(), writing: tokio::spawn(async { Ok(file) }) })
    }

    pub fn write(&mut self, bytes: &[u8]) {
        self.unwritten.extend(bytes);
    }

    /// Safe to drop in `select!`.
    pub async fn ready(&mut self) {
        if self.unwritten.len() >= BATCH_BYTES {
            self.write_batch().await;
        }
    }

    async fn write_batch(&mut self) {
        let (file, batch) = ((&mut self.writing).await, std::mem::take(&mut self.unwritten));
        self.writing = spawn_blocking(move || {
            let mut file = file??;
            // `NamedTempFile` would wrap the error and lose its errno.
            file.as_file_mut().write_all(&batch).map(|()| file)
        });
    }

    pub async fn finish(mut self) -> Result<PathBuf> {
        self.write_batch().await;
        let kept: io::Result<PathBuf> = async { Ok(self.writing.await??.keep()?.1) }.await;
        kept.map_err(|cause| Error::io("write the output file", cause))
    }
}
