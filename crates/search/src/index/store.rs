//! The folder of stored indexes: one file for each root.

use std::{
    fs,
    path::{Path, PathBuf},
    sync::Arc,
    time::{Duration, SystemTime},
};

use natives_base::{CancelToken, Error, Result};
use natives_fs::{Staged, private};

use super::{root::IndexRoot, stored};

const MAX_FOLDER_BYTES: u64 = 1 << 30;
const SUFFIX: &str = ".search-index";
const TEMPORARY_SUFFIX: &str = ".search-index-new";
/// No save takes this long, so its host was killed.
const ABANDONED_AFTER: Duration = Duration::from_secs(600);

pub struct IndexStore<'a> {
    folder: &'a Path,
    root: &'a Path,
    file: PathBuf,
}

impl<'a> IndexStore<'a> {
    pub fn open(folder: &'a Path, root: &'a Path) -> Result<Self> {
        let failed = |cause| Error::io(format_args!("create store {}", folder.display()), cause);
        private::make_folder(folder).map_err(failed)?;
        // The file holds the root's path too, so two that share a name only displace each other.
        let name = crc32fast::hash(root.as_os_str().as_encoded_bytes());
        Ok(Self { folder, root, file: folder.join(format!("{name:08x}{SUFFIX}")) })
    }

    /// The root, with what the store has of it unless that is in memory already.
    pub fn load(&self, token: &CancelToken) -> Result<Arc<IndexRoot>> {
        let known = Some(IndexRoot::covering(self.root)).filter(|root| root.path == self.root);
        if let Some(known) = known.as_ref().filter(|known| known.stored.lock().is_some()) {
            return Ok(known.clone());
        }
        let loaded = private::open_own(&self.file).and_then(|file| {
            let _ = file.set_modified(SystemTime::now());
            stored::read(&file, self.root, token)
        });
        token.heartbeat()?;
        Ok(match loaded {
            Some(root) => {
                *root.stored.lock() = Some((self.file.clone(), 0));
                let root = root.register();
                root.make_room(0);
                root
            }
            None => known.unwrap_or_else(|| IndexRoot::new(self.root.into()).register()),
        })
    }

    pub fn save(&self, root: &IndexRoot, has_read_files: bool, token: &CancelToken) -> Result<()> {
        let saved = Some((self.file.clone(), root.filters.additions()));
        if !has_read_files && *root.stored.lock() == saved && self.file.exists() {
            return Ok(());
        }
        // It is not synced: after a crash, the checksums tell.
        let write = || {
            let (mut staged, mut file) = Staged::empty(self.folder, TEMPORARY_SUFFIX)?;
            stored::write(root, &mut file, token)?;
            staged.replace(&self.file)
        };
        let written = write();
        token.heartbeat()?;
        written.map_err(|cause| Error::io(format_args!("save the index in store {}", self.folder.display()), cause))?;
        *root.stored.lock() = saved;
        self.prune();
        Ok(())
    }

    /// Removes the least recently used indexes beyond the folder's limit, and no file that is not ours.
    fn prune(&self) {
        let mut indexes = Vec::new();
        for entry in fs::read_dir(self.folder).into_iter().flatten().flatten() {
            let Ok((bytes, Ok(time))) = entry.metadata().map(|meta| (meta.len(), meta.modified())) else { continue };
            let (name, path) = (entry.file_name(), entry.path());
            if name.as_encoded_bytes().ends_with(SUFFIX.as_bytes()) {
                indexes.push((path == self.file, time, bytes, path));
            } else if name.as_encoded_bytes().ends_with(TEMPORARY_SUFFIX.as_bytes())
                && time.elapsed().is_ok_and(|age| age > ABANDONED_AFTER)
            {
                let _ = fs::remove_file(path);
            }
        }
        indexes.sort();
        let mut kept_bytes = 0;
        for (is_new, _, bytes, path) in indexes.into_iter().rev() {
            kept_bytes += bytes;
            if kept_bytes > MAX_FOLDER_BYTES && !is_new {
                let _ = fs::remove_file(path);
            }
        }
    }
}
