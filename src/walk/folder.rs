//! A directory that the walk has entered.

use std::{
    io,
    ops::Range,
    path::Path,
    sync::{Arc, OnceLock},
};

use super::{
    Tally,
    cache::{Contents, Link},
    listing::Listing,
    plan::{Plan, Root, with_slashes},
    rules::{self, Memo, Rules},
    schedule::{Job, Position},
    sys::{Dir, DirId},
};
use crate::{
    error::{Code, Error, Result, io_code},
    task::CancelToken,
};

/// A cached directory is opened by its whole path, which the system limits.
const LONGEST_CACHED_PATH: usize = 3000;

/// Where a directory is and what applies to it, before it is read.
pub struct Place {
    /// Absolute, with `/` between names and at the end.
    pub path: String,
    /// What result paths inside it start with: empty, or ending in `/`.
    pub shown: String,
    /// The length of its root's `path`.
    pub root_length: usize,
    pub position: Position,
    /// The patterns that can still match inside it.
    pub patterns: Vec<usize>,
    pub rules: Rules,
    /// The directories that lead here. Kept only when links are followed, to catch loops.
    pub trail: Vec<DirId>,
}

impl Place {
    /// How many levels it is below its root.
    pub fn depth(&self) -> usize {
        self.position.len() - 1
    }

    /// The only names that can matter here, if every pattern spells one out. The directory is then never listed.
    fn spelled_names<'a>(&self, plan: &'a Plan) -> Option<Vec<&'a str>> {
        let names =
            self.patterns.iter().map(|index| plan.patterns[*index].literal.get(self.depth()).map(|name| &**name));
        if plan.scope.ignore_case { None } else { names.collect() }
    }
}

pub struct Folder {
    pub place: Place,
    pub listing: Arc<Listing>,
    /// What the cache has of it, and which of its children are ignored.
    pub cached: Option<(Arc<Contents>, Arc<[bool]>)>,
    /// One that comes from the cache is opened only when needed.
    dir: OnceLock<Dir>,
}

impl Folder {
    /// `open` is told whether the directory will be listed. `link` leads to it from its parent in the cache.
    pub fn read(
        plan: &Plan,
        place: Place,
        link: Option<&Link>,
        open: impl FnOnce(bool) -> io::Result<Dir>,
        tally: &mut Tally,
        token: &CancelToken,
    ) -> std::result::Result<Self, Code> {
        let (mut folder, contents) =
            Self::list(plan, place, link, open, tally, token).map_err(|cause| io_code(&cause))?;
        if plan.scope.follow_symlinks {
            let id = contents.as_ref().map_or_else(|| folder.dir()?.id(), |contents| Ok(contents.id.to_owned()));
            let id = id.map_err(|cause| io_code(&cause))?;
            if folder.place.trail.contains(&id) && folder.place.spelled_names(plan).is_none() {
                return Err("ELOOP".into());
            }
            folder.place.trail.push(id);
        }
        let mut outside = None;
        if plan.scope.gitignore && !plan.is_one_file && folder.listing.has_dotted {
            let read = |name: &str| match contents.as_ref().and_then(|contents| contents.source(name)) {
                Some(bytes) => Ok(bytes.into()),
                None => rules::read_source(folder.dir().and_then(|dir| dir.open_file(name))).map(Into::into),
            };
            let Place { path, shown, rules, .. } = &folder.place;
            let failed = &mut |name: &str, cause| tally.io_error(&format!("{shown}{name}"), &cause);
            let inside = rules.enter(path, &folder.listing, read, plan.memo(), failed);
            outside = Some(std::mem::replace(&mut folder.place.rules, inside));
        }
        if let Some(basis) = plan.cache.as_ref().and_then(|view| view.basis.as_ref()) {
            basis.lock().add(&folder.place, contents.as_ref(), outside);
        }
        let ignored = contents.as_ref().map(|contents| contents.ignored(&folder.place.rules, &folder.place.path));
        folder.cached = contents.zip(ignored);
        Ok(folder)
    }

