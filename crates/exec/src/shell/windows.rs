//! Channels between the host and Git Bash, as named pipes. `unix.rs` has the same interface.
//!
//! MSYS2 probes a path before it opens it, so one redirection makes several connections, in quick succession. Each
//! channel therefore keeps spare instances listening, which Windows hands out in the order of their creation.

use std::{
    collections::VecDeque,
    fs::File,
    io::{self, Write},
    os::windows::io::{AsRawHandle, FromRawHandle},
    path::Path,
    time::Duration,
};

use tokio::{
    io::{AsyncReadExt, DuplexStream},
    net::windows::named_pipe::{ClientOptions, NamedPipeServer, ServerOptions},
    sync::mpsc,
    task::JoinSet,
};
use windows_sys::Win32::{
    Foundation::{ERROR_PIPE_LISTENING, INVALID_HANDLE_VALUE},
    Storage::FileSystem::PIPE_ACCESS_DUPLEX,
    System::Pipes::*,
};

use super::scratch::Scratch;
pub use crate::process::msys::posix_search_path as bash_search_path;

/// Makes `pwd` print the directory in the host's form.
pub const PWD_FLAG: &str = "-W";

const PIPE_PREFIX: &str = r"\\.\pipe\";
const SPARE_INSTANCES: usize = 12;

/// A pipe lasts as long as we hold it, and looking at one would connect to it.
pub fn exists(path: &str) -> bool {
    path.starts_with(PIPE_PREFIX) || Path::new(path).exists()
}

/// A pipe's name cannot be freed while it has writers, so each channel gets a new one.
fn new_path(name: &str) -> String {
    format!("{PIPE_PREFIX}agent-natives-{:x}-{name}", fastrand::u128(..))
}

enum Event {
    Opened,
    Data(Vec<u8>),
    Closed,
    /// Our own connection. Every earlier one has been announced.
    CaughtUp,
}

/// What bash writes to.
pub struct PipeReader {
    path: String,
    events: mpsc::Receiver<Event>,
    writers: usize,
    _acceptor: JoinSet<io::Result<()>>,
}

impl PipeReader {
    /// One that is `lasting` takes its writers one after another, and so keeps their order.
    pub fn open(_scratch: &Scratch, name: &str, lasting: bool) -> io::Result<Self> {
        let path = new_path(name);
        let listen = {
            let path = path.clone();
            move || ServerOptions::new().create(&path)
        };
        let mut spare = (0..SPARE_INSTANCES).map(|_| listen()).collect::<io::Result<VecDeque<_>>>()?;
        let ((report, events), mut acceptor) = (mpsc::channel(4), JoinSet::new());
        acceptor.spawn(async move {
            let mut copies = JoinSet::new();
            while let Some(pipe) = spare.pop_front() {
                pipe.connect().await?;
                spare.push_back(listen()?);
                if is_from_host(&pipe) {
                    let _ = report.send(Event::CaughtUp).await;
                    continue;
                }
                let _ = report.send(Event::Opened).await;
                copies.spawn(copy(pipe, report.clone()));
                while if lasting { copies.join_next().await } else { copies.try_join_next() }.is_some() {}
            }
            Ok(())
        });
        Ok(Self { path, events, writers: 0, _acceptor: acceptor })
    }

    pub fn path(&self) -> &str {
        &self.path
    }

    /// Appends to `buffer`. It does not report the end, as a probe looks the same.
    pub async fn read(&mut self, buffer: &mut Vec<u8>) -> io::Result<usize> {
        let before = buffer.len();
        while buffer.len() == before {
            self.next_event(buffer).await.ok_or(io::ErrorKind::BrokenPipe)?;
        }
        Ok(buffer.len() - before)
    }

    /// Appends what has been written so far. Returns whether a writer is left.
    pub async fn read_rest(&mut self, buffer: &mut Vec<u8>) -> bool {
        const QUIET: Duration = Duration::from_millis(50);
        let marker = ClientOptions::new().open(&self.path);
        let mut has_caught_up = marker.is_err();
        let deadline = tokio::time::Instant::now() + QUIET;
        while !has_caught_up || self.writers > 0 {
            let wait = if self.writers > 0 { deadline } else { deadline + Duration::from_secs(1) };
            match tokio::time::timeout_at(wait, self.next_event(buffer)).await {
                Ok(Some(is_marker)) if buffer.len() <= 1 << 20 => has_caught_up |= is_marker,
                _ => break,
            }
        }
        self.writers > 0
    }

    /// Returns whether the event was `CaughtUp`.
    async fn next_event(&mut self, buffer: &mut Vec<u8>) -> Option<bool> {
        match self.events.recv().await? {
            Event::Opened => self.writers += 1,
            Event::Data(bytes) => buffer.extend(bytes),
            Event::Closed => self.writers -= 1,
            Event::CaughtUp => return Some(true),
        }
        Some(false)
    }

