//! Runs `read` and `render` in another process, which a stop kills and a bad file may end.
//!
//! That process is the host's own program, told to load this addon and to call [`serve`]. It takes one request at a time
//! on its stdin, and ends when that closes, so it cannot outlive the host.

mod message;
mod process;
mod serve;

use std::{path::PathBuf, sync::LazyLock};

use natives_base::{
    CancelToken, Error, Result,
    task::{Task, parallelism},
};
use serde::de::DeserializeOwned;
use tokio::sync::Semaphore;

pub use self::serve::serve;
use self::{
    message::{Job, Request},
    process::Process,
};
use crate::{Bounds, PageImage, Selection, Text, document::too_large};

const MAX_FILE_BYTES: usize = 512 << 20;

/// Each process may take a gigabyte.
static TURNS: LazyLock<Semaphore> = LazyLock::new(|| Semaphore::new(parallelism().clamp(2, 4)));

pub enum Source {
    Path(PathBuf),
    Bytes(Vec<u8>),
}

impl Source {
    /// Work on another thread needs its own copy, as JavaScript may change or detach the buffer meanwhile.
    pub fn copy_of(bytes: &[u8]) -> Result<Self> {
        check_size(bytes.len() as u64)?;
        Ok(Self::Bytes(bytes.to_vec()))
    }
}

fn check_size(bytes: u64) -> Result<()> {
    match bytes > MAX_FILE_BYTES as u64 {
        true => Err(too_large(format_args!("it is over {} MiB", MAX_FILE_BYTES >> 20))),
        false => Ok(()),
    }
}

/// How to start a process that calls [`serve`].
pub struct Reader {
    pub program: PathBuf,
    pub arguments: Vec<String>,
}

impl Reader {
    pub async fn read(
        self,
        source: Source,
        password: Option<String>,
        selection: Selection,
        token: CancelToken,
    ) -> Result<Text> {
        self.ask(source, Request { password, job: Job::Read(selection) }, token).await
    }

    /// `page` counts from 1.
    pub async fn render(
        self,
        source: Source,
        password: Option<String>,
        page: usize,
        bounds: Bounds,
        token: CancelToken,
    ) -> Result<PageImage> {
        self.ask(source, Request { password, job: Job::Render { page, bounds } }, token).await
    }

    async fn ask<T: DeserializeOwned + Send + 'static>(
        self,
        source: Source,
        request: Request,
        token: CancelToken,
    ) -> Result<T> {
        let _turn = token.race(TURNS.acquire()).await?;
        // The file is opened here, inside the call's fence.
        let begin = Task::new("document.open", token.clone(), move |_| {
            let (file, bytes): (Box<dyn std::io::Read + Send>, u64) = match source {
                Source::Bytes(bytes) => {
                    let length = bytes.len() as u64;
                    (Box::new(std::io::Cursor::new(bytes)), length)
                }
                Source::Path(path) => {
                    let file = natives_fs::open_regular(&path)?;
                    let length = file.metadata().map_err(natives_fs::failed("read", &path))?.len();
                    (Box::new(file), length)
                }
            };
            check_size(bytes)?;
            Ok((Process::idle_or_new(&self)?, file, bytes))
        });
        let (mut process, file, bytes) = begin.run_on_tokio().await?;

        let killer = process.killer();
        let exchange = Task::new("document.work", token.clone(), move |token| {
            let reply = process.exchange(&request, file, bytes);
            token.heartbeat()?;
            Ok((reply?, process))
        });
        let mut exchange = std::pin::pin!(exchange.run_on_tokio());
        let (reply, process): (std::result::Result<T, (String, String)>, _) = match token.race(&mut exchange).await {
            Ok(outcome) => outcome?,
            Err(stopped) => {
                killer.kill();
                return exchange.await.and(Err(stopped));
            }
        };
        process.keep_for_a_while();
        reply.map_err(|(code, message)| Error::new(code, message))
    }
}
