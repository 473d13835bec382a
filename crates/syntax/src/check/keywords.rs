//! The layout of Ruby and bash, from the leaves of a tree. Their blocks end in words.

use natives_base::{CancelToken, Result};
use tree_sitter::Node;

use super::layout::{Layout, Pair};
use crate::{
    Language, Source,
    parse::{Step, Tree, walk},
};

pub fn layout<'a>(source: Source<'a>, tree: &Tree, token: &CancelToken) -> Result<Layout<'a>> {
    let mut layout = Layout::new(source.text);
    walk(tree.root(), token, |node, ancestors| {
        let kind = node.kind();
        if matches!(kind, "comment" | "heredoc_body") {
            return Ok(Step::PassOver);
        }
        let is_whole = matches!(kind, "string" | "regex" | "expansion") && !node.has_error();
        if node.child_count() > 0 && !is_whole {
            return Ok(Step::Enter);
        }
        let word = source.text.get(node.byte_range()).filter(|word| !word.trim_ascii_start().is_empty());
        let (Some(word), Some(&parent)) = (word, ancestors.last()) else { return Ok(Step::PassOver) };
        let leaf = Leaf { node, parent, word, before: &source.text[..node.start_byte()] };
        match if source.language == Language::Ruby { leaf.in_ruby() } else { leaf.in_bash() } {
            Some((pair, is_opener)) => layout.push_delimiter(node.byte_range(), pair, is_opener),
            None => layout.push_token(node.byte_range()),
        }
        Ok(Step::PassOver)
    })?;
    Ok(layout)
}

/// A grammar reads a keyword as a name where it does not expect it, and may then see no error.
struct Leaf<'a> {
    node: Node<'a>,
    parent: Node<'a>,
    word: &'a str,
    before: &'a str,
}

impl Leaf<'_> {
    fn follows(&self, characters: &[char]) -> bool {
        let before = self.before.trim_end_matches([' ', '\t']);
        before.is_empty() || before.ends_with(characters)
    }

    fn in_ruby(&self) -> Option<(Pair, bool)> {
        let (parent, is_keyword) = (self.parent.kind(), !self.node.is_named());
        let is_loose = self.parent.is_error();
        let is_opener = match self.word {
            "end" if is_keyword => return Some((Pair::End, false)),
            "end" => {
                let is_stray = self.node.kind() == "identifier" && self.follows(&['\n']) && parent != "call";
                return is_stray.then_some((Pair::End, false));
            }
            _ if !is_keyword => false,
            "if" | "unless" | "while" | "until" | "for" if is_loose => self.follows(&['\n', '=', '(', ';']),
            "if" | "unless" | "while" | "until" | "for" => parent == self.word,
            "def" => is_loose || self.parent.children(&mut self.parent.walk()).all(|child| child.kind() != "="),
            // A loop's `do` shares its `end`.
            "do" => parent != "do",
            "class" | "module" | "begin" | "case" => true,
            "(" | "[" | "{" | ")" | "]" | "}" if !parent.ends_with("_array") && parent != "delimited_symbol" => {
                return Pair::of_bracket(self.word.as_bytes()[0]).filter(|_| self.node.kind() == self.word);
            }
            "#{" => return Some((Pair::Curly, true)),
            _ => false,
        };
        is_opener.then_some((Pair::End, true))
    }

    fn in_bash(&self) -> Option<(Pair, bool)> {
        let is_loose = self.parent.is_error() && self.follows(&['\n', ';']);
        let is_command = self.parent.kind() == "command_name" && self.follows(&['\n', ';']);
        if self.node.is_named() && !is_command && !is_loose {
            return None;
        }
        Some(match self.word {
            "if" | "fi" => (Pair::Fi, self.word == "if"),
            "do" | "done" => (Pair::Done, self.word == "do"),
            "case" | "esac" => (Pair::Esac, self.word == "case"),
            "{" | "${" | "}" if self.parent.kind() != "brace_expression" => (Pair::Curly, self.word != "}"),
            _ => return None,
        })
    }
}
