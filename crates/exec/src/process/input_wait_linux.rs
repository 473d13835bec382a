//! Whether a program is blocked on its input, from the system call that each of its threads is in.

use std::{
    collections::VecDeque,
    fs::{self, File, Metadata},
    io::{self, Read},
    os::unix::fs::{FileExt, FileTypeExt, MetadataExt, OpenOptionsExt},
    path::Path,
    time::Duration,
};

use nix::sys::termios::{LocalFlags, tcgetattr};
use rustix::event::{PollFd, PollFlags, Timespec, poll};

/// Of a `poll` or `select`, more than this are not looked at.
const MAX_DESCRIPTORS: u64 = 4096;
/// `/dev/tty`, which stands for a process's own terminal.
const OWN_TERMINAL: u64 = libc::makedev(5, 0);
/// A wait for the input alone that ends sooner than this is a look between two pieces of work.
const MIN_READ_TIMEOUT: Duration = Duration::from_secs(2);
const PROMPT_ENDS: [char; 11] = [':', '?', '>', '$', '#', ')', ']', '›', '»', '❯', '：'];

enum Interest {
    None,
    /// It would take input, but also waits for a timer, a child or the network, and may well go on without.
    Listens,
    Blocked,
}

/// This thread has to see itself reading, under the id that we know it by. Sandboxes and emulators fail that.
pub fn is_supported() -> bool {
    let thread = format!("/proc/{0}/task/{0}", std::process::id());
    let own_call = read_small("/proc/thread-self/syscall").ok().and_then(|text| SystemCall::parse(&text));
    own_call.is_some_and(|call| call.number == libc::SYS_read)
        && fs::read_link("/proc/self").is_ok_and(|id| id == Path::new(&std::process::id().to_string()))
        && Path::new(&thread).join("children").exists()
}

/// Whether `root` or a descendant waits to read the pipe or terminal `input`. `None` if one may not be inspected.
///
/// The kernel cannot tell a question from a program that listens while it works. `open_line`, its last output, does.
pub fn is_blocked_on(root: u32, input: &Path, open_line: &str) -> Option<bool> {
    let Ok(identity) = fs::metadata(input) else { return Some(false) };
    let terminal = identity.file_type().is_char_device().then(|| open_terminal(input)).flatten();
    // What was typed reaches the reader a moment after the write. Polling finishes that, and so wakes the reader.
    if terminal.as_ref().is_some_and(has_unread_input) {
        return Some(false);
    }
    let (mut pending, mut is_any_hidden) = (VecDeque::from([root]), false);
    while let Some(pid) = pending.pop_front() {
        match inspect(pid, &identity, &mut pending) {
            Ok(Interest::Blocked) => return Some(true),
            Ok(Interest::Listens) if is_prompt(open_line, terminal.as_ref()) => return Some(true),
            Err(cause) if cause.kind() == io::ErrorKind::PermissionDenied => is_any_hidden |= is_asleep(pid),
            // An error means that it has ended.
            _ => {}
        }
    }
    if !is_any_hidden {
        return Some(false);
    }
    terminal.is_some_and(|terminal| asks_for_password(&terminal)).then_some(true)
}

fn open_terminal(device: &Path) -> Option<File> {
    File::options().read(true).custom_flags(libc::O_NOCTTY | libc::O_NONBLOCK).open(device).ok()
}

fn has_unread_input(terminal: &File) -> bool {
    poll(&mut [PollFd::new(terminal, PollFlags::IN)], Some(&Timespec::default())) == Ok(1)
}

/// A menu or an editor, which takes single keys, may end in anything but the dots of work in progress.
fn is_prompt(open_line: &str, terminal: Option<&File>) -> bool {
    let takes_keys = |terminal| tcgetattr(terminal).is_ok_and(|modes| !modes.local_flags.contains(LocalFlags::ICANON));
    open_line.trim_end().chars().next_back().is_some_and(|last| {
        PROMPT_ENDS.contains(&last) || (!['.', '…'].contains(&last) && terminal.is_some_and(takes_keys))
    })
}

/// Reading whole lines with no echo has no other use.
fn asks_for_password(terminal: &File) -> bool {
    let mode = tcgetattr(terminal).map(|modes| modes.local_flags & (LocalFlags::ICANON | LocalFlags::ECHO));
    mode == Ok(LocalFlags::ICANON)
}

