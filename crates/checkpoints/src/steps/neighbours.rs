//! What other tool sets on the same store, in any host, did while a command ran.

use std::{
    collections::HashMap,
    fs::{File, TryLockError},
    path::Path,
    sync::Arc,
};

use natives_base::Result;
use parking_lot::Mutex;

use super::survey::Survey;
use crate::{
    manifest::{Item, is_folder, is_same},
    record::{Kind, epoch_ms},
    session::{Session, short_name},
    store::Store,
    transitions::{self, Transition},
};

pub const PRESENCE_PREFIX: &str = "running-";
/// A file tool that held its files this long before a survey, and has no step, has lost its host.
const MAX_HOLD_MS: i64 = 10_000;

/// A shared lock that a tool set has while any of its commands, jobs or terminals runs. It ends with its host.
#[derive(Default)]
pub struct Presence(Mutex<Option<File>>);

impl Presence {
    /// Returns whether another set is there. The store's lock keeps two hosts from asking at once.
    pub fn enter(&self, session: &Session, _locked: &Store) -> bool {
        self.leave();
        let path = session.store_folder.join(format!("{PRESENCE_PREFIX}{}.lock", short_name(&session.key)));
        let Ok(file) = natives_fs::private::open(&path) else { return false };
        let has_company = matches!(file.try_lock(), Err(TryLockError::WouldBlock));
        let _ = file.unlock();
        *self.0.lock() = file.try_lock_shared().ok().map(|()| file);
        has_company
    }

    /// Closing would not do while a child that is being started shares the descriptor.
    pub fn leave(&self) {
        let _ = self.0.lock().take().map(|file| file.unlock());
    }
}

/// One write of a file tool or an undo.
enum Write {
    Done {
        old: Option<Item>,
        new: Option<Item>,
    },
    /// Its call began after the survey, and still runs.
    Pending {
        old: Option<Item>,
    },
    /// Its call has been without a step for longer, and may never have written.
    Overdue,
}

/// The steps in this tree since a survey.
pub struct Neighbours {
    /// By path, in order.
    writes: HashMap<Arc<str>, Vec<Write>>,
    pub has_any_step: bool,
}

impl Neighbours {
    pub fn since(survey: &Survey, session: &Session, store: &Store) -> Result<Self> {
        let rest = "WHERE (number > ? AND kind >= ?) OR (kind = ? AND time > ?) ORDER BY number";
        let values =
            (survey.last_number, Kind::FileStep as i64, Kind::Hold as i64, epoch_ms(survey.began) - MAX_HOLD_MS);
        let (mut found, mut reader) = (Self { writes: HashMap::new(), has_any_step: false }, store.reader()?);
        for record in store.select(rest, values)? {
            for Transition { path, old, new, .. } in transitions::read(&mut reader, &record.manifest)? {
                session.token.heartbeat()?;
                let Some(path) = session.tree.root.name_of(&Path::new(&record.root).join(&*path)) else { continue };
                found.has_any_step |= record.number > survey.last_number;
                let write = match record.kind {
                    Kind::FileStep => Write::Done { old, new },
                    // A hold also lists the folders above its files.
                    Kind::Hold if is_folder(old.as_ref()) => continue,
                    Kind::Hold if record.number > survey.last_number => Write::Pending { old },
                    Kind::Hold => Write::Overdue,
                    _ => continue,
                };
                found.writes.entry(path.into()).or_default().push(write);
            }
        }
        Ok(found)
    }

    pub fn has_written(&self, path: &str) -> bool {
        self.writes.contains_key(path)
    }

    /// Takes out of `found` what they wrote. A file that both have written is marked as shared.
    pub fn subtract_from(&self, found: &mut Vec<Transition>) {
        found.retain_mut(|transition| {
            let Some(writes) = self.writes.get(&transition.path) else { return true };
            for write in writes {
                match write {
                    Write::Pending { old } if is_same(old.as_ref(), transition.old.as_ref()) => return false,
                    Write::Done { old, new } if is_same(old.as_ref(), transition.old.as_ref()) => transition.old = *new,
                    // It came before the survey, and was recorded after it.
                    Write::Done { new, .. } if is_same(new.as_ref(), transition.old.as_ref()) => {}
                    _ => transition.traits.is_shared = true,
                }
            }
            transition.traits.is_shared || !is_same(transition.old.as_ref(), transition.new.as_ref())
        });
    }
}
