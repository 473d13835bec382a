//! A guarded place, those who watch it, and the thread that looks after all of them.

use std::{
    path::{Path, PathBuf},
    sync::{
        Arc, Weak,
        atomic::{AtomicBool, Ordering},
    },
    time::{Duration, Instant},
};

use parking_lot::Mutex;

use super::{
    baseline::Baseline,
    events::{self, Interest, POLL_PERIOD, Subscription},
    folder::{Folder, is_gone},
    item::Item,
    put_back::Round,
    scan::{Found, Scan},
};
use crate::linux::refusal_log::RefusalLog;

static SITES: Mutex<Vec<Weak<Site>>> = Mutex::new(Vec::new());

pub enum Place {
    GitFolder,
    /// The `.git` of a work tree as a file or a link. A refused one goes to `git_folder`, or else stays beside it.
    Pointer {
        git_folder: Option<PathBuf>,
    },
}

pub struct Watcher {
    pub work_tree: Arc<Path>,
    pub exempt: Arc<[PathBuf]>,
    pub log: Arc<RefusalLog>,
}

pub struct Site {
    path: PathBuf,
    place: Place,
    /// It is locked during a scan, so that a check waits for one that has taken its events.
    state: Mutex<State>,
}

struct State {
    watchers: Vec<Arc<Watcher>>,
    baseline: Baseline,
    subscription: Subscription,
    scanned_at: Instant,
}

impl Site {
    pub fn shared(path: PathBuf, place: Place) -> Arc<Self> {
        let mut sites = SITES.lock();
        sites.retain(|site| site.strong_count() > 0);
        let is_it = |site: &Arc<Self>| {
            site.path == path && std::mem::discriminant(&site.place) == std::mem::discriminant(&place)
        };
        sites.iter().filter_map(Weak::upgrade).find(is_it).unwrap_or_else(|| {
            let (watchers, baseline) = Default::default();
            let state = State { watchers, baseline, subscription: Subscription::new(), scanned_at: Instant::now() };
            let site = Arc::new(Self { path, place, state: Mutex::new(state) });
            sites.push(Arc::downgrade(&site));
            site
        })
    }

    pub fn is_git_folder(path: &Path) -> bool {
        let sites = SITES.lock().clone();
        sites.iter().filter_map(Weak::upgrade).any(|site| site.path == path && matches!(site.place, Place::GitFolder))
    }

    pub fn join(&self, watcher: &Arc<Watcher>) {
        start_thread();
        let mut state = self.state.lock();
        // Earlier changes are not the newcomer's: they are the user's, or fall under the others' rules.
        self.update(&mut state);
        state.watchers.push(watcher.clone());
    }

    pub fn is_quiet(&self) -> bool {
        self.state.try_lock().is_some_and(|state| !state.subscription.has_changed() && !state.subscription.is_blind)
    }

    pub fn check(&self) {
        self.update(&mut self.state.lock());
    }

    pub fn leave(&self, watcher: &Arc<Watcher>) {
        let mut state = self.state.lock();
        self.update(&mut state);
        state.watchers.retain(|other| !Arc::ptr_eq(other, watcher));
    }

    fn update(&self, state: &mut State) {
        if state.subscription.has_changed() || state.subscription.is_blind {
            self.scan(state);
            if state.subscription.is_blind {
                events::wake();
            }
        }
    }

    /// The thread's part. It says whether the site must be polled.
    fn tend(&self) -> bool {
        let mut state = self.state.lock();
        let is_due = state.subscription.is_blind && state.scanned_at.elapsed() >= POLL_PERIOD;
        if !state.watchers.is_empty() && (is_due || state.subscription.has_changed()) {
            self.scan(&mut state);
        }
        !state.watchers.is_empty() && state.subscription.is_blind
    }

    /// Puts changes back, or takes a new baseline if nobody watches.
    fn scan(&self, State { watchers, baseline, subscription, scanned_at }: &mut State) {
        let (Some(parent), Some(name)) = (self.path.parent(), self.path.file_name()) else { return };
        let store = match &self.place {
            Place::GitFolder => Some(self.path.as_path()),
            Place::Pointer { git_folder } => git_folder.as_deref(),
        };
        let mut round = (!watchers.is_empty()).then(|| Round::new(&self.path, store, watchers));
        if round.is_none() {
            *baseline = Baseline::default();
        }
        let mut visit = |baseline: &mut Baseline, found: Found| match &mut round {
            Some(round) => round.judge(baseline, found),
            None => baseline.set(found.folder.path.join(found.name), found.item),
        };
        subscription.renew(|subscription| match Folder::open(parent) {
            Ok(parent) => {
                subscription.add(&parent, Interest::Entry(name.into()));
                let mut scan = Scan::new(subscription, baseline, &mut visit);
                match self.place {
                    Place::GitFolder => scan.root(&parent, name),
                    Place::Pointer { .. } => scan.pointer(&parent, name),
                }
            }
            Err(error) => {
                subscription.is_blind = true;
                if watchers.is_empty() && !is_gone(error) {
                    baseline.set(self.path.clone(), Item::Skipped);
                }
            }
        });
        *scanned_at = Instant::now();
    }
}

/// If it fails, checks still work, and the next watch tries again.
fn start_thread() {
    static IS_STARTED: AtomicBool = AtomicBool::new(false);
    if !IS_STARTED.swap(true, Ordering::Relaxed) {
        let thread = std::thread::Builder::new().name("agent-git-guard".into()).spawn(tend_all);
        IS_STARTED.store(thread.is_ok(), Ordering::Relaxed);
    }
}

fn tend_all() {
    loop {
        let sites = SITES.lock().clone();
        let polled = sites.iter().filter_map(Weak::upgrade).filter(|site| site.tend()).count();
        // A flood of events is then read in batches, and does not take a whole processor.
        std::thread::sleep(Duration::from_millis(1));
        events::wait(polled > 0);
    }
}
