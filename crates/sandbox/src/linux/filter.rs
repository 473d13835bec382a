//! Which system calls are refused, and which go to the supervisor.

mod program;

use std::sync::LazyLock;

use libc::{
    AF_INET, AF_INET6, AF_NETLINK, AF_UNIX, EACCES, EBUSY, ENOSYS, ENOTTY, EOPNOTSUPP, EPERM, IPPROTO_TCP, O_TRUNC,
    SECCOMP_RET_ALLOW as ALLOW, SECCOMP_RET_USER_NOTIF as SUPERVISE, SOCK_SEQPACKET, SOCK_STREAM, SOL_SOCKET,
};

pub use self::program::ALLOW_ALL;
use self::program::{Case, Program, equals, has, masked};
use super::support::{can_borrow_descriptors, landlock_covers_truncate};

const NEW_LISTENER: i32 = 1 << 3;
/// A listener, and no signal but a fatal one while the supervisor acts, so that no call is performed twice.
pub const FILTER_FLAGS: usize = NEW_LISTENER as usize | 1 << 5;
/// `mseal`. Later calls set attributes of files, and those of future kernels could do anything.
const LAST_KNOWN_CALL: u32 = 462;
const FCHMODAT2: libc::c_long = 452;
const SOCKET_TYPE: i32 = 0xf;
const ACCESS_MODE: i32 = 3;
pub const TIOCGPTPEER: i32 = 0x5441;

pub static FILTER: LazyLock<Vec<u8>> = LazyLock::new(|| {
    let mut program = Program::new(LAST_KNOWN_CALL, fail(ENOSYS));
    guard_files(&mut program);
    guard_devices(&mut program);
    guard_network(&mut program);
    // In a namespace a path or a port is not what the supervisor takes it for. With no capabilities, each takes a user's first.
    for call in [libc::SYS_clone, libc::SYS_unshare] {
        program.choose(call, &[(vec![has(0, libc::CLONE_NEWUSER)], fail(EPERM))], ALLOW);
    }
    program.always(&[libc::SYS_setns], fail(EPERM));
    // Its flags are out of a filter's sight, and libc falls back on `clone`.
    program.always(&[libc::SYS_clone3], fail(ENOSYS));
    // Calls in a ring pass no filter.
    program.always(&[libc::SYS_io_uring_setup, libc::SYS_io_uring_enter, libc::SYS_io_uring_register], fail(ENOSYS));
    // Keyrings hold secrets, and a fault that is never answered would hold the supervisor.
    program.always(&[libc::SYS_keyctl, libc::SYS_add_key, libc::SYS_request_key, libc::SYS_userfaultfd], fail(EPERM));
    // Once our supervisor is gone, a command's own would be asked in its place.
    program.choose(libc::SYS_seccomp, &[(vec![has(1, NEW_LISTENER)], fail(EBUSY))], ALLOW);
    program.into_bytes()
});

const fn fail(errno: i32) -> u32 {
    libc::SECCOMP_RET_ERRNO | errno as u32
}

fn guard_files(program: &mut Program) {
    // Landlock checks nothing for mode 3, which is for `ioctl` alone, and before ABI 3 it does not see a truncation.
    let opening = |flags| -> [Case; 2] {
        [
            (vec![has(flags, ACCESS_MODE)], fail(EACCES)),
            (vec![masked(flags, ACCESS_MODE | O_TRUNC, O_TRUNC)], fail(EACCES)),
        ]
    };
    program.choose(libc::SYS_openat, &opening(2), ALLOW);
    #[cfg(target_arch = "x86_64")]
    {
        program.choose(libc::SYS_open, &opening(1), ALLOW);
        program.always(&[libc::SYS_chmod, libc::SYS_chown, libc::SYS_lchown], SUPERVISE);
    }
    if !landlock_covers_truncate() {
        // Its number on arm64 is missing from `libc`.
        program.always(&[if cfg!(target_arch = "x86_64") { 76 } else { 45 }], fail(EACCES));
    }
    program.always(&[libc::SYS_fchmod, libc::SYS_fchmodat, libc::SYS_fchown, libc::SYS_fchownat], SUPERVISE);
    // Programs fall back on the older calls. A filter cannot read the flags of `openat2`.
    program.always(&[libc::SYS_openat2, FCHMODAT2], fail(ENOSYS));
    // An access list is a mode too.
    program.always(&[libc::SYS_setxattr, libc::SYS_lsetxattr, libc::SYS_fsetxattr], fail(EOPNOTSUPP));
    program.always(&[libc::SYS_removexattr, libc::SYS_lremovexattr, libc::SYS_fremovexattr], fail(EOPNOTSUPP));
}

