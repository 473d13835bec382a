//! The place for the files and pipes that the host shares with one bash.

use std::{
    fs::File,
    io::{self, Seek, Write},
    path::Path,
};

use natives_base::{Error, Result};
use tempfile::TempDir;

use crate::process::ProcessTree;

pub enum Scratch {
    Folder(TempDir),
    #[cfg(linux_design)]
    Descriptors(std::sync::Arc<super::descriptors::Descriptors>),
}

impl Scratch {
    /// A folder that is private to the user. The dot keeps it out of `rm -rf /tmp/*`.
    pub fn new() -> Result<Self> {
        let mut builder = tempfile::Builder::new();
        builder.prefix(".agent-natives-");
        #[cfg(unix)]
        builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700));
        // Each write to a FIFO updates its time, which on a disk goes through the journal.
        let prefers_memory = cfg!(linux_design) && std::env::var_os("TMPDIR").is_none();
        let in_memory = prefers_memory.then(|| builder.tempdir_in("/dev/shm")).and_then(io::Result::ok);
        let scratch = in_memory.map_or_else(|| builder.tempdir(), Ok).map(Self::Folder);
        #[cfg(linux_design)]
        let scratch = scratch.or_else(|cause| {
            super::descriptors::Descriptors::new()
                .map(|descriptors| Self::Descriptors(descriptors.into()))
                .or(Err(cause))
        });
        scratch.map_err(|cause| Error::io("create the shell's temporary folder; set TMPDIR to a writable one", cause))
    }

    pub fn folder(&self) -> Option<&Path> {
        match self {
            Self::Folder(folder) => Some(folder.path()),
            #[cfg(linux_design)]
            Self::Descriptors(_) => None,
        }
    }

    /// From now on it lasts as long as `tree` does.
    pub fn leave_removal_to(&mut self, _tree: &ProcessTree) {
        match self {
            Self::Folder(folder) => folder.disable_cleanup(true),
            #[cfg(linux_design)]
            Self::Descriptors(descriptors) => _tree.keep_until_empty(descriptors.clone()),
        }
    }

    /// The path of a FIFO that nobody has open. Creates it if need be.
    #[cfg(unix)]
    pub fn fifo(&self, name: &str) -> io::Result<String> {
        match self {
            Self::Folder(folder) => {
                let path = folder.path().join(name);
                match nix::unistd::mkfifo(&path, nix::sys::stat::Mode::S_IRWXU) {
                    Ok(()) | Err(nix::errno::Errno::EEXIST) => Ok(path.to_string_lossy().into()),
                    Err(errno) => Err(errno.into()),
                }
            }
            #[cfg(linux_design)]
            Self::Descriptors(descriptors) => descriptors.new_pipe(name),
        }
    }

    /// An empty file. Whoever has an earlier one of that name open keeps that.
    pub fn file(&self, name: &str) -> io::Result<ScratchFile> {
        let path: String = match self {
            Self::Folder(folder) => {
                let path = folder.path().join(name);
                let _ = std::fs::remove_file(&path);
                path.to_string_lossy().into()
            }
            #[cfg(linux_design)]
            Self::Descriptors(descriptors) => descriptors.new_file(name)?,
        };
        Ok(ScratchFile { file: File::create(&path)?, path })
    }
}

pub struct ScratchFile {
    pub path: String,
    file: File,
}

impl ScratchFile {
    /// Writes from the start, and leaves any bytes beyond.
    pub fn overwrite(&mut self, bytes: &[u8]) -> io::Result<()> {
        self.file.rewind()?;
        self.file.write_all(bytes)
    }

    pub fn clear(&self) -> io::Result<()> {
        self.file.set_len(0)
    }
}
