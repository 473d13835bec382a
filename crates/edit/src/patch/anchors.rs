//! The text after `@@`: which lines of the file it names, and how far their blocks reach.

use std::{collections::HashMap, rc::Rc};

use natives_base::{Error, Result};

use super::Hunk;
use crate::{
    blocks::{self, depth, first_word, is_blank},
    diff::MAX_LINES,
    document::Document,
    matcher::{Lines, key},
    needles, refusal,
};

const STATEMENT_WORDS: &[&str] =
    &["if", "for", "while", "try", "with", "switch", "match", "import", "from", "use", "var"];

/// A line that an anchor names, and the line that starts the next block like its own.
#[derive(Clone, Copy)]
pub struct Block {
    pub line: usize,
    pub end: usize,
}

/// The blocks that a hunk may be meant for, in order.
pub type Scope = Rc<[Block]>;

pub struct Anchors<'a> {
    document: &'a Document<'a>,
    hunks: &'a [Hunk<'a>],
    scopes: HashMap<Vec<&'a str>, Scope>,
    /// For each text that is no whole line, the lines that hold it. They are searched together, when the first is needed.
    partial: Option<HashMap<&'a str, Vec<usize>>>,
}

fn names<'a>(hunk: &Hunk<'a>) -> Vec<&'a str> {
    if hunk.anchors.is_empty() {
        hunk.heading.into_iter().filter(|text| !text.is_empty()).collect()
    } else {
        hunk.anchors.clone()
    }
}

impl<'a> Anchors<'a> {
    pub fn new(document: &'a Document<'a>, hunks: &'a [Hunk<'a>]) -> Self {
        Self { document, hunks, scopes: HashMap::new(), partial: None }
    }

    /// `None` if the hunk names no line. It is empty for a heading that is not in the file.
    pub fn scope(&mut self, lines: &mut Lines, subject: &str, hunk: &Hunk<'a>) -> Result<Option<Scope>> {
        let (names, mut scope) = (names(hunk), None::<Scope>);
        for (count, name) in (1..).zip(&names) {
            let inner = self.blocks_named(lines, name)?;
            let inner = match (scope, self.scopes.get(&names[..count])) {
                (Some(_), Some(known)) => known.clone(),
                (Some(outer), None) => {
                    let nested = nested(lines, &outer, &inner);
                    self.scopes.entry(names[..count].to_vec()).or_insert(nested).clone()
                }
                (None, _) => inner,
            };
            if inner.is_empty() && !hunk.anchors.is_empty() {
                let within =
                    if count > 1 { format!(", which must be under {:?},", names[count - 2]) } else { String::new() };
                return Err(refusal::no_match(
                    &format!("{subject}'s anchor {name:?}{within}"),
                    self.document,
                    lines,
                    &[name],
                ));
            }
            scope = Some(inner);
        }
        Ok(scope)
    }

    /// Of the lines that are `name` or, if none is, that hold it.
    fn blocks_named(&mut self, lines: &mut Lines, name: &'a str) -> Result<Scope> {
        if let Some(known) = self.scopes.get(&[name][..]) {
            return Ok(known.clone());
        }
        let id = lines.key_id(name);
        let mut found: Vec<_> = lines.with_key(id).collect();
        if found.is_empty() {
            let partial = self.partial.take().map_or_else(|| self.find_partial(lines), Ok)?;
            found = self.partial.insert(partial).remove(name).unwrap_or_default();
            // A function's name is also in its calls.
            if found.iter().any(|line| blocks::has_block(&lines.lines, *line)) {
                found.retain(|line| blocks::has_block(&lines.lines, *line));
            }
        }
        // A block may hold another of the same name.
        let mut end = 0;
        let block = |line| {
            end = end.max(self.block_end(lines, line)?);
            Ok(Block { line, end })
        };
        let scope: Scope = found.into_iter().map(block).collect::<Result<_>>()?;
        self.scopes.insert(vec![name], scope.clone());
        Ok(scope)
    }

    fn find_partial(&self, lines: &mut Lines) -> Result<HashMap<&'a str, Vec<usize>>> {
        let mut names: Vec<_> = self.hunks.iter().flat_map(names).collect();
        names.retain(|name| {
            let id = lines.key_id(name);
            lines.count(id) == 0 && !is_blank(name)
        });
        names.sort_unstable();
        names.dedup();
        let (mut text, mut ends) = (String::new(), Vec::with_capacity(lines.lines.len()));
        for line in &lines.lines {
            lines.token.heartbeat()?;
            text.extend([&key(line), "\n"]);
            ends.push(text.len());
        }
        let keys: Vec<_> = names.iter().map(|name| key(name)).collect();
        let (mut found, mut total) = (vec![Vec::new(); names.len()], 0);
        needles::find_all(&text, &Vec::from_iter(keys.iter().map(|key| &**key)), lines.token, |name, start| {
            total += 1;
            if total > MAX_LINES {
                return Err(Error::limit("The texts after `@@` are in too many lines: give more of each line"));
            }
            let line = ends.partition_point(|end| *end <= start);
            found[name].push(line);
            Ok(Some(ends[line]))
        })?;
        Ok(names.into_iter().zip(found).collect())
    }

    /// What stands between two blocks counts to the first, as in git's headings. A line that opens no block reaches to the end.
    fn block_end(&self, lines: &Lines, at: usize) -> Result<usize> {
        let (all, own) = (&lines.lines, lines.lines[at].trim());
        let is_markdown = self.document.path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("md"));
        let rank = |line: &str| match line.split_once(' ') {
            Some((marks, _)) if is_markdown && !marks.is_empty() && marks.bytes().all(|mark| mark == b'#') => {
                Some(marks.len())
            }
            _ => (line.starts_with('[') && line.trim_end().ends_with(']') && !is_markdown).then_some(0),
        };
        let own_rank = rank(all[at]);
        let is_one_liner = own.contains('(') && own.ends_with('}');
        if own_rank.is_some() || is_one_liner || blocks::has_block(all, at) {
            let mut is_fenced = false;
            for (other, line) in all.iter().enumerate().skip(at + 1) {
                lines.token.heartbeat()?;
                is_fenced ^= is_markdown && line.trim_start().starts_with("```");
                let is_next = match own_rank {
                    Some(own) => !is_fenced && rank(line).is_some_and(|rank| rank <= own),
                    None => {
                        depth(line) <= depth(all[at]) && is_alike(own, line.trim()) && blocks::has_block(all, other)
                    }
                };
                if is_next {
                    return Ok(other);
                }
            }
        }
        Ok(all.len())
    }
}

