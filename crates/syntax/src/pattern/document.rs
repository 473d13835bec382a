//! Our tree as ast-grep's matcher takes it.
//!
//! The matcher cannot be stopped, and recurses when it compares two captures. But it reaches every node through
//! `children`, so there it is told of none once it has to end.

use std::{
    borrow::Cow,
    cell::{Cell, OnceCell},
    ops::Range,
    rc::Rc,
    sync::Arc,
};

use ast_grep_core::{
    AstGrep, Doc, Position,
    source::{Edit, SgNode},
};
use ast_grep_language::SupportLang;
use natives_base::{CancelToken, Error, Result};

use crate::{Source, parse::Tree};

/// What the smallest stack of ours holds with room to spare.
const MAX_DEPTH: usize = 500;
/// The nodes that the matcher may look at in one file: a sum to begin with, and more for each byte.
const FREE_STEPS: usize = 1 << 20;
const STEPS_PER_BYTE: usize = 64;

#[derive(Clone)]
pub struct Document {
    text: String,
    language: SupportLang,
    tree: Arc<Tree>,
    guard: Rc<Guard>,
}

struct Guard {
    token: CancelToken,
    depth: Cell<usize>,
    steps_left: Cell<usize>,
    failure: OnceCell<Error>,
}

impl Guard {
    fn allows_step(&self) -> bool {
        let left = self.steps_left.replace(self.steps_left.get().saturating_sub(1));
        if left == 0 || self.depth.get() > MAX_DEPTH {
            let _ = self.failure.set(Error::limit("The code is nested too deeply to match this pattern"));
        } else if left.is_multiple_of(256)
            && let Err(stop) = self.token.heartbeat()
        {
            let _ = self.failure.set(stop);
        }
        self.failure.get().is_none()
    }
}

impl Document {
    pub fn root(source: Source, tree: &Arc<Tree>, token: &CancelToken) -> AstGrep<Self> {
        let steps_left = (FREE_STEPS + STEPS_PER_BYTE * source.text.len()).into();
        AstGrep::doc(Self {
            text: source.text.into(),
            language: source.language.in_ast_grep().expect("it has a tree"),
            tree: tree.clone(),
            guard: Guard { token: token.clone(), depth: 0.into(), steps_left, failure: OnceCell::new() }.into(),
        })
    }

    pub fn node<'a>(root: &'a AstGrep<Self>, inner: tree_sitter::Node<'a>) -> ast_grep_core::Node<'a, Self> {
        root.adopt(Node { inner, guard: &root.root().get_doc().guard })
    }

    /// Fails if the matcher was cut short, so that its answer means nothing.
    pub fn check(root: &AstGrep<Self>) -> Result<()> {
        root.root().get_doc().guard.failure.get().cloned().map_or(Ok(()), Err)
    }
}

impl Doc for Document {
    type Source = String;
    type Lang = SupportLang;
    type Node<'a> = Node<'a>;

    fn get_lang(&self) -> &SupportLang {
        &self.language
    }

    fn get_source(&self) -> &String {
        &self.text
    }

    fn do_edit(&mut self, _: &Edit<String>) -> std::result::Result<(), String> {
        Err("A document is only read".into())
    }

    fn root_node(&self) -> Node<'_> {
        Node { inner: self.tree.root(), guard: &self.guard }
    }

    fn get_node_text<'a>(&'a self, node: &Node<'a>) -> Cow<'a, str> {
        self.text.get(node.range()).unwrap_or_default().into()
    }
}

#[derive(Clone, Copy)]
pub struct Node<'a> {
    pub inner: tree_sitter::Node<'a>,
    guard: &'a Guard,
}

impl<'a> Node<'a> {
    fn wrap(&self, inner: tree_sitter::Node<'a>) -> Self {
        Self { inner, guard: self.guard }
    }
}

/// While it lives, the matcher is one level deeper.
struct Children<'a, Inner> {
    inner: Inner,
    guard: &'a Guard,
}

impl<'a, Inner: ExactSizeIterator<Item = tree_sitter::Node<'a>>> Iterator for Children<'a, Inner> {
    type Item = Node<'a>;

    fn next(&mut self) -> Option<Node<'a>> {
        self.inner.next().filter(|_| self.guard.allows_step()).map(|inner| Node { inner, guard: self.guard })
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        (self.inner.len(), Some(self.inner.len()))
    }
}

impl<'a, Inner: ExactSizeIterator<Item = tree_sitter::Node<'a>>> ExactSizeIterator for Children<'a, Inner> {}

impl<Inner> Drop for Children<'_, Inner> {
    fn drop(&mut self) {
        self.guard.depth.update(|depth| depth - 1);
    }
}

impl<'a> SgNode<'a> for Node<'a> {
    fn children(&self) -> impl ExactSizeIterator<Item = Self> {
        self.guard.depth.update(|depth| depth + 1);
        Children { inner: SgNode::children(&self.inner), guard: self.guard }
    }

    fn parent(&self) -> Option<Self> {
        self.inner.parent().map(|inner| self.wrap(inner))
    }

    fn field(&self, name: &str) -> Option<Self> {
        self.inner.field(name).map(|inner| self.wrap(inner))
    }

    fn field_children(&self, field: Option<u16>) -> impl Iterator<Item = Self> {
        self.inner.field_children(field).map(|inner| self.wrap(inner))
    }

    fn child_by_field_id(&self, field: u16) -> Option<Self> {
        self.inner.child_by_field_id(field).map(|inner| self.wrap(inner))
    }

    fn kind(&self) -> Cow<'_, str> {
        self.inner.kind().into()
    }

    fn kind_id(&self) -> u16 {
        self.inner.kind_id()
    }

    fn node_id(&self) -> usize {
        self.inner.id()
    }

    fn range(&self) -> Range<usize> {
        self.inner.byte_range()
    }

    fn start_pos(&self) -> Position {
        self.inner.start_pos()
    }

    fn end_pos(&self) -> Position {
        self.inner.end_pos()
    }

    fn is_named(&self) -> bool {
        self.inner.is_named()
    }

    fn is_named_leaf(&self) -> bool {
        self.inner.is_named_leaf()
    }

    fn is_leaf(&self) -> bool {
        self.inner.is_leaf()
    }

    fn is_missing(&self) -> bool {
        self.inner.is_missing()
    }

    fn is_error(&self) -> bool {
        self.inner.is_error()
    }

    fn is_extra(&self) -> bool {
        self.inner.is_extra()
    }
}
