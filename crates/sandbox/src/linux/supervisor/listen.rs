//! `listen`, at which a socket becomes one of the sandbox's own.

use std::{
    net::SocketAddr,
    os::fd::{AsRawFd, OwnedFd},
};

use rustix::{
    fs::{FileType, OFlags, fstat},
    io::Errno,
    net::{
        AddressFamily, SocketAddrUnix, getsockname, listen,
        sockopt::{ipv6_v6only, socket_domain, socket_type},
    },
};

use super::{Answer, Call, Caller, Supervisor, connect::check_listening, sockets::Socket};
use crate::linux::{
    files::{link_to, path_of},
    listeners::Endpoint,
};

impl Supervisor {
    pub(super) fn listen(&self, call: &Call) -> Result<Answer, Errno> {
        let (listeners, backlog) = (&self.network.listeners, call.int(1));
        let (socket, inode) = match self.network.sockets.of(call)? {
            Socket::Held { socket, inode } => (socket, inode),
            Socket::Settled { inode } => {
                return listeners.lock().has_socket(inode).then_some(Answer::Done).ok_or(Errno::INVAL);
            }
        };
        self.notifications.check(call)?;
        if listeners.lock().has_socket(inode) {
            return listen(socket, backlog).map(|()| Answer::Done);
        }
        let local = match socket_domain(&socket)? {
            AddressFamily::UNIX => Some(self.local_endpoint(call, &socket).unwrap_or(Endpoint::Unknown)),
            AddressFamily::INET | AddressFamily::INET6 => pin_to_loopback(&socket).map(|()| None)?,
            _ => return Err(Errno::OPNOTSUPP),
        };
        // Held throughout, so that another tree never finds it listening and not yet ours.
        let mut listeners = listeners.lock();
        listeners.check_room()?;
        listen(&socket, backlog)?;
        let endpoint = match local {
            Some(endpoint) => endpoint,
            None => Endpoint::Tcp {
                local: SocketAddr::try_from(getsockname(&socket)?)?,
                is_v6_only: ipv6_v6only(&socket).unwrap_or(true),
            },
        };
        listeners.add(&socket, inode, endpoint)?;
        self.network.sockets.release(inode);
        Ok(Answer::Done)
    }

    fn local_endpoint(&self, call: &Call, socket: &OwnedFd) -> Option<Endpoint> {
        let (address, kind) = (SocketAddrUnix::try_from(getsockname(socket).ok()?).ok()?, socket_type(socket).ok()?);
        if let Some(name) = address.abstract_name() {
            return Some(Endpoint::Abstract { name: name.into(), kind });
        }
        let file = Caller(call.thread).find(libc::AT_FDCWD, address.path_bytes()?, OFlags::NOFOLLOW).ok()?;
        let stat = fstat(&file).ok().filter(|stat| FileType::from_raw_mode(stat.st_mode) == FileType::Socket)?;
        // The name may have been given to another socket since the `bind`. Ours is not listening yet.
        let is_silent = check_listening(&SocketAddrUnix::new(link_to(&file)).ok()?, kind) == Err(Errno::CONNREFUSED);
        (is_silent && self.files.may_write(&path_of(&file).ok()?))
            .then_some(Endpoint::File { identity: (stat.st_dev, stat.st_ino), _file: file })
    }
}

/// A server on `0.0.0.0` then works as usual, and is out of other machines' reach.
fn pin_to_loopback(socket: &OwnedFd) -> Result<(), Errno> {
    const LOOPBACK: i32 = 1;
    let (descriptor, level, name) = (socket.as_raw_fd(), libc::SOL_SOCKET, libc::SO_BINDTOIFINDEX);
    let (mut device, mut length) = (LOOPBACK, size_of::<i32>() as libc::socklen_t);
    // SAFETY: both calls are given an `int` that outlives them, and its size.
    let is_read = unsafe {
        // It fails for one that is pinned already.
        libc::setsockopt(descriptor, level, name, (&raw const device).cast(), length);
        libc::getsockopt(descriptor, level, name, (&raw mut device).cast(), &mut length) == 0
    };
    if is_read && device == LOOPBACK { Ok(()) } else { Err(Errno::ACCESS) }
}
