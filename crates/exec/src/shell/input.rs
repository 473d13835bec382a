//! A command's standard input.

use std::{io::Write, sync::Arc};

use natives_base::{Error, Result, task::off_worker};
use tempfile::NamedTempFile;

use super::scratch::Scratch;

pub enum Input {
    None,
    Bytes(Arc<Vec<u8>>),
    /// A pipe that bash opens.
    Path(String),
}

/// The input as a file, which a command that never reads cannot block us on.
#[derive(Default)]
pub struct Stdin {
    path: Option<String>,
    _file: Option<NamedTempFile>,
}

impl Stdin {
    pub async fn open(input: &Input, scratch: &Scratch) -> Result<Self> {
        match input {
            Input::Path(path) => Ok(Self { path: Some(path.clone()), _file: None }),
            Input::Bytes(bytes) if !bytes.is_empty() => {
                let bytes = bytes.clone();
                let failed = |cause| Error::io("store stdin", cause);
                // The scratch folder may be in memory, and small, so it comes second.
                let Ok(mut file) = off_worker(|| NamedTempFile::with_prefix(".agent-natives-")).await? else {
                    let mut file = scratch.file("stdin").map_err(failed)?;
                    let path = off_worker(move || file.overwrite(&bytes).map(|()| file.path)).await?.map_err(failed)?;
                    return Ok(Self { path: Some(path), _file: None });
                };
                let file =
                    off_worker(move || file.as_file_mut().write_all(&bytes).map(|()| file)).await?.map_err(failed)?;
                Ok(Self { path: Some(file.path().to_string_lossy().into()), _file: Some(file) })
            }
            // Programs such as rg read any pipe or file that they are given, in place of their usual work.
            _ => Ok(Self::default()),
        }
    }

    /// `None` for the null device.
    pub fn path(&self) -> Option<&str> {
        self.path.as_deref()
    }
}
