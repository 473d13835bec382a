//! A counter that a host shares with one worker process: how many of the tasks it was sent may still begin.
//!
//! The worker takes a ticket before each, and the host can withdraw the rest at any moment, even from a worker that is
//! stuck in a loop. So a task that was sent ahead neither waits behind a long one nor runs twice.

use std::{
    fs::{self, File},
    io,
    path::Path,
    sync::atomic::{AtomicU32, Ordering::SeqCst},
};

use memmap2::{MmapOptions, MmapRaw};
use tempfile::TempPath;

pub struct Tickets {
    map: MmapRaw,
    /// Removes the file if the worker never did.
    path: Option<TempPath>,
}

impl Tickets {
    pub fn create() -> io::Result<Self> {
        let mut file = tempfile::Builder::new().prefix("agent-natives-pool-").tempfile()?;
        // Written rather than sized, so that a full disk is an error here and not a fault on first use.
        io::Write::write_all(&mut file, &0u32.to_ne_bytes())?;
        Ok(Self { map: map(file.as_file())?, path: Some(file.into_temp_path()) })
    }

    pub fn open(path: &Path) -> io::Result<Self> {
        let map = map(&File::options().read(true).write(true).open(path)?)?;
        // Windows keeps a mapped file; there the host removes it.
        let _ = fs::remove_file(path);
        Ok(Self { map, path: None })
    }

    pub fn path(&self) -> Option<&Path> {
        self.path.as_deref()
    }

    /// Sets the count, and returns what it was.
    pub fn replace(&self, count: u32) -> u32 {
        self.counter().swap(count, SeqCst)
    }

    pub fn take(&self) -> bool {
        self.counter().fetch_update(SeqCst, SeqCst, |count| count.checked_sub(1)).is_ok()
    }

    fn counter(&self) -> &AtomicU32 {
        // SAFETY: the mapping is page-aligned, four bytes long and lives as long as `self`; all access is atomic.
        unsafe { AtomicU32::from_ptr(self.map.as_mut_ptr().cast()) }
    }
}

fn map(file: &File) -> io::Result<MmapRaw> {
    MmapOptions::new().len(size_of::<AtomicU32>()).map_raw(file)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_ticket_is_either_taken_or_withdrawn() {
        let host = Tickets::create().unwrap();
        let worker = Tickets::open(host.path().unwrap()).unwrap();
        for _ in 0..200 {
            host.replace(2000);
            std::thread::scope(|scope| {
                let taken = scope.spawn(|| (0..).take_while(|_| worker.take()).count());
                assert_eq!(host.replace(0) as usize + taken.join().unwrap(), 2000);
            });
        }
    }
}
