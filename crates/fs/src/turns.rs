//! Makes the calls of this process that change one file take turns, whichever thread or link they come by.

use std::{collections::BTreeSet, path::PathBuf, time::Duration};

use natives_base::{CancelToken, Result};
use parking_lot::{Condvar, Mutex};

const HEARTBEAT: Duration = Duration::from_millis(5);
/// How often a call starts again because another program wrote the file while it worked.
const MAX_ATTEMPTS: usize = 5;

static IN_USE: Mutex<BTreeSet<PathBuf>> = Mutex::new(BTreeSet::new());
static RELEASED: Condvar = Condvar::new();

struct Turn<'a>(&'a [PathBuf]);

impl Drop for Turn<'_> {
    fn drop(&mut self) {
        let mut in_use = IN_USE.lock();
        for path in self.0 {
            in_use.remove(path);
        }
        RELEASED.notify_all();
    }
}

/// Runs `attempt` with all of `paths`, which are resolved, to itself.
pub fn in_turn<T>(paths: &[PathBuf], token: &CancelToken, mut attempt: impl FnMut() -> Result<T>) -> Result<T> {
    let mut in_use = IN_USE.lock();
    while paths.iter().any(|path| in_use.contains(path)) {
        token.heartbeat()?;
        RELEASED.wait_for(&mut in_use, HEARTBEAT);
    }
    in_use.extend(paths.iter().cloned());
    drop(in_use);
    let _turn = Turn(paths);
    for _ in 1..MAX_ATTEMPTS {
        match attempt() {
            Err(error) if error.code == "ERR_STALE" => {}
            outcome => return outcome,
        }
    }
    attempt()
}
