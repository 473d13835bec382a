//! The step of a command, which may change anything: the tree is surveyed before it and after it.

use std::{
    collections::HashSet,
    path::PathBuf,
    time::{Duration, Instant, SystemTime},
};

use natives_base::{Error, Result};
use serde::Serialize;

use super::{
    effects::Effects,
    git::Movement,
    neighbours::{Neighbours, Presence},
    secrets::Secrets,
    summary::{Names, Summary, add_step},
    survey::Survey,
};
use crate::{
    eviction,
    manifest::{Item, parents},
    record::Kind,
    scan::Progress,
    session::Session,
    store::Store,
    system,
};

/// What is written during a slower survey would pass for the command's work, so that one is taken again.
const SLOW_SURVEY: Duration = Duration::from_millis(250);
/// When the survey after a command is later than this, the files' times are asked who wrote them.
const LATE_SURVEY: Duration = Duration::from_secs(1);

pub type OnProgress<'a> = &'a mut (dyn FnMut(Progress) + Send);

/// What one tool set keeps between the calls around its commands.
#[derive(Default)]
pub struct Commands {
    latest: Option<Survey>,
    secrets: Secrets,
    /// It stays if its step cannot be recorded, so that this can be tried again.
    running: Option<Running>,
}

/// A command that has begun.
#[derive(Clone, Copy)]
struct Running {
    started: SystemTime,
    had_company: bool,
}

pub struct Ending {
    pub label: String,
    pub command: String,
    pub ended: SystemTime,
    /// See `Effects::mark_only_copies`.
    pub may_move_in: bool,
    /// What the file tools of other sets in this host wrote meanwhile, whichever store they have.
    pub written_by_others: Vec<PathBuf>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Ended {
    /// Absent if no file has changed.
    step: Option<Summary>,
    git: Vec<Movement>,
    had_company: bool,
    has_later_writes: bool,
}

impl Commands {
    /// Surveys the tree. With `wants_changes`, it names what has changed since the last survey, other than by a step.
    pub fn look(
        &mut self,
        session: &Session,
        store: &mut Store,
        wants_changes: bool,
        on_progress: OnProgress,
    ) -> Result<Names> {
        let mut changed = Names::default();
        let survey = store.transaction(|store| {
            let survey = Survey::take(session, store, "tools: the tree".into(), on_progress)?;
            if let Some(before) = self.latest.as_ref().filter(|_| wants_changes) {
                let mut found = Effects { session, before, after: &survey, command: "" }.transitions(store)?;
                Neighbours::since(before, session, store)?.subtract_from(&mut found);
                changed = Names::of_changes(&found);
            }
            eviction::make_room(store, &[&survey.record.id], session.history.max_bytes, session.token)?;
            Ok(survey)
        })?;
        self.keep(session, survey);
        Ok(changed)
    }

    fn keep(&mut self, session: &Session, survey: Survey) {
        *session.history.newest.lock() = Some(survey.manifest.clone());
        (self.latest, self.running) = (Some(survey), None);
    }

    /// As `look`, for a command that is about to start.
    pub fn begin(
        &mut self,
        session: &Session,
        store: &mut Store,
        presence: &Presence,
        wants_changes: bool,
        on_progress: OnProgress,
    ) -> Result<Names> {
        let began = Instant::now();
        let mut changed = self.look(session, store, wants_changes, on_progress)?;
        if began.elapsed() > SLOW_SURVEY {
            changed.append(self.look(session, store, wants_changes, &mut |_| ())?);
        }
        self.running = Some(Running { had_company: presence.enter(session, store), started: system::next_tick() });
        Ok(changed)
    }

    pub fn end(
        &mut self,
        session: &Session,
        store: &mut Store,
        presence: &Presence,
        Ending { label, command, ended, may_move_in, written_by_others }: Ending,
        on_progress: OnProgress,
    ) -> Result<Ended> {
        let Some((Running { started, had_company }, before)) = self.running.zip(self.latest.as_ref()) else {
            return Err(Error::internal("A command ended that had not begun"));
        };
        let had_company = presence.enter(session, store) || had_company;
        let (outcome, after) = store.transaction(|store| {
            session.find(store, &before.record.id)?;
            let after = Survey::take(session, store, format!("tools: after {label}"), on_progress)?;
            let effects = Effects { session, before, after: &after, command: &command };
            let mut found = effects.transitions(store)?;
            effects.add_overwritten_inside(&mut found, started);
            self.secrets.mark(&mut found, before, &after);

            let neighbours = Neighbours::since(before, session, store)?;
            neighbours.subtract_from(&mut found);
            let theirs: Vec<_> = written_by_others.iter().filter_map(|path| session.tree.root.name_of(path)).collect();
            let their_folders: HashSet<_> = theirs.iter().flat_map(|path| parents(path)).collect();
            let theirs: HashSet<_> = theirs.iter().map(|path| &**path).collect();
            found.retain(|transition| {
                let path = &*transition.path;
                neighbours.has_written(path)
                    || !(theirs.contains(path) || transition.old.is_none() && their_folders.contains(path))
            });
            effects.mark_only_copies(&mut found, started, may_move_in)?;

            let is_late = ended.elapsed().is_ok_and(|delay| delay > LATE_SURVEY);
            let (since, mut has_later_writes) = (ended + SLOW_SURVEY..SystemTime::now(), false);
            for transition in &mut found {
                if is_late && effects.last_write(&transition.path).is_some_and(|time| since.contains(&time)) {
                    has_later_writes = true;
                    // A folder's time does not tell which of its entries was written.
                    transition.traits.is_shared |= matches!(transition.new, Some(Item::Held(_)));
                }
            }
            let git = before.repositories.iter().filter_map(|old| {
                let at = after.repositories.binary_search_by(|new| new.worktree.cmp(&old.worktree)).ok()?;
                old.movement_to(&after.repositories[at])
            });
            let git = git.collect();
            let step = add_step(session, store, Kind::CommandStep, &label, &found, &[&after.record.id])?;
            Ok((Ended { step, git, had_company: had_company || neighbours.has_any_step, has_later_writes }, after))
        })?;
        self.keep(session, after);
        Ok(outcome)
    }
}
