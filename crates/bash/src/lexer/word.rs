//! One word, with its quotes, globs, braces and tildes.

use super::{
    Lexer,
    draft::{Draft, Yield},
    expansion::Quoting,
};
use crate::{
    context::{Result, Stop},
    script::{Word, is_digits, is_name_byte},
};

#[derive(Clone, Copy, PartialEq)]
pub enum Mode {
    Argument,
    /// The value in `export name=value`, which has braces but is not split.
    Declared,
    /// Stays one field, as the value of an assignment does.
    Single,
    /// After `==` in `[[ ]]`, where `@(a|b)` is one word.
    Pattern,
    /// After `=~`, where `(a b)|c` is one word.
    Regex,
}

/// Where the unquoted characters are that may make a glob or a brace expansion.
#[derive(Default)]
struct Marks {
    bracket: Option<usize>,
    glob: Option<usize>,
    brace: Option<usize>,
    has_separator: bool,
    has_braces: bool,
    has_dollar: bool,
}

impl Marks {
    fn note(&mut self, byte: u8, previous: Option<u8>, at: usize) {
        match byte {
            b'*' | b'?' => self.glob = self.glob.or(self.bracket).or(Some(at)),
            b'[' => self.bracket = self.bracket.or(Some(at)),
            b']' => self.glob = self.glob.or(self.bracket),
            b'{' => self.brace = self.brace.or(Some(at)),
            b',' => self.has_separator |= self.brace.is_some(),
            b'.' => self.has_separator |= self.brace.is_some() && previous == Some(b'.'),
            b'}' => self.has_braces |= self.has_separator,
            _ => {}
        }
    }
}

impl Lexer<'_> {
    pub(super) fn word(&mut self, mode: Mode) -> Result<Word> {
        self.peek();
        let start = self.at;
        let word = self.word_or_nothing(mode)?;
        if self.at == start { Err(Stop::Syntax) } else { Ok(word) }
    }

    pub(super) fn word_or_nothing(&mut self, mode: Mode) -> Result<Word> {
        let (mut draft, mut marks) = (Draft::default(), Marks::default());
        // The last character, if it was not quoted.
        let mut previous = None;
        let (mut is_first, mut open_groups) = (true, 0);
        // Bash expands the tilde in an argument such as `PREFIX=~/bin` too.
        let (mut is_name_so_far, mut is_like_assignment) = (true, mode != Mode::Argument);
        while let Some(byte) = self.peek() {
            let follows_extglob_sign = previous.is_some_and(|sign| b"?*+@!".contains(&sign));
            match byte {
                b'(' if open_groups > 0 || mode == Mode::Regex => open_groups += 1,
                b'(' if follows_extglob_sign && mode == Mode::Pattern => open_groups += 1,
                b'(' if follows_extglob_sign => return Err(Stop::Syntax),
                b')' if open_groups > 0 => open_groups -= 1,
                b'|' if mode == Mode::Regex => {}
                // Bash finds the end of a group by counting parentheses, also those of a substitution.
                b'$' | b'<' | b'>' if open_groups > 0 => {
                    self.context.is_incomplete |= ["$(", "${", "<(", ">("].iter().any(|start| self.sees(start));
                }
                _ if open_groups == 0 && self.is_at_word_end() => break,
                _ => {}
            }
            self.at += 1;
            let is_plain = self.word_part(byte, &mut draft, &mut marks)?;
            if is_plain {
                if byte == b'~' && (is_first || (is_like_assignment && matches!(previous, Some(b'=' | b':')))) {
                    draft.push_unknown(Yield::AnyText);
                }
                marks.note(byte, previous, draft.bytes.len());
                is_like_assignment |= is_name_so_far && !is_first && matches!(byte, b'=' | b'+' | b'[');
                draft.bytes.push(byte);
            }
            is_name_so_far &= is_plain && is_name_byte(byte);
            (previous, is_first) = (is_plain.then_some(byte), false);
        }
        Ok(self.finish_word(draft, &marks, mode))
    }

    /// Reads the quotes or the expansion that `first` begins. Returns true if it is a plain character instead.
    fn word_part(&mut self, first: u8, draft: &mut Draft, marks: &mut Marks) -> Result<bool> {
        match first {
            b'\\' => draft.bytes.push(self.next_verbatim()?),
            b'\'' => draft.bytes.extend(self.single_quoted()?),
            b'"' => self.double_quoted(draft, Quoting::Double)?,
            b'`' => self.backticks(draft, Quoting::None)?,
            b'$' if self.eat("'") => self.ansi_c_quoted(draft)?,
            b'$' if self.eat("\"") => {
                // Bash looks for a translation of the text, and expands that.
                self.context.is_incomplete = true;
                self.double_quoted(draft, Quoting::Double)?;
            }
            b'$' => {
                let is_plain = !self.dollar(draft, Quoting::None)?;
                marks.has_dollar |= is_plain;
                return Ok(is_plain);
            }
            b'<' | b'>' if self.eat("(") => self.substitution(draft)?,
            _ => return Ok(true),
        }
        Ok(false)
    }

    fn finish_word(&mut self, mut draft: Draft, marks: &Marks, mode: Mode) -> Word {
        draft.splits &= mode == Mode::Argument;
        if let Some(at) = marks.glob.filter(|_| mode == Mode::Argument) {
            draft.forget_from(at);
            draft.splits = true;
        }
        let Some(at) = marks.brace.filter(|_| marks.has_braces && matches!(mode, Mode::Argument | Mode::Declared))
        else {
            return draft.finish();
        };
        // Braces expand first, so `{$,}{x@P}` makes an expansion, and `{Z..a}` a backslash and a backtick.
        self.context.is_incomplete |= marks.has_dollar || draft.bytes.windows(4).any(is_range_across_cases);
        let counts = draft.is_known() && is_range_of_numbers(&draft.bytes);
        draft.forget_from(at);
        draft.splits = true;
        let mut word = draft.finish();
        word.value.number_if = counts.then(Vec::new);
        word
    }
}

fn is_range_across_cases(bytes: &[u8]) -> bool {
    matches!(bytes, [from, b'.', b'.', to]
        if from.is_ascii_alphabetic() && to.is_ascii_alphabetic() && from.is_ascii_lowercase() != to.is_ascii_lowercase())
}

fn is_range_of_numbers(bytes: &[u8]) -> bool {
    let inside = str::from_utf8(bytes).ok().and_then(|text| text.strip_prefix('{')?.strip_suffix('}'));
    inside.is_some_and(|inside| inside.split("..").all(is_digits))
}
