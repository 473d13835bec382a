//! Lists and removes folders.

use core::ffi::CStr;

use crate::sys::{self, CURRENT_DIRECTORY};

/// Each level takes a buffer on the stack.
const MAX_DEPTH: usize = 200;
const FOLDER_NO_LINK: usize = if cfg!(target_arch = "x86_64") { 0o600_000 } else { 0o140_000 };
const EISDIR: isize = -21;

pub fn open(parent: isize, name: &CStr) -> isize {
    sys::open(parent, name, FOLDER_NO_LINK)
}

/// With all that is in it. No process may be left that could put a link in the way.
pub fn remove(path: &CStr) {
    remove_below(CURRENT_DIRECTORY, path, 0);
}

fn remove_below(parent: isize, name: &CStr, depth: usize) {
    if sys::remove_file(parent, name) != EISDIR || depth == MAX_DEPTH {
        return;
    }
    sys::change_mode(parent, name, 0o700);
    for_each_entry(open(parent, name), &mut |folder, name| remove_below(folder, name, depth + 1));
    sys::remove_directory(parent, name);
}

/// Calls `visit` with the open `folder` and each name in it, and closes it.
pub fn for_each_entry(folder: isize, visit: &mut dyn FnMut(isize, &CStr)) {
    const LENGTH_AT: usize = 16;
    const NAME_AT: usize = 19;
    let mut buffer = [0; 4096];
    while let filled @ 1.. = sys::entries(folder, &mut buffer) {
        let mut rest = &buffer[..filled as usize];
        while !rest.is_empty() {
            let (entry, after) = rest.split_at(u16::from_ne_bytes([rest[LENGTH_AT], rest[LENGTH_AT + 1]]).into());
            let name = CStr::from_bytes_until_nul(&entry[NAME_AT..]).unwrap_or(c"");
            if !matches!(name.to_bytes(), b"." | b"..") {
                visit(folder, name);
            }
            rest = after;
        }
    }
    sys::close(folder);
}
