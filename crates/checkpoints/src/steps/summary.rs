//! Stores a step, and says in a few names what it changed.

use natives_base::Result;
use serde::Serialize;

use crate::{
    eviction,
    manifest::{Item, is_folder, is_inside},
    record::{Kind, Record},
    session::Session,
    store::Store,
    transitions::{self, Transition},
};

const MAX_NAMES: usize = 20;

/// The first of any number of paths. A folder's ends in `/`.
#[derive(Default, Serialize)]
pub struct Names {
    pub first: Vec<String>,
    pub count: usize,
}

impl Names {
    pub fn push(&mut self, path: &str, is_folder: bool) {
        self.count += 1;
        if self.first.len() < MAX_NAMES {
            self.first.push(shown(path, is_folder));
        }
    }

    pub fn append(&mut self, mut other: Self) {
        self.count += other.count;
        self.first.append(&mut other.first);
    }

    pub fn of_changes(transitions: &[Transition]) -> Self {
        let mut names = Self::default();
        listed(transitions).for_each(|change| names.push(&change.transition.path, change.is_folder));
        names
    }
}

pub fn shown(path: &str, is_folder: bool) -> String {
    [if path.is_empty() { "." } else { path }, if is_folder { "/" } else { "" }].concat()
}

/// One line of a step's list of files.
pub struct Listed<'a> {
    pub transition: &'a Transition,
    pub kind: &'static str,
    pub is_folder: bool,
}

/// A folder that came or went with its entries is left to them.
pub fn listed(transitions: &[Transition]) -> impl Iterator<Item = Listed<'_>> {
    transitions.iter().enumerate().filter_map(|(index, transition)| {
        let Transition { path, old, new, traits } = transition;
        let (kind, is_folder) = match (old, new) {
            (Some(Item::Held(_)), Some(Item::Folder(_))) => ("deleted", false),
            (Some(Item::Folder(_)), Some(Item::Held(_))) => ("added", false),
            (None, _) => ("added", is_folder(new.as_ref())),
            (_, None) => ("deleted", is_folder(old.as_ref())),
            _ => ("modified", is_folder(old.as_ref())),
        };
        let has_entries = transitions.get(index + 1).is_some_and(|next| is_inside(&next.path, path));
        let is_implied = is_folder && kind != "modified" && has_entries;
        (!is_implied).then_some(Listed { transition, kind, is_folder: is_folder || traits.is_unheld_folder })
    })
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Group {
    #[serde(rename = "type")]
    kind: &'static str,
    is_held: bool,
    names: Names,
}

#[derive(Serialize)]
pub struct Summary {
    pub id: String,
    groups: Vec<Group>,
}

/// Call it in a transaction. Returns the id of the new record. To make room, it never evicts `kept`.
pub fn add_transitions(
    session: &Session,
    store: &Store,
    kind: Kind,
    label: &str,
    transitions: &[Transition],
    kept: &[&str],
) -> Result<String> {
    let label = format!("tools: before {label}");
    let record = Record::new(kind, &session.key, Some(label), transitions::write(store, transitions)?);
    store.add(&record)?;
    eviction::make_room(store, &[kept, &[&record.id]].concat(), session.history.max_bytes, session.token)?;
    Ok(record.id)
}

/// The same, with a summary. It stores nothing if there are no `transitions`.
pub fn add_step(
    session: &Session,
    store: &Store,
    kind: Kind,
    label: &str,
    transitions: &[Transition],
    kept: &[&str],
) -> Result<Option<Summary>> {
    if transitions.is_empty() {
        return Ok(None);
    }
    let id = add_transitions(session, store, kind, label, transitions, kept)?;

    let group = |is_held| ["modified", "added", "deleted"].map(|kind| Group { kind, is_held, names: Names::default() });
    let mut groups: Vec<_> = [true, false].into_iter().flat_map(group).collect();
    for Listed { transition, kind, is_folder } in listed(transitions) {
        let group = groups.iter_mut().find(|group| (group.kind, group.is_held) == (kind, transition.is_held()));
        group.into_iter().for_each(|group| group.names.push(&transition.path, is_folder));
    }
    groups.retain(|group| group.names.count > 0);
    Ok(Some(Summary { id, groups }))
}
