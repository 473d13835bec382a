//! The place for the files and pipes that the host shares with one bash.

use std::{
    fs::File,
    io::{self, Read, Seek, Write},
    path::Path,
};

use natives_base::{Error, Result};
use natives_sandbox::Sandbox;
use tempfile::TempDir;

use crate::process::ProcessTree;

pub enum Scratch {
    Folder(TempDir),
    #[cfg(linux_design)]
    Descriptors(std::sync::Arc<super::descriptors::Descriptors>),
}

impl Scratch {
    /// A folder that is private to the user. The dot keeps it out of `rm -rf /tmp/*`.
    fn in_folder(parent: &Path) -> io::Result<Self> {
        let mut builder = tempfile::Builder::new();
        builder.prefix(".agent-natives-");
        #[cfg(unix)]
        builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700));
        builder.tempdir_in(parent).map(Self::Folder)
    }

    /// Bash runs what is in it, so it is where no sandbox can write, also for a bash that is in none.
    pub fn new(_sandbox: Option<&Sandbox>) -> Result<Self> {
        #[cfg(linux_design)]
        let scratch = match _sandbox {
            Some(sandbox) => Self::in_folder(&sandbox.shells_folder()),
            None => (natives_sandbox::shells_folder().and_then(|parent| Self::in_folder(&parent).ok()))
                .or_else(|| Some(Self::Descriptors(super::descriptors::Descriptors::new().ok()?.into())))
                // With no `/proc` there is no sandbox either.
                .map_or_else(|| Self::in_folder(&std::env::temp_dir()), Ok),
        };
        #[cfg(not(linux_design))]
        let scratch = Self::in_folder(&std::env::temp_dir());
        scratch.map_err(|cause| Error::io("create the shell's temporary folder; set TMPDIR to a writable one", cause))
    }

    /// The flag with which its names are opened. Those in `/proc` are links.
    #[cfg(unix)]
    pub fn link_flag(&self) -> rustix::fs::OFlags {
        if self.folder().is_some() { rustix::fs::OFlags::NOFOLLOW } else { rustix::fs::OFlags::empty() }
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
        // A new file is never opened through a link.
        let file = File::options().read(true).write(true).create_new(self.folder().is_some()).open(&path)?;
        Ok(ScratchFile { file, path })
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

    /// Up to `max_bytes` of what bash has written to it.
    pub fn read(&mut self, max_bytes: u64) -> io::Result<Vec<u8>> {
        let mut bytes = Vec::new();
        self.file.rewind()?;
        (&self.file).take(max_bytes).read_to_end(&mut bytes).map(|_| bytes)
    }

    pub fn clear(&self) -> io::Result<()> {
        self.file.set_len(0)
    }
}
