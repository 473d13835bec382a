//! A reader's process, as the host sees it.

use std::{
    io::{self, ErrorKind, Read},
    process::{Child, ChildStdin, ChildStdout, Command, ExitStatus, Stdio},
    sync::Arc,
    time::{Duration, Instant},
};

use natives_base::{Error, Result, task::off_worker};
use parking_lot::Mutex;
use serde::de::DeserializeOwned;

use super::{
    Reader,
    message::{OUT_OF_MEMORY, OUT_OF_TIME, Reply, Request, encode, read_frame, write_frame},
};
use crate::document::{invalid, too_large};

/// A start takes longer than most documents do, and calls come in runs.
const IDLE_TIME: Duration = Duration::from_secs(1);

static IDLE: Mutex<Vec<(Instant, Process)>> = Mutex::new(Vec::new());

/// It is killed and reaped when dropped.
pub struct Process {
    child: Killer,
    stdin: ChildStdin,
    stdout: ChildStdout,
}

#[derive(Clone)]
pub struct Killer(Arc<Mutex<Child>>);

impl Killer {
    pub fn kill(&self) {
        let _ = self.0.lock().kill();
    }
}

impl Process {
    pub fn idle_or_new(reader: &Reader) -> Result<Self> {
        while let Some((_, process)) = IDLE.lock().pop() {
            if matches!(process.child.0.lock().try_wait(), Ok(None)) {
                return Ok(process);
            }
        }
        let mut child = command(reader).spawn().map_err(|cause| Error::io("start the reader of documents", cause))?;
        let (stdin, stdout) = child.stdin.take().zip(child.stdout.take()).expect("both are pipes");
        Ok(Self { child: Killer(Arc::new(Mutex::new(child))), stdin, stdout })
    }

    pub fn killer(&self) -> Killer {
        self.child.clone()
    }

    /// After an `Err`, the process is of no more use.
    pub fn exchange<T: DeserializeOwned>(
        &mut self,
        request: &Request,
        file: impl Read,
        bytes: u64,
    ) -> Result<Reply<T>> {
        let request = encode(request);
        let sent = write_frame(&mut self.stdin, &request[..], request.len() as u64)
            .and_then(|()| write_frame(&mut self.stdin, file, bytes));
        match sent.as_ref().map_err(io::Error::kind) {
            Ok(()) | Err(ErrorKind::BrokenPipe) => {}
            Err(ErrorKind::UnexpectedEof) => return Err(invalid("it changed while it was being read. Try again")),
            Err(kind) => return Err(Error::io("read the document", kind)),
        }
        match read_frame(&mut self.stdout) {
            Ok(reply) => {
                postcard::from_bytes(&reply).map_err(|_| unavailable("it is of another version. Restart the host"))
            }
            Err(cause) if cause.kind() == ErrorKind::InvalidData => Err(unavailable("it printed something else")),
            Err(_) => Err(self.end().map_or_else(|cause| Error::io("wait for the reader", cause), cause_of_death)),
        }
    }

    /// Must run on Tokio.
    pub fn keep_for_a_while(self) {
        IDLE.lock().push((Instant::now(), self));
        tokio::spawn(async {
            tokio::time::sleep(IDLE_TIME).await;
            let expired: Vec<_> = IDLE.lock().extract_if(.., |(since, _)| since.elapsed() >= IDLE_TIME).collect();
            off_worker(|| drop(expired)).await
        });
    }

    /// One that has already begun to exit keeps its own status.
    fn end(&self) -> io::Result<ExitStatus> {
        self.child.kill();
        self.child.0.lock().wait()
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        let _ = self.end();
    }
}

fn command(reader: &Reader) -> Command {
    let mut command = Command::new(&reader.program);
    command.args(&reader.arguments).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null());
    // These would load the host's own modules or open its debugger, and so would a `bunfig.toml` in the working folder.
    for (name, _) in std::env::vars_os() {
        if ["NODE_", "BUN_"].iter().any(|prefix| name.as_encoded_bytes().starts_with(prefix.as_bytes())) {
            command.env_remove(name);
        }
    }
    command.env("ELECTRON_RUN_AS_NODE", "1").env("BUN_BE_BUN", "1");
    if let Some(folder) = reader.program.parent() {
        command.current_dir(folder);
    }
    // Ctrl-C is for the host to act on.
    #[cfg(unix)]
    std::os::unix::process::CommandExt::process_group(&mut command, 0);
    #[cfg(windows)]
    {
        const CREATE_NO_WINDOW: u32 = 0x0800_0000;
        std::os::windows::process::CommandExt::creation_flags(&mut command, CREATE_NO_WINDOW);
    }
    command
}

fn unavailable(why: impl std::fmt::Display) -> Error {
    Error::new("ERR_READER_UNAVAILABLE", format!("Failed to run the reader of documents: {why}"))
}

fn cause_of_death(status: ExitStatus) -> Error {
    match status.code() {
        Some(OUT_OF_MEMORY) => too_large("it needs too much memory. It may be damaged; if not, read fewer pages"),
        Some(OUT_OF_TIME) => too_large("it takes too long for its size. It may be damaged; if not, read fewer pages"),
        _ if has_overflowed_stack(status) => too_large("it is nested too deeply"),
        _ => unavailable(format_args!("it ended with {status}")),
    }
}

/// The libraries are safe Rust, in which nothing else is a bad access.
#[cfg(unix)]
fn has_overflowed_stack(status: ExitStatus) -> bool {
    use rustix::process::Signal;
    let signal = std::os::unix::process::ExitStatusExt::signal(&status);
    [Signal::SEGV, Signal::BUS, Signal::ILL].iter().any(|fault| signal == Some(fault.as_raw()))
}

#[cfg(windows)]
fn has_overflowed_stack(status: ExitStatus) -> bool {
    const STATUS_STACK_OVERFLOW: u32 = 0xc000_00fd;
    status.code() == Some(STATUS_STACK_OVERFLOW as i32)
}
