//! What differs between two manifests.

use std::{cmp::Ordering, collections::HashSet, sync::Arc};

use natives_base::{CancelToken, Result};
use serde::Serialize;

use super::manifest::{Content, Item, Manifest, is_same, parents, path_order};

/// The files and folders that a call is about. `None` is the whole tree.
pub struct Selection(pub Option<HashSet<String>>);

impl Selection {
    pub fn includes(&self, path: &str) -> bool {
        self.0.as_ref().is_none_or(|paths| parents(path).chain(["", path]).any(|path| paths.contains(path)))
    }
}

#[derive(Clone, Copy)]
pub struct Difference<'a> {
    pub path: &'a Arc<str>,
    pub old: Option<&'a Item>,
    pub new: Option<&'a Item>,
}

#[derive(Serialize)]
pub struct Change {
    pub path: String,
    #[serde(rename = "type")]
    pub kind: &'static str,
}

impl<'a> Difference<'a> {
    pub fn contents(&self) -> (Option<&'a Content>, Option<&'a Content>) {
        (self.old.and_then(Item::content), self.new.and_then(Item::content))
    }

    pub fn change(&self) -> Change {
        let kind = match self.contents() {
            (None, _) => "added",
            (_, None) => "deleted",
            _ => "modified",
        };
        Change { path: self.path.to_string(), kind }
    }
}

/// Of files, links and folders, in path order.
pub fn differences<'a>(
    old: &'a Manifest,
    new: &'a Manifest,
    selection: &Selection,
    token: &CancelToken,
) -> Result<Vec<Difference<'a>>> {
    let (mut olds, mut news) = (old.entries.iter().peekable(), new.entries.iter().peekable());
    let mut found = Vec::new();
    for step in 0usize.. {
        if step % 4096 == 0 {
            token.heartbeat()?;
        }
        let order = match (olds.peek(), news.peek()) {
            (Some(old), Some(new)) if !old.has_path_of(new) => path_order(&old.path, &new.path),
            _ => Ordering::Equal,
        };
        let (old, new) = (olds.next_if(|_| order.is_le()), news.next_if(|_| order.is_ge()));
        let Some(path) = old.or(new).map(|entry| &entry.path) else { break };
        let (old, new) = (old.map(|entry| &entry.item), new.map(|entry| &entry.item));
        if !is_same(old, new) && selection.includes(path) {
            found.push(Difference { path, old, new });
        }
    }
    Ok(found)
}

/// The files that have changed, and the paths of those that one side holds and the other leaves out.
pub fn changed_files<'a>(
    old: &'a Manifest,
    new: &'a Manifest,
    selection: &Selection,
    token: &CancelToken,
) -> Result<(Vec<Difference<'a>>, Vec<String>)> {
    let (mut changed, mut left_out) = (Vec::new(), Vec::new());
    for difference in differences(old, new, selection, token)? {
        token.heartbeat()?;
        match difference.contents() {
            (None, None) => {}
            (None, _) if old.leaves_out(difference.path) => left_out.push(difference.path.to_string()),
            (_, None) if new.leaves_out(difference.path) => left_out.push(difference.path.to_string()),
            _ => changed.push(difference),
        }
    }
    Ok((changed, left_out))
}
