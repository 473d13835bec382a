//! Walks a tree, and gathers what the rules of its language find there.

use std::{collections::HashSet, ops::Range};

use natives_base::{CancelToken, Result};
use tree_sitter::Node;

use super::{definition::Definition, rules::Rules};
use crate::{
    Source,
    outline::{Kind, Symbol},
    parse::{Step, parse, walk},
};

/// Each level of macro calls parses its text once more.
const MAX_EMBEDDING: usize = 4;

/// What a node stands in.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Scope {
    /// A file or a namespace.
    Top,
    Type,
    /// Its variables are no symbols.
    Local,
}

#[derive(Default)]
pub struct Findings {
    pub definitions: Vec<Definition>,
    /// The ids of functions and classes that are listed under the name that they are assigned to.
    pub bound_values: HashSet<usize>,
    /// Text that the grammar leaves as tokens, and that may be definitions.
    pub embedded: Vec<(Range<usize>, Scope)>,
}

/// One node, as a rule sees it.
pub struct Visit<'a, 'tree> {
    pub node: Node<'tree>,
    pub kind: &'tree str,
    pub scope: Scope,
    pub findings: &'a mut Findings,
    pub token: &'a CancelToken,
    text: &'a str,
    ancestors: &'a [Node<'tree>],
}

impl<'a, 'tree> Visit<'a, 'tree> {
    pub fn field(&self, name: &str) -> Option<Node<'tree>> {
        self.node.child_by_field_name(name)
    }

    pub fn text_of(&self, node: Node) -> &'a str {
        self.text_in(node.byte_range())
    }

    pub fn text_in(&self, range: Range<usize>) -> &'a str {
        self.text.get(range).unwrap_or_default()
    }

    /// The parent is at height 1.
    pub fn ancestor(&self, height: usize) -> Option<Node<'tree>> {
        Some(self.ancestors[self.ancestors.len().checked_sub(height)?])
    }

    pub fn ancestor_kind(&self, height: usize) -> &'tree str {
        self.ancestor(height).map_or("", |ancestor| ancestor.kind())
    }

    pub fn function_or_method(&self) -> Kind {
        if self.scope == Scope::Type { Kind::Method } else { Kind::Function }
    }

    /// Lists the node by its fields `name` and `body`.
    pub fn define(&mut self, kind: Kind) -> Option<&mut Definition> {
        Some(self.define_as(kind, self.field("name")?.byte_range()))
    }

    pub fn define_as(&mut self, kind: Kind, name: Range<usize>) -> &mut Definition {
        let body = self.field("body");
        self.add(Definition::new(kind, name, self.node)).with_body(body)
    }

    pub fn add(&mut self, definition: Definition) -> &mut Definition {
        let place = self.findings.definitions.len();
        self.findings.definitions.push(definition);
        &mut self.findings.definitions[place]
    }

    /// Gives `rule` each named child of `parent`. A stop ends the loop, and the walk then reports it.
    pub fn for_children(&mut self, parent: Node<'tree>, mut rule: impl FnMut(&mut Self, Node<'tree>) -> Option<()>) {
        for child in parent.named_children(&mut parent.walk()).filter(|child| !child.is_extra()) {
            if self.token.heartbeat().is_err() {
                return;
            }
            rule(self, child);
        }
    }

    /// For a `statement` such as `int a, b`, whose names are in the children of `list`. `rule` lists one of those.
    pub fn for_declarators(
        &mut self,
        statement: Node,
        list: Node<'tree>,
        mut rule: impl FnMut(&mut Self, Node<'tree>) -> Option<()>,
    ) {
        let mut first_start = None;
        self.for_children(list, |visit, child| {
            let count = visit.findings.definitions.len();
            if matches!(child.kind(), "variable_declarator" | "const_element" | "property_element") {
                let first_start = *first_start.get_or_insert(child.start_byte());
                rule(visit, child);
                for definition in &mut visit.findings.definitions[count..] {
                    if child.start_byte() == first_start {
                        definition.range.start = statement.start_byte();
                    } else {
                        definition.shared_head = statement.start_byte()..first_start;
                    }
                }
            }
            None
        });
    }
}

/// In no order, and without parents.
pub fn symbols(root: Node, source: Source, token: &CancelToken) -> Result<Vec<Symbol>> {
    symbols_in(root, source, Scope::Top, MAX_EMBEDDING, token)
}

fn symbols_in(root: Node, source: Source, outer: Scope, levels: usize, token: &CancelToken) -> Result<Vec<Symbol>> {
    let (findings, omitted) = find(root, source, outer, token)?;
    let mut symbols = Vec::with_capacity(findings.definitions.len());
    for definition in findings.definitions {
        token.heartbeat()?;
        symbols.extend(definition.into_symbol(source.text, &omitted));
    }
    for (range, scope) in findings.embedded.into_iter().filter(|_| levels > 0) {
        let inner = Source { text: &source.text[range.clone()], ..source };
        let tree = parse(inner.text, inner.language, token)?;
        if !tree.root().has_error() {
            let found = symbols_in(tree.root(), inner, scope, levels - 1, token)?;
            symbols.extend(found.into_iter().map(|symbol| moved(symbol, 0, range.start)));
        }
    }
    token.heartbeat()?;
    Ok(symbols)
}

/// For a symbol that was found in a copy of some text, which starts at `from` there and at `to` in the file.
pub fn moved(symbol: Symbol, from: usize, to: usize) -> Symbol {
    let shift = |offset: usize| offset.saturating_sub(from) + to;
    Symbol { name_start: shift(symbol.name_start), range: shift(symbol.range.start)..shift(symbol.range.end), ..symbol }
}

/// Also returns the comments and attributes, which signatures leave out.
fn find(root: Node, source: Source, outer: Scope, token: &CancelToken) -> Result<(Findings, Vec<Range<usize>>)> {
    /// One for each depth, down to the current node.
    struct Level {
        scope: Scope,
        /// Some grammars put attributes before their node, not in it.
        attributes_start: Option<usize>,
    }

    let rules = Rules::of(source.language)?;
    let (mut findings, mut omitted) = (Findings::default(), Vec::<Range<usize>>::new());
    let mut levels = vec![Level { scope: outer, attributes_start: None }];
    walk(root, token, |node, ancestors| {
        if !node.is_named() {
            return Ok(Step::PassOver);
        }
        levels.truncate(ancestors.len() + 1);
        let (kind, level) = (node.kind(), &mut levels[ancestors.len()]);
        let (is_comment, is_attribute) = (kind.ends_with("comment"), rules.attributes.contains(&kind));
        if (is_comment || is_attribute) && omitted.last().is_none_or(|last| last.end <= node.start_byte()) {
            omitted.push(node.byte_range());
        }
        if is_comment {
            return Ok(Step::PassOver);
        }
        let scope = level.scope;
        if is_attribute {
            level.attributes_start.get_or_insert(node.start_byte());
        } else {
            let count = findings.definitions.len();
            (rules.visit)(&mut Visit {
                node,
                kind,
                scope,
                findings: &mut findings,
                token,
                text: source.text,
                ancestors,
            });
            if let (Some(start), Some(first)) = (level.attributes_start.take(), findings.definitions.get_mut(count)) {
                first.range.start = first.range.start.min(start);
            }
        }
        levels.push(Level { scope: (rules.scope_inside)(kind).unwrap_or(scope), attributes_start: None });
        Ok(Step::Enter)
    })?;
    Ok((findings, omitted))
}
