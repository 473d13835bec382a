//! Reads one command's output.

use std::{borrow::Cow, convert::Infallible, io, time::Duration};

use tokio::sync::{Semaphore, SemaphorePermit};

use super::{driver::without_own_traps, scratch::Scratch, sys::PipeReader, transcript::Transcript};
use crate::output::TimeSlice;

/// What a pipe holds at first. A read takes all that is there, and so never splits a short write.
const PIPE_BYTES: usize = 64 << 10;
const BUSY_PIPE_BYTES: usize = 256 << 10;
/// The most that Linux allows by default. A writer that outruns us then takes turns with us less often.
const FLOODED_PIPE_BYTES: usize = 1 << 20;

/// Once a user's pipes hold 64 MiB, Linux gives all of that user's programs tiny ones.
static FLOODED_PIPES: Semaphore = Semaphore::const_new(4);

struct Stream {
    reader: PipeReader,
    buffer: Vec<u8>,
    /// How much of `buffer` the transcript has had.
    passed: usize,
    has_ended: bool,
    flooded: Option<SemaphorePermit<'static>>,
}

impl Stream {
    fn remove_own_traps(&mut self) {
        if let Cow::Owned(rest) = without_own_traps(&self.buffer) {
            self.buffer.clear();
            self.buffer.extend(rest);
        }
    }

    /// Widens the pipe, and the buffer with it, if the last read shows the need.
    fn widen(&mut self, is_job: bool) {
        let read = self.buffer.len();
        // A job keeps several copies of each piece, so larger ones would cost it much memory.
        if !is_job && read >= BUSY_PIPE_BYTES && self.flooded.is_none() {
            self.flooded = FLOODED_PIPES.try_acquire().ok();
        }
        let bytes = if self.flooded.is_some() { FLOODED_PIPE_BYTES } else { BUSY_PIPE_BYTES };
        if read >= PIPE_BYTES / 2 && self.buffer.capacity() < bytes {
            self.reader.widen(bytes);
            self.buffer.reserve_exact(bytes - read);
        }
    }

    /// Empties the buffer. Safe to drop in `select!`.
    async fn pass_on(&mut self, index: usize, transcript: &mut Transcript, slice: &mut TimeSlice) {
        for piece in self.buffer[self.passed..].chunks(transcript.max_piece_bytes()) {
            transcript.write(index, piece);
            self.passed += piece.len();
            slice.yield_if_over().await;
        }
        self.buffer.clear();
        self.passed = 0;
    }
}

/// A run's own pipes, so that what it leaves in the background cannot write into a later run.
pub struct OutputPipes {
    streams: Vec<Stream>,
    pub transcript: Transcript,
}

impl OutputPipes {
    pub fn open(scratch: &Scratch, transcript: Transcript) -> io::Result<Self> {
        let open = |name: &&str| {
            let reader = PipeReader::open(scratch, name, false)?;
            Ok(Stream { reader, buffer: Vec::with_capacity(PIPE_BYTES), passed: 0, has_ended: false, flooded: None })
        };
        let names = &["stdout", "stderr"][..=usize::from(transcript.splits_stderr())];
        Ok(Self { streams: names.iter().map(open).collect::<io::Result<_>>()?, transcript })
    }

    pub fn path(&self, stream: usize) -> Option<&str> {
        self.streams.get(stream).map(|stream| stream.reader.path())
    }

    /// Copies output to the transcript until `work` is done.
    pub async fn pump_during<T>(&mut self, work: impl Future<Output = T>) -> T {
        tokio::select! {
            biased;
            value = work => value,
            never = self.pump() => match never {},
        }
    }

    async fn pump(&mut self) -> Infallible {
        async fn read(stream: Option<&mut Stream>) {
            match stream.filter(|stream| !stream.has_ended) {
                Some(stream) => stream.has_ended = !matches!(stream.reader.read(&mut stream.buffer).await, Ok(1..)),
                None => std::future::pending().await,
            }
        }
        let mut slice = TimeSlice::begin();
        self.pass_on(&mut slice).await;
        loop {
            self.transcript.ready().await;
            let mut streams = self.streams.iter_mut();
            let (stdout, stderr) = (streams.next(), streams.next());
            let index = tokio::select! { () = read(stdout) => 0, () = read(stderr) => 1 };
            let stream = &mut self.streams[index];
            stream.remove_own_traps();
            // A stop has to take in all that the pipe holds, so one that is slow to take in stays narrow.
            if self.transcript.max_piece_bytes() >= FLOODED_PIPE_BYTES {
                stream.widen(self.transcript.is_job());
            }
            self.pass_on(&mut slice).await;
        }
    }

    /// Gives the transcript what has been read. Safe to drop in `select!`.
    async fn pass_on(&mut self, slice: &mut TimeSlice) {
        for (index, stream) in self.streams.iter_mut().enumerate() {
            stream.pass_on(index, &mut self.transcript, slice).await;
        }
    }

    /// Takes what was written up to now. Later output is read and dropped, so that its writer neither blocks nor dies.
    pub async fn close(&mut self) {
        let mut slice = TimeSlice::begin();
        self.pass_on(&mut slice).await;
        for (index, mut stream) in self.streams.drain(..).enumerate() {
            let has_writers = stream.reader.read_rest(&mut stream.buffer).await;
            stream.remove_own_traps();
            stream.pass_on(index, &mut self.transcript, &mut slice).await;
            if has_writers {
                stream.reader.unlink();
                tokio::spawn(discard(stream.reader, stream.buffer));
            }
        }
    }
}

async fn discard(mut reader: PipeReader, mut buffer: Vec<u8>) {
    let mut slice = TimeSlice::begin();
    loop {
        slice.yield_if_over().await;
        buffer.clear();
        // macOS reports no event when a FIFO's last writer goes.
        let has_writers = match tokio::time::timeout(Duration::from_secs(5), reader.read(&mut buffer)).await {
            Ok(read) => matches!(read, Ok(1..)),
            Err(_) => reader.read_rest(&mut buffer).await,
        };
        if !has_writers {
            return;
        }
    }
}
