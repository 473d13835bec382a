//! The replacement of a structural rewrite.

use natives_base::{Error, Result};

use crate::{
    pattern::{Reading, is_superglobal, leading_name},
    word::whole_places,
};

pub struct Template {
    /// The text before each of `names`, and then the text after the last.
    pub texts: Vec<String>,
    /// Of captures, without `$`.
    pub names: Vec<String>,
}

impl Template {
    /// `\$` is a dollar sign, and so is a `$` that no capital follows.
    pub fn parse(replacement: &str) -> Result<Self> {
        let (mut texts, mut names, mut text, mut rest) = (Vec::new(), Vec::new(), String::new(), replacement);
        while let Some(at) = rest.find('$') {
            let after = rest[at..].trim_start_matches('$');
            let (dollars, name) = (rest.len() - at - after.len(), leading_name(after));
            let length = if let Some(before) = rest[..at].strip_suffix('\\') {
                text.extend([before, "$"]);
                1
            } else if name.is_empty() && dollars == 3 {
                return Err(invalid("$$$ stands for nothing here. Name the list in both, as $$$ARGS"));
            } else if name.is_empty() || is_superglobal(name) {
                text.push_str(&rest[..at + dollars]);
                dollars
            } else {
                texts.push(std::mem::take(&mut text) + &rest[..at + dollars.saturating_sub(3)]);
                names.push(name.into());
                dollars + name.len()
            };
            rest = &rest[at + length..];
        }
        texts.push(text + rest);
        Ok(Self { texts, names })
    }

    pub fn is_empty(&self) -> bool {
        self.names.is_empty() && self.texts[0].trim().is_empty()
    }

    /// A word has to stand whole.
    pub fn has_token(&self, token: &str) -> bool {
        self.texts.iter().any(|text| whole_places(text, token).next().is_some())
    }

    pub fn ends_with_capture(&self) -> bool {
        !self.names.is_empty() && self.texts[self.names.len()].trim().is_empty()
    }
}

/// The place of a capture among those of `reading`.
pub fn place_of(name: &str, reading: &Reading) -> Result<usize> {
    reading.names().position(|known| known == Some(name)).ok_or_else(|| {
        let known = Vec::from_iter(reading.names().flatten().map(|name| format!("${name}")));
        let known = if known.is_empty() { "none".into() } else { known.join(", ") };
        let name = &name[..name.len().min(40)];
        invalid(&format!("the pattern has no capture ${name}; it has {known}. For a dollar sign, write \\$"))
    })
}

fn invalid(problem: &str) -> Error {
    Error::pattern(format!("Invalid replacement: {problem}"))
}
