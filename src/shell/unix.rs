//! Channels between the host and bash, as FIFOs. Bash opens them by name, so a command cannot close them for it.

use std::{
    fs::File,
    io,
    os::fd::{AsRawFd, RawFd},
    path::{Path, PathBuf},
    time::Duration,
};

use rustix::fs::{Mode, OFlags};
use tokio::{
    io::{Interest, unix::AsyncFd},
    net::unix::pipe,
};

pub fn default_bash(search_path: Option<&String>) -> Option<PathBuf> {
    which::which_in("bash", Some(search_path.map_or("/usr/bin:/bin", |path| path)), ".").ok()
}

/// The command that prints the working directory in the host's form.
pub const PRINT_DIRECTORY: &str = "builtin pwd";

pub fn channel_path(scratch: &Path, name: &str) -> String {
    scratch.join(name).to_string_lossy().into_owned()
}

fn create(path: &str) -> io::Result<()> {
    Ok(nix::unistd::mkfifo(path, nix::sys::stat::Mode::S_IRWXU)?)
}

fn open(path: &str, access: OFlags) -> io::Result<File> {
    let open = || rustix::fs::open(path, access | OFlags::NONBLOCK | OFlags::CLOEXEC, Mode::empty());
    match open() {
        Err(rustix::io::Errno::NOENT) => create(path).and_then(|()| Ok(open()?.into())),
        opened => Ok(opened?.into()),
    }
}

/// What bash writes to.
pub struct Inlet {
    /// Made by the first wait, as each write wakes a thread from then on. It is dropped before `file`.
    watched: Option<AsyncFd<RawFd>>,
    file: File,
    path: String,
}

impl Inlet {
    /// One that is `lasting` does not end when a writer closes it.
    pub fn open(path: &str, lasting: bool) -> io::Result<Self> {
        let file = open(path, if lasting { OFlags::RDWR } else { OFlags::RDONLY })?;
        Ok(Self { watched: None, file, path: path.to_owned() })
    }

    /// Appends to `buffer`, up to its capacity. Returns 0 once every writer has closed it.
    pub async fn read(&mut self, buffer: &mut Vec<u8>) -> io::Result<usize> {
        let watched = match &mut self.watched {
            Some(watched) => watched,
            unset => {
                // SAFETY: `file` owns the descriptor, is never replaced, and outlives `watched`.
                unset.insert(unsafe { AsyncFd::register_with_interest(self.file.as_raw_fd(), Interest::READABLE) }?)
            }
        };
        watched.async_io(Interest::READABLE, |_| read_into(&self.file, buffer)).await
    }

    /// Appends what has been written so far, and no more however fast a writer is. Returns whether one is left.
    pub fn read_rest(&mut self, buffer: &mut Vec<u8>) -> bool {
        const LARGEST_PIPE_BYTES: usize = 1 << 20;
        while buffer.len() <= LARGEST_PIPE_BYTES {
            buffer.reserve(4096);
            match read_into(&self.file, buffer) {
                Ok(0) => return false,
                Ok(_) => {}
                Err(_) => break,
            }
        }
        true
    }

    /// Frees the name for a new channel, while the writers keep this one.
    pub fn unlink(&self) {
        let _ = std::fs::remove_file(&self.path);
    }

    /// Lets a busy writer get further between two of our reads.
    pub fn widen(&self) {
        #[cfg(target_os = "linux")]
        let _ = rustix::pipe::fcntl_setpipe_size(&self.file, 512 << 10);
    }
}

fn read_into(file: &File, buffer: &mut Vec<u8>) -> io::Result<usize> {
    Ok(rustix::io::read(file, rustix::buffer::spare_capacity(buffer))?)
}

/// Wakes bash, which reads one line each time.
pub struct Bell(File);

impl Bell {
    pub fn open(path: &str) -> io::Result<Self> {
        open(path, OFlags::RDWR).map(Self)
    }

    pub fn ring(&mut self, line: &[u8]) -> io::Result<()> {
        io::Write::write_all(&mut self.0, line)
    }
}

/// Creates a job's standard input. The future resolves when bash has opened it.
pub fn outlet(path: String) -> io::Result<impl Future<Output = io::Result<pipe::Sender>>> {
    create(&path)?;
    Ok(async move {
        loop {
            match pipe::OpenOptions::new().open_sender(&path) {
                // A FIFO has no event for the arrival of a reader.
                Err(cause) if cause.raw_os_error() == Some(libc::ENXIO) => {
                    tokio::time::sleep(Duration::from_millis(1)).await
                }
                opened => return opened,
            }
        }
    })
}
