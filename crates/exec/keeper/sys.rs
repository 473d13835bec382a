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
    remove_directory(path: &CStr) = [263, 35], [CURRENT_DIRECTORY as usize, path.as_ptr() as usize, 0x200];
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
