//! Everything that one run does with its output.

use std::{
    io::{self, Write},
    path::PathBuf,
    sync::{Arc, LazyLock},
};

use parking_lot::Mutex;
use regex_automata::meta::Regex;
use tempfile::NamedTempFile;

use crate::{
    bridge::Sender,
    error::{Error, Result},
    output::{Capture, Captured, Decoder},
};

#[derive(Clone, Copy)]
pub struct OutputOptions {
    pub max_bytes: usize,
    pub plain: bool,
    pub spill: bool,
    pub split_stderr: bool,
}

/// Who follows the output as it comes.
pub enum Follower {
    None,
    Callback(Sender),
    /// A job's unread output.
    Buffer(Arc<Mutex<Capture>>),
}

#[derive(Default, Clone)]
pub struct Output {
    pub stdout: Captured,
    pub stderr: Option<Captured>,
    pub file: Option<Result<PathBuf>>,
}

pub struct Transcript {
    /// Standard output, and standard error if it is split off.
    streams: Vec<(Decoder, Capture)>,
    follower: Follower,
    spill: Option<io::Result<NamedTempFile>>,
    /// The run is being stopped, so bash's notices about killed programs are our doing.
    pub stopping: bool,
}

impl Transcript {
    pub fn new(options: OutputOptions, follower: Follower) -> Result<Self> {
        let stream = |_| (Decoder::default(), Capture::new(options.max_bytes, options.plain));
        let spill = options.spill.then(|| tempfile::Builder::new().prefix("agent-natives-").suffix(".log").tempfile());
        let spill = spill.transpose().map_err(|cause| Error::io("create the output file", cause))?.map(Ok);
        Ok(Self {
            streams: (0..=usize::from(options.split_stderr)).map(stream).collect(),
            follower,
            spill,
            stopping: false,
        })
    }

    pub fn splits_stderr(&self) -> bool {
        self.streams.len() > 1
    }

    /// Resolves once the follower can take more.
    pub async fn ready(&self) {
        if let Follower::Callback(sender) = &self.follower {
            sender.ready().await;
        }
    }

    pub fn write(&mut self, stream: usize, bytes: &[u8]) {
        static NOTICE: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new(r"(Terminated( +[^\n]*)?|[^\n :]*: line [0-9]+: +[0-9]+ (Killed|Terminated)[^\n]*)\n$")
                .expect("valid")
        });
        let notice = if self.stopping { NOTICE.find(bytes) } else { None };
        let bytes = &bytes[..notice.map_or(bytes.len(), |notice| notice.start())];
        // `NamedTempFile` would wrap the error and lose its errno.
        if let Some(Ok(file)) = &mut self.spill
            && let Err(cause) = file.as_file_mut().write_all(bytes)
        {
            self.spill = Some(Err(cause));
        }
        let (decoder, capture) = &mut self.streams[stream];
        pass_on(decoder.decode(bytes), capture, &self.follower);
    }

    pub fn finish(self) -> Output {
        let mut streams = self.streams.into_iter().map(|(mut decoder, mut capture)| {
            pass_on(&decoder.finish(), &mut capture, &self.follower);
            capture.finish()
        });
        let file = self.spill.map(|file| {
            file.and_then(|file| Ok(file.keep()?.1)).map_err(|cause| Error::io("write the output file", cause))
        });
        Output { stdout: streams.next().unwrap_or_default(), stderr: streams.next(), file }
    }
}

fn pass_on(text: &str, capture: &mut Capture, follower: &Follower) {
    capture.push(text);
    match follower {
        Follower::None => {}
        Follower::Callback(sender) => sender.push(text),
        Follower::Buffer(unread) => unread.lock().push(text),
    }
}
