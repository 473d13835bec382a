//! The lines of code in a text, and its brackets and the words that work like them.

use std::ops::Range;

const TAB_WIDTH: u32 = 8;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Pair {
    Round,
    Square,
    Curly,
    End,
    Fi,
    Done,
    Esac,
}

impl Pair {
    pub const ALL: [Self; 7] = [Self::Round, Self::Square, Self::Curly, Self::End, Self::Fi, Self::Done, Self::Esac];

    pub fn closer(self) -> &'static str {
        [")", "]", "}", "end", "fi", "done", "esac"][self as usize]
    }

    /// `None` if it is a word, of which there are several.
    pub fn opener(self) -> Option<&'static str> {
        ["(", "[", "{"].get(self as usize).copied()
    }

    /// Also whether it opens.
    pub fn of_bracket(byte: u8) -> Option<(Self, bool)> {
        let index = b"([{)]}".iter().position(|bracket| *bracket == byte)?;
        Some((Self::ALL[index % 3], index < 3))
    }
}

#[derive(Clone, Copy)]
pub struct Delimiter {
    start: u32,
    end: u32,
    row: u32,
    pub pair: Pair,
    pub is_opener: bool,
    /// The end of the opener around it, once `within` has set that.
    scope: u32,
}

impl Delimiter {
    pub fn start(self) -> usize {
        self.start as usize
    }

    pub fn within(self, opener: Option<Self>) -> Self {
        Self { scope: opener.map_or(0, |opener| opener.end), ..self }
    }

    pub fn shares_scope(self, other: Self) -> bool {
        self.scope == other.scope
    }

    pub fn row(self) -> usize {
        self.row as usize
    }
}

/// A line of code from its first token to its last. It goes on through a token that holds line breaks.
pub struct Row {
    pub code: Range<usize>,
    pub indent: u32,
}

pub struct Layout<'a> {
    pub text: &'a str,
    pub rows: Vec<Row>,
    pub delimiters: Vec<Delimiter>,
    /// Where an `#if` starts that has no `#endif`. Unlike an open string, it hides no bracket.
    pub open_conditional: Option<usize>,
}

impl<'a> Layout<'a> {
    pub fn new(text: &'a str) -> Self {
        Self { text, rows: Vec::new(), delimiters: Vec::new(), open_conditional: None }
    }

    /// Tokens come in order. A comment is none.
    pub fn push_token(&mut self, token: Range<usize>) {
        let gap_start = self.rows.last().map_or(0, |row| row.code.end).min(token.start);
        let gap = &self.text.as_bytes()[gap_start..token.start];
        match (gap.iter().rposition(|byte| *byte == b'\n'), self.rows.last_mut()) {
            (None, Some(row)) => row.code.end = token.end,
            (line_break, _) => {
                self.rows.push(Row { code: token, indent: indent(&gap[line_break.map_or(0, |at| at + 1)..]) });
            }
        }
    }

    pub fn push_delimiter(&mut self, token: Range<usize>, pair: Pair, is_opener: bool) {
        let (start, end) = (token.start as u32, token.end as u32);
        self.push_token(token);
        self.delimiters.push(Delimiter { start, end, row: self.rows.len() as u32 - 1, pair, is_opener, scope: 0 });
    }

    pub fn word(&self, delimiter: Delimiter) -> &'a str {
        &self.text[delimiter.start()..delimiter.end as usize]
    }

    pub fn code(&self, row: usize) -> &'a str {
        &self.text[self.rows[row].code.clone()]
    }
}

fn indent(line: &[u8]) -> u32 {
    line.iter().take_while(|byte| byte.is_ascii_whitespace()).fold(0, |width, byte| match byte {
        b'\t' => (width / TAB_WIDTH + 1) * TAB_WIDTH,
        b' ' => width + 1,
        _ => 0,
    })
}
