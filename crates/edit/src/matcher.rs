//! Finds runs of whole lines, exactly or with the differences that a reader would not see.

use std::{borrow::Cow, cell::OnceCell, ops::Range};

use imara_diff::Interner;
use natives_base::{CancelToken, Error, Result};

use super::{blocks::Style, indent::Reindent};
use crate::diff::split_lines;

/// Only a text that repeats itself almost everywhere needs more than a few comparisons for each line.
const MAX_COMPARISONS: usize = 200_000_000;
const NO_LINE: u32 = u32::MAX;

/// What is left of a line without its outer white space and its typography.
pub fn key(line: &str) -> Cow<'_, str> {
    let line = line.trim();
    if line.is_ascii() {
        return line.into();
    }
    let plain = |character| match character {
        '\u{2018}'..='\u{201b}' => '\'',
        '\u{201c}'..='\u{201f}' => '"',
        '\u{2010}'..='\u{2015}' | '\u{2212}' => '-',
        '\u{a0}' | '\u{2000}'..='\u{200a}' | '\u{202f}' | '\u{205f}' | '\u{3000}' => ' ',
        _ => character,
    };
    line.chars().map(plain).collect::<String>().into()
}

/// A text's lines, indexed by their keys.
pub struct Lines<'a> {
    text: &'a str,
    /// Each with its `\n`.
    pub lines: Vec<&'a str>,
    keys: Interner<Cow<'a, str>>,
    key_of_line: Vec<u32>,
    /// By key: how many lines have it, and the first of them.
    occurrences: Vec<(u32, u32)>,
    next_with_key: Vec<u32>,
    comparisons: usize,
    style: OnceCell<Style>,
    pub token: &'a CancelToken,
}

impl<'a> Lines<'a> {
    pub fn new(text: &'a str, token: &'a CancelToken) -> Result<Self> {
        let lines = split_lines(text, token)?;
        let mut keys = Interner::new(lines.len());
        let mut key_of_line = Vec::with_capacity(lines.len());
        for run in lines.chunks(1024) {
            token.heartbeat()?;
            key_of_line.extend(run.iter().map(|line| keys.intern(key(line)).0));
        }
        let mut occurrences = vec![(0, NO_LINE); keys.num_tokens() as usize];
        let mut next_with_key = vec![NO_LINE; lines.len()];
        for (line, key) in key_of_line.iter().enumerate().rev() {
            let (count, first) = &mut occurrences[*key as usize];
            *count += 1;
            next_with_key[line] = std::mem::replace(first, line as u32);
        }
        Ok(Self {
            text,
            lines,
            keys,
            key_of_line,
            occurrences,
            next_with_key,
            comparisons: 0,
            style: OnceCell::new(),
            token,
        })
    }

    /// Where a line starts in the text. One past the last line is the text's end.
    pub fn offset(&self, line: usize) -> usize {
        self.lines.get(line).map_or(self.text.len(), |line| line.as_ptr() as usize - self.text.as_ptr() as usize)
    }

    pub fn span(&self, lines: Range<usize>) -> Range<usize> {
        self.offset(lines.start)..self.offset(lines.end)
    }

    /// The line that holds an offset.
    pub fn line_at(&self, offset: usize) -> usize {
        self.lines.partition_point(|line| line.as_ptr() <= self.text[offset..].as_ptr()) - 1
    }

    pub fn style(&self) -> Style {
        *self.style.get_or_init(|| Style::of(&self.lines))
    }

    pub fn key_id(&mut self, line: &str) -> u32 {
        self.keys.intern(key(line).into_owned().into()).0
    }

    pub fn count(&self, key: u32) -> usize {
        self.occurrences.get(key as usize).map_or(0, |(count, _)| *count as usize)
    }

    pub fn with_key(&self, key: u32) -> impl Iterator<Item = usize> {
        let first = self.occurrences.get(key as usize).map(|(_, first)| *first);
        let next = |line: &u32| Some(self.next_with_key[*line as usize]).filter(|next| *next != NO_LINE);
        std::iter::successors(first, next).map(|line| line as usize)
    }

    /// Whether the lines from `start` are exactly `wanted`, which have no endings.
    pub fn has_at(&self, start: usize, wanted: &[&str]) -> bool {
        let found = self.lines.get(start..).and_then(|rest| rest.get(..wanted.len()));
        let is_same = |(line, wanted): (&&str, &&str)| line.strip_suffix('\n').unwrap_or(line) == *wanted;
        found.is_some_and(|found| found.iter().zip(wanted).all(is_same))
    }

    /// How the lines from `start` are indented otherwise than `wanted`, if that is all that a reader would see.
    pub fn reindent_at(&self, start: usize, wanted: &[&str]) -> Option<Reindent> {
        let found = self.lines.get(start..start + wanted.len())?;
        Reindent::between(wanted, found).filter(|_| found.iter().zip(wanted).all(|(one, other)| key(one) == key(other)))
    }

    /// The first line, from 0, of every place of `wanted`: exact or not, overlapping or not. Its rarest line gives the candidates.
    pub fn find(&mut self, wanted: &[&str]) -> Result<Vec<usize>> {
        let mut keys = Vec::with_capacity(wanted.len());
        for run in wanted.chunks(1024) {
            self.token.heartbeat()?;
            keys.extend(run.iter().map(|line| self.key_id(line)));
        }
        let Some(rarest) = (0..keys.len()).min_by_key(|index| self.count(keys[*index])) else { return Ok(Vec::new()) };
        let (mut places, mut comparisons) = (Vec::new(), self.comparisons);
        let weight = wanted.iter().map(|line| 1 + line.len() / 64).sum::<usize>();
        for line in self.with_key(keys[rarest]).filter_map(|line| line.checked_sub(rarest)) {
            let Some(found) = self.key_of_line.get(line..line + keys.len()) else { break };
            let same = found.iter().zip(&keys).take_while(|(one, other)| one == other).count();
            let before = comparisons;
            comparisons += if same == keys.len() { 4 * weight } else { same + 1 };
            if before >> 16 != comparisons >> 16 {
                self.token.heartbeat()?;
            }
            if comparisons > MAX_COMPARISONS {
                let advice = "include a line that occurs less often";
                return Err(Error::limit(format!("The old text nearly matches in too many places: {advice}")));
            }
            if same == keys.len() && (self.has_at(line, wanted) || self.reindent_at(line, wanted).is_some()) {
                places.push(line);
            }
        }
        self.comparisons = comparisons;
        Ok(places)
    }
}
