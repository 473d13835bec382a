//! Channels between the host and bash, as FIFOs. Bash opens them by name, so a command cannot close them for it.

use std::{
    fs::File,
    io,
    path::{Path, PathBuf},
    time::Duration,
};

use rustix::fs::{Mode, OFlags};
use tokio::{
    io::{Interest, unix::AsyncFd},
    net::unix::pipe,
};

use super::scratch::Scratch;

pub fn default_bash(search_path: Option<&String>) -> Option<PathBuf> {
    which::which_in("bash", Some(search_path.map_or("/usr/bin:/bin", |path| path)), ".").ok()
}

pub fn bash_search_path(path: &str) -> String {
    path.into()
}

/// Makes `pwd` print the directory in the host's form.
pub const PWD_FLAG: &str = "-L";

pub fn exists(path: &str) -> bool {
    Path::new(path).exists()
}

fn open_path(path: &str, access: OFlags) -> io::Result<File> {
    Ok(rustix::fs::open(path, access | OFlags::NONBLOCK | OFlags::CLOEXEC, Mode::empty())?.into())
}

fn open(scratch: &Scratch, name: &str, access: OFlags) -> io::Result<(File, String)> {
    let path = scratch.fifo(name)?;
    Ok((open_path(&path, access | scratch.link_flag())?, path))
}

/// What bash writes to.
pub struct PipeReader {
    file: AsyncFd<File>,
    path: String,
    /// Unlike a FIFO, an anonymous pipe would end before bash had opened it.
    own_writer: Option<File>,
}

impl PipeReader {
    /// One that is `lasting` does not end when a writer closes it.
    pub fn open(scratch: &Scratch, name: &str, lasting: bool) -> io::Result<Self> {
        let (file, path) = open(scratch, name, if lasting { OFlags::RDWR } else { OFlags::RDONLY })?;
        let own_writer = scratch.folder().is_none().then(|| open_path(&path, OFlags::WRONLY)).transpose()?;
        // SAFETY: the file owns its descriptor, and is never replaced.
        Ok(Self { file: unsafe { AsyncFd::register_with_interest(file, Interest::READABLE) }?, path, own_writer })
    }

    pub fn path(&self) -> &str {
        &self.path
    }

    /// Appends to `buffer`, up to its capacity. Returns 0 once every writer has closed it.
    pub async fn read(&mut self, buffer: &mut Vec<u8>) -> io::Result<usize> {
        if cfg!(linux_design) { self.read_when_ready(buffer).await } else { self.read_by_polling(buffer).await }
    }

    async fn read_when_ready(&self, buffer: &mut Vec<u8>) -> io::Result<usize> {
        self.file.async_io(Interest::READABLE, |file| read_into(file, buffer)).await
    }

    /// macOS reports a write to a FIFO when it returns, and one of over 8 KiB does not return until we have read.
    async fn read_by_polling(&self, buffer: &mut Vec<u8>) -> io::Result<usize> {
        /// A blocked writer fills the FIFO again sooner than a timer can fire.
        const REFILL: Duration = Duration::from_micros(200);
        tokio::task::consume_budget().await;
        let began = std::time::Instant::now();
        loop {
            // 0 may also mean that bash has yet to open it.
            if let Ok(length @ 1..) = read_into(self.file.get_ref(), buffer) {
                return Ok(length);
            }
            let pause = (began.elapsed() / 4).min(Duration::from_millis(100));
            if began.elapsed() < REFILL {
                tokio::task::yield_now().await;
            } else if let Ok(read) = tokio::time::timeout(pause, self.read_when_ready(buffer)).await {
                return read;
            }
        }
    }

    /// Appends what has been written so far, and no more however fast a writer is. Returns whether one is left.
    pub async fn read_rest(&mut self, buffer: &mut Vec<u8>) -> bool {
        const MAX_PIPE_BYTES: usize = 1 << 20;
        self.own_writer = None;
        while buffer.len() <= MAX_PIPE_BYTES {
            buffer.reserve(4096);
            match read_into(self.file.get_ref(), buffer) {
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
    pub fn widen(&self, _bytes: usize) {
        #[cfg(linux_design)]
        let _ = rustix::pipe::fcntl_setpipe_size(&self.file, _bytes);
    }
}

fn read_into(file: &File, buffer: &mut Vec<u8>) -> io::Result<usize> {
    Ok(rustix::io::read(file, rustix::buffer::spare_capacity(buffer))?)
}

/// Wakes bash, which reads one line each time.
pub struct WakeFifo(File, String);

impl WakeFifo {
    pub fn open(scratch: &Scratch) -> io::Result<Self> {
        open(scratch, crate::process::WAKE_FIFO, OFlags::RDWR).map(|(file, path)| Self(file, path))
    }

    pub fn path(&self) -> &str {
        &self.1
    }

    pub fn wake(&mut self) -> io::Result<()> {
        io::Write::write_all(&mut self.0, b"\n")
    }
}

/// Creates a job's standard input. The future resolves when bash has opened the path.
pub fn input_pipe(scratch: &Scratch) -> io::Result<(String, impl Future<Output = io::Result<pipe::Sender>> + use<>)> {
    let path = scratch.fifo("input")?;
    // An anonymous pipe opens at once, and has to before bash reads.
    let (name, access) = (path.clone(), OFlags::WRONLY | scratch.link_flag());
    let open = move || open_path(&name, access).and_then(pipe::Sender::from_file);
    let mut opened = Some(open());
    Ok((path, async move {
        loop {
            match opened.take().unwrap_or_else(&open) {
                // A FIFO has no event for the arrival of a reader.
                Err(cause) if cause.raw_os_error() == Some(libc::ENXIO) => {
                    tokio::time::sleep(Duration::from_millis(1)).await
                }
                opened => return opened,
            }
        }
    }))
}
