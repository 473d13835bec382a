//! `readText`, `writeText`, `editFile` and `applyPatch`. Their long results go through the call's stream.

use std::{collections::HashMap, path::Path};

use napi_derive::napi;
use natives_base::{
    Result,
    check::{self, MAX_TEXT_BYTES, check_size},
};
use natives_edit::{Edited, LineEnding, TextFile, Window, patch, read};

use crate::{
    call::{Call, Text},
    js,
    task::{self, Promise},
};

const DEFAULT_MAX_BYTES: usize = 16 << 20;

/// Which part of a file `readText` returns.
#[napi(object, object_to_js = false)]
pub struct TextWindow {
    /// How many lines to skip. Default: 0.
    pub offset: Option<f64>,
    /// The most lines to return. Default: all.
    pub limit: Option<f64>,
    /// Cut each line after this many characters. Default: none.
    pub max_columns: Option<f64>,
    /// The most text to return, in bytes of UTF-8. Default: 16 MiB.
    pub max_bytes: Option<f64>,
}

/// What `readText` finds out about a file.
#[napi(object, object_from_js = false)]
pub struct TextInfo {
    /// How many lines were skipped, so that `lines[0]` is line `offset + 1`.
    pub offset: f64,
    /// How many lines the whole file has.
    pub total_lines: f64,
    /// Whether `limit` or `maxBytes` left out anything after `lines`.
    pub limit_reached: bool,
    /// The numbers, from 1, of the lines that were cut.
    pub cut_lines: Vec<f64>,
    /// The WHATWG name in lower case, such as `utf-8` or `windows-1252`.
    pub encoding: String,
    /// Whether the file starts with a byte-order mark.
    pub bom: bool,
    /// How the file's lines end. It is `lf` if none does.
    #[napi(ts_type = r#""lf" | "crlf" | "cr" | "mixed""#)]
    pub line_ending: String,
    /// Whether the file has bytes that are invalid in its encoding. They read as U+FFFD.
    pub lossy: bool,
    /// Stands for the whole file's content. Pass it as `expectVersion`.
    pub version: String,
}

/// What `writeText` did.
#[napi(object, object_from_js = false)]
pub struct WriteResult {
    /// Stands for the file's new content, or after a dry run for what is there. Pass it as `expectVersion`.
    pub version: String,
    /// Whether the file is new.
    pub created: bool,
}

/// One replacement of text.
#[napi(object, object_to_js = false)]
pub struct Edit {
    /// The text to find. Its line endings do not matter.
    pub old_text: String,
    /// The text to put in its place.
    pub new_text: String,
    /// Replace every place, where more than one would otherwise be `ERR_AMBIGUOUS`. Default: false.
    pub replace_all: Option<bool>,
}

/// What `editFile` did.
#[napi(object, object_from_js = false)]
pub struct EditSummary {
    /// Stands for the file's content now: the new one or, after a dry run, the old. Pass it as `expectVersion`.
    pub version: String,
    /// The change as a unified diff, or `""` if there is none.
    #[napi(ts_type = "string")]
    pub patch: Text,
    /// How many lines the patch adds.
    pub added: u32,
    /// How many lines it removes.
    pub removed: u32,
}

/// The stream has the replacements, and then the changed cells of a notebook.
#[napi(object, object_from_js = false)]
pub struct EditOutcome {
    pub summary: EditSummary,
    pub is_notebook: bool,
}

fn text_file(path: &str, encoding: Option<String>, expect_version: Option<String>) -> Result<TextFile> {
    let encoding = encoding.as_deref().map(check::encoding).transpose()?;
    check::path("path", path)?;
    // `lib/` has made it absolute. Windows' own way of doing that would turn `a.` into `a` before anyone could refuse it.
    Ok(TextFile { path: Path::new(path).components().as_path().into(), encoding, expect_version })
}

