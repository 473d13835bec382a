//! Reads one command's output.

use std::{convert::Infallible, io, time::Duration};

use super::{driver::without_own_traps, scratch::Scratch, sys::PipeReader, transcript::Transcript};

/// What a pipe holds at first. A read takes all that is there, and so never splits a short write.
const PIPE_BYTES: usize = 64 << 10;
const BUSY_PIPE_BYTES: usize = 256 << 10;

struct Stream {
    reader: PipeReader,
    buffer: Vec<u8>,
    has_ended: bool,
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
            Ok(Stream { reader, buffer: Vec::with_capacity(PIPE_BYTES), has_ended: false })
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
        loop {
            self.transcript.ready().await;
            let mut streams = self.streams.iter_mut();
            let (stdout, stderr) = (streams.next(), streams.next());
            let index = tokio::select! { () = read(stdout) => 0, () = read(stderr) => 1 };
            let Stream { reader, buffer, .. } = &mut self.streams[index];
            self.transcript.write(index, &without_own_traps(buffer));
            if buffer.len() >= PIPE_BYTES / 2 && buffer.capacity() < BUSY_PIPE_BYTES {
                reader.widen(BUSY_PIPE_BYTES);
                *buffer = Vec::with_capacity(BUSY_PIPE_BYTES);
            }
            buffer.clear();
        }
    }

    /// Takes what was written up to now. Later output is read and dropped, so that its writer neither blocks nor dies.
    pub async fn close(&mut self) {
        for (index, Stream { mut reader, mut buffer, .. }) in self.streams.drain(..).enumerate() {
            let has_writers = reader.read_rest(&mut buffer).await;
            self.transcript.write(index, &without_own_traps(&buffer));
            if has_writers {
                reader.unlink();
                tokio::spawn(discard(reader, buffer));
            }
        }
    }
}

async fn discard(mut reader: PipeReader, mut buffer: Vec<u8>) {
    loop {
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
