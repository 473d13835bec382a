//! What a new file takes over from the one that it stands for, on Unix. `windows.rs` has the same interface.

use std::{
    fs::File,
    io,
    os::unix::fs::{MetadataExt, fchown},
};

use rustix::fs::{XattrFlags, fgetxattr, flistxattr, fremovexattr, fsetxattr};

const MAX_LIST_BYTES: usize = 64 << 10;
/// macOS notes in these which programs made or opened a file, and lets nobody else set them.
const SYSTEM_ATTRIBUTES: [&[u8]; 2] = [b"com.apple.provenance", b"com.apple.macl"];

/// Gives `to` the owner, the mode, the access list and the extended attributes of `from`.
pub fn copy_metadata(from: &File, to: &File) -> io::Result<()> {
    let (old, new) = (from.metadata()?, to.metadata()?);
    if (old.uid(), old.gid()) != (new.uid(), new.gid()) {
        fchown(to, Some(old.uid()), Some(old.gid()))?;
    }
    let (wanted, inherited) = (attributes(from)?, attributes(to)?);
    for (name, _) in inherited.iter().filter(|(name, _)| wanted.iter().all(|(other, _)| other != name)) {
        // A security module's label cannot be removed, and is the one that a new file should have.
        let _ = fremovexattr(to, name.as_slice());
    }
    for (name, value) in wanted.iter().filter(|attribute| !inherited.contains(attribute)) {
        fsetxattr(to, name.as_slice(), value, XattrFlags::empty())?;
    }
    if to.metadata()?.mode() != old.mode() {
        to.set_permissions(old.permissions())?;
    }
    #[cfg(target_os = "macos")]
    copy_access_list(from, to)?;
    Ok(())
}

/// Linux keeps it among the extended attributes, and macOS does not.
#[cfg(target_os = "macos")]
fn copy_access_list(from: &File, to: &File) -> io::Result<()> {
    use std::os::fd::AsRawFd;

    use rustix::{
        fs::{Access, access, getpath},
        io::Errno,
    };
    const DELETE_OK: Access = Access::from_bits_retain(1 << 12);
    // With a list that lets us delete nothing, `to` could neither take its name nor be removed.
    if let Err(denied @ Errno::ACCESS) = getpath(from).and_then(|path| access(path, DELETE_OK)) {
        return Err(denied.into());
    }
    // SAFETY: both files are open, and the call makes a state of its own.
    match unsafe { libc::fcopyfile(from.as_raw_fd(), to.as_raw_fd(), std::ptr::null_mut(), libc::COPYFILE_ACL) } {
        0 => Ok(()),
        _ => Err(io::Error::last_os_error()).or_else(crate::sys::unless_unsupported),
    }
}

fn attributes(file: &File) -> io::Result<Vec<(Vec<u8>, Vec<u8>)>> {
    let mut names = vec![0; MAX_LIST_BYTES];
    // It fails where the file system has none.
    let length = flistxattr(file, &mut names[..]).unwrap_or(0);
    let read = |name: &[u8]| {
        // On macOS a value, such as a resource fork, can have any size.
        let mut value = vec![0; fgetxattr(file, name, &mut [0u8; 0][..])?];
        let length = fgetxattr(file, name, &mut value[..])?;
        value.truncate(length);
        Ok((name.to_vec(), value))
    };
    names[..length]
        .split(|byte| *byte == 0)
        .filter(|name| !name.is_empty() && !SYSTEM_ATTRIBUTES.contains(name))
        .map(read)
        .collect()
}
