//! Finds where a name is defined, or used.

use natives_base::{CancelToken, Error, Result};
use serde::Serialize;

use crate::{
    Language, Lines, Source,
    outline::{self, Kind, Symbol},
    search::{Answers, Question},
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
    word: [String; 1],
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
    name.split(['.', ':', '#', '\\']).filter(|part| !part.is_empty())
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
        Ok(Self {
            parts: parts(name).map(String::from).collect(),
            word: [if is_private { format!("#{last}") } else { last.into() }],
            kinds: if references { Vec::new() } else { kinds.iter().map(kind).collect::<Result<_>>()? },
            references,
        })
    }

    /// Where the word stands whole.
    fn places(&self, text: &str, token: &CancelToken) -> Result<Vec<usize>> {
        let [word] = &self.word;
        let (starts_word, ends_word) = (word.starts_with(is_in_word), word.ends_with(is_in_word));
        let mut places = Vec::new();
        for at in memchr::memmem::find_iter(text.as_bytes(), word) {
            token.heartbeat()?;
            if !(starts_word && text[..at].ends_with(is_in_word)
                || ends_word && text[at + word.len()..].starts_with(is_in_word))
            {
                places.push(at);
            }
        }
        Ok(places)
    }

    fn is_meant(&self, symbols: &[Symbol], index: usize, path: &str) -> bool {
        let symbol = &symbols[index];
        let is_of_kind =
            if self.kinds.is_empty() { symbol.kind != Kind::Impl } else { self.kinds.contains(&symbol.kind) };
        if !is_of_kind || symbol.is_declaration {
            return false;
        }
        let mut wanted = self.parts.iter().rev();
        if !names_outward(symbols, Some(index))
            .flat_map(|name| parts(name).rev())
            .zip(&mut wanted)
            .all(|(found, wanted)| found == wanted)
        {
            return false;
        }
        // What is left names the module or the package, which is the file or a folder.
        wanted.all(|wanted| path.split('/').any(|step| step.split('.').next() == Some(wanted)))
    }

    pub(crate) fn definitions(&self, source: Source, answers: &mut Answers, token: &CancelToken) -> Result<()> {
        let (symbols, lines, path) = (outline::outline(source, token)?.symbols, Lines::new(source.text), answers.path);
        for (index, symbol) in symbols.iter().enumerate() {
            token.heartbeat()?;
            if !answers.is_full() && self.is_meant(&symbols, index, path) {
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
        let [word] = &self.word;
        let (outline, identifiers) = outline::outline_and_identifiers(source, places, word.len(), token)?;
        let (symbols, mut lines, path) = (outline.symbols, Lines::new(source.text), answers.path);
        let defining = symbols.iter().filter(|symbol| !symbol.is_declaration && symbol.kind != Kind::Impl);
        let defining: std::collections::HashSet<_> = defining.map(|symbol| symbol.name_start).collect();
        let (mut begun, mut around) = (0, None);
        for place in identifiers.into_iter().filter(|place| !defining.contains(place)) {
            token.heartbeat()?;
            while symbols.get(begun).is_some_and(|symbol| symbol.range.start <= place) {
                (around, begun) = (Some(begun), begun + 1);
            }
            while let Some(ended) = around.map(|index| &symbols[index]).filter(|symbol| symbol.range.end <= place) {
                around = ended.parent;
            }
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
        &self.word
    }

    fn check(&self, _: Language) -> Result<()> {
        Ok(())
    }

    fn answer(&self, source: Source, answers: &mut Answers, token: &CancelToken) -> Result<bool> {
        let places = self.places(source.text, token)?;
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

fn is_in_word(character: char) -> bool {
    character.is_alphanumeric() || character == '_'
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
