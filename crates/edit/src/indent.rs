//! A uniform change of indentation, from the text that a caller gave to the text in the file.

use std::collections::BTreeSet;

use super::blocks::{Style, indent, is_blank};

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Reindent {
    /// Every line has the second start in place of the first.
    Shift(String, String),
    /// The file has a tab for so many spaces.
    ToTabs(usize),
    /// The file has so many spaces for a tab.
    ToSpaces(usize),
}

fn indents<'a>(lines: impl Iterator<Item = &'a str>) -> BTreeSet<&'a str> {
    lines.filter(|line| !is_blank(line)).map(indent).collect()
}

impl Reindent {
    /// The one change that gives each line of `given` the indentation of its line in `found`.
    pub fn between(given: &[&str], found: &[&str]) -> Option<Self> {
        let pairs = given.iter().zip(found).filter(|(line, _)| !is_blank(line));
        let pairs = pairs.map(|(given, found)| (indent(given), indent(found)));
        let Some((from, to)) = pairs.clone().find(|(from, to)| from != to) else {
            return Some(Self::Shift(String::new(), String::new()));
        };
        let all = |text: &str, byte: u8| !text.is_empty() && text.bytes().all(|each| each == byte);
        let ratio = |spaces: &str, tabs: &str| {
            let width = (all(spaces, b' ') && all(tabs, b'\t')).then(|| spaces.len() / tabs.len());
            width.filter(|width| (2..=8).contains(width))
        };
        let shared = from.chars().rev().zip(to.chars().rev()).take_while(|(one, other)| one == other);
        let shared: usize = shared.map(|(character, _)| character.len_utf8()).sum();
        let shift = Self::Shift(from[..from.len() - shared].into(), to[..to.len() - shared].into());
        let candidates = [ratio(from, to).map(Self::ToTabs), ratio(to, from).map(Self::ToSpaces), Some(shift)];
        let fits = |change: &Self| pairs.clone().all(|(from, to)| change.of(from).is_some_and(|changed| changed == to));
        candidates.into_iter().flatten().find(fits)
    }

    /// Whether the change, which the lines `old` have shown, also holds for the levels of the lines `new`. One level cannot
    /// show what a level is worth: four spaces for two tabs may as well be one tab, and a level too few.
    pub fn holds_for<'a>(&self, old: &[&str], new: impl Iterator<Item = &'a str>, style: Style) -> bool {
        let old = indents(old.iter().copied());
        let all: BTreeSet<_> = old.union(&indents(new)).copied().collect();
        let has = |kind: char| all.iter().any(|indent| indent.contains(kind));
        let lengths: Vec<_> = all.iter().map(|indent| indent.len()).collect();
        // One space aligns the star of a comment.
        let step = lengths.windows(2).map(|pair| pair[0].abs_diff(pair[1])).filter(|step| *step > 1).min();
        match self {
            _ if all.len() == old.len() => true,
            Self::Shift(_, to) if to.contains('\t') => has('\t') || step.is_none(),
            Self::Shift(..) if has('\t') => old.iter().any(|indent| indent.contains('\t')),
            // Spaces that align a line look like those that stand for tabs.
            Self::ToTabs(width) if style.aligns_after_tabs || lengths.iter().any(|length| length % width > 1) => {
                has('\t')
            }
            _ if old.len() > 1 => true,
            Self::Shift(..) => step.is_none_or(|step| step == style.unit),
            Self::ToTabs(width) => step.is_none_or(|step| step == *width) || has('\t'),
            Self::ToSpaces(width) => *width == style.unit || has(' '),
        }
    }

    fn of(&self, indent: &str) -> Option<String> {
        match self {
            Self::Shift(from, to) => indent.strip_prefix(from).map(|rest| format!("{to}{rest}")),
            Self::ToTabs(width) => Some(indent.replace(&" ".repeat(*width), "\t")),
            Self::ToSpaces(width) => Some(indent.replace('\t', &" ".repeat(*width))),
        }
    }

    /// `None` if a line has less indentation than is to be taken from it.
    pub fn apply(&self, text: &str) -> Option<String> {
        let mut changed = String::with_capacity(text.len());
        for line in text.split_inclusive('\n') {
            if is_blank(line) {
                changed.push_str(line);
            } else {
                changed.push_str(&self.of(indent(line))?);
                changed.push_str(line.trim_start());
            }
        }
        Some(changed)
    }
}
