//! Walks the tree that `rable` makes of an outline.

use std::mem;

use rable::{ListItem, ListOperator, Node, NodeKind};

use super::{Listing, text_of};
use crate::{
    Assignment, Redirect,
    context::{Result, Stop},
    script::{Content, Script, Token, Value, Word, is_name},
};

impl Listing {
    pub(super) fn script(&mut self, script: Script) -> Result {
        let known_numbers = self.variables.numbers.len();
        let mut walk = Walk { listing: self, tokens: script.tokens.into_iter().map(Some).collect() };
        match script.outlines.iter().try_for_each(|outline| walk.line(outline)) {
            Err(Stop::Limit(error)) => return Err(Stop::Limit(error)),
            // The parser passes over some misplaced words.
            result => walk.listing.incomplete_if(result.is_err() || walk.tokens.iter().any(Option::is_some)),
        }
        self.variables.numbers.truncate(known_numbers);
        Ok(())
    }
}

struct Walk<'a> {
    listing: &'a mut Listing,
    /// Each is taken when its placeholder turns up.
    tokens: Vec<Option<Token>>,
}

/// A variable that a command is sure to give a number, unless `may_fail`.
struct Number {
    name: String,
    may_fail: bool,
}

impl Walk<'_> {
    fn line(&mut self, outline: &str) -> Result {
        let nodes = rable::parse(outline, false).map_err(|_| Stop::Syntax)?;
        let [node] = &nodes[..] else { return Err(Stop::Syntax) };
        // A failed expansion or assignment skips the rest of its line, so only the first is sure to have run.
        if let Some(name) = self.sequence(node)? {
            self.listing.variables.numbers.push(name);
        }
        Ok(())
    }

    /// Returns the variable that it gives a number before anything can fail.
    fn sequence(&mut self, node: &Node) -> Result<Option<String>> {
        let known_numbers = self.listing.variables.numbers.len();
        let mut lasting = None;
        for (index, (node, is_certain)) in statements(node).into_iter().enumerate() {
            if let Some(Number { name, may_fail }) = self.statement(node)?.filter(|_| is_certain) {
                if index == 0 && !may_fail {
                    lasting = Some(name.clone());
                }
                self.listing.variables.numbers.push(name);
            }
        }
        self.listing.variables.numbers.truncate(known_numbers);
        Ok(lasting)
    }

    fn body(&mut self, node: &Node) -> Result {
        self.sequence(node).map(drop)
    }

    fn statement(&mut self, node: &Node) -> Result<Option<Number>> {
        match &node.kind {
            NodeKind::Command { assignments, words, redirects } => return self.command(assignments, words, redirects),
            NodeKind::Pipeline { commands, .. } => commands.iter().try_for_each(|command| self.body(command))?,
            NodeKind::Negation { pipeline } => self.body(pipeline)?,
            // The parser allows it, and bash does not.
            NodeKind::Function { body, .. } if matches!(body.kind, NodeKind::Command { .. }) => {
                return Err(Stop::Syntax);
            }
            NodeKind::Function { name, body } => {
                self.word(name)?;
                let numbers = mem::take(&mut self.listing.variables.numbers);
                let result = self.body(body);
                self.listing.variables.numbers = numbers;
                result?;
            }
            compound => {
                let known_numbers = self.listing.variables.numbers.len();
                let redirects = self.compound(compound)?;
                self.listing.variables.numbers.truncate(known_numbers);
                if !redirects.is_empty() {
                    self.command(&[], &[], redirects)?;
                }
            }
        }
        Ok(None)
    }

    /// Returns its redirects.
    fn compound<'n>(&mut self, kind: &'n NodeKind) -> Result<&'n [Node]> {
        Ok(match kind {
            NodeKind::Subshell { body, redirects } | NodeKind::BraceGroup { body, redirects } => {
                self.body(body)?;
                redirects
            }
            NodeKind::If { condition, then_body, else_body, redirects } => {
                [condition, then_body].into_iter().chain(else_body).try_for_each(|part| self.body(part))?;
                redirects
            }
            NodeKind::While { condition, body, redirects } | NodeKind::Until { condition, body, redirects } => {
                self.body(condition)?;
                self.body(body)?;
                redirects
            }
            NodeKind::For { var, words, body, redirects } | NodeKind::Select { var, words, body, redirects } => {
                self.loop_variable(var, words.as_deref())?;
                self.body(body)?;
                redirects
            }
            NodeKind::ForArith { init, body, redirects, .. } => {
                self.word(init)?;
                self.body(body)?;
                redirects
            }
            NodeKind::Case { word, patterns, redirects } => {
                self.word(placeholder(word)?)?;
                for case in patterns {
                    case.patterns.iter().try_for_each(|pattern| self.word(placeholder(pattern)?).map(drop))?;
                    case.body.iter().try_for_each(|body| self.body(body))?;
                }
                redirects
            }
            NodeKind::ArithmeticCommand { raw_content, redirects, .. } => {
                self.word(raw_content)?;
                redirects
            }
            NodeKind::ConditionalExpr { body, redirects } => {
                self.condition(body)?;
                redirects
            }
            _ => return Err(Stop::Syntax),
        })
    }

    fn loop_variable(&mut self, name: &str, words: Option<&[Node]>) -> Result {
        let name = text_of(&self.word(name)?).filter(|name| is_name(name)).ok_or(Stop::Syntax)?;
        let mut counts = words.is_some();
        for word in words.unwrap_or_default() {
            counts &= match placeholder(word)? {
                // The parser's stand-in for a missing list.
                "\"$@\"" => false,
                word => self.word(word)?.content() == Content::Number,
            };
        }
        self.listing.assign_outside_command(&name, if counts { Content::Number } else { Content::Text });
        if counts {
            self.listing.variables.numbers.push(name);
        }
        Ok(())
    }

    fn condition(&mut self, node: &Node) -> Result {
        match &node.kind {
            NodeKind::CondAnd { left, right } | NodeKind::CondOr { left, right } => {
                self.condition(left)?;
                self.condition(right)?;
            }
            NodeKind::CondNot { operand: inner } | NodeKind::CondParen { inner } => self.condition(inner)?,
            NodeKind::UnaryTest { op, operand } => {
                let value = self.term(operand)?;
                self.listing.incomplete_if(op == "-v" && !value.known().is_some_and(is_name));
            }
            NodeKind::BinaryTest { op, left, right } => {
                for operand in [left, right] {
                    let value = self.term(operand)?;
                    if matches!(op.as_str(), "-eq" | "-ne" | "-lt" | "-le" | "-gt" | "-ge") {
                        self.listing.evaluate(&value);
                    }
                }
            }
            _ => return Err(Stop::Syntax),
        }
        Ok(())
    }

    /// An operator can be an operand too, as in `[[ -n -f ]]`.
    fn term(&mut self, node: &Node) -> Result<Value> {
        let text = placeholder(node)?;
        if text.starts_with('-') { Ok(Value::default()) } else { self.word(text) }
    }

    fn command(&mut self, assignments: &[Node], words: &[Node], redirects: &[Node]) -> Result<Option<Number>> {
        let (mut argv, mut assigned, mut redirected) = (Vec::new(), Vec::new(), Vec::new());
        let (mut effects, mut number) = (Vec::new(), None);
        for node in assignments.iter().chain(words).chain(redirects) {
            let own_effects = match self.take(placeholder(node)?)? {
                Token::Word(Word { value, effects }) => {
                    argv.push(value);
                    effects
                }
                Token::Assignment(assignment) => {
                    let (name, Word { value, effects }) = (assignment.name, assignment.value);
                    self.listing.variables.assign(&name, value.content());
                    if value.content() == Content::Number && !assignment.appends {
                        number = Some(Number { name: name.clone(), may_fail: value.is_computed });
                    }
                    assigned.push(Assignment { name, value: text_of(&value).filter(|_| !assignment.appends) });
                    effects
                }
                Token::Redirect(op, Word { value, effects }) => {
                    redirected.push(Redirect { op, target: text_of(&value) });
                    effects
                }
            };
            effects.extend(own_effects);
        }
        let only_assigns = argv.is_empty() && redirected.is_empty() && assigned.len() == 1;
        self.listing.push(&argv, assigned, redirected);
        self.listing.look_into(&argv)?;
        self.listing.effects(effects)?;
        Ok(number.filter(|_| only_assigns))
    }

    fn word(&mut self, placeholder: &str) -> Result<Value> {
        let Token::Word(word) = self.take(placeholder)? else { return Err(Stop::Syntax) };
        self.listing.effects(word.effects)?;
        Ok(word.value)
    }

    fn take(&mut self, placeholder: &str) -> Result<Token> {
        let index = placeholder.strip_prefix('w').and_then(|rest| rest.trim_end_matches('=').parse::<usize>().ok());
        index.and_then(|index| self.tokens.get_mut(index)?.take()).ok_or(Stop::Syntax)
    }
}

fn placeholder(node: &Node) -> Result<&str> {
    match &node.kind {
        NodeKind::Word { value, .. } | NodeKind::CondTerm { value, .. } => Ok(value),
        NodeKind::Redirect { target, .. } => placeholder(target),
        _ => Err(Stop::Syntax),
    }
}

/// The commands of a list in order, each with whether it is sure to run, and in this shell.
fn statements(node: &Node) -> Vec<(&Node, bool)> {
    let (mut found, mut waiting) = (Vec::new(), vec![(node, true)]);
    while let Some((node, is_certain)) = waiting.pop() {
        let NodeKind::List { items } = &node.kind else {
            found.push((node, is_certain));
            continue;
        };
        for (index, ListItem { command, operator }) in items.iter().enumerate().rev() {
            let before = index.checked_sub(1).and_then(|index| items[index].operator);
            let is_conditional = matches!(before, Some(ListOperator::And | ListOperator::Or));
            waiting.push((command, is_certain && !is_conditional && *operator != Some(ListOperator::Background)));
        }
    }
    found
}
