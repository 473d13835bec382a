//! Channels between the host and Git Bash, as named pipes. `unix.rs` has the same interface.

use std::{
    io,
    os::windows::io::AsRawHandle,
    path::{Path, PathBuf},
    ptr::null_mut,
};

use tokio::{
    io::{AsyncReadExt, AsyncWriteExt},
    net::windows::named_pipe::{NamedPipeServer, ServerOptions},
    sync::mpsc,
};
use windows_sys::Win32::System::Pipes::PeekNamedPipe;

/// Git's own bash comes first, because the `bash.exe` in System32 starts WSL.
pub fn default_bash(search_path: Option<&String>) -> Option<PathBuf> {
    let search_path = search_path.map(Into::into).or_else(|| std::env::var_os("PATH"));
    let find = |name| which::which_in(name, search_path.as_ref(), ".").ok();
    let beside_git =
        find("git").and_then(|git| git.ancestors().map(|dir| dir.join("bin/bash.exe")).find(|bash| bash.is_file()));
    beside_git.or_else(|| find("bash"))
}

pub const PRINT_DIRECTORY: &str = "builtin pwd -W";

/// A pipe's name cannot be freed while it has writers, so each call gives a new one.
pub fn channel_path(_scratch: &Path, name: &str) -> String {
    format!("//./pipe/agent-natives-{:x}-{name}", fastrand::u128(..))
}

fn listen(path: &str) -> io::Result<NamedPipeServer> {
    ServerOptions::new().create(path.replace('/', "\\"))
}

pub struct Inlet {
    pipe: NamedPipeServer,
    /// For a lasting inlet: the instance that the next writer gets.
    next: Option<NamedPipeServer>,
    path: String,
}

impl Inlet {
    pub fn open(path: &str, lasting: bool) -> io::Result<Self> {
        Ok(Self { pipe: listen(path)?, next: lasting.then(|| listen(path)).transpose()?, path: path.to_owned() })
    }

    pub async fn read(&mut self, buffer: &mut Vec<u8>) -> io::Result<usize> {
        loop {
            self.pipe.connect().await?;
            match (self.pipe.read_buf(buffer).await?, &mut self.next) {
                (0, Some(next)) => self.pipe = std::mem::replace(next, listen(&self.path)?),
                (read, _) => return Ok(read),
            }
        }
    }

    pub fn read_rest(&mut self, buffer: &mut Vec<u8>) -> bool {
        // Reads complete in the background, so what was written may take a moment to become readable.
        let mut quiet_rounds = 0;
        while buffer.len() <= 1 << 20 && quiet_rounds < 5 {
            buffer.reserve(4096);
            match self.pipe.try_read_buf(buffer) {
                Ok(0) => return false,
                Ok(_) => continue,
                Err(_) => {}
            }
            let mut waiting = 0;
            // SAFETY: the pipe is open, no buffer is passed, and the count goes to a local.
            unsafe { PeekNamedPipe(self.pipe.as_raw_handle(), null_mut(), 0, null_mut(), &mut waiting, null_mut()) };
            quiet_rounds += u32::from(waiting == 0);
            tokio::task::block_in_place(|| std::thread::sleep(std::time::Duration::from_millis(1)));
        }
        true
    }

    pub fn unlink(&self) {}

    pub fn widen(&self) {}
}

pub struct Bell(mpsc::UnboundedSender<()>);

impl Bell {
    pub fn open(path: &str) -> io::Result<Self> {
        let (ring, mut rings) = mpsc::unbounded_channel();
        let (path, mut pipe) = (path.to_owned(), listen(path)?);
        tokio::spawn(async move {
            while rings.recv().await.is_some() {
                pipe.connect().await?;
                let mut connected = std::mem::replace(&mut pipe, listen(&path)?);
                connected.write_all(b"\n").await?;
            }
            io::Result::Ok(())
        });
        Ok(Self(ring))
    }

    /// Only empty lines occur here, because a short command needs an output channel with a fixed name.
    pub fn ring(&mut self, _line: &[u8]) -> io::Result<()> {
        self.0.send(()).map_err(|_| io::ErrorKind::BrokenPipe.into())
    }
}

pub fn outlet(path: String) -> io::Result<impl Future<Output = io::Result<NamedPipeServer>>> {
    let pipe = listen(&path)?;
    Ok(async move { pipe.connect().await.map(|()| pipe) })
}