/// Whether `other` may open a block of the kind that `own` opens, and not a part of that, or a statement between two.
fn is_alike(own: &str, other: &str) -> bool {
    let word = first_word(other);
    // A word alone is a label, unless both are one, as the keys of YAML are.
    let is_label = |line: &str| line.trim_end_matches(':') == first_word(line);
    let is_value = |line: &str| {
        line.split('(').next().is_some_and(|head| head.contains(" = "))
            && !line.contains("=>")
            && !line.contains("function")
    };
    let is_statement = STATEMENT_WORDS.contains(&word) || is_value(other) && !is_value(own) || other.ends_with(',');
    let is_part = other.is_empty() || other.starts_with('{') || blocks::closes(other) || blocks::is_comment(other);
    !word.is_empty() && word == first_word(own)
        || !is_statement && !is_part && (own.ends_with(':') && !own.contains(' ') || !is_label(other))
}

/// The first of `inner` after each of `outer`. One that is indented further has to be in that block.
fn nested(lines: &Lines, outer: &[Block], inner: &[Block]) -> Scope {
    let first_after = |outer: &Block| {
        let inner = inner.get(inner.partition_point(|inner| inner.line <= outer.line))?;
        (inner.line < outer.end || depth(lines.lines[inner.line]) <= depth(lines.lines[outer.line])).then_some(*inner)
    };
    let mut blocks: Vec<_> = outer.iter().filter_map(first_after).collect();
    blocks.dedup_by_key(|block| block.line);
    blocks.into()
}

/// The last block of `scope` that starts before the end of the `length` lines from `line`, as the anchor may be one of them.
pub fn block_above(scope: &[Block], line: usize, length: usize) -> Option<&Block> {
    scope[..scope.partition_point(|block| block.line < line + length)].last()
}

pub fn holds(scope: &[Block], line: usize, length: usize) -> bool {
    block_above(scope, line, length).is_some_and(|block| line <= block.end)
}

/// For a line that `scope` does not hold: git's rules for a language may pass over a block that is no function, and give the
/// heading of the one before.
pub fn may_head(lines: &Lines, scope: &[Block], line: usize) -> bool {
    block_above(scope, line, 0).is_some_and(|block| {
        let next = lines.lines.get(block.end).unwrap_or(&"");
        first_word(next) != first_word(lines.lines[block.line]) && !next.contains(['(', ':', '['])
    })
}

/// Those of `places`, which have `length` lines, that `scope` holds: all of them, or only the first in each block.
pub fn places_in<'a>(
    scope: &'a [Block],
    mut places: &'a [usize],
    length: usize,
    only_first: bool,
) -> impl Iterator<Item = usize> + 'a {
    std::iter::from_fn(move || {
        loop {
            let place = *places.first()?;
            let is_held = holds(scope, place, length);
            let next_block = scope.get(scope.partition_point(|block| block.line < place + length));
            let passed = match next_block {
                _ if is_held && !only_first => 1,
                Some(next) => places.partition_point(|place| place + length <= next.line),
                None => places.len(),
            };
            places = &places[passed..];
            if is_held {
                return Some(place);
            }
        }
    })
}
