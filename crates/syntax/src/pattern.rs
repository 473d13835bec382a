//! Finds code by its structure, with ast-grep's patterns and its matcher.

mod contexts;
mod document;
mod leaves;
mod matching;
mod reading;
mod spelling;
mod words;

use natives_base::{CancelToken, Error, Result};
use serde::Serialize;

use self::reading::Verdict;
pub(crate) use self::{
    leaves::is_separator,
    matching::{Found, find, is_branch, span},
    reading::{Reading, is_code},
    spelling::{is_superglobal, leading_name},
};
use crate::{
    Language, Lines, Source,
    language::Selection,
    parse::parse,
    search::{Answers, Question},
};

pub(crate) const MAX_PATTERN_BYTES: usize = 16 << 10;

pub struct Pattern {
    /// What it is in each language, or why it is no code there.
    languages: Vec<(Language, Verdict<Vec<Reading>>)>,
    /// Those that every reading needs.
    words: Vec<String>,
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
        let readings = self.readings(source.language)?;
        if !readings.iter().any(|reading| reading.has_words_in(source.text)) {
            return Ok(false);
        }
        let (tree, mut lines, path) =
            (parse(source.text, source.language, token)?, Lines::new(source.text), answers.path);
        let in_macros = find(readings, source, &tree, token, |Found { node, reading, captures, .. }| {
            let range = node.byte_range();
            let texts = captures.iter().map(|nodes| &source.text[span(nodes).unwrap_or_default()]);
            let captures = reading.names().zip(texts).filter_map(|(name, text)| Some((name?, text))).collect();
            let (start_line, end_line, column) =
                (lines.line(range.start), lines.last_line(&range), lines.column(range.start));
            answers.push(&Match { path, start_line, end_line, column, text: &source.text[range], captures })?;
            Ok(!answers.is_full())
        })?;
        answers.lines_in_macros = in_macros.into_iter().map(|offset| lines.line(offset)).collect();
        Ok(true)
    }
}
