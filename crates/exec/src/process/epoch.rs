//! Tells a process of one period in a shell's life from one that an earlier period started.
//!
//! A process is judged by its mark where it has one (`marks.rs`), and otherwise by its start time and its session.

#[cfg(linux_design)]
use super::marks::Marks;
use super::{Process, sys::Moment};

#[derive(Clone, Copy)]
pub struct Epoch {
    began: Moment,
    #[cfg(linux_design)]
    marks: Option<Marks>,
}

impl Epoch {
    pub(super) fn begin(_root: &Process, _previous: Option<Self>) -> Self {
        Self {
            began: Moment::now(),
            #[cfg(linux_design)]
            marks: Marks::set_next(_root.pid, _previous.and_then(|epoch| epoch.marks)),
        }
    }

    /// For a child of `root`, or an orphan. `others` is the rest of the tree.
    pub(super) fn started_before(&self, process: &Process, root: &Process, others: &[Process]) -> bool {
        if self.began.is_after_start_of(process) {
            return true;
        }
        #[cfg(linux_design)]
        if let Some(is_earlier) = self.marks.and_then(|marks| marks.is_earlier(process.pid)) {
            return is_earlier;
        }
        process.session != root.session
            && others.iter().any(|other| other.session == process.session && self.began.is_after_start_of(other))
    }
}
