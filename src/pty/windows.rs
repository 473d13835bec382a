//! A ConPTY. Its pipes can only block, so each has a thread.

use std::{
    io::{self, Read, Write},
    thread,
};

use parking_lot::Mutex;
use portable_pty::{CommandBuilder, MasterPty, PtyPair, PtySize, native_pty_system};
use tokio::sync::{mpsc, oneshot};

use crate::{
    error::{Error, Result},
    process::{Exit, Launch, Tree},
};

pub const SHELL: &str = "sh";
/// ConPTY's first output asks where the cursor is, and nothing runs until it has the answer.
const OPENING_QUERY: &[u8] = b"\x1b[6n";
const TOP_LEFT: &[u8] = b"\x1b[1;1R";
/// No larger than a reader's buffer.
const PIECE_BYTES: usize = 4096;

pub struct Terminal {
    master: Mutex<Option<Box<dyn MasterPty + Send>>>,
    output: tokio::sync::Mutex<mpsc::Receiver<Vec<u8>>>,
    input: mpsc::Sender<Vec<u8>>,
}

impl Terminal {
    pub fn spawn(launch: Launch, size: PtySize) -> Result<(Self, Tree)> {
        Self::start(&launch, size).map_err(|cause| Error::io(format_args!("start {}", launch.program.display()), cause))
    }

    fn start(launch: &Launch, size: PtySize) -> io::Result<(Self, Tree)> {
        let search_path = launch.env.iter().find(|(name, _)| name.eq_ignore_ascii_case("PATH")).map(|(_, path)| path);
        let program = which::which_in(&launch.program, search_path, &launch.cwd);
        let mut command = CommandBuilder::new(program.map_err(|_| io::ErrorKind::NotFound)?);
        command.args(&launch.args);
        command.cwd(&launch.cwd);
        command.env_clear();
        launch.env.iter().for_each(|(name, value)| command.env(name, value));

        let PtyPair { master, slave } = native_pty_system().openpty(size).map_err(io::Error::other)?;
        let reader = master.try_clone_reader().map_err(io::Error::other)?;
        let mut writer = master.take_writer().map_err(io::Error::other)?;
        let mut child = slave.spawn_command(command).map_err(io::Error::other)?;
        let (pid, mut killer) = (child.process_id().ok_or(io::ErrorKind::NotFound)?, child.clone_killer());
        let (report, exit) = oneshot::channel();
        let tree = Tree::adopt(pid, async { Exit::Code(exit.await.unwrap_or(1)) });
        let tree = tree.inspect_err(|_| drop(killer.kill()))?;
        thread::Builder::new().spawn(move || report.send(child.wait().map_or(1, |end| end.exit_code() as i32)))?;

        // Only now may the program run, so that whatever it starts is inside the tree.
        writer.write_all(TOP_LEFT)?;
        let ((input, mut typed), (printed, output)) = (mpsc::channel::<Vec<u8>>(1), mpsc::channel(4));
        thread::Builder::new().spawn(move || forward(reader, printed))?;
        thread::Builder::new()
            .spawn(move || while typed.blocking_recv().is_some_and(|piece| writer.write_all(&piece).is_ok()) {})?;
        Ok((Self { master: Some(master).into(), output: output.into(), input }, tree))
    }

    pub fn resize(&self, size: PtySize) -> io::Result<()> {
        self.master.lock().as_ref().map_or(Ok(()), |master| master.resize(size).map_err(io::Error::other))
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
        let master = self.master.lock().take();
        tokio::task::spawn_blocking(move || drop(master));
    }

    /// What the ended programs wrote, and then 0.
    pub async fn read_rest(&self, buffer: &mut [u8]) -> usize {
        self.read(buffer).await
    }
}

fn forward(mut reader: impl Read, printed: mpsc::Sender<Vec<u8>>) {
    let (mut buffer, mut is_answered) = ([0; PIECE_BYTES], false);
    while let Ok(length @ 1..) = reader.read(&mut buffer) {
        let mut piece = buffer[..length].to_vec();
        if !is_answered && let Some(start) = memchr::memmem::find(&piece, OPENING_QUERY) {
            piece.drain(start..start + OPENING_QUERY.len());
            is_answered = true;
        }
        if !piece.is_empty() && printed.blocking_send(piece).is_err() {
            return;
        }
    }
}

/// No process can ignore being terminated here.
pub fn hang_up_on_shells(_tree: &Tree) {}
