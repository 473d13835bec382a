//! What libc would otherwise provide.

use crate::{keep, sys};

#[cfg(target_arch = "x86_64")]
core::arch::global_asm!(".globl _start", "_start:", "mov rdi, rsp", "and rsp, -16", "call {}", sym enter);
#[cfg(target_arch = "aarch64")]
core::arch::global_asm!(".globl _start", "_start:", "mov x0, sp", "bl {}", sym enter);

extern "C" fn enter(stack: *mut usize) -> ! {
    // SAFETY: the kernel starts a process with a count on its stack, then as many arguments, a null, and the environment.
    let (arguments, environment) = unsafe {
        let (count, first) = (*stack, stack.add(1).cast::<sys::Word>());
        (core::slice::from_raw_parts_mut(first, count + 1), first.add(count + 1))
    };
    keep::run(arguments, sys::Environment(environment));
    sys::exit(0)
}

#[panic_handler]
fn panic(_: &core::panic::PanicInfo) -> ! {
    sys::exit(1)
}

// The compiler calls these. Volatile accesses keep it from turning their loops into calls to themselves.

// SAFETY: each has C's signature, and touches only the bytes that its caller vouches for.
#[unsafe(no_mangle)]
unsafe extern "C" fn memcpy(to: *mut u8, from: *const u8, length: usize) -> *mut u8 {
    // SAFETY: as above.
    (0..length).for_each(|at| unsafe { to.add(at).write_volatile(from.add(at).read()) });
    to
}

// SAFETY: as above.
#[unsafe(no_mangle)]
unsafe extern "C" fn memset(to: *mut u8, byte: i32, length: usize) -> *mut u8 {
    // SAFETY: as above.
    (0..length).for_each(|at| unsafe { to.add(at).write_volatile(byte as u8) });
    to
}

// SAFETY: as above.
#[unsafe(no_mangle)]
unsafe extern "C" fn bcmp(left: *const u8, right: *const u8, length: usize) -> i32 {
    // SAFETY: as above.
    (0..length).any(|at| unsafe { left.add(at).read_volatile() != right.add(at).read() }).into()
}

// SAFETY: as above.
#[unsafe(no_mangle)]
unsafe extern "C" fn strlen(text: *const u8) -> usize {
    // SAFETY: as above.
    (0..).take_while(|at| unsafe { text.add(*at).read_volatile() } != 0).count()
}

// SAFETY: the prebuilt `core` names this symbol, and with no unwinding nothing calls it.
#[unsafe(no_mangle)]
extern "C" fn rust_eh_personality() {}
