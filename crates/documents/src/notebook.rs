//! Jupyter notebooks. A page is a cell: its source as it is, so that an edit can quote it, and then its outputs.

mod bundle;
mod data_uri;
mod outputs;
mod terminal;
mod writer;

use std::borrow::Cow;

use encoding_rs::UTF_8;
use natives_base::{CancelToken, Result};
use natives_notebook::{Cell, FlawKind, Json, Notebook};

use self::writer::{CellWriter, Form};
use crate::{
    Format,
    document::{Document, invalid, too_large},
    output::{Output, Written},
};

pub struct Cells<'a> {
    text: Cow<'a, str>,
    /// Where each cell is in `text`.
    starts: Vec<usize>,
    language: Option<String>,
    is_lossy: bool,
}

/// Any JSON object or list may be one, so that the error can say why it is not.
pub fn may_be(file: &[u8]) -> bool {
    let (head, ..) = UTF_8.decode(&file[..file.len().min(4096)]);
    let is_conflict = head.starts_with("<<<<<<<");
    let text = if is_conflict { head.split_once('\n').map_or("", |(_, rest)| rest) } else { &head }.trim_ascii_start();
    match text.strip_prefix('[') {
        Some(list) => list.trim_ascii_start().starts_with(|first| matches!(first, '{' | '[' | ']' | '"' | '0'..='9')),
        None => text.starts_with('{') && !text.starts_with("{\\rtf"),
    }
}

pub fn open(file: &[u8]) -> Result<Cells<'_>> {
    let (text, _, is_lossy) = UTF_8.decode(file);
    let notebook = Notebook::parse(&text, &CancelToken::default())?.map_err(|flaw| match flaw.kind {
        FlawKind::Syntax => invalid(format_args!("{}, at line {}", flaw.why, flaw.line_in(&text))),
        FlawKind::Depth => too_large(flaw.why),
        FlawKind::Structure => invalid(flaw.why),
    })?;
    let named = |object, field| notebook.metadata?.get(object)?.get(field)?.string();
    let language = named("language_info", "name").or_else(|| named("kernelspec", "language")).map(String::from);
    let starts = notebook.cells.iter().map(|cell| cell.span().start).collect();
    Ok(Cells { text, starts, language, is_lossy })
}

/// Whether a name from the file can stand in a mark or after a fence.
fn is_word(name: &str) -> bool {
    name.len() <= 30 && name.chars().all(|each| each.is_ascii_alphanumeric() || "+#_-".contains(each))
}

impl Cells<'_> {
    fn write_source(&self, cell: &Cell, source: &str, writer: &mut CellWriter) -> Written {
        // nbformat 3 has these on the cell.
        let [language, level] = cell.json.fields(["language", "level"]);
        match cell.kind.as_deref() {
            _ if source.trim().is_empty() => writer.out.remark("Empty"),
            Some("code") => {
                let language =
                    self.language.as_deref().map(Cow::from).or_else(|| language?.string()).filter(|name| is_word(name));
                writer.whole(source, Form::Fenced(language.as_deref().unwrap_or("")))
            }
            Some("markdown") => {
                let (text, embedded) = data_uri::take_out(source);
                writer.whole(&text, Form::Markdown)?;
                embedded.iter().try_for_each(|data| writer.embedded(data))
            }
            Some("heading") => {
                let level = level.and_then(|level| level.raw().parse().ok()).unwrap_or(1usize).clamp(1, 6);
                writer.whole(&format!("{} {source}", "#".repeat(level)), Form::Markdown)
            }
            _ => writer.whole(source, Form::Fenced("")),
        }
    }
}

impl Document for Cells<'_> {
    fn format(&self) -> Format {
        Format::Ipynb
    }

    fn page_count(&self) -> usize {
        self.starts.len()
    }

    fn write_page(&mut self, index: usize, out: &mut Output) -> Written {
        let cell = Cell::of(Json::next_at(&self.text, self.starts[index]).expect("a cell starts there"));
        out.mark(cell.kind.as_deref().filter(|kind| is_word(kind)))?;
        if self.is_lossy && cell.json.raw().contains(char::REPLACEMENT_CHARACTER) {
            out.remark("The file is not valid UTF-8, so some characters of this cell are lost")?;
        }
        let mut writer = CellWriter::new(out, index + 1);
        match cell.source.and_then(Json::text) {
            Some(source) => self.write_source(&cell, &source, &mut writer)?,
            None => writer.out.remark("Not shown: this cell has no source of text")?,
        }
        for (name, data) in cell.json.get("attachments").into_iter().flat_map(Json::members) {
            writer.out.remark(&format!("Attachment: {}", writer::shortened(&name)))?;
            bundle::write(data, &mut writer)?;
        }
        cell.outputs.map_or(Ok(()), |list| outputs::write(list, &mut writer))
    }
}