/// A process wants the input if one thread waits for it and none is running.
fn inspect(pid: u32, input: &Metadata, children: &mut VecDeque<u32>) -> io::Result<Interest> {
    let known = children.len();
    let threads: Vec<_> = fs::read_dir(format!("/proc/{pid}/task"))?.flatten().map(|thread| thread.path()).collect();
    for thread in &threads {
        let mut list = String::new();
        let _ = File::open(thread.join("children")).and_then(|file| file.take(u64::MAX).read_to_string(&mut list));
        children.extend(list.split_whitespace().filter_map(|child| child.parse::<u32>().ok()));
    }
    let has_children = children.len() > known;
    let (mut is_waiting, mut has_other_work) = (false, false);
    for thread in &threads {
        let text = read_small(thread.join("syscall"))?;
        if text.starts_with("running") {
            return Ok(Interest::None);
        }
        let Some(call) = SystemCall::parse(&text) else { continue };
        let awaited = call.awaited_descriptors(pid)?;
        let awaits_input = awaited.iter().any(|descriptor| refers_to(pid, *descriptor, input));
        is_waiting |= awaits_input;
        if awaits_input && awaited.len() == 1 {
            has_other_work |= call.timeout(pid)?.is_some_and(|timeout| timeout < MIN_READ_TIMEOUT);
        } else if awaits_input || thread.ends_with(pid.to_string()) {
            // The other threads are left out, as runtimes keep some with timers of their own.
            has_other_work |= has_children
                || call.timeout(pid)?.is_some()
                || awaited.iter().any(|descriptor| is_network_socket(pid, *descriptor));
        }
    }
    // One that is stopped stays in its system call.
    Ok(match (is_waiting && is_asleep(pid), has_other_work) {
        (false, _) => Interest::None,
        (true, true) => Interest::Listens,
        (true, false) => Interest::Blocked,
    })
}

/// Event loops wake themselves through local sockets, so those are no sign of work.
fn is_network_socket(pid: u32, descriptor: u32) -> bool {
    let mut protocol = [0; 32];
    rustix::fs::getxattr(format!("/proc/{pid}/fd/{descriptor}"), "system.sockprotoname", &mut protocol).is_ok()
        && (protocol.starts_with(b"TCP") || protocol.starts_with(b"UDP"))
}

fn refers_to(pid: u32, descriptor: u32, input: &Metadata) -> bool {
    let Ok(file) = fs::metadata(format!("/proc/{pid}/fd/{descriptor}")) else { return false };
    if file.file_type().is_char_device() && file.rdev() == OWN_TERMINAL {
        return input.rdev() != 0 && stat_field(pid, 4).is_some_and(|device| device.parse() == Ok(input.rdev()));
    }
    (file.dev(), file.ino()) == (input.dev(), input.ino())
}

fn is_asleep(pid: u32) -> bool {
    stat_field(pid, 0).is_some_and(|state| state == "S")
}

/// Counted from the field after the name.
fn stat_field(pid: u32, index: usize) -> Option<String> {
    let stat = read_small(format!("/proc/{pid}/stat")).ok()?;
    stat.rsplit(')').next()?.split_whitespace().nth(index).map(String::from)
}

fn read_small(path: impl AsRef<Path>) -> io::Result<String> {
    let mut bytes = [0; 512];
    let length = File::open(path)?.read(&mut bytes)?;
    Ok(String::from_utf8_lossy(&bytes[..length]).into())
}

struct SystemCall {
    number: libc::c_long,
    arguments: [u64; 5],
}

impl SystemCall {
    fn parse(text: &str) -> Option<Self> {
        let mut words = text.split_whitespace();
        let number = words.next()?.parse().ok()?;
        let mut argument = || u64::from_str_radix(words.next()?.strip_prefix("0x")?, 16).ok();
        Some(Self { number, arguments: [argument()?, argument()?, argument()?, argument()?, argument()?] })
    }

