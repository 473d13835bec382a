//! What a new file takes over from the one that it stands for, on Windows. `unix.rs` has the same interface.

use std::{
    fs::File,
    io::{self, ErrorKind},
    mem::offset_of,
    os::windows::{
        fs::MetadataExt,
        io::{AsRawHandle, OwnedHandle},
    },
    ptr::null_mut,
};

use natives_base::windows::{owned, succeeded};
use windows_sys::Win32::{
    Foundation::{ERROR_INVALID_OWNER, ERROR_MORE_DATA},
    Security::*,
    Storage::FileSystem::*,
};

use crate::sys::{has_code, unless_unsupported};

/// The others say how the content is stored, which is the file system's to decide.
const KEPT_ATTRIBUTES: u32 =
    FILE_ATTRIBUTE_READONLY | FILE_ATTRIBUTE_HIDDEN | FILE_ATTRIBUTE_SYSTEM | FILE_ATTRIBUTE_NOT_CONTENT_INDEXED;

/// Gives `to` the attributes, the access list and the owner of `from`. It also fails if that has more to lose.
pub fn copy_metadata(from: &File, to: &File) -> io::Result<()> {
    // With a list that lets us delete nothing, `to` could neither take its name nor be removed.
    if let Err(cause) = reopen(from, DELETE)
        && cause.kind() == ErrorKind::PermissionDenied
    {
        return Err(cause);
    }
    let (old, new) = (from.metadata()?.file_attributes(), to.metadata()?.file_attributes());
    if old & KEPT_ATTRIBUTES != new & KEPT_ATTRIBUTES {
        let info =
            FILE_BASIC_INFO { FileAttributes: old & KEPT_ATTRIBUTES | FILE_ATTRIBUTE_ARCHIVE, ..Default::default() };
        let size = size_of_val(&info) as u32;
        // SAFETY: the file is open, and the structure is passed with its size. Its times of 0 change nothing.
        succeeded(unsafe {
            SetFileInformationByHandle(to.as_raw_handle(), FileBasicInfo, (&raw const info).cast(), size)
        })?;
    }
    copy_security(from, to, DACL_SECURITY_INFORMATION, WRITE_DAC)?;
    copy_security(from, to, OWNER_SECURITY_INFORMATION, WRITE_OWNER).map_err(|cause| {
        if has_code(&cause, &[ERROR_INVALID_OWNER]) { ErrorKind::PermissionDenied.into() } else { cause }
    })?;
    let loses_encryption = old & !new & FILE_ATTRIBUTE_ENCRYPTED != 0;
    if loses_encryption || has_other_streams(from) { Err(ErrorKind::Unsupported.into()) } else { Ok(()) }
}

/// Most files have what their folder gives a new one, so `right` is asked for only if that differs.
fn copy_security(from: &File, to: &File, part: OBJECT_SECURITY_INFORMATION, right: u32) -> io::Result<()> {
    let mut wanted = match descriptor(from, part) {
        Ok(wanted) if wanted != descriptor(to, part)? => wanted,
        outcome => return outcome.map(drop).or_else(unless_unsupported),
    };
    let (wanted, mut control, mut revision) = (wanted.as_mut_ptr().cast(), 0, 0);
    let handle = reopen(to, right)?;
    // SAFETY: the handle is open, and `wanted` is a descriptor as the system has written it.
    unsafe {
        succeeded(GetSecurityDescriptorControl(wanted, &mut control, &mut revision))?;
        // Without the request, the system forgets that the list follows its folder's.
        if control & SE_DACL_AUTO_INHERITED != 0 {
            succeeded(SetSecurityDescriptorControl(wanted, SE_DACL_AUTO_INHERIT_REQ, SE_DACL_AUTO_INHERIT_REQ))?;
        }
        // `SetSecurityInfo` would work out the inherited entries anew, which may let more people in.
        succeeded(SetKernelObjectSecurity(handle.as_raw_handle(), part, wanted))
    }
}

fn reopen(file: &File, right: u32) -> io::Result<OwnedHandle> {
    let sharing = FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE;
    // SAFETY: the file is open, and nothing else owns the new handle.
    unsafe { owned(ReOpenFile(file.as_raw_handle(), right, sharing, 0)) }
}

/// In words, for its alignment.
fn descriptor(file: &File, part: OBJECT_SECURITY_INFORMATION) -> io::Result<Vec<u32>> {
    let (handle, mut size) = (file.as_raw_handle(), 0);
    // SAFETY: the file is open, and each buffer is passed with its size. The first call only tells that.
    unsafe {
        GetKernelObjectSecurity(handle, part, null_mut(), 0, &mut size);
        let mut words = vec![0; size.div_ceil(4) as usize];
        succeeded(GetKernelObjectSecurity(handle, part, words.as_mut_ptr().cast(), size, &mut size)).map(|()| words)
    }
}

/// Such as the mark of a download.
fn has_other_streams(file: &File) -> bool {
    // Room for the main stream's entry alone.
    let mut entry = [0u64; (offset_of!(FILE_STREAM_INFO, StreamName) + 2 * "::$DATA".len()).div_ceil(8)];
    let size = size_of_val(&entry) as u32;
    // SAFETY: the file is open, and the buffer is passed with its size.
    let listed =
        unsafe { GetFileInformationByHandleEx(file.as_raw_handle(), FileStreamInfo, entry.as_mut_ptr().cast(), size) };
    succeeded(listed).is_err_and(|cause| has_code(&cause, &[ERROR_MORE_DATA]))
}
