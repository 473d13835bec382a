//! The words that all code with a match must hold.

use std::ops::Range;

use ast_grep_core::{matcher::PatternNode, meta_var::MetaVariable};
use memchr::memmem::Finder;

use crate::Language;

/// The longest first, as that is likely to be the rarest.
pub fn required(pattern: &PatternNode, language: Language) -> Vec<String> {
    // A token matches by its kind, and PHP's keywords take any case.
    with_tokens(pattern, &|sign| sign.is_alphabetic() && language != Language::Php)
}

/// The same with the operators. They rule out too few files to ask the index, but most parts of a tree.
///
/// Ruby and bash have kinds of token that stand for several.
pub fn with_operators(pattern: &PatternNode, language: Language) -> Vec<String> {
    let has_aliases = matches!(language, Language::Ruby | Language::Bash);
    let operators = with_tokens(pattern, &|sign| "+-*/%=<>!&|^".contains(sign) && !has_aliases);
    sorted(required(pattern, language).iter().chain(&operators).map(String::as_str))
}

fn with_tokens(pattern: &PatternNode, is_wanted: &dyn Fn(char) -> bool) -> Vec<String> {
    let mut words = Vec::new();
    collect(std::slice::from_ref(pattern), is_wanted, &mut words);
    sorted(words.iter().flat_map(|word| word.split('\n')))
}

/// Tells whether parts of a text hold some words. The parts' starts rise, so the text is searched once.
pub struct Sweep<'a> {
    text: &'a [u8],
    /// Each with where it next starts, once it has been looked for.
    words: Vec<(Finder<'a>, Option<usize>)>,
}

impl<'a> Sweep<'a> {
    pub fn new(text: &'a str, words: &'a [String]) -> Self {
        Self { text: text.as_bytes(), words: words.iter().map(|word| (Finder::new(word), None)).collect() }
    }

    pub fn has_all_in(&mut self, range: Range<usize>) -> bool {
        self.words.iter_mut().all(|(word, next)| {
            let find = || word.find(&self.text[range.start..]).map_or(usize::MAX, |at| range.start + at);
            *next.insert(next.filter(|next| *next >= range.start).unwrap_or_else(find)) < range.end
        })
    }
}

fn collect<'a>(nodes: &'a [PatternNode], is_wanted: &dyn Fn(char) -> bool, words: &mut Vec<&'a str>) {
    let mut follows_list = false;
    for node in nodes {
        match node {
            PatternNode::Internal { children, .. } => collect(children, is_wanted, words),
            PatternNode::Terminal { text, is_named: true, .. } => words.push(text),
            // The matcher passes over the tokens after a list.
            PatternNode::Terminal { .. } if follows_list => continue,
            PatternNode::Terminal { text, .. } if text.chars().all(is_wanted) => words.push(text),
            _ => {}
        }
        follows_list = is_list(node);
    }
}

pub fn is_list(node: &PatternNode) -> bool {
    matches!(node, PatternNode::MetaVar { meta_var: MetaVariable::Multiple | MetaVariable::MultiCapture(_) })
}

/// What a text holds if it has all of `one` or all of `other`. To bash, `console.log` is one word.
pub fn shared(one: &[String], other: &[String]) -> Vec<String> {
    let is_in = |words: &[String], word: &str| words.iter().any(|longer| longer.contains(word));
    sorted(one.iter().chain(other).map(String::as_str).filter(|word| is_in(one, word) && is_in(other, word)))
}

fn sorted<'a>(words: impl Iterator<Item = &'a str>) -> Vec<String> {
    // In a file that is not UTF-8, the bytes behind a replacement character are others.
    let words = words.filter(|word| !word.trim().is_empty() && !word.contains(char::REPLACEMENT_CHARACTER));
    let mut words = Vec::from_iter(words.map(String::from));
    words.sort_by(|one, other| other.len().cmp(&one.len()).then(one.cmp(other)));
    words.dedup();
    words
}