#[napi(catch_unwind)]
pub fn read_text(
    call: &Call,
    path: String,
    window: TextWindow,
    encoding: Option<String>,
) -> js::Result<Promise<TextInfo>> {
    let TextFile { path, encoding, .. } = text_file(&path, encoding, None)?;
    let window = Window {
        offset: check::integer("offset", window.offset.unwrap_or(0.0), 0..=(1 << 53) - 1)?,
        limit: check::bound("limit", window.limit)?,
        max_columns: check::bound("maxColumns", window.max_columns)?,
        max_bytes: check::bound_or("maxBytes", window.max_bytes, DEFAULT_MAX_BYTES)?.min(MAX_TEXT_BYTES),
    };
    let sender = call.sender()?;
    Ok(task::blocking("readText", call.token(), move |token| {
        let page = read(&path, window, encoding, token)?;
        sender.push_lines(&page.text);
        Ok(TextInfo {
            offset: window.offset as f64,
            total_lines: page.total_lines as f64,
            limit_reached: page.limit_reached,
            cut_lines: page.cut_lines.into_iter().map(|line| line as f64).collect(),
            encoding: page.format.name(),
            bom: page.format.bom_bytes > 0,
            line_ending: page.line_ending.name().into(),
            lossy: page.lossy,
            version: page.version,
        })
    }))
}

/// With `name_in_patch`, the stream has the change as a patch.
#[napi(catch_unwind)]
#[allow(clippy::too_many_arguments, reason = "they are the options of the call")]
pub fn write_text(
    call: &Call,
    path: String,
    text: String,
    line_ending: Option<String>,
    dry_run: bool,
    encoding: Option<String>,
    expect_version: Option<String>,
    name_in_patch: Option<String>,
) -> js::Result<Promise<WriteResult>> {
    check_size("text", text.len())?;
    let file = text_file(&path, encoding, expect_version)?;
    let endings = [LineEnding::Lf, LineEnding::Crlf, LineEnding::Cr];
    let ending = endings.into_iter().find(|ending| line_ending.as_deref() == Some(ending.name()));
    let sender = call.sender()?;
    Ok(task::blocking("writeText", call.token(), move |token| {
        let written = file.write(&text, ending, name_in_patch.as_deref(), dry_run, token)?;
        sender.push_text(&written.patch.text);
        Ok(WriteResult { version: written.version, created: written.is_new })
    }))
}

/// `name` is the file's name in the patch.
#[napi(catch_unwind)]
pub fn edit_file(
    call: &Call,
    path: String,
    edits: Vec<Edit>,
    name: String,
    dry_run: bool,
    encoding: Option<String>,
    expect_version: Option<String>,
) -> js::Result<Promise<EditOutcome>> {
    let file = text_file(&path, encoding, expect_version)?;
    let convert = |Edit { old_text, new_text, replace_all }| natives_edit::Edit {
        old_text,
        new_text,
        replace_all: replace_all == Some(true),
    };
    let edits: Vec<_> = edits.into_iter().map(convert).collect();
    let sender = call.sender()?;
    Ok(task::blocking("editFile", call.token(), move |token| {
        let Edited { version, patch, replacements, cells } = file.edit(&edits, &name, dry_run, token)?;
        sender.push_json(&replacements)?;
        sender.push_json(cells.as_deref().unwrap_or_default())?;
        let (added, removed) = (patch.added as u32, patch.removed as u32);
        let summary = EditSummary { version, patch: Text(patch.text), added, removed };
        Ok(EditOutcome { summary, is_notebook: cells.is_some() })
    }))
}

/// It resolves to the versions of the files that it has changed.
#[napi(catch_unwind)]
pub fn apply_patch(
    call: &Call,
    patch: String,
    cwd: String,
    dry_run: bool,
    encoding: Option<String>,
    expect_versions: HashMap<String, String>,
) -> js::Result<Promise<Vec<(String, String)>>> {
    check_size("patch", patch.len())?;
    let encoding = encoding.as_deref().map(check::encoding).transpose()?;
    let settings = patch::Settings { cwd: check::path("cwd", &cwd)?, encoding, dry_run, expect_versions };
    let sender = call.sender()?;
    Ok(task::blocking("applyPatch", call.token(), move |token| {
        let (files, versions) = patch::apply(&patch, &settings, token)?;
        sender.push_json(&files).map(|()| versions)
    }))
}

/// For the tools: the paths that a patch may change.
#[napi(catch_unwind)]
pub fn patch_targets(call: &Call, patch: String, cwd: String) -> js::Result<Promise<()>> {
    check_size("patch", patch.len())?;
    let (cwd, sender) = (check::path("cwd", &cwd)?, call.sender()?);
    Ok(task::blocking("patchTargets", call.token(), move |token| {
        sender.push_json(&patch::targets(&patch, &cwd, token)?)
    }))
}