/// File systems change flags, make snapshots and delete volumes through descriptors that are open only to read.
fn guard_devices(program: &mut Program) {
    const TIOCSTI_TIOCLINUX_TIOCSETD: [i32; 3] = [0x5412, 0x541c, 0x5423];
    const CLONE_CLONERANGE_GETFLAGS_GETXATTR_FIEMAP: [u32; 5] =
        [0x4004_9409, 0x4020_940d, 0x8008_6601, 0x801c_581f, 0xc020_660b];
    /// Terminals, sockets, counters, and then devices that have to be granted first: graphics cards and KVM.
    const FAMILIES: [u8; 8] = [b'T', 0x89, b'$', 0, b'F', b'd', b'K', 0xae];
    let request = |number, action| (vec![equals(1, number)], action);
    let cases: Vec<Case> = (TIOCSTI_TIOCLINUX_TIOCSETD.map(|number| request(number, fail(EPERM))).into_iter())
        .chain([request(TIOCGPTPEER, SUPERVISE)])
        .chain(FAMILIES.map(|family| (vec![masked(1, 0xff00, i32::from(family) << 8)], ALLOW)))
        .chain(CLONE_CLONERANGE_GETFLAGS_GETXATTR_FIEMAP.map(|number| request(number as i32, ALLOW)))
        .collect();
    program.choose(libc::SYS_ioctl, &cases, fail(ENOTTY));
}

/// Only sockets that can send nowhere but to their one peer, which `connect` has chosen.
fn guard_network(program: &mut Program) {
    let local = |action| {
        [SOCK_STREAM, SOCK_SEQPACKET].map(|kind| (vec![equals(0, AF_UNIX), masked(1, SOCKET_TYPE, kind)], action))
    };
    let making = if can_borrow_descriptors() { ALLOW } else { SUPERVISE };
    let mut sockets: Vec<Case> = local(making).into();
    for (family, protocol) in [(AF_INET, 0), (AF_INET, IPPROTO_TCP), (AF_INET6, 0), (AF_INET6, IPPROTO_TCP)] {
        sockets.push((vec![equals(0, family), masked(1, SOCKET_TYPE, SOCK_STREAM), equals(2, protocol)], making));
    }
    sockets.push((vec![equals(0, AF_NETLINK), equals(2, libc::NETLINK_ROUTE)], ALLOW));
    program.choose(libc::SYS_socket, &sockets, fail(EACCES));
    program.choose(libc::SYS_socketpair, &local(ALLOW), fail(EACCES));
    program.always(&[libc::SYS_connect, libc::SYS_listen], SUPERVISE);
    program.always(&[libc::SYS_bind], making);
    // It connects as it sends.
    for (call, flags) in [(libc::SYS_sendto, 3), (libc::SYS_sendmsg, 2), (libc::SYS_sendmmsg, 3)] {
        program.choose(call, &[(vec![has(flags, libc::MSG_FASTOPEN)], fail(EOPNOTSUPP))], ALLOW);
    }
    let option = |level, name, errno| (vec![equals(1, level), equals(2, name)], fail(errno));
    let options = [
        // A listener could share the port of one outside, and pass it off as its own. Servers ask for it by habit.
        option(SOL_SOCKET, libc::SO_REUSEPORT, 0),
        // The rest send packets another way than their address says.
        option(SOL_SOCKET, libc::SO_BINDTODEVICE, EPERM),
        option(SOL_SOCKET, libc::SO_BINDTOIFINDEX, EPERM),
        option(libc::IPPROTO_IP, libc::IP_OPTIONS, EPERM),
        option(libc::IPPROTO_IPV6, libc::IPV6_RTHDR, EPERM),
        option(libc::IPPROTO_IPV6, libc::IPV6_2292PKTOPTIONS, EPERM),
    ];
    program.choose(libc::SYS_setsockopt, &options, ALLOW);
}
