//! `$name` and `${…}`.

use super::{
    Lexer,
    arithmetic::End,
    draft::{Draft, Yield},
    expansion::Quoting,
};
use crate::{
    context::{Result, Stop},
    script::{Content, Effect, is_name},
};

const SPECIAL_PARAMETERS: &[&str] = &["@", "*", "#", "?", "-", "$", "!"];

impl Lexer<'_> {
    /// Returns false if there is none.
    pub(super) fn bare_parameter(&mut self, draft: &mut Draft) -> bool {
        let name = match self.peek() {
            Some(digit @ b'0'..=b'9') => {
                self.at += 1;
                char::from(digit).into()
            }
            Some(b'@' | b'*' | b'#' | b'?' | b'-' | b'$' | b'!') => self.parameter_name(),
            _ => self.name(),
        };
        if name.is_empty() {
            return false;
        }
        draft.splits |= name == "@";
        draft.push_unknown(value_of(name));
        true
    }

    pub(super) fn braced_parameter(&mut self, draft: &mut Draft, quoting: Quoting) -> Result {
        let (start, mut inside) = (self.at, Draft::default());
        self.context.descend()?;
        let value = self.parameter_and_operator(&mut inside, quoting)?;
        self.context.ascend();
        let source = &self.text[start..self.at];
        self.context.count_bytes(source.len())?;
        self.context.is_incomplete |= may_be_read_again(source);
        draft.splits |= source.contains(&b'@');
        draft.is_computed |= inside.is_computed;
        draft.effects.append(&mut inside.effects);
        draft.push_unknown(value);
        Ok(())
    }

    fn parameter_and_operator(&mut self, inside: &mut Draft, quoting: Quoting) -> Result<Yield> {
        let prefix = if self.sees("#}") || self.sees("!}") { None } else { self.eat_any(&["#", "!"]) };
        let name = self.parameter_name();
        if name.is_empty() {
            return Err(Stop::Syntax);
        }
        let is_whole_array = self.eat_any(&["[@]", "[*]"]).is_some();
        let is_element = !is_whole_array && self.eat("[");
        if is_element {
            self.arithmetic(inside, End::Bracket)?;
        }
        match prefix {
            Some("#") => return self.expect("}").map(|()| Yield::Number),
            // These list keys and names. Any other `!` takes the value as a name, which may have a subscript.
            Some(_) if self.eat_any(if is_whole_array { &["}"] } else { &["@}", "*}"] }).is_some() => {
                self.context.is_incomplete |= is_element || !is_name(&name);
                return Ok(Yield::AnyText);
            }
            Some(_) => self.context.is_incomplete = true,
            None => {}
        }
        if self.eat("}") {
            // A number that is assigned to an array leaves its other elements as they were.
            let is_from_array = (is_whole_array || is_element) && name != "PIPESTATUS";
            return Ok(if is_from_array { Yield::AnyText } else { value_of(name) });
        }
        match self.eat_any(&[":-", ":=", ":?", ":+", "-", "=", "?", "+", "#", "%", "/", "^", ",", ":", "@"]) {
            None => return Err(Stop::Syntax),
            Some(":") => self.arithmetic(inside, End::Brace)?,
            Some("@") => {
                // `@P` expands the value as a prompt.
                self.context.is_incomplete |= !b"QEAKakUuL".contains(&self.next()?);
                self.expect("}")?;
            }
            Some(operator) => {
                if operator.ends_with('=') {
                    inside.effects.push(Effect::Assigns(name, if is_element { Content::Array } else { Content::Text }));
                }
                self.parameter_operand(inside, if quoting == Quoting::None { quoting } else { Quoting::Other })?;
            }
        }
        Ok(Yield::AnyText)
    }

    fn parameter_name(&mut self) -> String {
        match self.peek() {
            Some(b'0'..=b'9') => self.take_while(|byte| byte.is_ascii_digit()),
            _ => self.eat_any(SPECIAL_PARAMETERS).map_or_else(|| self.name(), String::from),
        }
    }

    /// In double quotes, whether a `'` quotes depends on the operator and on bash's mode. So it must not matter.
    fn parameter_operand(&mut self, inside: &mut Draft, quoting: Quoting) -> Result {
        let is_quoted = quoting != Quoting::None;
        loop {
            match self.next()? {
                b'}' => return Ok(()),
                b'\'' => {
                    let text = self.single_quoted()?;
                    self.context.is_incomplete |= is_quoted && text.iter().any(|byte| b"$`\"\\}(".contains(byte));
                }
                b'$' if self.eat("'") => {
                    let text = self.ansi_c_source()?;
                    self.context.is_incomplete |= !matches!(text, [b'\\', b'n' | b'r' | b't']);
                }
                b'$' if self.sees("\"") || self.sees("\\") => self.context.is_incomplete = true,
                b'"' => {
                    let start = inside.bytes.len();
                    self.double_quoted(inside, Quoting::Other)?;
                    // Bash strips these inner quotes and their backslashes, and then expands what is left.
                    self.context.is_incomplete |= is_quoted && inside.bytes[start..].contains(&b'$');
                }
                b'<' | b'>' if self.eat("(") => {
                    self.context.is_incomplete |= is_quoted;
                    self.substitution(inside)?;
                }
                byte => self.quoted_part(byte, inside, quoting)?,
            }
        }
    }
}

fn value_of(name: String) -> Yield {
    match name.as_str() {
        "#" | "?" | "$" | "!" => Yield::Number,
        _ if is_name(&name) => Yield::Variable(name),
        _ => Yield::AnyText,
    }
}

/// Brace expansion pairs quotes and braces in its own way, so it may find a list of its own in here.
fn may_be_read_again(source: &[u8]) -> bool {
    source.windows(3).any(|bytes| matches!(bytes, [before, b'{', after] if !b"$\\".contains(before) && *after != b'}'))
}
