//! Everything that one run does with its output.

use std::{path::PathBuf, sync::Arc};

use encoding_rs::Encoding;
use natives_base::{Result, bridge::Sender};
use natives_sandbox::Confinement;

use super::{job_output::JobOutput, spill::Spill};
use crate::output::{Capture, CaptureOptions, Captured, Decoder};

/// `plain` takes about as long over this much as copying takes over a full pipe.
const MAX_PLAIN_PIECE_BYTES: usize = 2 << 10;

#[derive(Clone, Copy)]
pub struct OutputOptions {
    pub capture: CaptureOptions,
    pub encoding: &'static Encoding,
    pub spill: bool,
    pub split_stderr: bool,
}

/// Who follows the output as it comes.
#[derive(Default)]
pub struct Followers {
    pub callback: Option<Sender>,
    pub job: Option<Arc<JobOutput>>,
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
    followers: Followers,
    spill: Option<Spill>,
    is_plain: bool,
    confinement: Option<Arc<Confinement>>,
}

impl Transcript {
    pub fn new(options: OutputOptions, followers: Followers) -> Result<Self> {
        let stream = |_| (Decoder::new(options.encoding), Capture::new(options.capture));
        let streams = (0..=usize::from(options.split_stderr)).map(stream).collect();
        let spill = options.spill.then(Spill::create).transpose()?;
        Ok(Self { streams, followers, spill, is_plain: options.capture.plain, confinement: None })
    }

    /// A sandbox reads the output for what it has refused.
    pub fn showing_to(self, confinement: Option<Arc<Confinement>>) -> Self {
        Self { confinement, ..self }
    }

    pub fn splits_stderr(&self) -> bool {
        self.streams.len() > 1
    }

    /// How much one `write` can take without holding up other work.
    pub fn max_piece_bytes(&self) -> usize {
        if self.is_plain { MAX_PLAIN_PIECE_BYTES } else { usize::MAX }
    }

    pub fn is_job(&self) -> bool {
        self.followers.job.is_some()
    }

    /// Resolves once the followers and the spill can take more. Safe to drop in `select!`.
    pub async fn ready(&mut self) {
        let Followers { callback, job } = &self.followers;
        let callback_ready = async {
            if let Some(sender) = callback {
                sender.ready().await;
            }
        };
        match job {
            Some(job) => job.ready(callback_ready).await,
            None => callback_ready.await,
        }
        if let Some(spill) = &mut self.spill {
            spill.ready().await;
        }
    }

    pub fn write(&mut self, stream: usize, bytes: &[u8]) {
        if let Some(spill) = &mut self.spill {
            spill.write(bytes);
        }
        let (decoder, capture) = &mut self.streams[stream];
        let text = decoder.decode(bytes);
        self.confinement.iter().for_each(|confinement| confinement.note_output(text.as_bytes()));
        pass_on(text, capture, &self.followers);
    }

    /// Returns the output so far. What follows goes to `job`, and no longer to the callback.
    pub fn hand_over(&mut self, job: Arc<JobOutput>) -> Output {
        let so_far: Vec<Captured> = self.streams.iter_mut().map(|(_, capture)| capture.peek()).collect();
        so_far.iter().for_each(|stream| job.recall(&stream.text));
        self.followers = Followers { callback: None, job: Some(job) };
        let mut streams = so_far.into_iter();
        Output { stdout: streams.next().unwrap_or_default(), stderr: streams.next(), file: None }
    }

    pub async fn finish(self) -> Output {
        let file = match self.spill {
            Some(spill) => Some(spill.finish().await),
            None => None,
        };
        let mut streams = self.streams.into_iter().map(|(mut decoder, mut capture)| {
            pass_on(&decoder.finish(), &mut capture, &self.followers);
            capture.finish()
        });
        Output { stdout: streams.next().unwrap_or_default(), stderr: streams.next(), file }
    }
}

fn pass_on(text: &str, capture: &mut Capture, followers: &Followers) {
    capture.push(text);
    if let Some(sender) = &followers.callback {
        sender.push_text(text);
    }
    if let Some(job) = &followers.job {
        job.push(text);
    }
}
