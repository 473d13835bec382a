//! The classes that follow each other in every match of a pattern.

use regex_syntax::hir::{Class, Hir, HirKind, Look};

const MAX_CLASSES: usize = 128;

#[derive(Clone, Copy)]
pub struct Members<'a> {
    /// A bit for each ASCII character.
    pub ascii: u128,
    /// `None` for one character of a literal.
    pub class: Option<&'a Class>,
}

impl Members<'_> {
    pub fn is_ascii(&self) -> bool {
        match self.class {
            None => self.ascii != 0,
            Some(Class::Bytes(class)) => class.is_ascii(),
            Some(Class::Unicode(class)) => class.is_ascii(),
        }
    }
}

#[derive(Default)]
pub struct Sequence<'a> {
    pub classes: Vec<Members<'a>>,
    /// It comes right after, or right before, the edge of a word or of a line.
    pub edges: [bool; 2],
}

pub fn sequences(hir: &Hir) -> Vec<Sequence<'_>> {
    let mut sequences = vec![Sequence::default()];
    extend(hir, &mut sequences);
    sequences
}

/// Adds what `hir` has to match to the last sequence, and begins a new one where that is not known.
fn extend<'a>(hir: &'a Hir, sequences: &mut Vec<Sequence<'a>>) {
    let Some(last) = sequences.last_mut() else { return };
    let mut push = |ascii, class| {
        last.edges[1] = false;
        if last.classes.len() < MAX_CLASSES {
            last.classes.push(Members { ascii, class });
        }
    };
    let span = |start: u32, end: u32| (start..=end.min(127)).fold(0, |members: u128, byte| members | 1 << byte);
    match hir.kind() {
        HirKind::Empty | HirKind::Look(Look::WordAsciiNegate | Look::WordUnicodeNegate) => {}
        HirKind::Look(_) => last.edges[usize::from(!last.classes.is_empty())] = last.classes.len() < MAX_CLASSES,
        // By characters, since U+FFFD can match a single byte.
        HirKind::Literal(literal) => {
            String::from_utf8_lossy(&literal.0).chars().for_each(|only| push(span(only.into(), only.into()), None))
        }
        HirKind::Class(whole @ Class::Unicode(class)) => {
            push(class.iter().map(|range| span(range.start().into(), range.end().into())).sum(), Some(whole))
        }
        HirKind::Class(whole @ Class::Bytes(class)) => {
            push(class.iter().map(|range| span(range.start().into(), range.end().into())).sum(), Some(whole))
        }
        HirKind::Capture(group) => extend(&group.sub, sequences),
        HirKind::Concat(parts) => parts.iter().for_each(|part| extend(part, sequences)),
        HirKind::Repetition(repeat) => {
            let copies = repeat.min.min(MAX_CLASSES as u32);
            (0..copies).for_each(|_| extend(&repeat.sub, sequences));
            if repeat.max != Some(copies) {
                sequences.push(Sequence::default());
                // Its last copies lead into what follows. Only for one class, or nesting would double the work.
                if matches!(repeat.sub.kind(), HirKind::Class(_)) {
                    (0..copies).for_each(|_| extend(&repeat.sub, sequences));
                }
            }
        }
        HirKind::Alternation(_) => sequences.push(Sequence::default()),
    }
}
