//! Puts together what the lexer and the grammar find in one text.

use std::{path::Path, sync::Arc};

use natives_base::{CancelToken, Result};

use super::{bash, fault::Fault, fence, gaps, grammar, indentation, json, keywords, lexer, pairs, respell, rules};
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
        let tree = self.tree.take().map_or_else(|| self.parse(), Ok)?;
        Ok(self.tree.insert(tree))
    }

    fn parse(&self) -> Result<Arc<Tree>> {
        let (source, token) = (self.source, self.token);
        let tree = parse(source.text, source.language, token)?;
        let respelled = if tree.root().has_error() { respell::for_grammar(source, token)? } else { None };
        let Some(text) = respelled else { return Ok(tree) };
        drop(tree);
        parse(&text, source.language, token)
    }

    /// Brackets, strings, comments and blocks that do not close, and Python's indentation.
    pub fn structural_faults(&mut self) -> Result<Vec<Fault>> {
        let (source, token) = (self.source, self.token);
        let (layout, faults) = match source.language {
            Ruby | Bash => keywords::scan(source, self.tree()?, token)?,
            language => lexer::scan(source.text, language, token)?,
        };
        self.is_derailed = !faults.is_empty();
        if self.is_derailed {
            return Ok(faults);
        }
        let mut faults = pairs::faults(&layout, token)?;
        faults.extend(layout.open_conditional.map(|start| Fault::never_closed(start, "#if")));
        if faults.is_empty() && source.language == Python { indentation::faults(&layout, token) } else { Ok(faults) }
    }

    pub fn grammar_faults(&mut self) -> Result<Vec<Fault>> {
        let (source, token) = (self.source, self.token);
        match source.language {
            Json => Ok(Vec::from_iter(json::fault(source.text, self.path))),
            _ => grammar::faults(source, self.tree()?, token),
        }
    }

    /// Those that the grammar lets through. They are sure only if it has found none itself.
    pub fn rule_faults(&mut self) -> Result<Vec<Fault>> {
        let (source, token) = (self.source, self.token);
        if source.language == Json || gaps::is_beyond_grammar(source) {
            return Ok(Vec::new());
        }
        rules::faults(source, self.tree()?, token)
    }

    /// All of them, but for those that are likely to be the results of others.
    pub fn faults(&mut self) -> Result<Vec<Fault>> {
        let Source { text, language, .. } = self.source;
        if let Some(fence) = fence::at_start(self.source) {
            return Ok(vec![fence]);
        }
        if language == Bash && bash::is_valid(text) == Some(true) {
            return Ok(Vec::new());
        }
        let mut faults = self.grammar_faults()?;
        if faults.is_empty() {
            faults = self.rule_faults()?;
            if language == Json || lexer::is_script(language) {
                return Ok(faults);
            }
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
