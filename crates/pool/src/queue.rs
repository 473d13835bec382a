//! The tasks that wait: oldest first within a kind, and the kinds in the order of their turns.

use std::collections::{BTreeMap, BTreeSet, HashMap};

pub type TaskId = i64;
pub type Kind = u32;
pub type Millis = f64;

struct KindQueue {
    tasks: BTreeSet<TaskId>,
    turn: u64,
}

#[derive(Default)]
pub struct Queue {
    by_kind: HashMap<Kind, KindQueue>,
    /// Each kind that has tasks, with the time since which it has not been served.
    turns: BTreeMap<u64, (Kind, Millis)>,
    last_turn: u64,
    len: usize,
}

impl Queue {
    pub fn len(&self) -> usize {
        self.len
    }

    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    pub fn count(&self, kind: Kind) -> usize {
        self.by_kind.get(&kind).map_or(0, |line| line.tasks.len())
    }

    /// The kinds and since when they wait, longest first.
    pub fn kinds(&self) -> impl Iterator<Item = (Kind, Millis)> {
        self.turns.values().copied()
    }

    pub fn first(&self, kind: Kind) -> Option<TaskId> {
        self.by_kind.get(&kind)?.tasks.first().copied()
    }

    /// Ids ascend, so a task that comes back regains its place.
    pub fn insert(&mut self, kind: Kind, task: TaskId, now: Millis) {
        let line = self.by_kind.entry(kind).or_insert_with(|| {
            self.last_turn += 1;
            self.turns.insert(self.last_turn, (kind, now));
            KindQueue { tasks: BTreeSet::new(), turn: self.last_turn }
        });
        self.len += usize::from(line.tasks.insert(task));
    }

    pub fn remove(&mut self, kind: Kind, task: TaskId) -> bool {
        let Some(line) = self.by_kind.get_mut(&kind) else { return false };
        let removed = line.tasks.remove(&task);
        self.len -= usize::from(removed);
        if line.tasks.is_empty() {
            self.turns.remove(&line.turn);
            self.by_kind.remove(&kind);
        }
        removed
    }

    /// Puts `kind` behind every other.
    pub fn end_turn(&mut self, kind: Kind, now: Millis) {
        let Some(line) = self.by_kind.get_mut(&kind) else { return };
        self.turns.remove(&line.turn);
        self.last_turn += 1;
        line.turn = self.last_turn;
        self.turns.insert(line.turn, (kind, now));
    }
}
