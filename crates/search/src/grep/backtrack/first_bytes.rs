//! Works out which byte a part of a program needs next, to spare the attempts that cannot succeed.

use super::{Instruction, Set};

pub type Bytes = [bool; 256];

const MAX_INSTRUCTIONS: usize = 64;

impl Set {
    pub(super) fn may_start_with(&self, byte: usize) -> bool {
        self.bytes[byte] || (byte >= 128 && self.wide.is_some())
    }
}

/// For the forward instructions from `start` on. `None` if they may need no byte, or that is not plain to see.
pub fn first_bytes(instructions: &[Instruction], start: usize) -> Option<Bytes> {
    let (mut bytes, mut pending) = ([false; 256], vec![start]);
    for _ in 0..MAX_INSTRUCTIONS {
        let Some(at) = pending.pop() else { return Some(bytes) };
        match &instructions[at] {
            Instruction::Literal(text) => bytes[usize::from(*text.first()?)] = true,
            Instruction::Greedy { set, min, .. } => {
                bytes.iter_mut().enumerate().for_each(|(byte, is_first)| *is_first |= set.may_start_with(byte));
                if *min == 0 {
                    pending.push(at + 1);
                }
            }
            Instruction::Assert(_) | Instruction::Save(_) => pending.push(at + 1),
            Instruction::Jump(next) | Instruction::Lookaround { exit: next, .. } => pending.push(*next),
            Instruction::Split(first, second) => pending.extend([first, second]),
            Instruction::LeaveIfEmpty { exit, .. } => pending.extend([at + 1, *exit]),
            Instruction::Backreference { .. } | Instruction::Match => return None,
        }
    }
    None
}
