//! Scores a path against a query. nucleo scores the letters; the bonuses here reward whole names.

use std::borrow::Cow;

use nucleo_matcher::{
    Config, Matcher, Utf32Str,
    chars::{normalize, to_lower_case},
    pattern::{Atom, AtomKind, CaseMatching, Normalization},
};

use crate::walk::{compose, composed, letters};

// Bonuses per letter of the word. nucleo gives a letter 16 to 30, so each step outweighs a lucky scatter.
const WHOLE_NAME: u32 = 48;
const ENDS_AT_NAME: u32 = 40;
const STARTS_NAME: u32 = 28;
const WHOLE_FOLDERS: u32 = 24;
const INSIDE_NAME: u32 = 20;
const SCATTERED_IN_NAME: u32 = 6;

struct Word {
    atom: Atom,
    /// In lower case, without slashes.
    letters: String,
}

pub struct Ranker {
    words: Vec<Word>,
    matcher: Matcher,
    characters: Vec<char>,
    folded: String,
}

/// Where a word matched best.
struct Hit {
    score: u32,
    /// The characters of the path that hold it.
    window: std::ops::Range<usize>,
}

impl Ranker {
    pub fn new(query: &str) -> Self {
        let word = |text: &str| {
            let folded: String = composed(text.trim_start_matches("./")).chars().map(fold).collect();
            Word {
                atom: Atom::new(&folded, CaseMatching::Ignore, Normalization::Smart, AtomKind::Fuzzy, false),
                letters: folded.replace('/', ""),
            }
        };
        Self {
            words: query.split_whitespace().map(word).collect(),
            matcher: Matcher::new(Config::DEFAULT.match_paths()),
            characters: Vec::new(),
            folded: String::new(),
        }
    }

    /// The letters of the query that are left when `prefix` has matched all that it can.
    pub fn letters_beyond(&self, prefix: &str) -> u32 {
        let left_of = |word: &Word| match word.atom.needle_text() {
            Utf32Str::Ascii(needle) if prefix.is_ascii() => letters(rest_after(needle, prefix)),
            _ => 0,
        };
        self.words.iter().fold(0, |set, word| set | left_of(word))
    }

    /// `None` unless every word matches.
    pub fn score(&mut self, path: &str) -> Option<u32> {
        let path: Cow<str> = if path.is_ascii() {
            path.into()
        } else {
            compose(path).into_iter().map(|(character, _)| character).collect()
        };
        (0..self.words.len()).map(|index| Some(self.hit(index, &path)?.score)).sum()
    }

    /// The UTF-16 offsets of the matched characters, ascending.
    pub fn positions(&mut self, path: &str) -> Vec<u32> {
        let (path, offsets): (String, Vec<usize>) = compose(path).into_iter().unzip();
        let (path, mut indexes) = (&*path, Vec::new());
        for index in 0..self.words.len() {
            let Some(Hit { window, .. }) = self.hit(index, path) else { continue };
            let (haystack, first) = (haystack(path, &mut self.characters), indexes.len());
            let atom = &self.words[index].atom;
            match atom.indices(haystack.slice(window.clone()), &mut self.matcher, &mut indexes) {
                Some(_) => indexes[first..].iter_mut().for_each(|found| *found += window.start as u32),
                None => drop(atom.indices(haystack, &mut self.matcher, &mut indexes)),
            }
        }
        indexes.sort_unstable();
        indexes.dedup();
        indexes.into_iter().map(|index| offsets[index as usize] as u32).collect()
    }

    fn hit(&mut self, index: usize, path: &str) -> Option<Hit> {
        let Word { atom, letters } = &self.words[index];
        let haystack = haystack(path, &mut self.characters);
        let anywhere = u32::from(atom.score(haystack, &mut self.matcher)?);

        self.folded.clear();
        if path.is_ascii() {
            self.folded.push_str(path);
            self.folded.make_ascii_lowercase();
        } else {
            self.folded.extend(path.chars().map(fold));
        }
        let name_start = self.folded.rfind('/').map_or(0, |slash| slash + 1);
        let name = &self.folded[name_start..];
        let (bonus, bytes) = match whole_segments(&self.folded, letters) {
            Some(run) if run.end > name_start => match self.folded[run.end..].chars().next() {
                None | Some('.') if run.start == name_start => (WHOLE_NAME, run),
                None | Some('.') => (ENDS_AT_NAME, run),
                Some(_) => (STARTS_NAME, run),
            },
            Some(run) => (WHOLE_FOLDERS, run),
            None if name.contains(&**letters) => (INSIDE_NAME, name_start..self.folded.len()),
            None => (SCATTERED_IN_NAME, name_start..self.folded.len()),
        };
        let to_index = |byte: usize| if path.is_ascii() { byte } else { self.folded[..byte].chars().count() };
        let window = to_index(bytes.start)..to_index(bytes.end);
        let per_letter = |bonus: u32| bonus * atom.needle_text().len() as u32;
        Some(match atom.score(haystack.slice(window.clone()), &mut self.matcher) {
            Some(inside) => Hit { score: u32::from(inside) + per_letter(bonus), window },
            None => Hit { score: anywhere, window: 0..haystack.len() },
        })
    }
}

/// What is left of `needle`, which is in lower case, once `text` has matched as much of its start as it can.
fn rest_after<'a>(needle: &'a [u8], text: &str) -> &'a [u8] {
    &needle[text
        .bytes()
        .fold(0, |matched, byte| matched + usize::from(needle.get(matched) == Some(&byte.to_ascii_lowercase())))..]
}

fn fold(character: char) -> char {
    to_lower_case(normalize(character))
}

fn haystack<'a>(path: &'a str, characters: &'a mut Vec<char>) -> Utf32Str<'a> {
    if path.is_ascii() {
        return Utf32Str::Ascii(path.as_bytes());
    }
    characters.clear();
    characters.extend(path.chars().map(fold));
    Utf32Str::Unicode(characters)
}

/// The last run of whole segments that spells `letters`. It may end anywhere in the file name.
fn whole_segments(path: &str, letters: &str) -> Option<std::ops::Range<usize>> {
    let starts = path.rmatch_indices('/').map(|(slash, _)| slash + 1).chain([0]);
    starts.filter(|_| !letters.is_empty()).find_map(|start| {
        let (mut wanted, mut end) = (letters, start);
        for segment in path[start..].split('/') {
            let is_name = end + segment.len() == path.len();
            match segment.strip_prefix(wanted) {
                Some(rest) if rest.is_empty() || is_name => return Some(start..end + wanted.len()),
                _ => wanted = wanted.strip_prefix(segment)?,
            }
            end += segment.len() + 1;
        }
        None
    })
}
