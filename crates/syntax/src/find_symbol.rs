//! Finds where a name is defined, or used.

use natives_base::{CancelToken, Error, Result};
use serde::Serialize;

use crate::{
    Language, Lines, Source,
    outline::{self, Kind, Symbol},
    search::{Answers, Question},
    word::{is_in_word, whole_places},
};

const MAX_NAME_BYTES: usize = 1000;
/// Of the names around a symbol, only so many of the nearest are shown and matched.
const MAX_SCOPE: usize = 32;
/// How much of a long line comes before a reference in its signature.
const LEAD_BYTES: usize = 80;

pub struct FindSymbol {
    /// The parts of `Class.method`.
    parts: Vec<String>,
    /// The last part, as it is written in code.
    word: String,
    /// What a file must hold to be read.
    needle: [String; 1],
    /// Empty for all.
    kinds: Vec<Kind>,
    references: bool,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Match<'a> {
    path: &'a str,
    name: &'a str,
    kind: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    container: Option<&'a str>,
    #[serde(skip_serializing_if = "String::is_empty")]
    scope: String,
    signature: &'a str,
    start_line: usize,
    end_line: usize,
    #[serde(skip_serializing_if = "Option::is_none")]
    column: Option<usize>,
}

/// Each language has its own sign between a class and its member, and a caller may use any.
fn parts(name: &str) -> impl DoubleEndedIterator<Item = &str> {
    // Rust's `r#match` is the name `match`.
    let steps = name.split(['.', ':', '\\']).map(|step| step.strip_prefix("r#").unwrap_or(step));
    steps.flat_map(|step| step.split('#')).filter(|part| !part.is_empty())
}

impl FindSymbol {
    pub fn new(name: &str, kinds: &[String], references: bool) -> Result<Self> {
        let name = name.trim();
        let last = parts(name).next_back().filter(|_| name.len() <= MAX_NAME_BYTES && is_name(name));
        let last = last.ok_or_else(|| {
            let typed = &name[..name.floor_char_boundary(60)];
            Error::invalid(format!("Invalid name: expected a name such as `run` or `Server.run`, got {typed:?}"))
        })?;
        let is_private = name.strip_suffix(last).is_some_and(|before| before == "#" || before.ends_with(".#"));
        if references && !kinds.iter().all(|kind| kind == "reference") {
            return Err(Error::invalid("Invalid kind: references go by name alone, so leave out `kind`"));
        }
        let kind = |typed: &String| {
            let (kind, _) = Kind::NAMES.into_iter().find(|(_, name)| name == typed).ok_or_else(|| {
                let (names, typed) =
                    (Kind::NAMES.map(|(_, name)| name).join(", "), &typed[..typed.floor_char_boundary(40)]);
                Error::invalid(format!("Invalid kind: expected one of {names}, got {typed:?}"))
            })?;
            Ok(kind)
        };
        let word = if is_private { format!("#{last}") } else { last.into() };
        Ok(Self {
            parts: parts(name).map(String::from).collect(),
            // PHP's `$size` is also used as `$this->size`.
            needle: [without_dollar(&word).filter(|_| references).unwrap_or(&word).into()],
            word,
            kinds: if references { Vec::new() } else { kinds.iter().map(kind).collect::<Result<_>>()? },
            references,
        })
    }

    /// The word without its `$`, if that is no part of a name in `language`.
    fn php_variable(&self, language: Language) -> Option<&str> {
        without_dollar(&self.word).filter(|_| language == Language::Php)
    }

    /// The parts as the outlines of `language` have them.
    fn parts_in(&self, language: Language) -> Vec<&str> {
        let mut parts = Vec::from_iter(self.parts.iter().map(String::as_str));
        let last = parts.pop();
        if matches!(language, Language::JavaScript | Language::TypeScript | Language::Tsx) {
            parts.retain(|part| *part != "prototype");
        }
        parts.extend(self.php_variable(language).or(last));
        parts
    }

    /// Where the word stands whole.
    fn places(&self, Source { text, language, .. }: Source, token: &CancelToken) -> Result<Vec<usize>> {
        let variable = self.php_variable(language);
        let is_meant = |at: &usize| variable.is_none() || text[..*at].ends_with('$') || text[..*at].ends_with("->");
        let places = whole_places(text, variable.unwrap_or(&self.word)).filter(is_meant);
        places.map(|at| token.heartbeat().map(|()| at)).collect()
    }

    /// `modules` are the names that the file goes by.
    fn is_meant(&self, wanted: &[&str], symbols: &[Symbol], index: usize, modules: &[&str]) -> bool {
        let symbol = &symbols[index];
        let is_of_kind =
            if self.kinds.is_empty() { symbol.kind != Kind::Impl } else { self.kinds.contains(&symbol.kind) };
        if !is_of_kind || symbol.is_declaration {
            return false;
        }
        let mut wanted = wanted.iter().rev();
        if !names_outward(symbols, Some(index))
            .flat_map(|name| parts(name).rev())
            .zip(&mut wanted)
            .all(|(found, wanted)| found == *wanted)
        {
            return false;
        }
        wanted.all(|wanted| modules.contains(wanted))
    }

