//! A ConPTY. Its pipes can only block, so each has a thread.

use std::{
    io::{self, Read, Write},
    os::windows::io::AsRawHandle,
    path::Path,
    thread,
};

use natives_base::{Error, Result};
use parking_lot::Mutex;
use portable_pty::PtySize;
use tokio::sync::mpsc;
use windows_sys::Win32::System::Console::{COORD, ClosePseudoConsole, CreatePseudoConsole, HPCON, ResizePseudoConsole};

use super::line_mode::LineMode;
use crate::process::{Launch, ProcessTree, msys};

pub const SHELL: &str = "sh";
/// No larger than a reader's buffer.
const PIECE_BYTES: usize = 4096;

/// Not `portable-pty`'s, which loads any `conpty.dll` in the working directory, and cannot start a program inside a job.
struct Console(HPCON);

impl Drop for Console {
    fn drop(&mut self) {
        let console = self.0;
        // SAFETY: it is open, and closed only here. The call waits for the output to be read.
        let _ = thread::Builder::new().spawn(move || unsafe { ClosePseudoConsole(console) });
    }
}

fn cells(size: PtySize) -> COORD {
    COORD { X: size.cols as i16, Y: size.rows as i16 }
}

fn succeeded(result: i32) -> io::Result<()> {
    if result < 0 { Err(io::Error::from_raw_os_error(result)) } else { Ok(()) }
}

pub struct Terminal {
    console: Mutex<Option<Console>>,
    output: tokio::sync::Mutex<mpsc::Receiver<Vec<u8>>>,
    input: mpsc::Sender<Vec<u8>>,
}

impl Terminal {
    pub fn spawn(mut launch: Launch, size: PtySize) -> Result<(Self, ProcessTree)> {
        if launch.program == Path::new(SHELL) {
            let host_path = std::env::var("PATH").ok();
            let found =
                [launch.env.get("PATH"), host_path.as_ref()].into_iter().find_map(|path| msys::find_shell(SHELL, path));
            launch.program = found.unwrap_or(launch.program);
        }
        let (terminal, console) = Self::open(size).map_err(|cause| Error::io("open a terminal", cause))?;
        Ok((terminal, ProcessTree::spawn_on(console, &launch)?))
    }

    fn open(size: PtySize) -> io::Result<(Self, HPCON)> {
        let ((keyboard, mut writer), (reader, screen), mut handle) = (io::pipe()?, io::pipe()?, 0);
        // SAFETY: both pipes are open for the call, which duplicates them.
        succeeded(unsafe {
            CreatePseudoConsole(cells(size), keyboard.as_raw_handle(), screen.as_raw_handle(), 0, &mut handle)
        })?;
        let console = Some(Console(handle)).into();
        let ((input, mut typed), (printed, output)) = (mpsc::channel::<Vec<u8>>(1), mpsc::channel(4));
        thread::Builder::new().spawn(move || forward(reader, printed))?;
        thread::Builder::new()
            .spawn(move || while typed.blocking_recv().is_some_and(|piece| writer.write_all(&piece).is_ok()) {})?;
        Ok((Self { console, output: output.into(), input }, handle))
    }

    /// A pseudo-console has no path.
    pub fn device(&self) -> Option<std::path::PathBuf> {
        None
    }

    /// A pseudo-console does not tell its modes.
    pub fn line_mode(&self) -> Option<LineMode> {
        None
    }

    pub fn resize(&self, size: PtySize) -> io::Result<()> {
        // SAFETY: the console stays open while it is locked.
        self.console
            .lock()
            .as_ref()
            .map_or(Ok(()), |open| succeeded(unsafe { ResizePseudoConsole(open.0, cells(size)) }))
    }

    /// Returns 0 if the terminal has ended. Safe to drop.
    pub async fn read(&self, buffer: &mut [u8]) -> usize {
        let piece = self.output.lock().await.recv().await.unwrap_or_default();
        buffer[..piece.len()].copy_from_slice(&piece);
        piece.len()
    }

    pub async fn write(&self, bytes: &[u8]) -> io::Result<usize> {
        self.input.send(bytes.to_vec()).await.map_err(|_| io::ErrorKind::BrokenPipe)?;
        Ok(bytes.len())
    }

    /// The output ends only when the console is closed, and closing it waits for the output to be read.
    pub fn hang_up(&self) {
        self.console.lock().take();
    }

    /// What the ended programs wrote, and then 0.
    pub async fn read_rest(&self, buffer: &mut [u8]) -> usize {
        self.read(buffer).await
    }
}

fn forward(mut reader: impl Read, printed: mpsc::Sender<Vec<u8>>) {
    let mut buffer = [0; PIECE_BYTES];
    while let Ok(length @ 1..) = reader.read(&mut buffer)
        && printed.blocking_send(buffer[..length].to_vec()).is_ok()
    {}
}

/// No process can ignore being terminated here.
pub fn hang_up_on_shells(_tree: &ProcessTree) {}
