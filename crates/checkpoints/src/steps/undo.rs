//! Takes steps back. What it replaces is held first, as a step of its own, and a failure midway is rolled back.

use natives_base::{Error, Result};
use serde::Serialize;

use super::{
    summary::{Names, Summary, add_step},
    undo_plan::{self, Disk, Obstacles, UndoPlan},
};
use crate::{
    apply::{Outcome, Plan, being_changed},
    manifest::{Item, is_folder, is_same},
    objects::{MAX_OBJECT_BYTES, is_damage},
    record::Kind,
    session::Session,
    store::Store,
    transitions::Transition,
};

#[derive(Clone, Copy, PartialEq)]
pub enum UndoMode {
    /// Change nothing.
    Check,
    /// Change nothing if there is any obstacle.
    Whole,
    Force,
}

pub struct UndoRequest {
    /// Oldest first.
    pub steps: Vec<String>,
    /// The steps that may have changed the same paths since.
    pub later_steps: Vec<String>,
    pub paths: Option<Vec<String>>,
    pub mode: UndoMode,
    pub label: String,
}

#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Undone {
    has_gone_ahead: bool,
    /// Going ahead changes some file.
    has_changes: bool,
    /// What it changed, if anything.
    step: Option<Summary>,
    /// Why it stopped midway. `step` is then what could not be rolled back.
    failure: Option<String>,
    is_rolled_back: bool,
    obstacles: Obstacles,
    /// Those of `later_steps` that are behind a conflict.
    overtaken_by: Vec<String>,
    kept_folders: Names,
    has_rest: bool,
    unmatched: Vec<String>,
}

pub fn undo(session: &Session, store: &mut Store, request: &UndoRequest) -> Result<Undone> {
    let UndoRequest { steps, later_steps, paths, mode, label } = request;
    let selection = session.select_real(paths.as_deref());
    let UndoPlan { transitions, obstacles, changed_since, kept_folders, has_rest, unmatched } =
        undo_plan::plan(session, steps.iter().map(|id| session.transitions(store, id)), &selection)?;
    let is_behind_conflict = |id: &&String| {
        let touches = |later: Vec<Transition>| later.iter().any(|later| changed_since.contains(&later.path));
        !changed_since.is_empty() && session.transitions(store, id).is_ok_and(touches)
    };
    let overtaken_by = later_steps.iter().filter(is_behind_conflict).cloned().collect();
    let has_gone_ahead =
        unmatched.is_empty() && (*mode == UndoMode::Force || (*mode == UndoMode::Whole && obstacles.is_empty()));
    let has_changes = !transitions.is_empty();
    let mut undone = Undone {
        has_gone_ahead,
        has_changes,
        obstacles,
        overtaken_by,
        kept_folders,
        has_rest,
        unmatched,
        ..Undone::default()
    };
    if !has_gone_ahead {
        return Ok(undone);
    }

    let kept: Vec<_> = steps.iter().map(|id| &**id).collect();
    store.make_durable()?;
    undone.step = store.transaction(|store| {
        transitions.iter().try_for_each(|transition| hold_both_sides(session, store, transition))?;
        let step = add_step(session, store, Kind::FileStep, label, &transitions, &kept)?;
        // Half an undo would be worse than a late one.
        session.token.begin_changes()?;
        session.token.commit().map(|()| step)
    })?;
    if let Err(failure) = apply(session, store, &transitions) {
        let mut done = already_made(session, &transitions)?;
        done.iter_mut().for_each(|transition| std::mem::swap(&mut transition.old, &mut transition.new));
        // What this leaves shows in the second look.
        let _ = apply(session, store, &done);
        let left = already_made(session, &transitions)?;
        let planned = undone.step.take().map(|step| step.id).unwrap_or_default();
        (undone.failure, undone.is_rolled_back) = (Some(failure.message), left.is_empty());
        let recorded = store.transaction(|store| {
            let step = add_step(session, store, Kind::FileStep, label, &left, &[&planned])?;
            store.set_kind(&planned, Kind::UnusedHold).map(|()| step)
        });
        // Without a step of its own, the next undo still goes on from here.
        undone.step = recorded.ok().flatten();
    }
    Ok(undone)
}

/// Makes sure that the store has what is to be written, and what is to be replaced.
fn hold_both_sides(session: &Session, store: &Store, transition: &Transition) -> Result<()> {
    session.token.heartbeat()?;
    let (path, (old, new)) = (&transition.path, transition.difference().contents());
    let mut reader = store.reader()?;
    if let Some(new) = new {
        reader.get(&new.hash).map_err(|error| Error { message: format!("{error}, for {path}"), ..error })?;
    }
    match old.map(|old| reader.get(&old.hash)) {
        Some(Err(error)) if is_damage(&error) => {
            let (held, _) = session.hold(store, path, MAX_OBJECT_BYTES)?;
            if is_same(held.as_ref(), transition.old.as_ref()) { Ok(()) } else { Err(being_changed(path)) }
        }
        read => read.transpose().map(drop),
    }
}

fn apply(session: &Session, store: &mut Store, transitions: &[Transition]) -> Result<()> {
    let (tree, token) = (&session.tree, session.token);
    let mut plan = Plan::default();
    for transition in transitions {
        let (path, difference) = (&*transition.path, transition.difference());
        if is_folder(difference.old) {
            plan.to_open.push(path);
            plan.old_folders.extend((!is_folder(difference.new)).then_some(path));
        }
        if let Some(Item::Folder(mode)) = difference.new {
            plan.new_folders.push((path, *mode));
        }
        match difference.contents() {
            (None, None) => {}
            (Some(_), None) => plan.removals.push(difference),
            // The step wrote through a hard link, and so changed the file under its other names too.
            (Some(old), Some(new)) if !old.is_link && old.inode == new.inode && tree.has_other_links(path) => {
                plan.overwrites.push(difference);
            }
            (_, Some(_)) => plan.writes.push(difference),
        }
    }
    let mut outcome = Outcome::default();
    plan.apply(tree, store, &mut outcome, token)?;
    outcome.folder_failure.or_else(|| Some(being_changed(outcome.left_out.first()?))).map_or(Ok(()), Err)
}

/// The part of `transitions` that the disk shows.
fn already_made(session: &Session, transitions: &[Transition]) -> Result<Vec<Transition>> {
    let (mut disk, mut made) = (Disk::new(session), Vec::new());
    for transition in transitions {
        let Transition { path, old, new, .. } = transition;
        let now = disk.look(path, old.is_none() || new.is_none())?;
        // Between a removal and what takes its place, a path is free.
        let is_ours = is_same(now.as_ref(), new.as_ref())
            || (is_folder(now.as_ref()) && is_folder(new.as_ref()))
            || (now.is_none() && is_folder(old.as_ref()) != is_folder(new.as_ref()));
        if is_ours && !is_same(now.as_ref(), old.as_ref()) {
            made.push(Transition { new: now, ..transition.clone() });
        }
    }
    Ok(made)
}
