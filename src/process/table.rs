//! Questions about a snapshot of the process table.

use std::collections::{HashMap, HashSet};

use super::{Process, Signal, sys};

/// The processes that `is_top` selects and all below them. A parent comes before its children, so that signalling in
/// this order gives it no chance to react to their end.
pub fn subtrees(table: &[Process], is_top: impl Fn(&Process) -> bool) -> Vec<Process> {
    let mut children: HashMap<u32, Vec<Process>> = HashMap::new();
    for process in table {
        children.entry(process.parent).or_default().push(*process);
    }
    let mut found: Vec<Process> = table.iter().copied().filter(is_top).collect();
    found.sort_by_key(|process| process.started);
    let mut seen: HashSet<u32> = found.iter().map(|process| process.pid).collect();
    let mut next = 0;
    while let Some(&parent) = found.get(next) {
        // A child that is older than its parent belongs to an earlier holder of that pid.
        let own = children.remove(&parent.pid).into_iter().flatten();
        found.extend(own.filter(|child| child.started >= parent.started && seen.insert(child.pid)));
        next += 1;
    }
    found
}

fn living_tree(pid: u32) -> Vec<Process> {
    let mut tree = subtrees(&sys::table(), |process| process.pid == pid);
    tree.retain(|process| !process.is_zombie);
    tree
}

pub fn descendants(pid: u32) -> Vec<u32> {
    living_tree(pid).iter().map(|process| process.pid).filter(|found| *found != pid).collect()
}

/// Returns how many processes were signalled.
pub fn kill_tree(pid: u32, signal: Signal) -> usize {
    let host = std::process::id();
    let mut tree = living_tree(pid);
    // A process that forks between the listing and its death would leave an orphan, so the tree is frozen first.
    #[cfg(unix)]
    if signal == Signal::KILL {
        let mut frozen = HashSet::from([host]);
        for _ in 0..16 {
            let fresh = tree.iter().filter(|process| frozen.insert(process.pid));
            if fresh.filter(|process| sys::send(process, Signal(libc::SIGSTOP))).count() == 0 {
                break;
            }
            tree = living_tree(pid);
        }
    }
    tree.sort_by_key(|process| process.pid == host);
    tree.iter().filter(|process| sys::send(process, signal)).count()
}
