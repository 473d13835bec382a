//! `diff`. Its engine also serves files and checkpoints.

use napi_derive::napi;
use natives_base::{
    Error, Result,
    check::{self, check_size},
};
use natives_edit::diff::{DEFAULT_CONTEXT, Patch, Side};

use crate::{
    call::Call,
    js,
    long_text::LongText,
    task::{self, Promise},
};

/// How `diff` writes its patch.
#[napi(object, object_to_js = false)]
pub struct DiffFormat {
    /// How many unchanged lines surround each change. Default: 3.
    pub context: Option<f64>,
    /// The old file's name in the patch, or `/dev/null` for none. Default: `newPath`, or else `file`.
    pub old_path: Option<String>,
    /// The new file's name in the patch, or `/dev/null` for none. Default: `oldPath`, or else `file`.
    pub new_path: Option<String>,
}

/// The size of a patch.
#[napi(object, object_from_js = false)]
pub struct LineCounts {
    /// How many lines the patch adds.
    pub added: u32,
    /// How many lines it removes.
    pub removed: u32,
}

impl From<&Patch> for LineCounts {
    fn from(patch: &Patch) -> Self {
        Self { added: patch.added as u32, removed: patch.removed as u32 }
    }
}

/// The patch goes through the call's stream.
#[napi(catch_unwind)]
pub fn diff(
    call: &Call,
    old_text: &LongText,
    new_text: &LongText,
    format: DiffFormat,
) -> js::Result<Promise<LineCounts>> {
    let (old_text, new_text) = (old_text.take(), new_text.take());
    check_size("oldText", old_text.bytes())?;
    check_size("newText", new_text.bytes())?;
    let context = check::bound_or("context", format.context, DEFAULT_CONTEXT)?;
    let named = |path: &Option<String>| path.clone().filter(|path| path != "/dev/null");
    let fallback = named(&format.old_path).or(named(&format.new_path)).unwrap_or("file".into());
    let old_path = header_path("oldPath", format.old_path.unwrap_or(fallback.clone()), &old_text)?;
    let new_path = header_path("newPath", format.new_path.unwrap_or(fallback), &new_text)?;
    let sender = call.sender()?;
    Ok(task::blocking("diff", call.token(), move |token| {
        let (old_text, new_text) = (old_text.join(token)?, new_text.join(token)?);
        let old = old_path.as_ref().map(|path| Side::text(path, &old_text));
        let new = new_path.as_ref().map(|path| Side::text(path, &new_text));
        let mut patch = Patch::default();
        if old_path == new_path {
            patch.push_contents(old, new, context, token)?;
        } else if old_text != new_text {
            patch.push_file(old, new, context, token)?;
        }
        sender.push_lines(&patch.text);
        Ok(LineCounts::from(&patch))
    }))
}

/// `git apply` takes only relative names, with `/` and without `./`.
fn header_path(option: &str, path: String, text: &LongText) -> Result<Option<String>> {
    if path == "/dev/null" {
        return match text.bytes() {
            0 => Ok(None),
            _ => Err(Error::invalid(format!(
                "Invalid {option}: /dev/null stands for no file, but its text is not empty"
            ))),
        };
    }
    let parts: Vec<_> = path.split(std::path::is_separator).filter(|part| !matches!(*part, "" | ".")).collect();
    if parts.is_empty() {
        return Err(Error::invalid(format!("Invalid {option}: expected a file's name, got {path:?}")));
    }
    Ok(Some(parts.join("/")))
}
