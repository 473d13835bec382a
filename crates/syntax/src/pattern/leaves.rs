//! The variables and the tokens of a pattern.

use ast_grep_core::{matcher::PatternNode, meta_var::MetaVariable};

use super::{spelling::LITERAL_DOLLAR, words::is_list};

#[derive(Default)]
pub struct Leaves {
    /// Each once.
    pub variables: Vec<Variable>,
    /// A variable stands more than once, and captures only one of its places.
    pub has_repeats: bool,
    pub tokens: Vec<String>,
}

pub struct Variable {
    /// `$_` and `$$$` get a number, so that a rewrite knows what they have matched.
    pub name: String,
    pub is_list: bool,
    /// In the pattern a separator follows it, which is then no part of what it captures.
    pub ends_at_separator: bool,
}

pub fn is_separator(text: &str) -> bool {
    matches!(text, "," | ";")
}

fn is_separator_node(node: &PatternNode) -> bool {
    matches!(node, PatternNode::Terminal { text, .. } if is_separator(text))
}

impl Leaves {
    /// It also mends the lists in `node` that the matcher would cut short.
    pub fn add(&mut self, node: &mut PatternNode) {
        self.add_before(node, false);
    }

    fn add_before(&mut self, node: &mut PatternNode, ends_at_separator: bool) {
        match node {
            // `$$$;` is a list of statements, and not one statement.
            PatternNode::Internal { children, .. } if matches!(&children[..], [list, end] if is_list(list) && is_separator_node(end)) =>
            {
                *node = children.swap_remove(0);
                self.add(node);
            }
            PatternNode::Internal { children, .. } => {
                let mut index = 0;
                while index < children.len() {
                    let is_ended = is_list(&children[index]) && children.get(index + 1).is_some_and(is_separator_node);
                    // The matcher takes one node off a list for each token after it, whether the code has that or not.
                    if is_ended && children.get(index + 2).is_some_and(PatternNode::is_trivial) {
                        children.remove(index + 1);
                    }
                    self.add_before(&mut children[index], is_ended);
                    index += 1;
                }
            }
            PatternNode::Terminal { text, .. } => {
                *text = text.replace(LITERAL_DOLLAR, "$");
                self.tokens.push(text.clone());
            }
            PatternNode::MetaVar { meta_var } => {
                let number = self.variables.len().to_string();
                let (name, is_list) = match meta_var.clone() {
                    MetaVariable::Capture(name, _) => (name, false),
                    MetaVariable::MultiCapture(name) => (name, true),
                    MetaVariable::Dropped(is_named) => {
                        *meta_var = MetaVariable::Capture(number.clone(), is_named);
                        (number, false)
                    }
                    MetaVariable::Multiple => {
                        *meta_var = MetaVariable::MultiCapture(number.clone());
                        (number, true)
                    }
                };
                match self.variables.iter().any(|known| (&known.name, known.is_list) == (&name, is_list)) {
                    true => self.has_repeats = true,
                    false => self.variables.push(Variable { name, is_list, ends_at_separator }),
                }
            }
        }
    }
}
