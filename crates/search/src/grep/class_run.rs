//! Finds the lines that may match a pattern with no text to skip ahead to, such as `\b[A-Z]{2}\d{6}\b`.
//!
//! It looks for a run of classes that every match holds, with the Shift-Or algorithm, which is several times as fast as a
//! DFA. If a class has members outside ASCII, any such byte counts as a find, as it may match several of those at once.

use regex_syntax::hir::Hir;

use super::analysis::required_text_length;
use crate::class_sequence::{Members, sequences};

const MIN_CLASSES: usize = 3;
const MAX_CLASSES: usize = 32;
/// The state is tested once for this many bytes, over which a find stays in its higher bits.
const STEP: usize = 16;

pub struct ClassRun {
    /// For each byte, a 1 at every position of the run that it does not fit.
    misfits: [u64; 256],
    length: usize,
    is_ascii: bool,
}

impl ClassRun {
    pub fn of(hir: &Hir) -> Option<Self> {
        let sequences = sequences(hir);
        let runs = sequences.iter().map(|run| &run.classes[..run.classes.len().min(MAX_CLASSES)]);
        let rarity =
            |run: &&[Members]| run.iter().map(|members| 7 - members.ascii.count_ones().max(1).ilog2()).sum::<u32>();
        let run = runs.filter(|run| run.len() >= MIN_CLASSES).max_by_key(rarity)?;
        let is_rare_byte = |Members { ascii, .. }: &Members| {
            ascii.count_ones() == 1 && b"@$%^~`?!#".contains(&(ascii.trailing_zeros() as u8))
        };
        if required_text_length(hir) > 1 || run.iter().any(is_rare_byte) {
            return None;
        }
        let is_ascii = run.iter().all(Members::is_ascii);
        let misfits = std::array::from_fn(|byte| {
            let misfit = |(at, members): (usize, &Members)| {
                u64::from(if byte < 128 { members.ascii >> byte & 1 == 0 } else { is_ascii }) << at
            };
            run.iter().enumerate().map(misfit).sum()
        });
        Some(Self { misfits, length: run.len(), is_ascii })
    }

    /// A position in the first line that may match.
    pub fn find(&self, haystack: &[u8]) -> Option<usize> {
        let found = 1 << (self.length - 1);
        let (mut state, mut start) = (!0u64, 0);
        for block in haystack.as_chunks::<STEP>().0 {
            // Summed apart from the state, so that the bytes do not wait for each other.
            let misfits = block
                .iter()
                .zip((0..STEP).rev())
                .fold(0, |sum, (byte, shift)| sum | self.misfits[usize::from(*byte)] << shift);
            let next = state << STEP | misfits;
            if !next & (found * ((1 << STEP) - 1)) != 0 || !(self.is_ascii || block.is_ascii()) {
                break;
            }
            (state, start) = (next, start + STEP);
        }
        let position = haystack[start..].iter().position(|byte| {
            state = state << 1 | self.misfits[usize::from(*byte)];
            state & found == 0 || !(self.is_ascii || byte.is_ascii())
        });
        position.map(|at| start + at)
    }
}