    /// Those that it waits to read.
    fn awaited_descriptors(&self, pid: u32) -> io::Result<Vec<u32>> {
        let [first, second, ..] = self.arguments;
        match self.number {
            libc::SYS_read | libc::SYS_readv | libc::SYS_preadv2 => Ok(vec![first as u32]),
            libc::SYS_splice | libc::SYS_tee => Ok(vec![first as u32]),
            libc::SYS_pselect6 => selected(pid, first, second),
            libc::SYS_ppoll => polled(pid, first, second),
            libc::SYS_epoll_pwait | libc::SYS_epoll_pwait2 => registered(pid, first),
            #[cfg(target_arch = "x86_64")]
            libc::SYS_select => selected(pid, first, second),
            #[cfg(target_arch = "x86_64")]
            libc::SYS_poll => polled(pid, first, second),
            #[cfg(target_arch = "x86_64")]
            libc::SYS_epoll_wait => registered(pid, first),
            _ => Ok(Vec::new()),
        }
    }

    /// The longest that it waits, to the second. `None` if that is for ever.
    fn timeout(&self, pid: u32) -> io::Result<Option<Duration>> {
        let [_, _, third, fourth, fifth] = self.arguments;
        let in_milliseconds = |count: u64| Ok(u64::try_from(count as i32).ok().map(Duration::from_millis));
        // A `timespec` and a `timeval` both start with their seconds.
        let at = |address| {
            let seconds = read_memory(pid, address, 8)?.try_into().ok().map(u64::from_ne_bytes);
            Ok(seconds.map(Duration::from_secs))
        };
        match self.number {
            // Their time may be a date. Only that they end matters.
            libc::SYS_nanosleep | libc::SYS_clock_nanosleep => Ok(Some(Duration::ZERO)),
            libc::SYS_futex => Ok((fourth != 0).then_some(Duration::ZERO)),
            libc::SYS_pselect6 => at(fifth),
            libc::SYS_ppoll => at(third),
            libc::SYS_epoll_pwait => in_milliseconds(fourth),
            libc::SYS_epoll_pwait2 => at(fourth),
            #[cfg(target_arch = "x86_64")]
            libc::SYS_select => at(fifth),
            #[cfg(target_arch = "x86_64")]
            libc::SYS_poll => in_milliseconds(third),
            #[cfg(target_arch = "x86_64")]
            libc::SYS_epoll_wait => in_milliseconds(fourth),
            _ => Ok(None),
        }
    }
}

fn read_memory(pid: u32, address: u64, length: u64) -> io::Result<Vec<u8>> {
    let mut bytes = vec![0; if address == 0 { 0 } else { length as usize }];
    File::open(format!("/proc/{pid}/mem"))?.read_exact_at(&mut bytes, address)?;
    Ok(bytes)
}

fn selected(pid: u32, count: u64, read_set: u64) -> io::Result<Vec<u32>> {
    let bits = read_memory(pid, read_set, count.min(MAX_DESCRIPTORS).div_ceil(8))?;
    Ok((0..bits.len() as u32 * 8).filter(|index| bits[*index as usize / 8] >> (index % 8) & 1 == 1).collect())
}

fn polled(pid: u32, array: u64, count: u64) -> io::Result<Vec<u32>> {
    let entries = read_memory(pid, array, count.min(MAX_DESCRIPTORS) * size_of::<libc::pollfd>() as u64)?;
    let to_read = |&[a, b, c, d, e, f, _, _]: &[u8; 8]| {
        (i16::from_ne_bytes([e, f]) & (libc::POLLIN | libc::POLLRDNORM) != 0).then(|| u32::from_ne_bytes([a, b, c, d]))
    };
    Ok(entries.as_chunks().0.iter().filter_map(to_read).collect())
}

/// From lines such as `tfd: 0 events: 19 data: …`.
fn registered(pid: u32, epoll: u64) -> io::Result<Vec<u32>> {
    let to_read = |line: &str| {
        let mut words = line.strip_prefix("tfd:")?.split_whitespace();
        let (descriptor, events) = (words.next()?.parse().ok()?, u32::from_str_radix(words.nth(1)?, 16).ok()?);
        (events & libc::EPOLLIN as u32 != 0).then_some(descriptor)
    };
    Ok(fs::read_to_string(format!("/proc/{pid}/fdinfo/{}", epoll as u32))?.lines().filter_map(to_read).collect())
}
