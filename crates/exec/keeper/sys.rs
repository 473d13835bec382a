//! The system calls that the keeper needs. A negative result is an errno.

use core::ffi::{CStr, c_char};

/// An entry of the arguments or of the environment: a C string, or the null that ends the list.
#[repr(transparent)]
#[derive(Clone, Copy)]
pub struct Word(*const c_char);

impl Word {
    /// `text` has to outlive every use of the word.
    pub fn of(text: &CStr) -> Self {
        Self(text.as_ptr())
    }

    pub fn text(&self) -> &CStr {
        // SAFETY: a word that is not null is the kernel's, or was made from a C string that still lives.
        if self.0.is_null() { c"" } else { unsafe { CStr::from_ptr(self.0) } }
    }
}

#[derive(Clone, Copy)]
pub struct Environment(pub *const Word);

impl Environment {
    pub fn search_path(&self) -> &[u8] {
        // SAFETY: the kernel's list ends in a null, at which this stops.
        let words = (0..).map(|index| unsafe { &*self.0.add(index) }).take_while(|word| !word.0.is_null());
        words.filter_map(|word| word.text().to_bytes().strip_prefix(b"PATH=")).next().unwrap_or(b"/bin:/usr/bin")
    }
}

pub const CURRENT_DIRECTORY: isize = -100;
pub const READ_WRITE: usize = 2;
const CLOSE_ON_EXEC: usize = 0o2_000_000;
const SIGCHLD: usize = 17;
/// `WEXITED | WNOHANG | WNOWAIT`
const PEEK: usize = 0x100_0005;

/// `numbers` are the call's on x86-64 and on arm64.
///
/// # Safety
/// The arguments must be valid for the call.
unsafe fn call<const N: usize>(numbers: [usize; 2], arguments: [usize; N]) -> isize {
    let [a, b, c, d, e] = core::array::from_fn(|index| arguments.get(index).copied().unwrap_or(0));
    let result;
    // SAFETY: this is the kernel's calling convention.
    unsafe {
        #[cfg(target_arch = "x86_64")]
        core::arch::asm!("syscall", inlateout("rax") numbers[0] => result, in("rdi") a, in("rsi") b, in("rdx") c,
            in("r10") d, in("r8") e, lateout("rcx") _, lateout("r11") _, options(nostack));
        #[cfg(target_arch = "aarch64")]
        core::arch::asm!("svc 0", in("x8") numbers[1], inlateout("x0") a => result, in("x1") b, in("x2") c,
            in("x3") d, in("x4") e, options(nostack));
    }
    result
}

/// Declares calls that are safe because each pointer comes from a reference of the size that the kernel is told.
macro_rules! calls {
    ($($name:ident($($parameter:ident: $type:ty),*) = $numbers:expr, $arguments:expr;)*) => {$(
        pub fn $name($($parameter: $type),*) -> isize {
            // SAFETY: see above.
            unsafe { call($numbers, $arguments) }
        }
    )*};
}

calls! {
    read(fd: isize, buffer: &mut [u8]) = [0, 63], [fd as usize, buffer.as_mut_ptr() as usize, buffer.len()];
    write(fd: isize, bytes: &[u8]) = [1, 64], [fd as usize, bytes.as_ptr() as usize, bytes.len()];
    open(dir: isize, path: &CStr, flags: usize) = [257, 56], [dir as usize, path.as_ptr() as usize, flags | CLOSE_ON_EXEC];
    close(fd: isize) = [3, 57], [fd as usize];
    close_from(fd: usize) = [436, 436], [fd, u32::MAX as usize];
    duplicate(fd: isize, onto: usize) = [292, 24], [fd as usize, onto];
    pipe(ends: &mut [i32; 2]) = [293, 59], [ends.as_mut_ptr() as usize, CLOSE_ON_EXEC];
    entries(fd: isize, buffer: &mut [u8]) = [217, 61], [fd as usize, buffer.as_mut_ptr() as usize, buffer.len()];
    remove_file(dir: isize, name: &CStr) = [263, 35], [dir as usize, name.as_ptr() as usize];
    remove_directory(dir: isize, name: &CStr) = [263, 35], [dir as usize, name.as_ptr() as usize, 0x200];
    change_mode(dir: isize, name: &CStr, mode: usize) = [268, 53], [dir as usize, name.as_ptr() as usize, mode];
    lock(fd: isize, how: usize) = [73, 32], [fd as usize, how];
    forbid_new_privileges() = [157, 167], [38, 1];
    drop_from_bounding_set(capability: usize) = [157, 167], [24, capability];
    restrict_self(ruleset: isize) = [446, 446], [ruleset as usize];
    change_directory(path: &CStr) = [80, 49], [path.as_ptr() as usize];
    take_terminal(fd: usize) = [16, 29], [fd, 0x540e];
    new_session() = [112, 157], [];
    own_pid() = [39, 172], [];
    group_of(pid: isize) = [121, 155], [pid as usize];
    become_subreaper() = [157, 167], [36, 1];
    signal_on_parent_death(number: usize) = [157, 167], [1, number];
    set_name(name: &CStr) = [157, 167], [15, name.as_ptr() as usize];
    fork() = [56, 220], [SIGCHLD];
    reap_any(status: &mut i32) = [61, 260], [usize::MAX, status as *mut i32 as usize, 1];
    look_at_child(pid: isize, info: &mut [u64; 16]) = [247, 95], [1, pid as usize, info.as_mut_ptr() as usize, PEEK];
    kill(pid: isize) = [62, 129], [pid as usize, 9];
    block_signals(set: &u64) = [14, 135], [2, set as *const u64 as usize, 0, 8];
    reset_signal(number: usize) = [13, 134], [number, DEFAULT_ACTION.as_ptr() as usize, 0, 8];
    child_signals() = [289, 74], [usize::MAX, &raw const CHILD_SIGNAL as usize, 8, CLOSE_ON_EXEC];
    poll(fds: &mut [PollFd], timeout: Option<&mut [i64; 2]>) = [271, 73],
        [fds.as_mut_ptr() as usize, fds.len(), timeout.map_or(0, |timeout| timeout.as_mut_ptr() as usize)];
}

