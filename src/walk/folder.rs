//! A directory that the walk has entered.

use std::{io, ops::Range, path::Path, sync::Arc};

use super::{
    Tally,
    listing::Listing,
    plan::{Plan, Root, with_slashes},
    rules::{self, Rules},
    schedule::{Job, Position},
    sys::{Dir, DirId},
};
use crate::{
    error::{Code, Error, Result, io_code},
    task::CancelToken,
};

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
    pub dir: Dir,
    pub listing: Listing,
}

impl Folder {
    /// `open` is told whether the directory will be listed.
    pub fn read(
        plan: &Plan,
        mut place: Place,
        open: impl FnOnce(bool) -> io::Result<Dir>,
        tally: &mut Tally,
        token: &CancelToken,
    ) -> std::result::Result<Self, Code> {
        let code = |cause| io_code(&cause);
        let names = place.spelled_names(plan);
        let dir = open(names.is_none()).map_err(code)?;
        if plan.scope.follow_symlinks {
            let id = dir.id().map_err(code)?;
            if place.trail.contains(&id) && names.is_none() {
                return Err("ELOOP".into());
            }
            place.trail.push(id);
        }
        let listing = match names {
            Some(names) => {
                look_up(&dir, names, &mut |name, cause| tally.io_error(&format!("{}{name}", place.shown), &cause))
            }
            None => {
                let mut listing = Listing::default();
                dir.list(&mut listing, token).map_err(code)?;
                listing.sort();
                listing
            }
        };
        if plan.scope.gitignore && !plan.is_one_file {
            let failed = &mut |name: &str, cause| tally.io_error(&format!("{}{name}", place.shown), &cause);
            place.rules = place.rules.enter(&dir, &place.path, &listing, failed);
        }
        Ok(Self { place, dir, listing })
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
            rules: if plan.scope.gitignore && !plan.is_one_file { rules_above(&real) } else { Rules::default() },
            trail: Vec::new(),
        };
        match Folder::read(plan, place, |to_list| Dir::open(&real, to_list), &mut tally, token) {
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
fn rules_above(dir: &Path) -> Rules {
    let Some(top) = dir.ancestors().position(|ancestor| ancestor.join(".git").symlink_metadata().is_ok()) else {
        return Rules::default();
    };
    let parents: Vec<_> = dir.ancestors().skip(1).take(top).collect();
    parents.into_iter().rev().fold(Rules::default(), |rules, parent| match Dir::open(parent, false) {
        Ok(dir) => rules.enter(&dir, &as_prefix(parent), &look_up(&dir, Vec::new(), &mut |_, _| ()), &mut |_, _| ()),
        Err(_) => rules,
    })
}

fn as_prefix(dir: &Path) -> String {
    format!("{}/", with_slashes(dir).trim_end_matches('/'))
}
