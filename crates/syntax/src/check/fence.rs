//! Markdown's code fences, which come along when code is copied from an answer.

use super::fault::Fault;
use crate::{Language, Source};

pub const FENCE: &str = "```";

pub fn fault(at: usize) -> Fault {
    Fault::new(at, "a Markdown code fence is not code")
}

/// The fence that a text starts with. Several grammars would read it as strings.
pub fn at_start(Source { text, language, .. }: Source) -> Option<Fault> {
    let code = text.trim_ascii_start();
    let (label, below) = code.strip_prefix(FENCE)?.trim_start_matches('`').split_once('\n')?;
    // Outside its tags, PHP may be a template for Markdown.
    let is_code = language != Language::Php || below.trim_ascii_start().starts_with("<?php");
    (is_code && !label.contains('`')).then(|| fault(text.len() - code.len()))
}