static DEFAULT_ACTION: [u64; 4] = [0; 4];
static CHILD_SIGNAL: u64 = 1 << (SIGCHLD - 1);

#[repr(C)]
pub struct PollFd {
    pub fd: i32,
    pub events: i16,
    pub returned: i16,
}

/// Of the first 32. All others go.
pub fn keep_capabilities(mask: u32) -> isize {
    const VERSION_3: u32 = 0x2008_0522;
    let (mut header, sets) = ([VERSION_3, 0], [mask, mask, 0, 0, 0, 0]);
    // SAFETY: they are the header and the two triples of sets that this version takes.
    unsafe { call([126, 91], [header.as_mut_ptr() as usize, sets.as_ptr() as usize]) }
}

/// Each instruction is two words. Returns the listener.
pub fn install_filter(flags: u32, filter: &[u32]) -> isize {
    let program = [filter.len() / 2, filter.as_ptr() as usize];
    // SAFETY: `program` is a `sock_fprog`, whose count is the low end of its first word.
    unsafe { call([317, 277], [1, flags as usize, program.as_ptr() as usize]) }
}

/// A `cmsghdr` with one descriptor.
#[repr(C)]
struct Attachment {
    length: usize,
    level_and_type: [i32; 2],
    descriptor: i32,
}

impl Attachment {
    fn of(descriptor: isize) -> Self {
        Self { length: 20, level_and_type: [1, 1], descriptor: descriptor as i32 }
    }

    /// `sendmsg` or `recvmsg`. Returns the result, and the message's flags.
    fn transfer(&mut self, numbers: [usize; 2], socket: isize, data: &mut [u32], flags: usize) -> (isize, u32) {
        let vector = [data.as_mut_ptr() as usize, size_of_val(data)];
        let mut header = [0, 0, vector.as_ptr() as usize, 1, &raw mut *self as usize, size_of::<Self>(), 0];
        // SAFETY: `header` is a `msghdr`, whose pointers come from references of the sizes that it gives.
        (unsafe { call(numbers, [socket as usize, header.as_mut_ptr() as usize, flags]) }, header[6] as u32)
    }
}

pub fn send_descriptor(socket: isize, descriptor: isize) -> isize {
    Attachment::of(descriptor).transfer([46, 211], socket, &mut [0], 0).0
}

/// The number of words of a whole message that is waiting, and its descriptor.
pub fn receive_descriptor(socket: isize, data: &mut [u32]) -> Option<(usize, isize)> {
    const NO_WAIT_CLOSE_ON_EXEC: usize = 0x4000_0040;
    const TRUNCATED: u32 = 0x28;
    let mut attachment = Attachment::of(-1);
    let (bytes, flags) = attachment.transfer([47, 212], socket, data, NO_WAIT_CLOSE_ON_EXEC);
    (bytes > 0 && flags & TRUNCATED == 0).then_some((bytes as usize / 4, attachment.descriptor as isize))
}

/// Returns only if it fails.
pub fn execute(path: &CStr, arguments: &[Word], environment: Environment) -> isize {
    assert!(arguments.last().is_some_and(|last| last.0.is_null()));
    // SAFETY: both lists hold C strings and end in a null.
    unsafe { call([59, 221], [path.as_ptr() as usize, arguments.as_ptr() as usize, environment.0 as usize]) }
}

pub fn exit(status: usize) -> ! {
    loop {
        // SAFETY: it takes a number.
        unsafe { call([231, 94], [status]) };
    }
}
