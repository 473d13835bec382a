//! `chmod` and `chown`, which Landlock does not cover.

use std::os::fd::OwnedFd;

use rustix::{
    fs::{AtFlags, FileType, Gid, Mode, OFlags, Stat, Uid, chmod, chownat, fstat},
    io::Errno,
};

use super::{Answer, Call, Caller, Supervisor};
use crate::linux::files::{Change, link_to, path_of};

const UNCHANGED: u32 = u32::MAX;

impl Supervisor {
    pub(super) fn change_attributes(&self, call: &Call) -> Result<Answer, Errno> {
        let caller = Caller(call.thread);
        let named = |folder, index: usize, flags: i32| {
            let path = caller.read_path(call.arguments[index])?;
            let follows = flags & libc::AT_SYMLINK_NOFOLLOW == 0;
            match path.is_empty() && flags & libc::AT_EMPTY_PATH != 0 {
                true => caller.file(folder),
                false => caller.find(folder, &path, if follows { OFlags::empty() } else { OFlags::NOFOLLOW }),
            }
        };
        match call.number {
            libc::SYS_fchmod => self.change_mode(call, &caller.file(call.int(0))?, 1),
            libc::SYS_fchmodat => self.change_mode(call, &named(call.int(0), 1, 0)?, 2),
            libc::SYS_fchown => self.change_owner(call, &caller.file(call.int(0))?, 1),
            libc::SYS_fchownat => self.change_owner(call, &named(call.int(0), 1, call.int(4))?, 2),
            #[cfg(target_arch = "x86_64")]
            libc::SYS_chmod => self.change_mode(call, &named(libc::AT_FDCWD, 0, 0)?, 1),
            #[cfg(target_arch = "x86_64")]
            libc::SYS_chown => self.change_owner(call, &named(libc::AT_FDCWD, 0, 0)?, 1),
            #[cfg(target_arch = "x86_64")]
            libc::SYS_lchown => self.change_owner(call, &named(libc::AT_FDCWD, 0, libc::AT_SYMLINK_NOFOLLOW)?, 1),
            _ => Err(Errno::NOSYS),
        }
    }

    /// `index` is that of the mode among the arguments.
    fn change_mode(&self, call: &Call, file: &OwnedFd, index: usize) -> Result<Answer, Errno> {
        let (stat, mode) = (fstat(file)?, call.int(index) as u32 & 0o7777);
        if FileType::from_raw_mode(stat.st_mode) == FileType::Symlink {
            return Err(Errno::OPNOTSUPP);
        }
        // Programs make sure of the mode of their own folders at every start.
        if stat.st_mode & 0o7777 != mode {
            self.check_inside(call, file, &stat)?;
            chmod(link_to(file), Mode::from_raw_mode(mode))?;
        }
        Ok(Answer::Done)
    }

    fn change_owner(&self, call: &Call, file: &OwnedFd, index: usize) -> Result<Answer, Errno> {
        let stat = fstat(file)?;
        let new = |index, old| Some(call.int(index) as u32).filter(|id| ![UNCHANGED, old].contains(id));
        let (user, group) = (new(index, stat.st_uid), new(index + 1, stat.st_gid));
        if user.is_some() || group.is_some() {
            self.check_inside(call, file, &stat)?;
            // The host may be able to, but a command would be locked out of the file.
            if user.is_some() && !self.files.has_foreign_folder() {
                return Err(Errno::PERM);
            }
            chownat(file, "", user.map(Uid::from_raw), group.map(Gid::from_raw), AtFlags::EMPTY_PATH)?;
        }
        Ok(Answer::Done)
    }

    /// No command can move a file out of the writable folders, so the answer still holds when the change is made.
    fn check_inside(&self, call: &Call, file: &OwnedFd, stat: &Stat) -> Result<(), Errno> {
        self.notifications.check(call)?;
        let path = path_of(file).map_err(|_| Errno::NAMETOOLONG)?;
        let kind = FileType::from_raw_mode(stat.st_mode);
        let is_nameless = match kind {
            FileType::Socket | FileType::Fifo => path.is_relative(),
            _ => stat.st_nlink == 0 && path.as_os_str().as_encoded_bytes().starts_with(b"/memfd:"),
        };
        let is_device = matches!(kind, FileType::CharacterDevice | FileType::BlockDevice);
        if is_nameless || (self.files.may_write(&path) && !is_device) {
            return Ok(());
        }
        if !is_device {
            self.log.add(self.files.write_refusal(&path, Change::Content));
        }
        Err(Errno::PERM)
    }
}
