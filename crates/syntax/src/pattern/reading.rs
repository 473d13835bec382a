//! Reads a pattern as code.

use ast_grep_core::{Language as _, Pattern, matcher::PatternNode};
use natives_base::{CancelToken, Error, Result};
use tree_sitter::Node;

use super::{
    contexts::{contexts, is_ambiguous, is_other_reading},
    document::Document,
    leaves::Leaves,
    spelling::{Spelling, spellings},
    words,
};
use crate::{
    Language::{self, C, Cpp},
    Source,
    language::no_tree,
    parse::{Step, parse, walk},
};

/// The matcher recurses over a pattern.
const MAX_DEPTH: usize = 100;

pub struct Reading {
    pub pattern: Pattern,
    /// Of every node that matches. `None` if the pattern is one variable.
    pub kind: Option<u16>,
    pub leaves: Leaves,
    pub words: Vec<String>,
    pub words_and_operators: Vec<String>,
}

impl Reading {
    pub fn has_words_in(&self, text: &str) -> bool {
        self.words.iter().all(|word| memchr::memmem::find(text.as_bytes(), word.as_bytes()).is_some())
    }

    /// Those of its variables, and `None` for one that the caller has not named.
    pub fn names(&self) -> impl Iterator<Item = Option<&str>> {
        let names = self.leaves.variables.iter().map(|variable| &*variable.name);
        names.map(|name| Some(name).filter(|name| !name.starts_with(|first: char| first.is_ascii_digit())))
    }
}

/// At least one, or what is wrong with the pattern.
pub fn all(text: &str, language: Language, token: &CancelToken) -> Result<Verdict<Vec<Reading>>> {
    let is_type = ["struct ", "union ", "enum ", "class "].iter().any(|start| text.starts_with(start));
    if matches!(language, C | Cpp) && is_type && text.ends_with("};") && !text.contains('=') {
        return Ok(Err("the last semicolon is no part of a type, so leave it out".into()));
    }
    let mut problem = None;
    for spelling in spellings(text, language, language.in_ast_grep().ok_or_else(|| no_tree(language))?) {
        let (mut readings, mut kinds) = (Vec::new(), Vec::<String>::new());
        for (index, context) in contexts(language).iter().enumerate() {
            let (reading, kind) = match read(&spelling, *context, language, token)? {
                Ok(read) => read,
                Err(found) => {
                    problem.get_or_insert(found);
                    continue;
                }
            };
            if kinds.contains(&kind) || kinds.first().is_some_and(|first| !is_other_reading(first, &kind)) {
                continue;
            }
            // In C, a statement that declares looks like one that multiplies, so the first reading inside a file has to do.
            let is_last = if index == 0 { !is_ambiguous(&kind, text, language) } else { matches!(language, C | Cpp) };
            readings.push(reading);
            kinds.push(kind);
            if is_last {
                break;
            }
        }
        if !readings.is_empty() {
            return Ok(Ok(readings));
        }
    }
    Ok(Err(problem.unwrap_or_default()))
}

/// Whether `text` parses, as a pattern or as several statements.
pub fn is_code(text: &str, language: Language, token: &CancelToken) -> bool {
    all(text, language, token).is_ok_and(|verdict| verdict.err().is_none_or(|problem| problem == SEVERAL))
}

/// What is wrong with a pattern is no failure of the work.
pub type Verdict<T> = std::result::Result<T, String>;

const SEVERAL: &str = "it is several statements, and a pattern matches one";

/// With the name of its kind.
fn read(
    Spelling { code, parsed }: &Spelling,
    (before, after): (&str, &str),
    language: Language,
    token: &CancelToken,
) -> Result<Verdict<(Reading, String)>> {
    let (text, tree) = ([before, code, after].concat(), parse(&[before, parsed, after].concat(), language, token)?);
    let in_ast_grep = language.in_ast_grep().ok_or_else(|| no_tree(language))?;
    let (mut whole, mut kind_name, mut problem) = (None, String::new(), None);
    walk(tree.root(), token, |node, ancestors| {
        if ancestors.len() > MAX_DEPTH {
            return Err(Error::limit(format!("Invalid pattern: it is nested more than {MAX_DEPTH} levels deep")));
        }
        let own = text.get(node.byte_range()).unwrap_or_default();
        let is_variable = in_ast_grep.extract_meta_var(own).is_some();
        let spans_it = node.start_byte() == before.len() && own.trim_end().len() == code.len();
        if spans_it && !ancestors.is_empty() && !is_sequence(node) {
            whole = Some(node);
            if node.is_named() {
                kind_name = node.kind().into();
            }
        }
        // A pattern need not end its last statement, and a list needs no end either.
        let may_lack_end = || {
            let rest = text.get(node.end_byte()..before.len() + code.len()).unwrap_or_default().trim_start();
            let last_word =
                text.get(..node.start_byte()).unwrap_or_default().rsplit([' ', '\n', '{']).next().unwrap_or_default();
            rest.is_empty()
                || rest.starts_with('}')
                || last_word.starts_with(&in_ast_grep.expando_char().to_string().repeat(3))
        };
        if node.is_missing() && !(node.kind() == ";" && may_lack_end()) {
            problem.get_or_insert_with(|| format!("it lacks {:?}", node.kind()));
        } else if node.is_error() && !is_variable && !(spans_it && node.child_count() == 1) {
            problem.get_or_insert_with(|| "it does not parse".into());
        }
        Ok(if is_variable && !ancestors.is_empty() { Step::PassOver } else { Step::Enter })
    })?;
    let Some(node) = whole.filter(|node| {
        problem.is_none() && !code.is_empty() && (!node.is_error() || in_ast_grep.extract_meta_var(code).is_some())
    }) else {
        return Ok(Err(problem.unwrap_or(if code.is_empty() { "it is empty" } else { SEVERAL }.into())));
    };
    let root = Document::root(Source::unnamed(&text, language), &tree, token);
    let mut pattern = Pattern::from(Document::node(&root, node));
    Document::check(&root)?;
    let mut leaves = Leaves::default();
    leaves.add(&mut pattern.node);
    let kind = match &pattern.node {
        list if words::is_list(list) => return Ok(Err("a list cannot stand alone".into())),
        PatternNode::MetaVar { .. } => None,
        PatternNode::Terminal { kind_id, .. } | PatternNode::Internal { kind_id, .. } => Some(*kind_id),
    };
    let words = words::required(&pattern.node, language);
    let words_and_operators = words::with_operators(&pattern.node, language);
    Ok(Ok((Reading { pattern, kind, leaves, words, words_and_operators }, kind_name)))
}

/// Statements in a row, for which some grammars have a node of their own.
fn is_sequence(node: Node) -> bool {
    matches!(node.kind(), "statement_list" | "body_statement" | "block_body") && node.named_child_count() > 1
}
