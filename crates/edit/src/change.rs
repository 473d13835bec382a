//! Writes or edits one file.

use std::{
    borrow::Cow,
    path::{Path, PathBuf},
};

use encoding_rs::{Encoding, UTF_8};
use natives_base::{CancelToken, Result};
use natives_fs::{
    ABSENT, PathLock, Snapshot, Version,
    transaction::{self, Write, check_version},
};
use natives_notebook::is_notebook_path;

use super::{
    document::{BOM, Document, Literally},
    edit::{self, Edit, Replacement},
    encoding::Format,
    endings::{LineEnding, content, ending_of},
    notebook::{self, EditedCell},
};
use crate::diff::{DEFAULT_CONTEXT, Patch, Side, changes, split_lines};

pub struct TextFile {
    pub path: PathBuf,
    pub encoding: Option<&'static Encoding>,
    pub expect_version: Option<String>,
}

pub struct Written {
    /// After a dry run, that of what is there.
    pub version: String,
    pub is_new: bool,
    pub patch: Patch,
}

pub struct Edited {
    pub version: String,
    pub patch: Patch,
    pub replacements: Vec<Replacement>,
    /// Only for a notebook.
    pub cells: Option<Vec<EditedCell>>,
}

impl TextFile {
    /// Runs `change` with the resolved path and what is there, once it is this call's turn.
    fn with_file<T>(
        &self,
        token: &CancelToken,
        change: impl Fn(&Path, Option<&Snapshot>, &PathLock) -> Result<T>,
    ) -> Result<T> {
        natives_fs::check_spelling(&self.path)?;
        transaction::run(|| {
            let real = [natives_fs::follow_links(&self.path)?];
            let lock = PathLock::take(&real, token)?;
            let old = Snapshot::take(&real[0], &lock, token)?;
            match self.expect_version.as_ref().map(|expected| check_version(&self.path, expected, old.as_ref())) {
                // Inside the result, so that it is final.
                Some(Err(stale)) => Ok(Err(stale)),
                _ => change(&real[0], old.as_ref(), &lock).map(Ok),
            }
        })?
    }

    /// Without `ending`, a file keeps its line endings. With a `name` for the file, it also makes the patch.
    pub fn write(
        &self,
        text: &str,
        ending: Option<LineEnding>,
        name: Option<&str>,
        dry_run: bool,
        token: &CancelToken,
    ) -> Result<Written> {
        let converted = ending.map(|ending| match ending_of(text) {
            Some(LineEnding::Cr) => text.replace('\r', ending.text()),
            _ => text.replace("\r\n", "\n").replace('\n', ending.text()),
        });
        let text = converted.as_deref().unwrap_or(text);
        self.with_file(token, |path, old, lock| {
            let read = |old| Document::new(&self.path, old, self.encoding, Literally::default(), token);
            let document = old.map(|old| &old.bytes[..]).filter(|bytes| !bytes.is_empty()).map(read).transpose()?;
            let (format, has_mark, mut stored) = match &document {
                Some(old) => {
                    (old.format, old.format.bom_bytes > 0, self.text_like(old, text, ending.is_none(), token)?)
                }
                None => {
                    let format = Format { encoding: self.encoding.unwrap_or(UTF_8), bom_bytes: 0 };
                    // Without its mark, UTF-16 would be taken for binary.
                    (format, format.is_utf16(), Cow::Borrowed(text))
                }
            };
            let bytes = self.encode(format, has_mark, &stored, token)?;
            let mut patch = Patch::default();
            if let Some(name) = name {
                if has_mark && !stored.starts_with(BOM) {
                    stored.to_mut().insert_str(0, BOM);
                }
                let before = Side::text(name, document.as_ref().map_or("", |old| &old.stored));
                let after = Some(Side::text(name, &stored));
                match old {
                    Some(_) => patch.push_contents(Some(before), after, DEFAULT_CONTEXT, token)?,
                    None => patch.push_file(None, after, DEFAULT_CONTEXT, token)?,
                }
            }
            let version = if dry_run {
                old.map_or(ABSENT.into(), |old| Version::of(&old.bytes))
            } else {
                save(path, &bytes, old, lock, token)?;
                Version::of(&bytes)
            };
            Ok(Written { version, is_new: old.is_none(), patch })
        })
    }

