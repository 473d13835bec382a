//! A command's standard input.

use std::sync::Arc;

use natives_base::{Error, Result, task::off_worker};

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
    is_to_be_removed: bool,
}

impl Drop for Stdin {
    fn drop(&mut self) {
        if let Some(path) = self.path.as_ref().filter(|_| self.is_to_be_removed) {
            let _ = std::fs::remove_file(path);
        }
    }
}

impl Stdin {
    pub async fn open(input: &Input, scratch: &Scratch) -> Result<Self> {
        match input {
            Input::Path(path) => Ok(Self { path: Some(path.clone()), is_to_be_removed: false }),
            Input::Bytes(bytes) if !bytes.is_empty() => {
                let (bytes, failed) = (bytes.clone(), |cause| Error::io("store stdin", cause));
                // It may be a script, so it is no more within a sandbox's reach than the command is.
                let mut file = scratch.file("stdin").map_err(failed)?;
                let stdin = Self { path: Some(file.path.clone()), is_to_be_removed: scratch.folder().is_some() };
                off_worker(move || file.overwrite(&bytes)).await?.map_err(failed)?;
                Ok(stdin)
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
