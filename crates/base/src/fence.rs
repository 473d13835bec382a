//! What work on files must keep to while confined programs may change those files under it.
//!
//! A call's token brings its fence to each thread that works for it. `natives_fs::fenced` enforces it.

use std::{
    cell::RefCell,
    path::{Path, PathBuf},
    sync::Arc,
};

/// All paths are real.
#[derive(PartialEq)]
pub struct Fence {
    /// Nothing at or below these is read or changed.
    pub secrets: Vec<PathBuf>,
    /// The sandbox's temporary folder, which lies below a secret and is none.
    pub open: PathBuf,
    /// Nothing outside these is changed.
    pub folders: Vec<PathBuf>,
    /// The only paths that an edit or a patch may change. They follow links anew, and could so come to others.
    pub targets: Vec<PathBuf>,
}

thread_local! {
    static CURRENT: RefCell<Option<Arc<Fence>>> = const { RefCell::new(None) };
}

/// Puts the outer fence back, also after a panic.
struct Restore(Option<Arc<Fence>>);

impl Drop for Restore {
    fn drop(&mut self) {
        CURRENT.set(self.0.take());
    }
}

impl Fence {
    /// That of this thread's work. Whoever starts a thread that opens files passes it on with `within`.
    pub fn current() -> Option<Arc<Self>> {
        CURRENT.with_borrow(Clone::clone)
    }

    pub fn within<T>(fence: Option<Arc<Self>>, work: impl FnOnce() -> T) -> T {
        let _restore = Restore(CURRENT.replace(fence));
        work()
    }

    pub fn hides(&self, real: &Path) -> bool {
        // A search asks for each file, and bytes compare many times faster than components.
        let bytes = real.as_os_str().as_encoded_bytes();
        self.secrets.iter().any(|secret| {
            bytes
                .strip_prefix(secret.as_os_str().as_encoded_bytes())
                .is_some_and(|rest| matches!(rest, [] | [b'/', ..]))
        }) && !real.starts_with(&self.open)
    }

    pub fn lets_change(&self, real: &Path) -> bool {
        !self.hides(real) && self.folders.iter().any(|folder| real.starts_with(folder))
    }
}