    /// `text` as the file would store it, but for its byte-order mark.
    fn text_like<'a>(
        &self,
        old: &Document,
        text: &'a str,
        keeps_endings: bool,
        token: &CancelToken,
    ) -> Result<Cow<'a, str>> {
        // A caller who names the encoding has said what the whole new file is to be.
        if self.encoding.is_none() || text.contains(char::REPLACEMENT_CHARACTER) {
            old.check_new_text(text)?;
        }
        let has_mark = old.format.bom_bytes > 0;
        let text = text.strip_prefix(BOM).filter(|_| has_mark).unwrap_or(text);
        let plain = || match ending_of(text) {
            Some(LineEnding::Cr) if old.ending == Some(LineEnding::Cr) || !old.plain().contains('\r') => {
                text.replace('\r', "\n")
            }
            _ => text.replace("\r\n", "\n"),
        };
        Ok(match old.ending.filter(|_| keeps_endings) {
            None => text.into(),
            Some(LineEnding::Mixed) if text.contains("\r\n") => text.into(),
            Some(LineEnding::Mixed) => with_mixed_endings(old, &plain(), token)?.into(),
            Some(_) => old.with_endings(&plain(), 0).into(),
        })
    }

    fn encode(&self, format: Format, mark: bool, text: &str, token: &CancelToken) -> Result<Vec<u8>> {
        let mut bytes = Vec::with_capacity(text.len() + BOM.len());
        if mark && !text.starts_with(BOM) {
            format.encode(BOM, &mut bytes, &self.path, token)?;
        }
        let start = bytes.len();
        format.encode(text, &mut bytes, &self.path, token)?;
        if format.encoding != UTF_8 {
            format.verify(&bytes[start..], text, &self.path, token)?;
        }
        Ok(bytes)
    }

    /// `name` is the file's name in the patch.
    pub fn edit(&self, edits: &[Edit], name: &str, dry_run: bool, token: &CancelToken) -> Result<Edited> {
        self.with_file(token, |path, old, lock| {
            let old = old.ok_or_else(|| {
                let cause = path.metadata().err().unwrap_or(std::io::ErrorKind::NotFound.into());
                natives_fs::failed("edit", &self.path)(cause)
            })?;
            let document = Document::new(&self.path, &old.bytes, self.encoding, Literally::default(), token)?;
            let is_notebook = is_notebook_path(&self.path) || is_notebook_path(path);
            let in_cells = is_notebook.then(|| notebook::plan(&document, edits, token)).transpose()?.flatten();
            let ((splices, replacements), cells) = match in_cells {
                Some(plan) => ((plan.splices, plan.replacements), Some(plan.cells)),
                None => (edit::plan(&document, edits, token)?, None),
            };
            let (bytes, text) = document.apply(&splices, token)?;
            let mut patch = Patch::default();
            patch.push_contents(
                Some(Side::text(name, &document.stored)),
                Some(Side::text(name, &text)),
                DEFAULT_CONTEXT,
                token,
            )?;
            // After a dry run the version is the one to expect in the real call.
            let version = Version::of(if dry_run { &old.bytes } else { &bytes });
            if !dry_run {
                save(path, &bytes, Some(old), lock, token)?;
            }
            Ok(Edited { version, patch, replacements, cells })
        })
    }
}

fn save(path: &Path, bytes: &[u8], old: Option<&Snapshot>, lock: &PathLock, token: &CancelToken) -> Result<()> {
    if old.is_some_and(|old| old.bytes == bytes) {
        return Ok(());
    }
    transaction::commit(&[Write { path, bytes, old, like: old, executable: None }], &[], lock, token)
}

/// Lines that stay keep their endings, and new ones take that of their place.
fn with_mixed_endings(old: &Document, text: &str, token: &CancelToken) -> Result<String> {
    let stored =
        split_lines(old.stored.strip_prefix(BOM).filter(|_| old.format.bom_bytes > 0).unwrap_or(&old.stored), token)?;
    let new = split_lines(text, token)?;
    let ending = |line: usize| &stored[line][content(stored[line]).len()..];
    let mut converted = String::with_capacity(text.len());
    let mut kept = 0;
    for change in changes(&split_lines(old.plain(), token)?, &new, token)? {
        converted.extend(stored[kept..change.old.start].iter().copied());
        let above = change.old.start.saturating_sub(1);
        let place = if change.old.is_empty() || ending(change.old.start).is_empty() { above } else { change.old.start };
        converted.push_str(&new[change.new].concat().replace('\n', ending(place)));
        kept = change.old.end;
    }
    converted.extend(stored[kept..].iter().copied());
    Ok(converted)
}
