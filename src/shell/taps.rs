//! Reads one command's output.

use std::{io, path::Path, time::Duration};

use super::{
    sys::{self, Inlet},
    transcript::Transcript,
};

const FIRST_READ_BYTES: usize = 4 << 10;
const BUSY_READ_BYTES: usize = 96 << 10;

struct Tap {
    inlet: Inlet,
    path: String,
    buffer: Vec<u8>,
    ended: bool,
}

/// A run's own channels, so that what it leaves in the background cannot write into a later run.
pub struct Taps<'a> {
    taps: Vec<Tap>,
    pub transcript: &'a mut Transcript,
}

impl<'a> Taps<'a> {
    pub fn open(scratch: &Path, transcript: &'a mut Transcript) -> io::Result<Self> {
        let open = |name: &&str| {
            let path = sys::channel_path(scratch, name);
            Ok(Tap {
                inlet: Inlet::open(&path, false)?,
                path,
                buffer: Vec::with_capacity(FIRST_READ_BYTES),
                ended: false,
            })
        };
        let names = &["stdout", "stderr"][..=usize::from(transcript.splits_stderr())];
        Ok(Self { taps: names.iter().map(open).collect::<io::Result<_>>()?, transcript })
    }

    pub fn path(&self, stream: usize) -> Option<&str> {
        self.taps.get(stream).map(|tap| &*tap.path)
    }

    /// Copies output for as long as it is polled. Safe to drop in `select!`.
    pub async fn pump(&mut self) -> std::convert::Infallible {
        async fn read(tap: Option<&mut Tap>) {
            match tap.filter(|tap| !tap.ended) {
                Some(tap) => tap.ended = !matches!(tap.inlet.read(&mut tap.buffer).await, Ok(1..)),
                None => std::future::pending().await,
            }
        }
        // A command that ends at once is then read in one go, with no thread woken in between.
        tokio::time::sleep(Duration::from_millis(1)).await;
        loop {
            self.transcript.ready().await;
            let mut taps = self.taps.iter_mut();
            let (stdout, stderr) = (taps.next(), taps.next());
            let stream = tokio::select! { () = read(stdout) => 0, () = read(stderr) => 1 };
            let Tap { inlet, buffer, .. } = &mut self.taps[stream];
            self.transcript.write(stream, buffer);
            if buffer.len() == FIRST_READ_BYTES && buffer.capacity() < BUSY_READ_BYTES {
                inlet.widen();
                *buffer = Vec::with_capacity(BUSY_READ_BYTES);
            }
            buffer.clear();
        }
    }

    /// Takes what was written up to now. Later output is read and dropped, so that its writer neither blocks nor dies.
    pub fn finish(self) {
        for (stream, Tap { mut inlet, mut buffer, .. }) in self.taps.into_iter().enumerate() {
            let has_writers = inlet.read_rest(&mut buffer);
            self.transcript.write(stream, &buffer);
            if has_writers {
                inlet.unlink();
                tokio::spawn(async move {
                    buffer.clear();
                    while let Ok(1..) = inlet.read(&mut buffer).await {
                        buffer.clear();
                    }
                });
            }
        }
    }
}
