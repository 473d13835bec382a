//! Where a walk gets its listings. A source makes none of the walk's decisions, so every source gives the same result.

use std::{any::Any, io, sync::Arc};

use natives_base::CancelToken;

use super::{Dir, Folder, Listing, RuleCache, Verdict, rules};

/// What a source keeps about a folder. The walk only carries it.
///
/// The source is chosen at run time, so an associated type would compile the whole walker once more for each visitor.
pub type FolderState = Arc<dyn Any + Send + Sync>;

/// How the walk has reached a folder.
#[derive(Clone, Copy)]
pub enum Origin<'a> {
    Path,
    /// As the entry at an index of a listed folder.
    Child(&'a Folder, usize),
}

pub struct Listed {
    pub listing: Arc<Listing>,
    /// If the source had to open it.
    pub dir: Option<Dir>,
    pub state: Option<FolderState>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum FileSystem {
    /// Every change to it passes through this kernel.
    Local,
    /// Its entries are made up at each read, as in `/proc`, and `stat` says nothing about them.
    Virtual,
    Other,
}

pub trait Source: Sync {
    /// `path` is absolute, and ends in `/`.
    fn list(
        &self,
        origin: Origin,
        path: &str,
        open: &dyn Fn() -> io::Result<Dir>,
        token: &CancelToken,
    ) -> io::Result<Listed>;

    /// The text of the ignore file `name`.
    fn read_rules(&self, folder: &Folder, name: &str) -> io::Result<Arc<Vec<u8>>>;

    /// What the folder's rules say of each entry, if that is worth working out for all of them.
    fn verdicts(&self, _folder: &Folder, _token: &CancelToken) -> Option<Arc<[Verdict]>> {
        None
    }

    fn rule_cache(&self) -> Option<&RuleCache> {
        None
    }
}

pub struct Disk;

impl Source for Disk {
    fn list(&self, _: Origin, _: &str, open: &dyn Fn() -> io::Result<Dir>, token: &CancelToken) -> io::Result<Listed> {
        let dir = open()?;
        Ok(Listed { listing: Listing::of(&dir, token)?.into(), dir: Some(dir), state: None })
    }

    fn read_rules(&self, folder: &Folder, name: &str) -> io::Result<Arc<Vec<u8>>> {
        rules::read_source(folder.dir()?.open_file(name)).map(Arc::new)
    }
}
