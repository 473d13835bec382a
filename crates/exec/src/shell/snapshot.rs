//! The file that a session sources when it starts.

use std::path::{Path, PathBuf};

use natives_base::{Error, Result, task::off_worker};

use super::{
    driver,
    quoting::Assignments,
    scratch::{Scratch, ScratchFile},
};

const MAX_SNAPSHOT_BYTES: u64 = 64 << 20;

pub struct SourcedFile {
    pub script: String,
    /// The file that gets its errors.
    messages: String,
}

impl SourcedFile {
    pub async fn open(snapshot: PathBuf, scratch: &Scratch) -> Result<Self> {
        let create = |name| scratch.file(name).map_err(|cause| Error::io("prepare snapshotPath", cause));
        let (mut copy, messages) = (create("snapshot")?, create("messages")?.path);
        off_worker(move || {
            let is_copied = copy_if_unclean(&snapshot, &mut copy)?;
            let path = if is_copied { Path::new(&copy.path) } else { &snapshot };
            let assignments =
                Assignments::default().set("snapshot", path.as_os_str().as_encoded_bytes()).set("messages", &messages);
            Ok(Self { script: assignments.followed_by(&driver::SOURCE_SNAPSHOT), messages })
        })
        .await?
    }

    /// After a failed `source`. Its status alone means little, as it is that of the file's last command.
    pub fn check_syntax(&self) -> Result<()> {
        let messages = std::fs::read(&self.messages).unwrap_or_default();
        let messages = String::from_utf8_lossy(&messages);
        match messages.lines().find(|line| line.contains("syntax error") || line.contains("unexpected EOF")) {
            Some(line) => Err(Error::new("ERR_SHELL_START", format!("Failed to source snapshotPath: {line}"))),
            None => Ok(()),
        }
    }
}

/// Bash takes a byte-order mark and carriage returns for parts of words, so a file with them is sourced from a copy.
fn copy_if_unclean(snapshot: &Path, copy: &mut ScratchFile) -> Result<bool> {
    let failed = |cause| Error::io(format_args!("read snapshotPath {}", snapshot.display()), cause);
    let meta = snapshot.metadata().map_err(failed)?;
    if !meta.is_file() || meta.len() > MAX_SNAPSHOT_BYTES {
        let path = snapshot.display();
        return Err(Error::invalid(format!("Invalid snapshotPath: {path} is not a file of at most 64 MiB")));
    }
    let bytes = std::fs::read(snapshot).map_err(failed)?;
    let is_unclean =
        encoding_rs::Encoding::for_bom(&bytes).is_some() || memchr::memmem::find(&bytes, b"\r\n").is_some();
    if is_unclean {
        copy.overwrite(encoding_rs::UTF_8.decode(&bytes).0.replace("\r\n", "\n").as_bytes()).map_err(failed)?;
    }
    Ok(is_unclean)
}
