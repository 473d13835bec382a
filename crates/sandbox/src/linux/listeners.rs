//! The sockets on which the sandbox itself listens.
//!
//! A copy of a socket would keep its port busy, and a port alone may soon be a stranger's. An epoll set does neither: it holds
//! no reference, drops a socket when the last holder closes it, and reports one that has been shut down.

use std::{
    collections::HashSet,
    fs, io,
    mem::MaybeUninit,
    net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr},
    os::fd::{AsRawFd, OwnedFd},
};

use rustix::{
    event::{
        Timespec,
        epoll::{self, CreateFlags, EventData, EventFlags},
    },
    io::Errno,
    net::SocketType,
};

const MAX_LISTENERS: usize = 512;

pub enum Endpoint {
    Tcp {
        local: SocketAddr,
        is_v6_only: bool,
    },
    /// The file is kept open, so that no other gets its number.
    File {
        identity: (u64, u64),
        _file: OwnedFd,
    },
    Abstract {
        name: Vec<u8>,
        kind: SocketType,
    },
    /// Its file could not be told for sure, so nothing may connect.
    Unknown,
}

impl Endpoint {
    /// Whether a connection to the canonical `address` would arrive here.
    pub fn accepts(&self, address: SocketAddr) -> bool {
        let Self::Tcp { local, is_v6_only } = self else { return false };
        let is_covered = match local.ip().to_canonical() {
            IpAddr::V4(Ipv4Addr::UNSPECIFIED) => address.is_ipv4(),
            IpAddr::V6(Ipv6Addr::UNSPECIFIED) => address.is_ipv6() || !is_v6_only,
            local => local == address.ip(),
        };
        is_covered && address.ip().is_loopback() && address.port() == local.port()
    }
}

struct Listener {
    id: u64,
    inode: u64,
    endpoint: Endpoint,
}

#[derive(Default)]
pub struct Listeners {
    /// The epoll set, from the first listener on.
    open: Option<OwnedFd>,
    known: Vec<Listener>,
    last_id: u64,
}

impl Listeners {
    pub fn has(&mut self, is_wanted: impl Fn(&Endpoint) -> bool) -> bool {
        self.has_living(|listener| is_wanted(&listener.endpoint))
    }

    pub fn has_socket(&mut self, inode: u64) -> bool {
        self.has_living(|listener| listener.inode == inode)
    }

    fn has_living(&mut self, is_wanted: impl Fn(&Listener) -> bool) -> bool {
        self.known.iter().any(&is_wanted) && self.prune().is_ok() && self.known.iter().any(is_wanted)
    }

    /// A socket that is asked to connect may have stopped listening unseen.
    pub fn forget(&mut self, inode: u64) {
        self.known.retain(|listener| listener.inode != inode);
    }

    pub fn check_room(&mut self) -> Result<(), Errno> {
        if self.prune().is_ok_and(|count| count < MAX_LISTENERS) { Ok(()) } else { Err(Errno::NOBUFS) }
    }

    pub fn add(&mut self, socket: &OwnedFd, inode: u64, endpoint: Endpoint) -> Result<(), Errno> {
        self.last_id += 1;
        // A hang-up is reported unasked.
        let (data, flags) = (EventData::new_u64(self.last_id), EventFlags::ONESHOT);
        let open = self.open.take().map_or_else(|| epoll::create(CreateFlags::CLOEXEC), Ok)?;
        let open = &*self.open.insert(open);
        epoll::add(open, socket, data, flags).or_else(|_| epoll::modify(open, socket, data, flags))?;
        self.known.push(Listener { id: self.last_id, inode, endpoint });
        Ok(())
    }

    /// Returns the size of the set, in which a socket that was shut down stays until it is closed.
    fn prune(&mut self) -> io::Result<usize> {
        let Some(open) = &self.open else { return Ok(0) };
        let mut events = [MaybeUninit::uninit(); 64];
        while let (ended @ [_, ..], _) = epoll::wait(open, &mut events, Some(&Timespec::default()))? {
            self.known.retain(|listener| ended.iter().all(|event| { event.data }.u64() != listener.id));
        }
        let listing = fs::read_to_string(format!("/proc/self/fdinfo/{}", open.as_raw_fd()))?;
        let id = |line: &str| u64::from_str_radix(line.split_once("data:")?.1.split_whitespace().next()?, 16).ok();
        let living: HashSet<u64> = listing.lines().filter_map(id).collect();
        self.known.retain(|listener| living.contains(&listener.id));
        Ok(living.len())
    }
}

/// Whether any process listens for the canonical loopback `address`. If that cannot be told, it is assumed.
pub fn is_anyone_listening(address: SocketAddr) -> bool {
    sockets_listening_for(address).is_none_or(|sockets| !sockets.is_empty())
}

/// The inodes of all sockets that listen for the canonical loopback `address`, if that can be told.
pub fn sockets_listening_for(address: SocketAddr) -> Option<Vec<u64>> {
    const LISTENING: &str = "0A";
    let listener = |line: &str| {
        let fields: Vec<&str> = line.split_whitespace().take(10).collect();
        let [_, local, _, LISTENING, .., inode] = fields[..] else { return None };
        let (words, port) = local.split_once(':')?;
        let word = |at: usize| Some(u32::from_str_radix(words.get(at..at + 8)?, 16).ok()?.to_ne_bytes());
        let bytes: Vec<u8> = (0..words.len()).step_by(8).filter_map(word).flatten().collect();
        let v4 = <[u8; 4]>::try_from(&*bytes).map(IpAddr::from);
        let ip = v4.or_else(|_| <[u8; 16]>::try_from(&*bytes).map(IpAddr::from)).ok()?;
        let endpoint = Endpoint::Tcp { local: (ip, u16::from_str_radix(port, 16).ok()?).into(), is_v6_only: false };
        Some((endpoint, inode.parse().unwrap_or(0)))
    };
    let mut sockets = Vec::new();
    for table in ["/proc/net/tcp", "/proc/net/tcp6"] {
        let file = match fs::File::open(table) {
            Err(cause) if cause.kind() == io::ErrorKind::NotFound => continue,
            opened => opened.ok()?,
        };
        // Listeners come first, and the rest may be very long.
        let listeners = io::BufRead::lines(io::BufReader::new(file)).skip(1).map_while(|line| listener(&line.ok()?));
        sockets.extend(listeners.filter(|(endpoint, _)| endpoint.accepts(address)).map(|(_, inode)| inode));
    }
    Some(sockets)
}
