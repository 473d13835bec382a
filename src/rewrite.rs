//! Replaces a pattern across files, for `astEdit` and the `replace` tool.

use std::collections::HashMap;

use napi_derive::napi;
use natives_base::{
    CancelToken, Result,
    check::{self, check_size},
};
use natives_edit::patch::{self, Changes, Rewritten, Settings};
use natives_search::{PatternSpec, Substitution};
use natives_syntax::{Rewrite, Selection};

use crate::{
    call::Call,
    js,
    syntax::check_language,
    task::{self, Promise},
};

#[napi(object, object_to_js = false)]
pub struct RewriteRule {
    #[napi(ts_type = r#""structural" | "regex" | "literal""#)]
    pub syntax: String,
    pub pattern: String,
    pub replacement: String,
    /// For `structural`.
    pub language: Option<String>,
    /// For the other two, as in `grep`.
    pub multiline: Option<bool>,
}

#[napi(object, object_from_js = false)]
pub struct RewriteSummary {
    pub versions: Vec<(String, String)>,
    pub replacements: f64,
}

fn run(rule: RewriteRule, files: &[String], settings: &Settings, token: &CancelToken) -> Result<Rewritten> {
    let replacement = rule.replacement.replace("\r\n", "\n");
    if rule.syntax == "structural" {
        let selection = Selection::new(check_language(rule.language)?)?;
        let rewrite = Rewrite::new(&rule.pattern, &replacement, selection, token)?;
        return patch::rewrite(files, &|changes, token| rewrite.apply(changes, token), settings, token);
    }
    let spec = PatternSpec {
        text: rule.pattern.replace("\r\n", "\n"),
        fixed_strings: rule.syntax == "literal",
        multiline: rule.multiline.unwrap_or(false),
        ..PatternSpec::default()
    };
    let substitution = Substitution::new(&spec, &replacement, token)?;
    let substitute = |changes: &mut Changes, token: &CancelToken| {
        substitution.each(changes.document.plain(), token, |range, text| {
            changes.replacements += 1;
            changes.replace(range, text)
        })
    };
    patch::rewrite(files, &substitute, settings, token)
}

/// The stream has the changed files, and then the matches that stay.
#[napi(catch_unwind)]
pub fn rewrite(
    call: &Call,
    rule: RewriteRule,
    files: Vec<String>,
    cwd: String,
    dry_run: bool,
    expect_versions: HashMap<String, String>,
) -> js::Result<Promise<RewriteSummary>> {
    check_size("replacement", rule.replacement.len())?;
    let settings = Settings { cwd: check::path("cwd", &cwd)?, encoding: None, dry_run, expect_versions };
    let sender = call.sender()?;
    Ok(task::blocking("rewrite", call.token(), move |token| {
        let Rewritten { files, versions, replacements, untouched } = run(rule, &files, &settings, token)?;
        sender.push_json(&files)?;
        sender.push_json(&untouched)?;
        Ok(RewriteSummary { versions, replacements: replacements as f64 })
    }))
}
