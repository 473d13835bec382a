//! What the lexer hands to the listing.

#[derive(Default)]
pub struct Script {
    /// Bash parses and runs a script line by line. A compound command is all on one of these.
    pub outlines: Vec<String>,
    /// What `w0`, `w1` and so on stand for.
    pub tokens: Vec<Token>,
}

pub enum Token {
    Word(Word),
    Assignment(Assignment),
    Redirect(&'static str, Word),
}

pub struct Assignment {
    pub name: String,
    pub value: Word,
    pub appends: bool,
}

#[derive(Default)]
pub struct Word {
    pub value: Value,
    /// What expanding it does, in order.
    pub effects: Vec<Effect>,
}

/// What is known of a word after expansion. The default is one field of unknown text.
#[derive(Clone, Default)]
pub struct Value {
    /// All of it if `is_known`, and otherwise its start.
    pub text: String,
    pub is_known: bool,
    /// Whether it may become any number of fields.
    pub splits: bool,
    /// If it is a number as long as some variables hold numbers, their names.
    pub number_if: Option<Vec<String>>,
    /// Whether it is the `(…)` of an array, whose elements the lexer has read.
    pub is_array: bool,
    /// Whether it has arithmetic, which may fail.
    pub is_computed: bool,
}

pub enum Effect {
    Runs(Script),
    /// Arithmetic evaluates the variable's text, and a subscript in that can run a command.
    Evaluates(String),
    Assigns(String, Content),
    /// The first part of `for ((…))` has given the variable a number.
    StartsCounter(String),
}

#[derive(Clone, Copy, PartialEq)]
pub enum Content {
    Number,
    Text,
    Array,
}

impl Value {
    pub fn known(&self) -> Option<&str> {
        self.is_known.then_some(&self.text)
    }

    /// Whether it is `text`, or could expand to it.
    pub fn may_be(&self, text: &str) -> bool {
        if self.is_known { self.text == text } else { self.splits || text.starts_with(&self.text) }
    }

    pub fn may_start_with(&self, first: char) -> bool {
        self.splits || self.text.starts_with(first) || (self.text.is_empty() && !self.is_known)
    }

    pub fn content(&self) -> Content {
        match &self.number_if {
            _ if self.is_array => Content::Array,
            Some(variables) if variables.is_empty() => Content::Number,
            _ => Content::Text,
        }
    }
}

pub fn is_name_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_'
}

pub fn is_name(text: &str) -> bool {
    text.bytes().next().is_some_and(|first| !first.is_ascii_digit()) && text.bytes().all(is_name_byte)
}

pub fn is_digits(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
}