    fn definitions(&self, source: Source, answers: &mut Answers, token: &CancelToken) -> Result<()> {
        let (symbols, lines, path) = (outline::outline(source, token)?.symbols, Lines::new(source.text), answers.path);
        let files = path.split('/').filter_map(|step| step.split('.').next());
        let modules = Vec::from_iter(files.chain(package(source, token)?.split('.').take(MAX_SCOPE)));
        let (wanted, needs_dollar) = (self.parts_in(source.language), self.php_variable(source.language).is_some());
        for (index, symbol) in symbols.iter().enumerate() {
            token.heartbeat()?;
            if needs_dollar && !source.text.as_bytes()[..symbol.name_start].ends_with(b"$") {
                continue;
            }
            if !answers.is_full() && self.is_meant(&wanted, &symbols, index, &modules) {
                let (container, scope) = scope_of(names_outward(&symbols, Some(index)).skip(1));
                answers.push(&Match {
                    path,
                    name: &symbol.name,
                    kind: symbol.kind.name(),
                    container,
                    scope,
                    signature: &symbol.signature,
                    start_line: lines.line(symbol.range.start),
                    end_line: lines.last_line(&symbol.range),
                    column: None,
                })?;
            }
        }
        Ok(())
    }

    fn uses(&self, source: Source, places: &[usize], answers: &mut Answers, token: &CancelToken) -> Result<()> {
        let word = self.php_variable(source.language).unwrap_or(&self.word);
        let (outline, identifiers) = outline::outline_and_identifiers(source, places, word.len(), token)?;
        let (symbols, mut lines, path) = (outline.symbols, Lines::new(source.text), answers.path);
        let defining = symbols.iter().filter(|symbol| !symbol.is_declaration && symbol.kind != Kind::Impl);
        let defining: std::collections::HashSet<_> = defining.map(|symbol| symbol.name_start).collect();
        // By their ranges, as a promoted field stands in another symbol than its parent.
        let (mut begun, mut open) = (0, Vec::new());
        for place in identifiers.into_iter().filter(|place| !defining.contains(place)) {
            token.heartbeat()?;
            while symbols.get(begun).is_some_and(|symbol| symbol.range.start <= place) {
                open.push(begun);
                begun += 1;
            }
            while open.pop_if(|index| symbols[*index].range.end <= place).is_some() {}
            let around = open.last().copied();
            // A prototype is a use of its name, and does not stand inside itself.
            let inside = around
                .and_then(|index| if symbols[index].name_start == place { symbols[index].parent } else { around });
            let (container, scope) = scope_of(names_outward(&symbols, inside));
            let line = lines.line(place);
            answers.push(&Match {
                path,
                name: word,
                kind: "reference",
                container,
                scope,
                signature: &excerpt(source.text, lines.line_start(place), place),
                start_line: line,
                end_line: line,
                column: Some(lines.column(place)),
            })?;
            if answers.is_full() {
                break;
            }
        }
        Ok(())
    }
}

impl Question for FindSymbol {
    fn words(&self) -> &[String] {
        &self.needle
    }

    fn check(&self, _: Language) -> Result<()> {
        Ok(())
    }

    fn answer(&self, source: Source, answers: &mut Answers, token: &CancelToken) -> Result<bool> {
        let places = self.places(source, token)?;
        if places.is_empty() || !self.references && !outline::may_define(source, &places, token)? {
            return Ok(false);
        }
        match self.references {
            true => self.uses(source, &places, answers, token)?,
            false => self.definitions(source, answers, token)?,
        }
        Ok(true)
    }
}

fn without_dollar(word: &str) -> Option<&str> {
    word.strip_prefix('$').filter(|rest| rest.starts_with(is_in_word))
}

/// The name in the `package` line of Java or Go, or nothing.
fn package<'a>(source: Source<'a>, token: &CancelToken) -> Result<&'a str> {
    for line in source.text.lines().take_while(|_| matches!(source.language, Language::Java | Language::Go)) {
        token.heartbeat()?;
        let name = line.trim_start().strip_prefix("package ").and_then(|rest| rest.split([';', '/']).next());
        // A line of a comment may start with the word too.
        if let Some(name) = name.map(str::trim).filter(|name| !name.contains(' ') && name.ends_with(is_in_word)) {
            return Ok(name);
        }
    }
    Ok("")
}

/// A call, a head or a regular expression would find nothing, with no sign of why.
fn is_name(name: &str) -> bool {
    let is_operator =
        name.contains("operator") || parts(name).next_back().is_some_and(|last| !last.contains(is_in_word));
    !name.contains(char::is_control) && (is_operator || !name.contains([' ', '(', ')', '*', '|', ',', '<', '^']))
}

/// The symbol's own name, and then those of all that it belongs to.
fn names_outward(symbols: &[Symbol], index: Option<usize>) -> impl Iterator<Item = &str> {
    let outward = std::iter::successors(index, |index| symbols[*index].parent).map(|index| &symbols[index]);
    let names = outward
        .flat_map(|symbol| [&*symbol.name].into_iter().chain(symbol.owner.iter().flat_map(|owner| owner.rsplit('.'))));
    names.take(MAX_SCOPE)
}

/// The nearest of `outward`, and all of them from the outermost.
fn scope_of<'a>(outward: impl Iterator<Item = &'a str>) -> (Option<&'a str>, String) {
    let mut names = Vec::from_iter(outward);
    names.reverse();
    (names.last().copied(), names.join("."))
}

/// The line, or in a long one the part around `place`.
fn excerpt(text: &str, line_start: usize, place: usize) -> String {
    let near = text.ceil_char_boundary(place.saturating_sub(LEAD_BYTES));
    let start = if place - line_start > 2 * LEAD_BYTES { near } else { line_start };
    let line = text[start..text.floor_char_boundary(start + 1000)].split('\n').next().unwrap_or_default();
    outline::signature(&[if start > line_start { "…" } else { "" }, line].concat())
}
