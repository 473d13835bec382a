//! Replaces the matches of a pattern in one file.
//!
//! Each match is a `Target`, for which the `Writer` fills in the `Template`. A match inside a capture of another is replaced
//! there, and one in a part that the outer match does not keep goes with it. Then `verify` parses the new text, and the
//! file is written again with brackets where they are needed, and without the targets that went wrong.

mod output;
mod target;
mod template;
mod verify;
mod writer;

use std::collections::HashSet;

use natives_base::{CancelToken, Error, Result};
use natives_edit::patch::Changes;

use self::{output::Output, target::Target, template::Template, verify::verify, writer::Writer};
use crate::{
    Language, Lines, Source,
    language::Selection,
    parse::parse,
    pattern::{MAX_PATTERN_BYTES, Pattern, Reading, find, is_code},
};

/// Each gives every target one more pair of brackets, or refuses some.
const MAX_ROUNDS: usize = 12;

pub struct Rewrite {
    pattern: Pattern,
    selection: Selection,
    template: Template,
    /// Those in which the replacement is code by itself. In another, its errors are the caller's own.
    verified_languages: Vec<Language>,
}

impl Rewrite {
    pub fn new(pattern: &str, replacement: &str, selection: Selection, token: &CancelToken) -> Result<Self> {
        let (pattern, template) = (Pattern::new(pattern, selection, token)?, Template::parse(replacement)?);
        if pattern.all_readings().all(|reading| reading.kind.is_none()) {
            return Err(Error::pattern(
                "Invalid pattern: one variable alone matches all code. Put it in what is to change",
            ));
        }
        let fullest = pattern.all_readings().max_by_key(|reading| reading.names().flatten().count());
        for (name, reading) in template.names.iter().zip(fullest.into_iter().cycle()) {
            template::place_of(name, reading)?;
        }
        // A list alone is no pattern, but a name in its place is.
        let with_names = template.texts.join("a");
        let is_verified = |language: &Language| {
            let parses = |text: &&str| text.len() <= MAX_PATTERN_BYTES && is_code(text.trim(), *language, token);
            pattern.readings(*language).is_ok() && [replacement, &with_names].iter().any(parses)
        };
        let verified_languages = selection.languages().filter(is_verified).collect();
        Ok(Self { pattern, selection, template, verified_languages })
    }

    pub fn apply(&self, changes: &mut Changes, token: &CancelToken) -> Result<()> {
        let document = changes.document;
        let source = Source::of(document, Some(self.selection.of_named_file(document.path, document.plain())?))?;
        let (Source { text, language, .. }, template) = (source, &self.template);
        let readings = self.pattern.readings(language)?;
        if language == Language::Bash {
            check_names(&readings[0], source)?;
        }
        let (tree, lines, mut targets) = (parse(text, language, token)?, Lines::new(text), Vec::new());
        find(readings, source, &tree, token, |found| {
            targets.push(Target::of(&found, template, text, token)?);
            Ok(true)
        })?;
        let strings = output::strings_of(&tree, &lines, token)?;
        drop(tree);
        for _ in 0..MAX_ROUNDS {
            let mut writer =
                Writer { text, template, targets: &targets, output: Output::new(text, &lines, &strings), token };
            writer.copy(0..text.len(), 0, None, 0)?;
            let (splices, written) = writer.output.finish()?;
            let is_well = splices.is_empty() || !self.verified_languages.contains(&language) || {
                verify(
                    Source { text: &output::spliced(text, &splices), ..source },
                    text,
                    &written,
                    &mut targets,
                    token,
                )?
            };
            if is_well {
                changes.replacements = HashSet::<_>::from_iter(written.iter().map(|written| written.target)).len();
                let untouched = |target: Target| Some((lines.line(target.range.start), target.refusal?));
                changes.untouched = targets.into_iter().filter_map(untouched).collect();
                return splices.into_iter().try_for_each(|(range, text)| changes.replace(range, &text));
            }
        }
        Err(Error::limit(format!("The replacements in {} keep upsetting one another", document.path.display())))
    }
}

/// In a script, `$HOME` may be meant as itself.
fn check_names(reading: &Reading, Source { text, name: file, .. }: Source) -> Result<()> {
    let is_used = |name: &&str| {
        name.len() > 1 && [format!("${name}"), format!("${{{name}")].iter().any(|used| text.contains(used))
    };
    reading.names().flatten().find(is_used).map_or(Ok(()), |name| {
        let advice = format!("To mean the script's, write \\${name}. For a capture, take another name");
        Err(Error::pattern(format!(
            "Invalid pattern: ${name} matches anything, but is also a variable in {file}. {advice}"
        )))
    })
}
