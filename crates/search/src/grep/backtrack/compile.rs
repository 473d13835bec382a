//! Turns a parsed pattern into instructions.

use std::collections::HashSet;

use regex_automata::util::look::Look;
use regex_syntax::hir::{Hir, HirKind, Repetition};

use super::{Instruction, Program, Set, first_bytes::first_bytes};
use crate::grep::syntax::{Extension, Extensions};

/// Bounds the time to compile.
const MAX_POSSESSIVE: usize = 1000;

impl Program {
    /// `wanted` are the groups to capture, besides those that a backreference needs.
    pub fn new(hir: &Hir, extensions: &Extensions, wanted: &[u32]) -> Self {
        let referred: HashSet<u32> = (extensions.values())
            .filter_map(|extension| if let Extension::Backreference(group) = extension { Some(*group) } else { None })
            .chain(wanted.iter().copied())
            .collect();
        let slots = referred.iter().max().map_or(0, |last| 2 * (*last as usize + 1));
        let program =
            Self { instructions: Vec::new(), slots, is_utf8: hir.properties().is_utf8(), first_bytes: [true; 256] };
        let mut compiler = Compiler { program, extensions, referred, forward_repeats: Vec::new() };
        compiler.add(hir, false);
        compiler.push(Instruction::Match);
        let Compiler { mut program, forward_repeats, .. } = compiler;
        for place in forward_repeats.into_iter().take(MAX_POSSESSIVE) {
            if let Some(next) = first_bytes(&program.instructions, place + 1)
                && let Instruction::Greedy { set, is_possessive, .. } = &mut program.instructions[place]
            {
                *is_possessive = (0..256).all(|byte| !(next[byte] && set.may_start_with(byte)));
            }
        }
        program.first_bytes = first_bytes(&program.instructions, 0).unwrap_or([true; 256]);
        program
    }
}

struct Compiler<'a> {
    program: Program,
    extensions: &'a Extensions,
    /// The groups whose text is needed.
    referred: HashSet<u32>,
    /// The places of `Greedy` instructions outside lookbehind.
    forward_repeats: Vec<usize>,
}

impl Compiler<'_> {
    fn here(&self) -> usize {
        self.program.instructions.len()
    }

    /// Returns its place.
    fn push(&mut self, instruction: Instruction) -> usize {
        self.program.instructions.push(instruction);
        self.here() - 1
    }

    /// Keeps a place for an instruction whose target is not known yet.
    fn reserve(&mut self) -> usize {
        self.push(Instruction::Match)
    }

    /// Lookbehind reads backward from its end, so it can have any length.
    fn add(&mut self, hir: &Hir, is_backward: bool) {
        match hir.kind() {
            HirKind::Empty => {}
            HirKind::Literal(literal) => _ = self.push(Instruction::Literal(literal.0.clone())),
            HirKind::Class(class) => {
                _ = self.push(Instruction::Greedy { set: Set::new(class).into(), min: 1, max: 1, is_possessive: true })
            }
            HirKind::Look(look) => {
                self.program.instructions.extend(Look::from_repr(look.as_repr()).map(Instruction::Assert))
            }
            HirKind::Repetition(repeat) => self.add_repetition(repeat, is_backward),
            HirKind::Concat(parts) if is_backward => parts.iter().rev().for_each(|part| self.add(part, true)),
            HirKind::Concat(parts) => parts.iter().for_each(|part| self.add(part, false)),
            HirKind::Alternation(branches) => {
                let mut exits = Vec::new();
                for branch in &branches[..branches.len() - 1] {
                    let split = self.reserve();
                    self.add(branch, is_backward);
                    exits.push(self.reserve());
                    self.program.instructions[split] = Instruction::Split(split + 1, self.here());
                }
                self.add(&branches[branches.len() - 1], is_backward);
                for exit in exits {
                    self.program.instructions[exit] = Instruction::Jump(self.here());
                }
            }
            HirKind::Capture(group) => match self.extensions.get(&group.index) {
                Some(&Extension::Lookaround { is_behind, is_negated }) => {
                    let start = self.reserve();
                    self.add(&group.sub, is_behind);
                    let exit = self.push(Instruction::Match) + 1;
                    self.program.instructions[start] = Instruction::Lookaround { is_behind, is_negated, exit };
                }
                Some(&Extension::Backreference(index)) => {
                    let ignores_case =
                        group.sub.kind().subs().iter().any(|letter| matches!(letter.kind(), HirKind::Class(_)));
                    self.push(Instruction::Backreference { slot: 2 * index as usize, ignores_case });
                }
                None if self.referred.contains(&group.index) => {
                    self.push(Instruction::Save(2 * group.index as usize + usize::from(is_backward)));
                    self.add(&group.sub, is_backward);
                    self.push(Instruction::Save(2 * group.index as usize + usize::from(!is_backward)));
                }
                None => self.add(&group.sub, is_backward),
            },
        }
    }

    fn add_repetition(&mut self, Repetition { min, max, greedy, sub }: &Repetition, is_backward: bool) {
        if let (HirKind::Class(class), true) = (sub.kind(), greedy) {
            let (set, max) = (Set::new(class).into(), max.unwrap_or(u32::MAX));
            let place = self.push(Instruction::Greedy { set, min: *min, max, is_possessive: false });
            if !is_backward {
                self.forward_repeats.push(place);
            }
            return;
        }
        // The last required round shares the loop's code, or each level of nesting would double the program.
        let enters_loop = max.is_none() && *min > 0;
        (0..min - u32::from(enters_loop)).for_each(|_| self.add(sub, is_backward));
        if enters_loop {
            self.push(Instruction::Jump(self.here() + 2));
        }
        let mut splits = Vec::new();
        if let Some(max) = max {
            for _ in *min..*max {
                splits.push(self.reserve());
                self.add(sub, is_backward);
            }
        } else {
            let (start, slot) = (self.reserve(), self.program.slots);
            self.program.slots += 1;
            splits.push(start);
            self.push(Instruction::Save(slot));
            self.add(sub, is_backward);
            self.push(Instruction::LeaveIfEmpty { slot, exit: self.here() + 2 });
            self.push(Instruction::Jump(start));
        }
        for split in splits {
            let (again, exit) = (split + 1, self.here());
            self.program.instructions[split] =
                if *greedy { Instruction::Split(again, exit) } else { Instruction::Split(exit, again) };
        }
    }
}
