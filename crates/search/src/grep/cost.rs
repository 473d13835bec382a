//! Bounds a pattern before each step that cannot be interrupted: translating it, compiling it, and one search call.

use natives_base::{Error, Result};
use regex_syntax::{
    ast::{self, Ast, ClassSetItem},
    hir::{Class, Hir, HirKind},
};

/// Each takes up to 7 KB.
const MAX_UNICODE_CLASSES: usize = 2000;
/// Ignoring case visits every character of a class, and one such as `[\s\S]` has over a million.
const MAX_FOLDED_CHARACTERS: usize = 20_000_000;
/// Operators and classes, and every letter if case is ignored.
const MAX_NODES: usize = 200_000;
/// About 400 times `\w`.
const MAX_COMPILED_RANGES: usize = 320_000;

/// Looks at a pattern's syntax tree.
pub struct Survey<'a> {
    pattern: &'a str,
    ignores_case: bool,
    nodes: usize,
    literals: usize,
    unicode_classes: usize,
    foldable: usize,
    pub has_capital: bool,
    pub line_breaks: Vec<ast::Span>,
}

impl<'a> Survey<'a> {
    pub fn of(ast: &Ast, pattern: &'a str) -> Result<Self> {
        let survey = Self {
            pattern,
            ignores_case: false,
            nodes: 0,
            literals: 0,
            unicode_classes: 0,
            foldable: 0,
            has_capital: false,
            line_breaks: Vec::new(),
        };
        ast::visit(ast, survey)
    }

    pub fn has_literal(&self) -> bool {
        self.literals > 0
    }

    pub fn check(&self, ignore_case: bool) -> Result<()> {
        let folds = ignore_case || self.ignores_case;
        if folds && self.foldable > MAX_FOLDED_CHARACTERS {
            return Err(too_many("characters in classes that ignore case", MAX_FOLDED_CHARACTERS));
        }
        if self.nodes + if folds { self.literals } else { 0 } > MAX_NODES {
            return Err(too_many("operators, classes and letters that ignore case", MAX_NODES));
        }
        Ok(())
    }

    fn literal(&mut self, character: char) {
        self.literals += 1;
        self.has_capital |= character.is_uppercase();
    }

    fn unicode_class(&mut self, span: &ast::Span, is_folded: bool) -> Result<()> {
        self.unicode_classes += 1;
        if self.unicode_classes > MAX_UNICODE_CLASSES {
            return Err(too_many(r"classes such as \w", MAX_UNICODE_CLASSES));
        }
        if is_folded
            && self.foldable <= MAX_FOLDED_CHARACTERS
            && let Ok(HirKind::Class(Class::Unicode(class))) =
                regex_syntax::parse(&self.pattern[span.start.offset..span.end.offset]).map(Hir::into_kind)
        {
            self.foldable += class.iter().map(|range| range.len()).sum::<usize>();
        }
        Ok(())
    }
}

fn too_many(what: &str, limit: usize) -> Error {
    Error::limit(format!("Invalid pattern: it has more than {limit} {what}"))
}

impl ast::Visitor for Survey<'_> {
    type Output = Self;
    type Err = Error;

    fn visit_pre(&mut self, node: &Ast) -> Result<()> {
        let flags = match node {
            Ast::Flags(set) => Some(&set.flags),
            Ast::Group(group) => group.flags(),
            _ => None,
        };
        self.ignores_case |= flags.and_then(|flags| flags.flag_state(ast::Flag::CaseInsensitive)) == Some(true);
        self.nodes += usize::from(!matches!(node, Ast::Literal(_)));
        match node {
            Ast::Literal(literal) => {
                self.literal(literal.c);
                if literal.c == '\n' {
                    self.line_breaks.push(literal.span);
                }
            }
            Ast::ClassUnicode(class) => self.unicode_class(&class.span, true)?,
            Ast::ClassPerl(class) => self.unicode_class(&class.span, false)?,
            _ => {}
        }
        Ok(())
    }

    fn visit_class_set_item_pre(&mut self, item: &ClassSetItem) -> Result<()> {
        self.nodes += 1;
        match item {
            ClassSetItem::Literal(literal) => self.literal(literal.c),
            ClassSetItem::Range(range) => {
                self.literal(range.start.c);
                self.literal(range.end.c);
                self.foldable += (range.end.c as usize).saturating_sub(range.start.c as usize);
            }
            ClassSetItem::Unicode(_) | ClassSetItem::Perl(_) => self.unicode_class(item.span(), true)?,
            // The class around it folds it again, and it may be nearly everything.
            ClassSetItem::Bracketed(_) | ClassSetItem::Ascii(ast::ClassAscii { negated: true, .. }) => {
                self.foldable += char::MAX as usize;
            }
            _ => {}
        }
        Ok(())
    }

    fn finish(self) -> Result<Self> {
        Ok(self)
    }
}

/// How often the compiler writes out a repeated part.
fn copies(repeat: &regex_syntax::hir::Repetition) -> usize {
    repeat.max.unwrap_or(repeat.min).max(1) as usize
}

pub fn check_compiled_size(hir: &Hir) -> Result<()> {
    fn size(hir: &Hir, repeats: usize) -> usize {
        let own = match hir.kind() {
            HirKind::Literal(literal) => literal.0.len().div_ceil(4),
            HirKind::Class(Class::Unicode(class)) => class.ranges().len(),
            HirKind::Class(Class::Bytes(class)) => class.ranges().len(),
            HirKind::Repetition(repeat) => return size(&repeat.sub, repeats.saturating_mul(copies(repeat))),
            _ => 1,
        };
        hir.kind().subs().iter().map(|sub| size(sub, repeats)).fold(own.saturating_mul(repeats), usize::saturating_add)
    }
    match size(hir, 1) {
        ..=MAX_COMPILED_RANGES => Ok(()),
        _ => Err(Error::pattern(format!(
            "Invalid pattern: with its counts written out, it has more than the limit of {MAX_COMPILED_RANGES} character ranges"
        ))),
    }
}

/// How many bytes one search call may be given. At worst, it keeps one thread of the NFA for each position of the pattern.
pub fn stride(hir: &Hir) -> usize {
    fn positions(hir: &Hir) -> usize {
        let subs = hir.kind().subs().iter().map(positions);
        match hir.kind() {
            HirKind::Literal(literal) => literal.0.len(),
            HirKind::Repetition(repeat) => copies(repeat).saturating_mul(positions(&repeat.sub)),
            // Branches of plain text soon part ways.
            HirKind::Alternation(_) if hir.properties().maximum_len().is_some() => subs.max().unwrap_or(0) + 4,
            _ => subs.sum::<usize>().max(1),
        }
    }
    let slowdown = if hir.properties().look_set().contains_word_unicode() { 2 } else { 1 };
    ((8 << 20) / (positions(hir) * slowdown).max(1)).clamp(256, 1 << 20)
}
