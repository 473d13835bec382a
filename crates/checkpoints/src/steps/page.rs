//! One page of what some steps changed: their files, and then their diffs. Memory is taken for one file at a time.

use natives_base::Result;
use natives_edit::diff::DEFAULT_CONTEXT;
use serde::Serialize;

use super::summary::{Listed, listed, shown};
use crate::{compare::Selection, manifest::Item, patch, session::Session, store::Store, transitions::Transition};

/// Each is one line for the reader.
#[derive(Serialize)]
#[serde(untagged)]
pub enum Row {
    /// The index of the step whose files, or whose diff, follow.
    Heading {
        step: usize,
        of: &'static str,
    },
    File {
        path: String,
        #[serde(rename = "type")]
        kind: &'static str,
        #[serde(skip_serializing_if = "Option::is_none")]
        remark: Option<String>,
    },
    Diff(String),
}

pub struct PageRequest {
    /// `None` is a step that has no files.
    pub steps: Vec<Option<String>>,
    pub paths: Option<Vec<String>>,
    pub offset: usize,
    pub max_bytes: usize,
    /// Of the diffs' lines. Without it, the page has only the files.
    pub max_line_bytes: Option<usize>,
}

#[derive(Default)]
pub struct Page {
    pub rows: Vec<Row>,
    pub has_more: bool,
    to_skip: usize,
    bytes_left: usize,
}

impl Page {
    fn push(&mut self, bytes: usize, row: impl FnOnce() -> Row) {
        if self.to_skip > 0 {
            self.to_skip -= 1;
        } else if self.bytes_left == 0 {
            self.has_more = true;
        } else {
            self.bytes_left = self.bytes_left.saturating_sub(bytes + 1);
            self.rows.push(row());
        }
    }
}

fn is_hidden(transition: &Transition, selection: &Selection) -> bool {
    transition.traits.is_secret && !selection.0.as_ref().is_some_and(|paths| paths.contains(&*transition.path))
}

fn remark_on(transition: &Transition, selection: &Selection) -> Option<String> {
    let mode = |item: Option<Item>| match item? {
        Item::Held(content) => Some(content.mode).filter(|_| !content.is_link),
        Item::Folder(mode) => mode,
        Item::LeftOut => None,
    };
    let (old, new) = transition.difference().contents();
    let is_one_kind = old.is_some() == new.is_some();
    match mode(transition.old).zip(mode(transition.new)) {
        _ if !transition.is_held() => Some("not held".into()),
        _ if transition.traits.is_shared => Some("someone else wrote to it too".into()),
        _ if old.or(new).is_some() && is_hidden(transition, selection) => {
            Some("may be secret: paths shows its diff".into())
        }
        Some((old, new)) if old != new && is_one_kind => Some(format!("mode {old:o} to {new:o}")),
        _ => None,
    }
}

pub fn page(session: &Session, store: &Store, request: &PageRequest) -> Result<Page> {
    let selection = session.select_real(request.paths.as_deref());
    let load = |id: &Option<String>| -> Result<Vec<Transition>> {
        let mut transitions = id.as_ref().map(|id| session.transitions(store, id)).transpose()?.unwrap_or_default();
        transitions.retain(|transition| selection.includes(&transition.path));
        Ok(transitions)
    };
    let mut page = Page { to_skip: request.offset, bytes_left: request.max_bytes, ..Page::default() };
    for (step, id) in request.steps.iter().enumerate() {
        page.push(0, || Row::Heading { step, of: "files" });
        for Listed { transition, kind, is_folder } in listed(&load(id)?) {
            let row = || Row::File {
                path: shown(&transition.path, is_folder),
                kind,
                remark: remark_on(transition, &selection),
            };
            page.push(transition.path.len(), row);
        }
        if page.has_more {
            return Ok(page);
        }
    }
    let Some(max_line_bytes) = request.max_line_bytes else { return Ok(page) };
    let mut reader = store.reader()?;
    for (step, id) in request.steps.iter().enumerate() {
        let mut needs_heading = request.steps.len() > 1;
        for transition in
            load(id)?.iter().filter(|transition| transition.is_held() && !is_hidden(transition, &selection))
        {
            let patch = patch::write(&[transition.difference()], &mut reader, None, DEFAULT_CONTEXT, session.token)?;
            for line in patch.text.split_terminator('\n') {
                if std::mem::take(&mut needs_heading) {
                    page.push(0, || Row::Heading { step, of: "diff" });
                }
                let kept = &line[..line.floor_char_boundary(max_line_bytes)];
                page.push(kept.len(), || Row::Diff([kept, if kept.len() < line.len() { " […]" } else { "" }].concat()));
                if page.has_more {
                    return Ok(page);
                }
            }
        }
    }
    Ok(page)
}
