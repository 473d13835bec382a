//! The grams that the classes of a pattern require, for searches such as `\b[A-Z]{3}\d{5}\b` that spell out no text.

use regex_syntax::hir::{Class, Hir, HirKind};

use super::{
    condition::Condition,
    grams::{Alphabet, Gram, RUN_CLASSES, WINDOW_BYTES, is_space, is_word, kind},
};
use crate::class_sequence::{Members, Sequence, sequences};

/// More of them narrow no further.
const MAX_SEQUENCES: usize = 8;
const MAX_WINDOWS: usize = 16;
/// Each alternative lets more chunks through by chance.
const MAX_ALTERNATIVES: usize = 4;

/// For a match within one line.
pub fn required_by(hir: &Hir, alphabet: Alphabet) -> Condition {
    match hir.kind() {
        HirKind::Capture(group) => required_by(&group.sub, alphabet),
        HirKind::Alternation(branches) if branches.len() <= MAX_SEQUENCES => {
            Condition::Any(branches.iter().map(|branch| required_by(branch, alphabet)).collect())
        }
        _ => {
            let sequences = sequences(hir);
            let long = sequences.iter().filter(|sequence| sequence.classes.len() >= 3).take(MAX_SEQUENCES);
            Condition::All(long.flat_map(|sequence| of_sequence(sequence, alphabet)).collect())
        }
    }
}

/// The bytes that can stand at one place of a match. `None` if that may be a character outside ASCII.
type Place = Option<Vec<u8>>;

fn of_sequence(Sequence { classes, edges }: &Sequence, alphabet: Alphabet) -> [Condition; 3] {
    let place = |members: &Members| is_ascii(members, alphabet).then(|| bytes_of(members.ascii).collect());
    let mut places: Vec<Place> = classes.iter().map(place).collect();
    // Next to a word's edge is something else, for which a space stands here.
    let is_in_word = |place: &Place| place.as_ref().is_some_and(|bytes| bytes.iter().all(|byte| is_word(*byte)));
    if edges[0] && places.first().is_some_and(is_in_word) {
        places.insert(0, Some(vec![b' ']));
    }
    if edges[1] && places.last().is_some_and(is_in_word) {
        places.push(Some(vec![b' ']));
    }
    let windows = places.windows(WINDOW_BYTES).filter_map(window).filter(|window| window.strength() > 0);
    [
        Condition::all_of(places.windows(5).filter_map(word)),
        Condition::All(windows.take(MAX_WINDOWS).collect()),
        Condition::all_of(runs(classes)),
    ]
}

fn bytes_of(members: u128) -> impl Iterator<Item = u8> {
    (0..128).filter(move |byte| members >> byte & 1 != 0)
}

fn is_ascii(members: &Members, alphabet: Alphabet) -> bool {
    match members.class {
        _ if alphabet == Alphabet::Ascii => true,
        Some(Class::Unicode(class)) => {
            let mut wide = class.iter().flat_map(|range| range.start().max('\u{80}')..=range.end());
            wide.all(|member| Alphabet::of_char(member) > alphabet)
        }
        _ => members.is_ascii(),
    }
}

fn word(places: &[Place]) -> Option<Gram> {
    let [Some(before), Some(a), Some(b), Some(c), Some(after)] = places else { return None };
    let only = |bytes: &[u8]| {
        bytes
            .first()
            .copied()
            .filter(|first| is_word(*first) && bytes.iter().all(|byte| byte.eq_ignore_ascii_case(first)))
    };
    let word = [only(a)?, only(b)?, only(c)?];
    (!before.iter().chain(after).any(|byte| is_word(*byte))).then(|| Gram::word(word))
}

fn window(places: &[Place]) -> Option<Condition> {
    // A run of white space takes one place in a filter, however long it is.
    if places[1..WINDOW_BYTES - 1].iter().flatten().flatten().any(|byte| is_space(*byte)) {
        return None;
    }
    let windows = places.iter().try_fold(vec![0], |windows, place| {
        let bytes = place.as_ref()?;
        let kinds = (0..4).filter(|wanted| bytes.iter().any(|byte| usize::from(kind(*byte)) == *wanted));
        let longer: Vec<usize> = kinds.flat_map(|kind| windows.iter().map(move |window| window << 2 | kind)).collect();
        (longer.len() <= MAX_ALTERNATIVES).then_some(longer)
    })?;
    Some(Condition::any_of(windows.into_iter().map(Gram::window)))
}

fn runs(classes: &[Members]) -> impl Iterator<Item = Gram> {
    RUN_CLASSES.iter().enumerate().flat_map(move |(class, has)| {
        let runs = classes.split(|members| !bytes_of(members.ascii).all(|byte| has(&byte)));
        let power = runs.map(<[_]>::len).max().unwrap_or(0).max(1).ilog2();
        // A run that is long enough is also half as long.
        [power, power.saturating_sub(1)].map(|power| Gram::run(class, power))
    })
}
