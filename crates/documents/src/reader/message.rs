//! What the host and its reader send each other: a request and then the file, and back a reply. Each is a frame.

use std::io::{self, Read, Write};

use serde::{Deserialize, Serialize};

use crate::{Bounds, Selection};

/// Tells a frame from what a wrapper round the host's program may print.
const MAGIC: [u8; 4] = *b"doc1";

/// The reader's exit codes, which Node and Bun do not use.
pub const OUT_OF_MEMORY: i32 = 101;
pub const OUT_OF_TIME: i32 = 102;

#[derive(Serialize, Deserialize)]
pub struct Request {
    pub password: Option<String>,
    pub job: Job,
}

#[derive(Serialize, Deserialize)]
pub enum Job {
    Read(Selection),
    Render { page: usize, bounds: Bounds },
}

/// An error is its code and its message.
pub type Reply<T> = Result<T, (String, String)>;

pub fn encode(value: &impl Serialize) -> Vec<u8> {
    postcard::to_stdvec(value).expect("every message has a known length")
}

/// Fails with `UnexpectedEof` if `content` is shorter than `bytes`.
pub fn write_frame(pipe: &mut impl Write, content: impl Read, bytes: u64) -> io::Result<()> {
    pipe.write_all([MAGIC, (bytes as u32).to_le_bytes()].as_flattened())?;
    if io::copy(&mut content.take(bytes), pipe)? < bytes {
        return Err(io::ErrorKind::UnexpectedEof.into());
    }
    pipe.flush()
}

pub fn read_frame(pipe: &mut impl Read) -> io::Result<Vec<u8>> {
    let mut head = [[0; 4]; 2];
    pipe.read_exact(head.as_flattened_mut())?;
    if head[0] != MAGIC {
        return Err(io::ErrorKind::InvalidData.into());
    }
    let mut content = vec![0; u32::from_le_bytes(head[1]) as usize];
    pipe.read_exact(&mut content)?;
    Ok(content)
}