    fn list(
        plan: &Plan,
        place: Place,
        link: Option<&Link>,
        open: impl FnOnce(bool) -> io::Result<Dir>,
        tally: &mut Tally,
        token: &CancelToken,
    ) -> io::Result<(Self, Option<Arc<Contents>>)> {
        let names = place.spelled_names(plan);
        let view = plan.cache.as_ref().filter(|_| names.is_none() && place.path.len() < LONGEST_CACHED_PATH);
        if let Some(contents) = view.and(link).and_then(|link| link.get()?.fresh()) {
            return Ok((
                Self { place, listing: contents.listing.clone(), cached: None, dir: OnceLock::new() },
                Some(contents),
            ));
        }
        let dir = open(names.is_none())?;
        let contents =
            view.map(|view| view.store.look_up(&dir, token)).transpose()?.flatten().map(|(node, contents)| {
                link.inspect(|link| link.set(node));
                contents
            });
        let failed = &mut |name: &str, cause| tally.io_error(&format!("{}{name}", place.shown), &cause);
        let listing = match (&contents, names) {
            (Some(contents), _) => contents.listing.clone(),
            (None, Some(names)) => Arc::new(look_up(&dir, names, failed)),
            (None, None) => Arc::new(Listing::of(&dir, token)?),
        };
        Ok((Self { place, listing, cached: None, dir: dir.into() }, contents))
    }

    pub fn dir(&self) -> io::Result<&Dir> {
        if let Some(dir) = self.dir.get() {
            return Ok(dir);
        }
        let dir = Dir::open(Path::new(&self.place.path), false)?;
        // Another directory may have taken its place since the search began, and must not be filed under this one.
        if self.cached.as_ref().is_some_and(|(contents, _)| dir.id().ok().as_ref() != Some(&contents.id)) {
            return Err(io::ErrorKind::NotFound.into());
        }
        Ok(self.dir.get_or_init(|| dir))
    }

    pub fn whole(self) -> Span {
        Span { range: 0..self.listing.children.len(), folder: Arc::new(self) }
    }
}

/// A run of one folder's entries, with everything below them.
pub struct Span {
    pub folder: Arc<Folder>,
    pub range: Range<usize>,
}

impl Span {
    pub fn into_job(self) -> Job {
        let position = self.folder.place.position.iter().copied().chain([self.range.start as u32]).collect();
        Job { position, work: self }
    }
}

/// A listing of those of `names` and of the ignore sources that exist.
fn look_up(dir: &Dir, mut names: Vec<&str>, failed: &mut dyn FnMut(&str, io::Error)) -> Listing {
    names.extend(rules::SOURCES);
    names.sort_unstable();
    names.dedup();
    let mut listing = Listing::default();
    for name in names {
        match dir.stat(name, false) {
            Ok(meta) => listing.push(name.as_bytes(), meta.kind),
            Err(cause) if cause.kind() == io::ErrorKind::NotFound || rules::SOURCES.contains(&name) => {}
            Err(cause) => failed(name, cause),
        }
    }
    listing
}

/// The first job of each root, and what could not be read on the way.
pub fn roots(plan: &Plan, token: &CancelToken) -> Result<(Vec<Job>, Tally)> {
    let (mut jobs, mut tally) = (Vec::new(), Tally::default());
    for (index, Root { path, patterns }) in plan.roots.iter().enumerate() {
        token.heartbeat()?;
        let real = dunce::canonicalize(path).unwrap_or_else(|_| path.clone());
        let place = Place {
            root_length: as_prefix(&real).len(),
            path: as_prefix(&real),
            shown: plan.prefix_of(path),
            position: vec![index as u32],
            patterns: patterns.clone(),
            rules: if plan.scope.gitignore && !plan.is_one_file {
                rules_above(&real, plan.memo())
            } else {
                Rules::default()
            },
            trail: Vec::new(),
        };
        match Folder::read(plan, place, None, |to_list| Dir::open(&real, to_list), &mut tally, token) {
            Ok(folder) => jobs.push(folder.whole().into_job()),
            Err(code) if *path == plan.base => {
                return Err(Error::new(code.clone(), format!("Failed to search {}: {code}", path.display())));
            }
            // A glob that starts nowhere matches nothing.
            Err(code) if code == "ENOENT" || code == "ENOTDIR" => {}
            Err(code) => tally.error(&plan.relative(path), code),
        }
    }
    Ok((jobs, tally))
}

/// The rules that `dir` inherits from the repository around it. Outside one it inherits none.
fn rules_above(dir: &Path, memo: Option<&Memo>) -> Rules {
    let Some(top) = dir.ancestors().position(|ancestor| ancestor.join(".git").symlink_metadata().is_ok()) else {
        return Rules::default();
    };
    let parents: Vec<_> = dir.ancestors().skip(1).take(top).collect();
    parents.into_iter().rev().fold(Rules::default(), |rules, parent| match Dir::open(parent, false) {
        Ok(dir) => {
            let read = |name: &str| rules::read_source(dir.open_file(name)).map(Into::into);
            rules.enter(&as_prefix(parent), &look_up(&dir, Vec::new(), &mut |_, _| ()), read, memo, &mut |_, _| ())
        }
        Err(_) => rules,
    })
}

fn as_prefix(dir: &Path) -> String {
    format!("{}/", with_slashes(dir).trim_end_matches('/'))
}
