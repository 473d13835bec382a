//! The time and the memory that one parse may take.

use std::time::{Duration, Instant};

use natives_base::{CancelToken, Error, Result};
use parking_lot::{Mutex, MutexGuard};

use super::grammar;

pub const MAX_BYTES: usize = 512 << 20;
/// Only one parse at a time takes more, so that a search on many threads needs little more memory than one does.
const MAX_PARALLEL_BYTES: usize = 48 << 20;
/// Some text makes a grammar's time grow with the square of its length. Code takes under a twentieth of this.
const FREE_TIME: Duration = Duration::from_secs(5);
const TIME_PER_BYTE: Duration = Duration::from_micros(5);

static LARGE_PARSE: Mutex<()> = Mutex::new(());

pub fn no_room() -> Error {
    Error::limit("The code takes more memory to parse than the system has left")
}

pub struct Limits {
    token: CancelToken,
    deadline: Instant,
    turn: Option<MutexGuard<'static, ()>>,
}

impl Limits {
    pub fn new(text_bytes: usize, token: &CancelToken) -> Self {
        Self {
            token: token.clone(),
            deadline: Instant::now() + FREE_TIME + TIME_PER_BYTE * text_bytes as u32,
            turn: None,
        }
    }

    /// It may wait for its turn.
    pub fn check(&mut self, used_bytes: usize) -> Result<()> {
        self.token.heartbeat()?;
        if used_bytes > MAX_BYTES {
            return Err(Error::limit(format!("The code takes more than {} MiB of memory to parse", MAX_BYTES >> 20)));
        }
        if grammar::has_overflowed() {
            return Err(Error::limit("The code nests strings, here-documents or blocks too deeply to parse"));
        }
        let now = Instant::now();
        if now > self.deadline {
            return Err(Error::limit("The code takes too long to parse"));
        }
        if used_bytes > MAX_PARALLEL_BYTES && self.turn.is_none() {
            while self.turn.is_none() {
                self.token.heartbeat()?;
                self.turn = LARGE_PARSE.try_lock_for(Duration::from_millis(5));
            }
            self.deadline += now.elapsed();
        }
        Ok(())
    }
}
