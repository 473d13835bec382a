//! Rules out the files that lack a word, by the index or else by a scan.

use std::io::{self, Read};

use memchr::memmem::Finder;
use natives_base::{CancelToken, Result};
use natives_fs::read_up_to;
use regex_syntax::hir::Hir;

use super::{IndexVerdict, Needle, Prefilter, View};
use crate::walk::{BINARY_PROBE_BYTES, Entry, has_utf16_mark};

/// More words seldom rule out more, and each costs a query of the index.
const MAX_WORDS: usize = 3;
const MAX_WORD_BYTES: usize = 256;

pub struct WordFilter<'a> {
    words: Vec<(Finder<'a>, Prefilter<'a>)>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum WordVerdict {
    MayHoldAll,
    LacksOne,
    /// By the rule of `grep`.
    Binary,
}

impl<'a> WordFilter<'a> {
    /// `words` have no line break, and the rarest comes first.
    pub fn new(view: &'a View, words: &'a [String], token: &CancelToken) -> Result<Self> {
        let ask = |word: &'a String| {
            let word = &word.as_bytes()[..word.floor_char_boundary(MAX_WORD_BYTES)];
            let needle = Needle {
                pattern: Some(&Hir::literal(word)),
                spans_lines: false,
                needs_whole_files: false,
                skips_binary: true,
                max_file_size: usize::MAX,
            };
            Ok((Finder::new(word), view.prefilter(needle, token)?))
        };
        Ok(Self { words: words.iter().take(MAX_WORDS).map(ask).collect::<Result<_>>()? })
    }

    /// It is the same with and without the index. `buffer` is scratch space.
    #[inline]
    pub fn verdict(&self, entry: &Entry, buffer: &mut Vec<u8>, token: &CancelToken) -> io::Result<WordVerdict> {
        if self.words.is_empty() {
            return scan(&mut entry.open()?, &Finder::new(""), buffer, token);
        }
        for (word, prefilter) in &self.words {
            let verdict = match prefilter.verdict(entry) {
                IndexVerdict::NoMatch => WordVerdict::LacksOne,
                IndexVerdict::Binary => WordVerdict::Binary,
                IndexVerdict::Whole => scan(&mut entry.open()?, word, buffer, token)?,
                IndexVerdict::Parts(parts) => match entry.open()? {
                    file if file.size()? == parts.file_size => scan(&mut parts.read_from(file), word, buffer, token)?,
                    mut file => scan(&mut file, word, buffer, token)?,
                },
            };
            if verdict != WordVerdict::MayHoldAll {
                return Ok(verdict);
            }
        }
        Ok(WordVerdict::MayHoldAll)
    }
}

fn scan(mut text: &mut dyn Read, word: &Finder, buffer: &mut Vec<u8>, token: &CancelToken) -> io::Result<WordVerdict> {
    buffer.resize(BINARY_PROBE_BYTES, 0);
    let mut length = read_up_to(&mut text, buffer)?;
    if has_utf16_mark(&buffer[..length]) {
        return Ok(WordVerdict::MayHoldAll);
    }
    if memchr::memchr(0, &buffer[..length]).is_some() {
        return Ok(WordVerdict::Binary);
    }
    while word.find(&buffer[..length]).is_none() {
        if length < buffer.len() {
            return Ok(WordVerdict::LacksOne);
        }
        token.heartbeat().map_err(io::Error::other)?;
        // The word may lie across two reads.
        let kept = word.needle().len();
        buffer.copy_within(length - kept.., 0);
        length = kept + read_up_to(&mut text, &mut buffer[kept..])?;
    }
    Ok(WordVerdict::MayHoldAll)
}
