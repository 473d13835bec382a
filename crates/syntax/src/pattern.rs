//! Finds code by its structure, with ast-grep's patterns and its matcher.

mod contexts;
mod document;
mod leaves;
mod reading;
mod words;

use std::{ops::Range, sync::Arc};

use ast_grep_core::{Matcher, matcher::MatcherExt};
use natives_base::{CancelToken, Error, Result};
use serde::Serialize;

pub(crate) use self::reading::Reading;
use self::{
    document::Document,
    leaves::{Variable, is_separator},
    reading::Verdict,
};
use crate::{
    Language, Lines, Source,
    language::Selection,
    parse::{Step, Tree, parse, walk},
    search::{Answers, Question},
};

const MAX_PATTERN_BYTES: usize = 16 << 10;

pub struct Pattern {
    /// What it is in each language, or why it is no code there.
    languages: Vec<(Language, Verdict<Vec<Reading>>)>,
    /// Those that every reading needs.
    words: Vec<String>,
}

/// One match in a tree.
pub(crate) struct Found<'a> {
    pub node: tree_sitter::Node<'a>,
    pub reading: &'a Reading,
    /// The node may go on past what the pattern describes, as with a `;` or an `else`.
    pub matched_end: usize,
    /// In the order of the reading's variables. A list of nothing has no range.
    pub captures: Vec<Option<Range<usize>>>,
}

impl Pattern {
    pub fn new(text: &str, selection: Selection, token: &CancelToken) -> Result<Self> {
        if text.len() > MAX_PATTERN_BYTES {
            return Err(Error::limit(format!("Invalid pattern: it is longer than {MAX_PATTERN_BYTES} bytes")));
        }
        let text = text.trim_start_matches('\u{feff}').replace("\r\n", "\n");
        let read = |language| Ok((language, reading::all(text.trim(), language, token)?));
        let languages: Vec<_> = selection.languages().map(read).collect::<Result<_>>()?;
        let mut readings = languages.iter().flat_map(|(_, readings)| readings.iter().flatten());
        let Some(first) = readings.next() else {
            let (language, Err(problem)) = &languages[0] else { unreachable!("it has no reading") };
            return Err(invalid(Some(*language).filter(|_| !selection.is_any()), problem));
        };
        let words = readings.fold(first.words.clone(), |common, reading| words::shared(&common, &reading.words));
        Ok(Self { languages, words })
    }

    pub(crate) fn readings(&self, language: Language) -> Result<&[Reading]> {
        let (_, readings) = self.languages.iter().find(|(known, _)| *known == language).expect("it is selected");
        readings.as_deref().map_err(|problem| invalid(Some(language), problem))
    }

    pub(crate) fn all_readings(&self) -> impl Iterator<Item = &Reading> {
        self.languages.iter().flat_map(|(_, readings)| readings.iter().flatten())
    }

    /// Gives `take` the matches by where they start, each before those inside it, while it returns true.
    pub(crate) fn find<'a>(
        &'a self,
        source: Source,
        tree: &'a Arc<Tree>,
        token: &CancelToken,
        mut take: impl FnMut(Found<'a>) -> Result<bool>,
    ) -> Result<()> {
        let readings = self.readings(source.language)?;
        let root = Document::root(source, tree, token);
        let mut sweeps =
            Vec::from_iter(readings.iter().map(|reading| words::Sweep::new(source.text, &reading.words_and_operators)));
        let mut wants_more = true;
        walk(tree.root(), token, |node, _| {
            // Where the parser has met an error, it may have made up an operator.
            let mut may_hold =
                || node.has_error() || sweeps.iter_mut().any(|sweep| sweep.has_all_in(node.byte_range()));
            if !wants_more || !may_hold() {
                return Ok(Step::PassOver);
            }
            let kind = node.kind_id();
            for reading in readings.iter().filter(|reading| reading.kind.is_none_or(|wanted| wanted == kind)) {
                let candidate = Document::node(&root, node);
                let found = reading.pattern.match_node(candidate.clone());
                Document::check(&root)?;
                // The parser may have made up a keyword to get past an error.
                let Some(found) =
                    found.filter(|_| !node.has_error() || reading.has_words_in(&source.text[node.byte_range()]))
                else {
                    continue;
                };
                let capture = |Variable { name, is_list, ends_at_separator }: &Variable| {
                    if !is_list {
                        return found.get_env().get_match(name).map(|node| node.range());
                    }
                    let nodes = found.get_env().get_labels(name)?;
                    let last = nodes.iter().rfind(|node| !(*ends_at_separator && is_separator(&node.text())))?;
                    Some(nodes[0].range().start..last.range().end)
                };
                let captures = reading.leaves.variables.iter().map(capture).collect();
                let matched_end = reading
                    .pattern
                    .get_match_len(candidate)
                    .map_or(node.end_byte(), |length| node.start_byte() + length);
                wants_more = take(Found { node, reading, matched_end, captures })?;
                break;
            }
            Ok(Step::Enter)
        })
    }
}

fn invalid(language: Option<Language>, problem: &str) -> Error {
    let language = language.map_or(String::new(), |language| format!(" for {}", language.name()));
    let hint = "Write one whole expression, statement or declaration, its body too, with $NAME for a part and $$$NAME for a list";
    Error::pattern(format!("Invalid pattern{language}: {problem}. {hint}, as in `log($LEVEL, $$$REST)`"))
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Match<'a> {
    path: &'a str,
    start_line: usize,
    end_line: usize,
    column: usize,
    text: &'a str,
    captures: std::collections::BTreeMap<&'a str, &'a str>,
}

impl Question for Pattern {
    fn words(&self) -> &[String] {
        &self.words
    }

    fn check(&self, language: Language) -> Result<()> {
        self.readings(language).map(drop)
    }

    fn answer(&self, source: Source, answers: &mut Answers, token: &CancelToken) -> Result<bool> {
        if !self.readings(source.language)?.iter().any(|reading| reading.has_words_in(source.text)) {
            return Ok(false);
        }
        let (tree, mut lines, path) =
            (parse(source.text, source.language, token)?, Lines::new(source.text), answers.path);
        self.find(source, &tree, token, |Found { node, reading, captures, .. }| {
            let range = node.byte_range();
            let texts = captures.into_iter().map(|range| &source.text[range.unwrap_or_default()]);
            let captures = reading.names().zip(texts).filter_map(|(name, text)| Some((name?, text))).collect();
            let (start_line, end_line, column) =
                (lines.line(range.start), lines.last_line(&range), lines.column(range.start));
            answers.push(&Match { path, start_line, end_line, column, text: &source.text[range], captures })?;
            Ok(!answers.is_full())
        })?;
        Ok(true)
    }
}
