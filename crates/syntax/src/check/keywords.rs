//! The layout of Ruby and bash, from the leaves of a tree. Their blocks end in words.

use natives_base::{CancelToken, Result};
use tree_sitter::Node;

use super::{
    fault::Fault,
    layout::{Layout, Pair},
};
use crate::{
    Language, Source,
    parse::{Step, Tree, walk},
};

/// As `lexer::scan`: the layout, and a string that is never closed.
pub fn scan<'a>(source: Source<'a>, tree: &Tree, token: &CancelToken) -> Result<(Layout<'a>, Vec<Fault>)> {
    let mut layout = Layout::new(source.text);
    if source.language == Language::Ruby && !tree.root().has_error() && !has_end_as_name(source.text, tree, token)? {
        return Ok((layout, Vec::new()));
    }
    let (mut runaway, mut loose_quote) = (None, None);
    walk(tree.root(), token, |node, ancestors| {
        let kind = node.kind();
        if matches!(kind, "comment" | "heredoc_body") {
            return Ok(Step::PassOver);
        }
        if tree.root().has_error() && matches!(kind, "string" | "raw_string") && runs_into_word(node, source.text) {
            runaway.get_or_insert(node.start_byte());
        } else if kind == "\"" && ancestors.last().is_some_and(Node::is_error) {
            loose_quote = loose_quote.xor(Some(node.start_byte()));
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
    let open_string = runaway.or(loose_quote).and_then(|at| Some(Fault::open_string(at, source.text.get(at..=at)?)));
    Ok((layout, Vec::from_iter(open_string)))
}

/// A stray `end` is the one structural fault that Ruby's grammar lets pass. Looking for it is quicker than a walk.
fn has_end_as_name(text: &str, tree: &Tree, token: &CancelToken) -> Result<bool> {
    let mut line_start = 0;
    for line in text.split_inclusive('\n') {
        token.heartbeat()?;
        let start = line_start + line.len() - line.trim_ascii_start().len();
        let leaf = || tree.root().descendant_for_byte_range(start, start + "end".len());
        if line.trim_ascii() == "end" && leaf().is_some_and(|leaf| leaf.kind() == "identifier") {
            return Ok(true);
        }
        line_start += line.len();
    }
    Ok(false)
}

/// A string that has lost its end runs over the lines to the start of the next one.
fn runs_into_word(string: Node, text: &str) -> bool {
    let is_followed =
        text.as_bytes().get(string.end_byte()).is_some_and(|next| next.is_ascii_alphabetic() || *next == b'$');
    is_followed && string.end_position().row > string.start_position().row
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
