//! The file that a session sources when it starts.

use std::{
    io::Read,
    path::{Path, PathBuf},
    sync::Arc,
};

use natives_base::{Error, Result, task::off_worker};
use natives_sandbox::Sandbox;

use super::{
    driver,
    quoting::Assignments,
    scratch::{Scratch, ScratchFile},
};

const MAX_SNAPSHOT_BYTES: u64 = 64 << 20;
const MAX_MESSAGES_BYTES: u64 = 1 << 20;

pub struct SourcedFile {
    pub script: String,
    /// The file that gets its errors.
    messages: ScratchFile,
}

impl SourcedFile {
    pub async fn open(snapshot: PathBuf, scratch: &Scratch, sandbox: Option<Arc<Sandbox>>) -> Result<Self> {
        let create = |name| scratch.file(name).map_err(|cause| Error::io("prepare snapshotPath", cause));
        let (mut copy, messages) = (create("snapshot")?, create("messages")?);
        off_worker(move || {
            let is_copied = copy_if_unclean(&snapshot, &mut copy, sandbox.as_deref())?;
            let path = if is_copied { Path::new(&copy.path) } else { &snapshot };
            let assignments = Assignments::default()
                .set("snapshot", path.as_os_str().as_encoded_bytes())
                .set("messages", &messages.path);
            Ok(Self { script: assignments.followed_by(&driver::SOURCE_SNAPSHOT), messages })
        })
        .await?
    }

    /// After a failed `source`. Its status alone means little, as it is that of the file's last command.
    pub fn check_syntax(mut self) -> Result<()> {
        let messages = self.messages.read(MAX_MESSAGES_BYTES).unwrap_or_default();
        let messages = String::from_utf8_lossy(&messages);
        match messages.lines().find(|line| line.contains("syntax error") || line.contains("unexpected EOF")) {
            Some(line) => Err(Error::new("ERR_SHELL_START", format!("Failed to source snapshotPath: {line}"))),
            None => Ok(()),
        }
    }
}

/// Bash takes a byte-order mark and carriage returns for parts of words, so a file with them is sourced from a copy.
fn copy_if_unclean(snapshot: &Path, copy: &mut ScratchFile, sandbox: Option<&Sandbox>) -> Result<bool> {
    let failed = |cause| Error::io(format_args!("read snapshotPath {}", snapshot.display()), cause);
    let meta = snapshot.metadata().map_err(failed)?;
    if !meta.is_file() || meta.len() > MAX_SNAPSHOT_BYTES {
        let path = snapshot.display();
        return Err(Error::invalid(format!("Invalid snapshotPath: {path} is not a file of at most 64 MiB")));
    }
    // A command may have made it a link to a secret, which the copy would give away.
    let file = sandbox.map_or_else(|| std::fs::File::open(snapshot), |sandbox| sandbox.open_readable(snapshot));
    let mut bytes = Vec::new();
    file.and_then(|file| file.take(MAX_SNAPSHOT_BYTES).read_to_end(&mut bytes)).map_err(failed)?;
    let is_unclean =
        encoding_rs::Encoding::for_bom(&bytes).is_some() || memchr::memmem::find(&bytes, b"\r\n").is_some();
    if is_unclean {
        copy.overwrite(encoding_rs::UTF_8.decode(&bytes).0.replace("\r\n", "\n").as_bytes()).map_err(failed)?;
    }
    Ok(is_unclean)
}
