//! The words that all code with a match must hold.

use ast_grep_core::{matcher::PatternNode, meta_var::MetaVariable};

use crate::Language;

/// The longest first, as that is likely to be the rarest.
pub fn required(pattern: &PatternNode, language: Language) -> Vec<String> {
    let mut words = Vec::new();
    collect(std::slice::from_ref(pattern), language, &mut words);
    sorted(words.iter().flat_map(|word| word.split('\n')))
}

fn collect<'a>(nodes: &'a [PatternNode], language: Language, words: &mut Vec<&'a str>) {
    let mut follows_list = false;
    for node in nodes {
        match node {
            PatternNode::Internal { children, .. } => collect(children, language, words),
            PatternNode::Terminal { text, is_named: true, .. } => words.push(text),
            // The matcher passes over the tokens after a list.
            PatternNode::Terminal { .. } if follows_list => continue,
            // A token matches by its kind. In Ruby one kind stands for every quote, and PHP's keywords take any case.
            PatternNode::Terminal { text, .. }
                if language != Language::Php && text.chars().all(char::is_alphabetic) =>
            {
                words.push(text)
            }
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
