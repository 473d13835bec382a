//! Marks that tell which period in a shell's life a process comes from.
//!
//! Ancestry cannot, after a double fork, nor the start time, when an old server forks. So each period has a mark, stored
//! as the soft `RLIMIT_LOCKS`: Linux has ignored that limit since 2.4, and every descendant inherits it.

use std::ptr;

use super::procfs;

#[derive(Clone, Copy)]
pub struct Marks {
    first: u64,
    current: u64,
}

impl Marks {
    /// `None` if the hard limit leaves no room.
    pub fn set_next(pid: u32, previous: Option<Self>) -> Option<Self> {
        let rlim_max = limit_of(pid)?.rlim_max;
        if rlim_max < 4 {
            return None;
        }
        // Random, so that a host that runs inside one of our commands picks other numbers.
        let fresh = fastrand::u64(rlim_max / 4..rlim_max / 2);
        let next = previous.map(|marks| Self { current: marks.current + 1, ..marks });
        let marks = next.filter(|next| next.current < rlim_max).unwrap_or(Self { first: fresh, current: fresh });
        let limit = libc::rlimit { rlim_cur: marks.current, rlim_max };
        // SAFETY: the pointers are null or refer to a local that outlives the call.
        let result = unsafe { libc::prlimit(pid as i32, libc::RLIMIT_LOCKS, &limit, ptr::null_mut()) };
        (result == 0).then_some(marks)
    }

    /// `None` for a process that has lost its mark, as under `su`.
    pub fn is_earlier(self, pid: u32) -> Option<bool> {
        let mark = limit_of(pid).map(|limit| limit.rlim_cur).or_else(|| mark_of_other_user(pid))?;
        (self.first..=self.current).contains(&mark).then_some(mark < self.current)
    }
}

fn limit_of(pid: u32) -> Option<libc::rlimit> {
    let mut limit = libc::rlimit { rlim_cur: 0, rlim_max: 0 };
    // SAFETY: the pointers are null or refer to a local that outlives the call.
    let result = unsafe { libc::prlimit(pid as i32, libc::RLIMIT_LOCKS, ptr::null(), &mut limit) };
    (result == 0).then_some(limit)
}

fn mark_of_other_user(pid: u32) -> Option<u64> {
    procfs::field(pid, "limits", "Max file locks")?.split_whitespace().next()?.parse().ok()
}
