//! Glob syntax: escaping, the literal leading part, and matching.

use globset::GlobBuilder;
use natives_base::{Error, Result};
use regex_automata::{meta::Regex, util::syntax};

use super::{
    glob_syntax::{self, SPECIAL, escape},
    names::composed,
};

const MAX_GLOB_BYTES: usize = 16 << 10;

/// As `escape`, except on Windows, where a backslash in a caller's glob separates names.
pub fn escape_for_caller(text: &str) -> String {
    let in_class = |character| match character {
        '!' => "{!}".into(),
        _ if character != '\\' && SPECIAL.contains(&character) => format!("[{character}]"),
        _ => String::from(character),
    };
    if cfg!(windows) { text.chars().map(in_class).collect() } else { escape(text) }
}

/// A caller's glob in the syntax that the rest of this file takes.
pub fn standardize(glob: &str) -> Result<String> {
    if glob.len() > MAX_GLOB_BYTES {
        return Err(Error::limit(format!("Invalid glob: it is longer than {MAX_GLOB_BYTES} bytes")));
    }
    if glob.contains('\0') {
        return Err(Error::pattern("Invalid glob: it contains a NUL character"));
    }
    glob_syntax::rewrite(&glob.replace(std::path::MAIN_SEPARATOR, "/"))
}

/// Splits a glob after its last leading segment that has no wildcard. The first part comes back unescaped.
pub fn split_literal(glob: &str) -> (String, &str) {
    let mut literal = String::new();
    let (mut kept, mut rest) = (0, glob);
    let mut characters = glob.char_indices().peekable();
    while let Some((at, character)) = characters.next() {
        match character {
            '\\' if characters.peek().is_some() => literal.extend(characters.next().map(|(_, escaped)| escaped)),
            '\\' | '*' | '?' | '[' | '{' => {
                literal.truncate(kept);
                return (literal, rest);
            }
            '/' => {
                literal.push('/');
                (kept, rest) = (literal.len(), &glob[at + 1..]);
            }
            _ => literal.push(character),
        }
    }
    (literal, "")
}

pub struct Glob {
    /// What every match ends with. Checking it first spares most paths the regex.
    suffix: String,
    /// `None` when the suffix decides alone.
    regex: Option<Regex>,
}

impl Glob {
    pub fn new(glob: &str, ignore_case: bool) -> Result<Self> {
        let glob = &*composed(glob);
        let invalid = |cause: &dyn std::fmt::Display| {
            Error::pattern(format!("Invalid glob {:?}: {cause}", glob.trim_start_matches("**/")))
        };
        let parsed = GlobBuilder::new(glob)
            .literal_separator(true)
            .backslash_escape(true)
            .empty_alternates(true)
            .build()
            .map_err(|cause| invalid(cause.kind()))?;
        let suffix =
            if ignore_case { "" } else { glob.rsplit(|c| c == '/' || SPECIAL.contains(&c)).next().unwrap_or("") };
        let regex = match glob.strip_suffix(suffix) {
            Some("**/*" | "**") => None,
            _ => Regex::builder()
                .syntax(syntax::Config::new().case_insensitive(ignore_case).dot_matches_new_line(true))
                .build(&over_characters(parsed.regex()))
                .map(Some)
                .map_err(|cause| invalid(&cause))?,
        };
        Ok(Self { suffix: suffix.to_owned(), regex })
    }

    pub fn needs_whole_path(&self) -> bool {
        self.regex.is_some()
    }

    pub fn matches_everything(&self) -> bool {
        self.suffix.is_empty() && self.regex.is_none()
    }

    pub fn is_match(&self, path: &str) -> bool {
        let path = composed(path);
        // Comparing with an empty string is slow on some processors, as it reads from a dangling pointer under a mask.
        (self.suffix.is_empty() || path.ends_with(&self.suffix))
            && self.regex.as_ref().is_none_or(|regex| regex.is_match(&*path))
    }
}

/// globset writes a regex over bytes, in which `?`, classes and case folding go wrong outside ASCII.
fn over_characters(byte_regex: &str) -> String {
    let mut rest = byte_regex.trim_start_matches("(?-u)");
    let mut bytes = Vec::with_capacity(rest.len());
    while !rest.is_empty() {
        let escaped_byte = rest.strip_prefix("\\x").and_then(|hex| u8::from_str_radix(hex.get(..2)?, 16).ok());
        let length = if escaped_byte.is_some() {
            4
        } else if rest.starts_with('\\') {
            2
        } else {
            1
        };
        let (token, after) = rest.split_at(length);
        match escaped_byte {
            Some(byte) => bytes.push(byte),
            None => bytes.extend(token.bytes()),
        }
        rest = after;
    }
    String::from_utf8_lossy(&bytes).into_owned()
}
