//! Gets hold of a command's socket, on which the supervisor then connects or listens.
//!
//! Where a descriptor cannot be borrowed, as in Docker, the supervisor makes each socket and keeps a copy. A copy keeps a port
//! busy and a connection open, so it goes once the socket is connected or listening, or has been closed by its maker.

use std::{collections::HashMap, fs, os::fd::OwnedFd, path::Path};

use parking_lot::Mutex;
use rustix::{
    fs::{FileType, fstat},
    io::{Errno, fcntl_dupfd_cloexec},
    net::{AddressFamily, SocketFlags, SocketType, getpeername, socket_with},
    process::{Pid, PidfdFlags, PidfdGetfdFlags, pidfd_getfd, pidfd_open},
};

use super::{Answer, Call, Caller, Notifications};
use crate::linux::support::can_borrow_descriptors;

const MAX_COPIES: usize = 512;

struct Copy {
    socket: OwnedFd,
    maker: i32,
    /// Its number in the maker.
    descriptor: i32,
}

pub enum Socket {
    Held {
        socket: OwnedFd,
        inode: u64,
    },
    /// Its copy has gone, so it is connected or listening.
    Settled {
        inode: u64,
    },
}

/// By inode. All the trees of a sandbox share it, as one may bind the port that another has just closed.
#[derive(Default)]
pub struct Sockets(Mutex<HashMap<u64, Copy>>);

impl Sockets {
    /// The socket that is the call's first argument.
    pub(super) fn of(&self, call: &Call) -> Result<Socket, Errno> {
        let (caller, descriptor) = (Caller(call.thread), call.int(0));
        let file = if can_borrow_descriptors() { borrow(caller, descriptor) } else { caller.file(descriptor) }?;
        let stat = fstat(&file)?;
        let inode = stat.st_ino;
        if FileType::from_raw_mode(stat.st_mode) != FileType::Socket {
            return Err(Errno::NOTSOCK);
        }
        Ok(match self.0.lock().get(&inode) {
            _ if can_borrow_descriptors() => Socket::Held { socket: file, inode },
            Some(copy) => Socket::Held { socket: fcntl_dupfd_cloexec(&copy.socket, 0)?, inode },
            None => Socket::Settled { inode },
        })
    }

    /// The filter has let only TCP and Unix sockets get here.
    pub(super) fn make(&self, call: &Call, notifications: &Notifications) -> Result<Answer, Errno> {
        if self.count() >= MAX_COPIES && self.sweep() >= MAX_COPIES {
            return Err(Errno::NOBUFS);
        }
        let (family, flags) =
            (AddressFamily::from_raw(call.int(0) as _), SocketFlags::from_bits_truncate(call.int(1) as u32));
        let kind = SocketType::from_raw(call.int(1) as u32 & 0xf);
        let socket = socket_with(family, kind, flags & SocketFlags::NONBLOCK | SocketFlags::CLOEXEC, None)?;
        let (inode, maker) = (fstat(&socket)?.st_ino, Caller(call.thread).process()?);
        let descriptor = notifications.answer_with(call, &socket, flags.contains(SocketFlags::CLOEXEC))?;
        self.0.lock().insert(inode, Copy { socket, maker, descriptor });
        Ok(Answer::Sent)
    }

    pub(super) fn release(&self, inode: u64) {
        self.0.lock().remove(&inode);
    }

    pub(super) fn count(&self) -> usize {
        self.0.lock().len()
    }

    /// Returns how many copies are left.
    pub(super) fn sweep(&self) -> usize {
        let (mut copies, mut listings) = (self.0.lock(), HashMap::new());
        copies.retain(|inode, Copy { socket, maker, descriptor }| {
            let (folder, wanted) = (format!("/proc/{maker}/fd"), format!("socket:[{inode}]"));
            let is_in_place =
                || fs::read_link(format!("{folder}/{descriptor}")).is_ok_and(|link| link == Path::new(&wanted));
            let list = || -> Vec<_> {
                fs::read_dir(&folder)
                    .into_iter()
                    .flatten()
                    .flatten()
                    .filter_map(|entry| fs::read_link(entry.path()).ok())
                    .collect()
            };
            getpeername(socket).is_err()
                && (is_in_place()
                    || listings.entry(*maker).or_insert_with(list).iter().any(|link| link == Path::new(&wanted)))
        });
        copies.len()
    }
}

fn borrow(caller: Caller, descriptor: i32) -> Result<OwnedFd, Errno> {
    let open = |id: i32| pidfd_open(Pid::from_raw(id).ok_or(Errno::SRCH)?, PidfdFlags::empty());
    // Only a process's first thread has its id.
    let process = open(caller.0 as i32).or_else(|_| open(caller.process()?))?;
    pidfd_getfd(process, descriptor, PidfdGetfdFlags::empty())
}
