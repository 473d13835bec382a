//! Writes the changes to files as a patch.

use natives_base::{CancelToken, Error, Result, check::check_size};
use natives_edit::diff::{Mode, Patch, Side};
use natives_fs::is_missing;

use super::{
    compare::Difference,
    manifest::Content,
    objects::{MAX_OBJECT_BYTES, Reader},
    worktree::Worktree,
};

/// A patch is a string, so bytes that are not UTF-8 cannot be in it.
fn side<'a>(path: &'a str, (content, bytes): &'a (Content, Vec<u8>)) -> Side<'a> {
    let mode = match content {
        Content { is_link: true, .. } => Mode::Link,
        _ if content.is_executable() => Mode::Executable,
        _ => Mode::File,
    };
    Side { path, mode, text: std::str::from_utf8(bytes).ok().filter(|text| !text.contains('\0')) }
}

/// The new contents come from `tree` if that is given, and otherwise from the store.
pub fn write(
    changes: &[Difference],
    reader: &mut Reader,
    tree: Option<&Worktree>,
    context: usize,
    token: &CancelToken,
) -> Result<Patch> {
    let mut patch = Patch::default();
    for change in changes {
        token.heartbeat()?;
        let (path, (old, new)) = (change.path, change.contents());
        let mut stored = |content: &Content| reader.get(&content.hash).map(|bytes| (*content, bytes));
        let mut old = old.map(&mut stored).transpose()?;
        let mut new = match (new, tree) {
            (Some(new), Some(tree)) => {
                let read =
                    if new.is_link { tree.read_link(path) } else { tree.read_file(path, MAX_OBJECT_BYTES, token) };
                token.heartbeat()?;
                match read {
                    Err(cause) if is_missing(&cause) => None,
                    read => Some(read.map_err(|cause| Error::io(format_args!("read {path}"), cause))?),
                }
            }
            _ => new.map(stored).transpose()?,
        };
        if let (Some((old, old_bytes)), Some((new, new_bytes))) = (&mut old, &mut new)
            && old.has_bytes_of(new)
        {
            // A patch has no way to say that only other permissions differ.
            if old.is_executable() == new.is_executable() {
                continue;
            }
            // Only the mode differs, so a binary file must not be said to.
            old_bytes.clear();
            new_bytes.clear();
        }
        let [old, new] = [&old, &new].map(|version| version.as_ref().map(|version| side(path, version)));
        patch.push_file(old, new, context, token)?;
        check_size("The patch", patch.text.len())?;
    }
    Ok(patch)
}
