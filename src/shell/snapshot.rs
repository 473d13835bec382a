//! The file that a session sources when it starts.

use std::path::Path;

use super::driver::quote;
use crate::error::{Error, Result};

const LARGEST_SNAPSHOT_BYTES: u64 = 64 << 20;
const MESSAGES: &str = "snapshot-messages";

/// Bash takes a byte-order mark and carriage returns for parts of words, so a file with them is sourced from a clean copy.
pub fn source_command(snapshot: &Path, scratch: &Path) -> Result<String> {
    let failed = |cause| Error::io(format_args!("read snapshotPath {}", snapshot.display()), cause);
    let meta = snapshot.metadata().map_err(failed)?;
    if !meta.is_file() || meta.len() > LARGEST_SNAPSHOT_BYTES {
        return Err(Error::invalid(format!(
            "Invalid snapshotPath: {} is not a file of at most 64 MiB",
            snapshot.display()
        )));
    }
    let bytes = std::fs::read(snapshot).map_err(failed)?;
    let mut path = snapshot.to_owned();
    if encoding_rs::Encoding::for_bom(&bytes).is_some() || memchr::memmem::find(&bytes, b"\r\n").is_some() {
        path = scratch.join("snapshot");
        std::fs::write(&path, encoding_rs::UTF_8.decode(&bytes).0.replace("\r\n", "\n")).map_err(failed)?;
    }
    let [path, messages] = [path, scratch.join(MESSAGES)].map(|path| quote(&path.to_string_lossy()));
    Ok(format!(r"\builtin source {path} 2>{messages}"))
}

/// After a failed `source`. Its status alone means little, as it is that of the file's last command.
pub fn check_syntax(scratch: &Path) -> Result<()> {
    let messages = std::fs::read(scratch.join(MESSAGES)).unwrap_or_default();
    match String::from_utf8_lossy(&messages)
        .lines()
        .find(|line| line.contains("syntax error") || line.contains("unexpected EOF"))
    {
        Some(line) => Err(Error::new("ERR_SHELL_START", format!("Failed to source snapshotPath: {line}"))),
        None => Ok(()),
    }
}
