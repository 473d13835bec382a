//! Questions about a parsed pattern, and patterns that are derived from it.

use regex_syntax::hir::{
    Capture, Class, ClassBytes, ClassBytesRange, ClassUnicode, ClassUnicodeRange, Dot, Hir, HirKind, Repetition,
};

use super::syntax::{Extension, Extensions};

/// A copy of `hir` in which `replace` has had its say on each node, from the top down.
pub fn map(hir: &Hir, replace: &dyn Fn(&Hir) -> Option<Hir>) -> Hir {
    let all = |parts: &[Hir]| parts.iter().map(|part| map(part, replace)).collect();
    replace(hir).unwrap_or_else(|| match hir.kind() {
        HirKind::Repetition(repeat) => Hir::repetition(repeat.with(map(&repeat.sub, replace))),
        HirKind::Capture(group) => {
            Hir::capture(Capture { index: group.index, name: group.name.clone(), sub: map(&group.sub, replace).into() })
        }
        HirKind::Concat(parts) => Hir::concat(all(parts)),
        HirKind::Alternation(parts) => Hir::alternation(all(parts)),
        _ => hir.clone(),
    })
}

pub fn any(hir: &Hir, test: &dyn Fn(&HirKind) -> bool) -> bool {
    test(hir.kind()) || hir.kind().subs().iter().any(|sub| any(sub, test))
}

pub fn has_literal(hir: &Hir, text: &str) -> bool {
    any(
        hir,
        &|kind| matches!(kind, HirKind::Literal(literal) if memchr::memmem::find(&literal.0, text.as_bytes()).is_some()),
    )
}

/// Whether it could match a byte that is not UTF-8, if that counted as U+FFFD.
pub fn can_match_replacement(hir: &Hir) -> bool {
    let has_it = |class: &ClassUnicode| class.iter().any(|range| (range.start()..=range.end()).contains(&'\u{fffd}'));
    hir.properties().is_utf8()
        && (has_literal(hir, "\u{fffd}")
            || any(hir, &|kind| matches!(kind, HirKind::Class(Class::Unicode(class)) if has_it(class))))
}

/// Takes the ASCII characters `bytes` out of every class.
pub fn without_in_classes(hir: &Hir, bytes: &[u8]) -> Hir {
    map(hir, &|hir| {
        let HirKind::Class(class) = hir.kind() else { return None };
        let mut class = class.clone();
        match &mut class {
            Class::Unicode(class) => class.difference(&ClassUnicode::new(
                bytes.iter().map(|byte| ClassUnicodeRange::new((*byte).into(), (*byte).into())),
            )),
            Class::Bytes(class) => {
                class.difference(&ClassBytes::new(bytes.iter().map(|byte| ClassBytesRange::new(*byte, *byte))))
            }
        }
        Some(Hir::class(class))
    })
}

/// The length of a text that every match holds, in any case. Regex engines skip ahead to such a text.
pub fn required_text_length(hir: &Hir) -> usize {
    let width = |hir: &Hir| match hir.kind() {
        HirKind::Literal(literal) => literal.0.len(),
        HirKind::Class(Class::Unicode(class)) => usize::from(class.iter().map(|range| range.len()).sum::<usize>() <= 3),
        _ => 0,
    };
    match hir.kind() {
        HirKind::Concat(parts) => {
            let runs = parts.split(|part| width(part) == 0).map(|run| run.iter().map(width).sum());
            runs.chain(parts.iter().map(required_text_length)).max().unwrap_or(0)
        }
        HirKind::Alternation(branches) => branches.iter().map(required_text_length).min().unwrap_or(0),
        HirKind::Repetition(Repetition { min: 1.., sub, .. }) | HirKind::Capture(Capture { sub, .. }) => {
            required_text_length(sub)
        }
        _ => width(hir),
    }
}

pub fn anything() -> Hir {
    Hir::repetition(Repetition { min: 0, max: None, greedy: false, sub: Hir::dot(Dot::AnyByte).into() })
}

/// Plain patterns that each match in any text in which `hir` does: its own part, and those of the lookarounds it needs.
pub fn plain_parts(hir: &Hir, extensions: &Extensions) -> Vec<Hir> {
    fn needed<'a>(hir: &'a Hir, extensions: &Extensions, found: &mut Vec<&'a Hir>) {
        match hir.kind() {
            HirKind::Capture(group) => match extensions.get(&group.index) {
                Some(Extension::Lookaround { is_negated: false, .. }) => found.push(&group.sub),
                Some(_) => {}
                None => needed(&group.sub, extensions, found),
            },
            HirKind::Concat(parts) => parts.iter().for_each(|part| needed(part, extensions, found)),
            _ => {}
        }
    }
    let mut parts = vec![hir];
    needed(hir, extensions, &mut parts);
    let plain = |hir: &Hir| match hir.kind() {
        HirKind::Capture(group) => match extensions.get(&group.index)? {
            Extension::Lookaround { .. } => Some(Hir::empty()),
            Extension::Backreference(_) => Some(anything()),
        },
        // A DFA gives up on these outside ASCII.
        HirKind::Look(_) if hir.properties().look_set().contains_word_unicode() => Some(Hir::empty()),
        _ => None,
    };
    parts.into_iter().map(|part| map(part, &plain)).collect()
}