    pub fn unlink(&self) {}

    pub fn widen(&self, _bytes: usize) {}
}

fn is_from_host(pipe: &NamedPipeServer) -> bool {
    let mut pid = 0;
    // SAFETY: the pipe is open, and the pointer refers to a local.
    unsafe { GetNamedPipeClientProcessId(pipe.as_raw_handle(), &mut pid) };
    pid == std::process::id()
}

async fn copy(mut pipe: NamedPipeServer, report: mpsc::Sender<Event>) {
    let mut buffer = vec![0; 64 << 10];
    while let Ok(length @ 1..) = pipe.read(&mut buffer).await {
        let _ = report.send(Event::Data(buffer[..length].into())).await;
    }
    let _ = report.send(Event::Closed).await;
}

/// What bash reads from. It has no buffer, so a write succeeds only if it was read, and never on a probe.
struct PipeWriter {
    path: String,
    instances: VecDeque<File>,
    /// It is removed when bash and all that it started have ended.
    scratch: Box<Path>,
}

impl PipeWriter {
    fn open(scratch: &Scratch, name: &str) -> io::Result<Self> {
        let scratch = scratch.folder().ok_or(io::ErrorKind::NotFound)?.into();
        let mut writer = Self { path: new_path(name), instances: VecDeque::new(), scratch };
        (0..SPARE_INSTANCES).try_for_each(|_| writer.listen()).map(|()| writer)
    }

    fn listen(&mut self) -> io::Result<()> {
        let name: Vec<u16> = self.path.encode_utf16().chain([0]).collect();
        let (mode, security) = (PIPE_REJECT_REMOTE_CLIENTS, std::ptr::null());
        // SAFETY: the name ends in a NUL, and a valid handle is ours alone.
        unsafe {
            match CreateNamedPipeW(name.as_ptr(), PIPE_ACCESS_DUPLEX, mode, PIPE_UNLIMITED_INSTANCES, 0, 0, 0, security)
            {
                INVALID_HANDLE_VALUE => return Err(io::Error::last_os_error()),
                handle => self.instances.push_back(File::from_raw_handle(handle)),
            }
        }
        Ok(())
    }

    /// Blocks until a reader has taken `bytes`. With none, it closes every connection until bash has ended.
    fn deliver(&mut self, bytes: &[u8]) -> io::Result<()> {
        let mut pause = Duration::from_micros(200);
        loop {
            match self.instances[0].write(bytes) {
                Ok(1..) => return Ok(()),
                Err(cause) if cause.raw_os_error() == Some(ERROR_PIPE_LISTENING as i32) => {
                    self.scratch.metadata()?;
                    std::thread::sleep(pause);
                    pause = (pause * 9 / 8).min(Duration::from_millis(200));
                }
                _ => {
                    self.listen()?;
                    self.instances.pop_front();
                }
            }
        }
    }
}

/// Wakes bash, which reads one line each time.
pub struct WakeFifo(std::sync::mpsc::Sender<()>, String);

impl WakeFifo {
    pub fn open(scratch: &Scratch) -> io::Result<Self> {
        let (mut writer, (wake, wakes)) = (PipeWriter::open(scratch, "wake")?, std::sync::mpsc::channel());
        let path = writer.path.clone();
        std::thread::Builder::new().spawn(move || wakes.iter().try_for_each(|()| writer.deliver(b"\n")))?;
        Ok(Self(wake, path))
    }

    pub fn path(&self) -> &str {
        &self.1
    }

    pub fn wake(&mut self) -> io::Result<()> {
        self.0.send(()).map_err(|_| io::ErrorKind::BrokenPipe.into())
    }
}

/// Creates a job's standard input.
pub fn input_pipe(scratch: &Scratch) -> io::Result<(String, impl Future<Output = io::Result<DuplexStream>> + use<>)> {
    let (mut writer, (sender, mut receiver)) = (PipeWriter::open(scratch, "input")?, tokio::io::duplex(4096));
    let (path, runtime) = (writer.path.clone(), tokio::runtime::Handle::current());
    std::thread::Builder::new().spawn(move || {
        let (mut buffer, mut has_reader) = ([0; 4096], false);
        while let length @ 1.. = runtime.block_on(receiver.read(&mut buffer))? {
            writer.deliver(&buffer[..length])?;
            has_reader = true;
        }
        if has_reader { Ok(()) } else { writer.deliver(&[]) }
    })?;
    Ok((path, async { Ok(sender) }))
}

pub fn default_bash(search_path: Option<&String>) -> Option<std::path::PathBuf> {
    crate::process::msys::find_shell("bash", search_path)
}
