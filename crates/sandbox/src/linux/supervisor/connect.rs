//! `connect`, which the supervisor performs with an address of its own making.

use std::{
    net::{IpAddr, SocketAddr, SocketAddrV6},
    os::fd::OwnedFd,
};

use rustix::{
    fs::{FileType, OFlags, fcntl_getfl, fcntl_setfl, fstat},
    io::Errno,
    net::{
        AddressFamily, SocketAddrAny, SocketAddrUnix, SocketFlags, SocketType, connect, connect_unspec, getpeername,
        getsockname, socketpair, sockopt::socket_type,
    },
};

use super::{Answer, Call, Caller, Supervisor, sockets::Socket};
use crate::{
    Grant,
    linux::{
        addresses::canonical,
        files::{link_to, path_of},
        hosts::{address_refusal, connect_refusal},
        listeners::{Endpoint, is_anyone_listening},
    },
};

const MAX_ADDRESS_BYTES: i32 = 128;
/// libc asks these about every user and host, and goes on without them.
const NAME_SERVICES: [&str; 5] = ["/run/nscd", "/var/run/nscd", "/run/systemd", "/var/lib/sss", "/run/avahi-daemon"];

/// What may be connected to.
struct Destination {
    address: SocketAddrAny,
    is_proxy: bool,
    /// The file that the address leads to.
    _file: Option<OwnedFd>,
}

impl Supervisor {
    /// The supervisor never waits: a call that would is tried `again`, and judged again.
    pub(super) fn connect(&self, call: &Call, again: bool) -> Result<Answer, Errno> {
        let length = Some(call.int(2)).filter(|length| (2..=MAX_ADDRESS_BYTES).contains(length)).ok_or(Errno::INVAL)?;
        let bytes = Caller(call.thread).read(call.arguments[1], length as usize)?;
        let (family, rest) = (i32::from(u16::from_ne_bytes([bytes[0], bytes[1]])), &bytes[2..]);
        if family == libc::AF_NETLINK {
            // The kernel is the only peer that a route socket may have, and it has it already.
            return Ok(Answer::Done);
        }
        let Socket::Held { socket, inode } = self.network.sockets.of(call)? else {
            return if again { Ok(Answer::Done) } else { Err(Errno::ISCONN) };
        };
        self.network.listeners.lock().forget(inode);
        let destination = match family {
            libc::AF_UNSPEC => {
                return self.notifications.check(call).and_then(|()| connect_unspec(socket)).map(|()| Answer::Done);
            }
            libc::AF_UNIX => self.local_destination(call, rest, socket_type(&socket)?)?,
            _ => self.tcp_destination(family, rest)?,
        };
        self.notifications.check(call)?;

        let flags = fcntl_getfl(&socket)?;
        let is_blocking = !flags.contains(OFlags::NONBLOCK);
        fcntl_setfl(&socket, flags | OFlags::NONBLOCK)?;
        let mut result = connect(&socket, &destination.address);
        // On loopback it has been made by now.
        if is_blocking && result == Err(Errno::INPROGRESS) {
            result = connect(&socket, &destination.address);
        }
        fcntl_setfl(&socket, flags)?;
        if destination.is_proxy
            && let Ok(local) = SocketAddr::try_from(getsockname(&socket)?)
        {
            self.network.add_proxy_client(local.port(), &self.log);
        }
        if getpeername(&socket).is_ok() {
            self.network.sockets.release(inode);
        }
        match result {
            Err(Errno::INPROGRESS | Errno::ALREADY | Errno::AGAIN) if is_blocking => Ok(Answer::Later),
            Err(Errno::ISCONN) if again => Ok(Answer::Done),
            result => result.map(|()| Answer::Done),
        }
    }

    fn tcp_destination(&self, family: i32, bytes: &[u8]) -> Result<Destination, Errno> {
        let (port, rest) = bytes.split_first_chunk().ok_or(Errno::INVAL)?;
        let ip = match family {
            libc::AF_INET => rest.first_chunk::<4>().map(|ip| IpAddr::from(*ip)),
            libc::AF_INET6 => rest.get(4..).and_then(<[u8]>::first_chunk::<16>).map(|ip| IpAddr::from(*ip)),
            _ => return Err(Errno::AFNOSUPPORT),
        };
        let (address, network) = (canonical(ip.ok_or(Errno::INVAL)?, u16::from_be_bytes(*port)), &self.network);
        let is_proxy = address == network.proxy_address;
        if !is_proxy && !network.allows(address) {
            // A command that waits for its own server to start has been refused nothing.
            if address.ip().is_loopback() && (!is_anyone_listening(address) || network.allows(address)) {
                return Err(Errno::CONNREFUSED);
            }
            self.log.add(address_refusal(address));
            return Err(Errno::ACCESS);
        }
        let address = match address {
            SocketAddr::V4(v4) if family == libc::AF_INET6 => {
                SocketAddrV6::new(v4.ip().to_ipv6_mapped(), v4.port(), 0, 0).into()
            }
            address => address,
        };
        Ok(Destination { address: address.into(), is_proxy, _file: None })
    }

    fn local_destination(&self, call: &Call, path: &[u8], kind: SocketType) -> Result<Destination, Errno> {
        let listeners = &self.network.listeners;
        if let [0, name @ ..] = path {
            let address = SocketAddrUnix::new_abstract_name(name)?;
            let is_it =
                |own: &Endpoint| matches!(own, Endpoint::Abstract { name: n, kind: k } if (&n[..], *k) == (name, kind));
            if listeners.lock().has(is_it) {
                return Ok(Destination { address: address.into(), is_proxy: false, _file: None });
            }
            check_listening(&address, kind)?;
            self.log.add(connect_refusal(format!("@{}", String::from_utf8_lossy(name)), None));
            return Err(Errno::ACCESS);
        }
        let path = path.split(|byte| *byte == 0).next().unwrap_or_default();
        let file = Caller(call.thread).find(libc::AT_FDCWD, path, OFlags::empty())?;
        let (stat, real) = (fstat(&file)?, path_of(&file).map_err(|_| Errno::NAMETOOLONG)?);
        if FileType::from_raw_mode(stat.st_mode) != FileType::Socket {
            return Err(Errno::CONNREFUSED);
        }
        let address = SocketAddrUnix::new(link_to(&file))?;
        let is_it =
            |own: &Endpoint| matches!(own, Endpoint::File { identity, .. } if *identity == (stat.st_dev, stat.st_ino));
        if self.files.named().contains(&real) || listeners.lock().has(is_it) {
            return Ok(Destination { address: address.into(), is_proxy: false, _file: Some(file) });
        }
        check_listening(&address, kind)?;
        if !NAME_SERVICES.iter().any(|folder| real.starts_with(folder)) {
            let target = real.to_string_lossy().into_owned();
            let grant = Grant { writable: vec![target.clone()], ..Grant::default() };
            self.log.add(connect_refusal(target, (!self.files.is_secret(&real)).then_some(grant)));
        }
        Err(Errno::ACCESS)
    }
}

/// Fails with ECONNREFUSED unless something may be listening. It asks with a socket that has a peer, so no connection is made.
pub fn check_listening(address: &SocketAddrUnix, kind: SocketType) -> Result<(), Errno> {
    let (asking, _peer) = socketpair(AddressFamily::UNIX, kind, SocketFlags::CLOEXEC | SocketFlags::NONBLOCK, None)?;
    if connect(asking, address) == Err(Errno::CONNREFUSED) { Err(Errno::CONNREFUSED) } else { Ok(()) }
}
