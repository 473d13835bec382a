//! Puts together what the lexer and the grammar find in one text.

use std::sync::Arc;

use std::path::Path;

use natives_base::{CancelToken, Result};

use super::{bash, fault::Fault, grammar, indentation, json, keywords, lexer, pairs};
use crate::{
    Language::*,
    Source,
    parse::{Tree, parse},
};

/// It parses only when it must, and once.
pub struct Reading<'a> {
    pub source: Source<'a>,
    /// `structural_faults` has met an open string, comment or tag, and so has not judged the brackets.
    pub is_derailed: bool,
    path: &'a Path,
    token: &'a CancelToken,
    tree: Option<Arc<Tree>>,
}

impl<'a> Reading<'a> {
    pub fn new(source: Source<'a>, path: &'a Path, token: &'a CancelToken) -> Self {
        Self { source, is_derailed: false, path, token, tree: None }
    }

    pub fn tree(&mut self) -> Result<&Tree> {
        let tree = self.tree.take().map_or_else(|| parse(self.source.text, self.source.language, self.token), Ok)?;
        Ok(self.tree.insert(tree))
    }

    /// Brackets, strings, comments and blocks that do not close, and Python's indentation.
    pub fn structural_faults(&mut self) -> Result<Vec<Fault>> {
        let (source, token) = (self.source, self.token);
        let (layout, faults) = match source.language {
            Ruby | Bash => keywords::scan(source, self.tree()?, token)?,
            language => lexer::scan(source.text, language, token)?,
        };
        self.is_derailed = !faults.is_empty();
        let faults = if self.is_derailed { faults } else { pairs::faults(&layout, token)? };
        if faults.is_empty() && source.language == Python { indentation::faults(&layout, token) } else { Ok(faults) }
    }

    pub fn grammar_faults(&mut self) -> Result<Vec<Fault>> {
        let (source, token) = (self.source, self.token);
        match source.language {
            Json => Ok(Vec::from_iter(json::fault(source.text, self.path))),
            _ => grammar::faults(source, self.tree()?, token),
        }
    }

    /// All of them, but for those that are likely to be the results of others.
    pub fn faults(&mut self) -> Result<Vec<Fault>> {
        let Source { text, language, .. } = self.source;
        if language == Bash && bash::is_valid(text) == Some(true) {
            return Ok(Vec::new());
        }
        let mut faults = self.grammar_faults()?;
        if faults.is_empty() && (language == Json || lexer::is_script(language)) {
            return Ok(faults);
        }
        let structural = self.structural_faults()?;
        let Some(first) = structural.iter().map(|fault| fault.span.start).min() else { return Ok(faults) };
        // A parser does not find its way back after a structural fault.
        let line_start = text[..first].rfind('\n').unwrap_or(0);
        faults.retain(|fault| fault.span.end < line_start);
        faults.extend(structural);
        Ok(faults)
    }
}
