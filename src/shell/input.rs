//! A command's standard input.

use std::io::Write;

use tempfile::NamedTempFile;

use super::driver::NULL_DEVICE;
use crate::error::{Error, Result};

pub enum Input {
    None,
    Bytes(Vec<u8>),
    /// A channel that bash opens.
    Path(String),
}

/// The input as a file, which a command that never reads cannot block us on.
pub struct Stdin {
    pub path: String,
    _file: Option<NamedTempFile>,
}

impl Stdin {
    pub fn new(input: &Input) -> Result<Self> {
        Ok(match input {
            Input::None => Self { path: NULL_DEVICE.into(), _file: None },
            Input::Path(path) => Self { path: path.clone(), _file: None },
            Input::Bytes(bytes) => {
                let file = NamedTempFile::with_prefix(".agent-natives-");
                let file = file.and_then(|mut file| file.as_file_mut().write_all(bytes).map(|()| file));
                let file = file.map_err(|cause| Error::io("store stdin", cause))?;
                Self { path: file.path().to_string_lossy().into(), _file: Some(file) }
            }
        })
    }
}
