//! JSX, whose text may hold quotes and brackets.

use std::collections::HashSet;

use memchr::memmem;
use natives_base::Result;

use super::{Fault, Frame, Lexer, Pair, is_in_word, pace, run};

/// The names that follow a `</` anywhere in the text.
pub type ClosedTags<'a> = HashSet<&'a str>;

#[derive(Clone, Copy)]
pub struct Tag<'a> {
    start: usize,
    name: &'a str,
    /// The `<` of its type arguments that are open.
    angles: u32,
}

impl Tag<'_> {
    pub fn never_closed(self) -> Fault {
        Fault::never_closed(self.start, &format!("<{}>", self.name)).of_class("tag".into())
    }
}

impl<'a> Lexer<'a> {
    fn name_at(&self, start: usize) -> &'a str {
        &self.text[start..start + run(&self.text.as_bytes()[start..], |byte| is_in_word(byte) || b".-".contains(&byte))]
    }

    /// At a `<` that may also start the type parameters of a function.
    pub(super) fn starts_tag(&mut self) -> Result<bool> {
        let name = self.name_at(self.at + 1);
        Ok(match self.rest()[1 + name.len()..].trim_ascii_start() {
            _ if name.is_empty() => self.rest().starts_with(b"<>"),
            [b',' | b'=', ..] | [b':', b' ', ..] => false,
            [b'>', after @ ..] if after.trim_ascii_start().starts_with(b"(") => self.is_closed_somewhere(name)?,
            after => name != "const" && !name.starts_with('-') && !after.starts_with(b"extends "),
        })
    }

    fn is_closed_somewhere(&mut self, name: &str) -> Result<bool> {
        if self.closed_tags.is_none() {
            let mut names = HashSet::new();
            for (step, at) in memmem::find_iter(self.text.as_bytes(), "</").enumerate() {
                pace(step, self.token)?;
                names.insert(self.name_at(at + 2));
            }
            self.closed_tags = Some(names);
        }
        Ok(self.closed_tags.as_ref().is_some_and(|names| names.contains(name)))
    }

    pub(super) fn open_tag(&mut self) {
        let tag = Tag { start: self.at, name: self.name_at(self.at + 1), angles: 0 };
        self.take(1 + tag.name.len());
        self.frames.push(Frame::Tag(tag));
    }

    /// One step between a tag's name and its `>`.
    pub(super) fn tag(&mut self, tag: Tag<'a>) -> Result<()> {
        if self.skip_comment()? {
            return Ok(());
        }
        let (length, next) = match self.rest() {
            [b'{', ..] => {
                self.open_hole();
                return Ok(());
            }
            [b'}', ..] => {
                self.take_bracket(Pair::Curly, false);
                return Ok(());
            }
            [b'"' | b'\'', ..] => {
                self.open_attribute();
                return Ok(());
            }
            [b' ' | b'\t' | b'\n', ..] => {
                self.at += 1;
                return Ok(());
            }
            [b'/', b'>', ..] => (2, None),
            [b'=', b'>', ..] => (2, Some(Frame::Tag(tag))),
            [b'<', ..] => (1, Some(Frame::Tag(Tag { angles: tag.angles + 1, ..tag }))),
            [b'>', ..] if tag.angles > 0 => (1, Some(Frame::Tag(Tag { angles: tag.angles - 1, ..tag }))),
            [b'>', ..] => (1, Some(Frame::Children(tag))),
            _ => (1, Some(Frame::Tag(tag))),
        };
        self.take(length);
        self.frames.pop();
        self.frames.extend(next);
        self.expects_operand = false;
        Ok(())
    }

    /// At a `</` or `/>` in code. If that is in JSX, its braces should have ended before.
    pub(super) fn end_tag_in_code(&mut self) {
        match self.frames[..] {
            [.., Frame::Tag(_) | Frame::Children(_), Frame::Hole { start, .. }] => {
                self.give_up(Fault::never_closed(start, "{"));
            }
            _ => self.operator(),
        }
    }

    /// What follows cannot be told from text.
    fn give_up(&mut self, fault: Fault) {
        self.faults.push(fault.reaching(self.at));
        self.at = self.text.len();
    }

    /// One step between an element's tags.
    pub(super) fn children(&mut self, tag: Tag<'a>) {
        match self.rest() {
            [b'{', ..] => self.open_hole(),
            [b'}', ..] => self.take_bracket(Pair::Curly, false),
            [b'<', b'/', after @ ..] => {
                if self.name_at(self.text.len() - after.trim_ascii_start().len()) != tag.name {
                    return self.give_up(tag.never_closed());
                }
                self.take(3 + run(after, |byte| byte != b'>'));
                self.frames.pop();
                self.expects_operand = false;
            }
            [b'<', ..] => self.open_tag(),
            rest => self.at += run(rest, |byte| !b"<{}".contains(&byte)),
        }
    }
}
