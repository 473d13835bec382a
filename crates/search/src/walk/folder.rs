//! A directory that the walk has entered.

use std::{
    io,
    ops::Range,
    path::Path,
    sync::{Arc, OnceLock},
};

use natives_base::{CancelToken, Code, Error, Result, io_code};
use natives_fs::with_slashes;

use super::{
    FolderState, Listed, Origin, Scope, SkipCounts, Source,
    listing::Listing,
    plan::{Plan, Start},
    rules::{self, RuleCache, Rules, Verdict},
    sys::{Dir, DirId},
};

/// An entry's index at each level from the root. Positions sort as paths do.
pub type Position = Vec<u32>;

pub struct WorkUnit {
    pub position: Position,
    pub work: Span,
}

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
        // A name outside ASCII may be stored in another form.
        names.map(|name| name.filter(|name| !plan.scope.ignore_case && (name.is_ascii() || plan.is_one_file))).collect()
    }
}

pub struct Folder {
    pub place: Place,
    pub listing: Arc<Listing>,
    /// It holds only the names that the patterns spell out.
    is_partial: bool,
    pub state: Option<FolderState>,
    /// For the visitors of this walk to share.
    pub visitor_state: OnceLock<Option<FolderState>>,
    /// No glob, type or depth leaves out any of its files.
    pub(super) wants_every_file: bool,
    /// What its rules say of each entry, if the source has worked that out.
    pub(super) verdicts: Option<Arc<[Verdict]>>,
    /// It is opened only when needed.
    dir: OnceLock<Dir>,
}

impl Folder {
    /// `parent` has it as the entry at an index. The inner failure leaves out this folder alone.
    pub(super) fn read(
        plan: &Plan,
        source: &dyn Source,
        place: Place,
        parent: Option<(&Folder, usize)>,
        counts: &mut SkipCounts,
        token: &CancelToken,
    ) -> Result<std::result::Result<Self, Code>> {
        let listed = Self::list(plan, source, place, parent, counts, token).and_then(|folder| {
            let id = plan.scope.follow_symlinks.then(|| folder.dir()?.id()).transpose()?;
            Ok((folder, id))
        });
        let mut folder = match listed {
            Err(cause) => return token.heartbeat().map(|()| Err(io_code(&cause))),
            Ok((folder, Some(id))) if folder.place.trail.contains(&id) && !folder.is_partial => {
                return Ok(Err("ELOOP".into()));
            }
            Ok((mut folder, id)) => {
                folder.place.trail.extend(id);
                folder
            }
        };
        if plan.scope.gitignore && !plan.is_one_file && folder.listing.has_dotted {
            let Place { path, shown, rules, .. } = &folder.place;
            let failed = &mut |name: &str, cause| counts.io_error(&format!("{shown}{name}"), &cause);
            let read = |name: &str| source.read_rules(&folder, name);
            folder.place.rules = rules.enter(path, &folder.listing, read, source.rule_cache(), failed)?;
        }
        folder.verdicts = source.verdicts(&folder, token);
        Ok(Ok(folder))
    }

    fn list(
        plan: &Plan,
        source: &dyn Source,
        place: Place,
        parent: Option<(&Folder, usize)>,
        counts: &mut SkipCounts,
        token: &CancelToken,
    ) -> io::Result<Self> {
        let open = |to_list| match parent {
            Some((parent, index)) => {
                parent.dir()?.open_dir(parent.listing.name(&parent.listing.children[index]), to_list)
            }
            None => Dir::open(Path::new(&place.path), to_list),
        };
        let names = place.spelled_names(plan);
        let is_partial = names.is_some();
        let Listed { listing, dir, state } = match (names, parent) {
            (Some(names), _) => {
                let dir = open(false)?;
                let failed = &mut |name: &str, cause| counts.io_error(&format!("{}{name}", place.shown), &cause);
                Listed { listing: look_up(&dir, names, failed).into(), dir: Some(dir), state: None }
            }
            (None, Some((parent, index))) if !parent.is_partial => {
                source.list(Origin::Child(parent, index), &place.path, &|| open(true), token)?
            }
            (None, _) => source.list(Origin::Path, &place.path, &|| open(true), token)?,
        };
        Ok(Self {
            wants_every_file: plan.wants_every_file(&place.patterns, place.depth() + 1),
            place,
            listing,
            is_partial,
            state,
            visitor_state: OnceLock::new(),
            verdicts: None,
            dir: dir.map(OnceLock::from).unwrap_or_default(),
        })
    }

    pub fn dir(&self) -> io::Result<&Dir> {
        if let Some(dir) = self.dir.get() {
            return Ok(dir);
        }
        let dir = Dir::open(Path::new(&self.place.path), false)?;
        Ok(self.dir.get_or_init(|| dir))
    }

    pub(super) fn whole(self) -> Span {
        Span { range: 0..self.listing.children.len(), folder: Arc::new(self), progress: 0 }
    }
}

/// A run of one folder's entries, with everything below them.
pub struct Span {
    pub folder: Arc<Folder>,
    pub range: Range<usize>,
    /// See `Sink::leave_unfinished`. It is about the first entry.
    pub progress: usize,
}

impl Span {
    pub fn into_job(self) -> WorkUnit {
        let own = [self.range.start, self.progress].map(|number| number as u32);
        let position = [&self.folder.place.position, &own[..=usize::from(self.progress > 0)]].concat();
        WorkUnit { position, work: self }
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

/// The first unit of work from each start, and what could not be read on the way.
pub fn roots(plan: &Plan, source: &dyn Source, token: &CancelToken) -> Result<(Vec<WorkUnit>, SkipCounts)> {
    let (mut units, mut counts) = (Vec::new(), SkipCounts::default());
    for (index, Start { path, patterns }) in plan.roots.iter().enumerate() {
        token.heartbeat()?;
        let real = dunce::canonicalize(path).unwrap_or_else(|_| path.clone());
        let place = Place {
            root_length: as_prefix(&real).len(),
            path: as_prefix(&real),
            shown: plan.prefix_of(path),
            position: vec![index as u32],
            patterns: patterns.clone(),
            rules: if plan.scope.gitignore && !plan.is_one_file {
                rules_above(&real, plan.scope, source.rule_cache())?
            } else {
                Rules::default()
            },
            trail: Vec::new(),
        };
        match Folder::read(plan, source, place, None, &mut counts, token)? {
            Ok(folder) => units.push(folder.whole().into_job()),
            Err(code) if *path == plan.base => {
                return Err(Error::new(code.clone(), format!("Failed to search {}: {code}", path.display())));
            }
            // A glob that starts nowhere matches nothing.
            Err(code) if code == "ENOENT" || code == "ENOTDIR" => {}
            Err(code) => counts.error(&plan.relative(path), code),
        }
    }
    Ok((units, counts))
}

/// The rules that `dir` inherits from the repository around it. Outside one it inherits none.
pub(super) fn rules_above(dir: &Path, scope: &Scope, cache: Option<&RuleCache>) -> Result<Rules> {
    let Some(top) = dir.ancestors().position(|ancestor| ancestor.join(".git").symlink_metadata().is_ok()) else {
        return Ok(Rules::default());
    };
    let parents: Vec<_> = dir.ancestors().skip(1).take(top).collect();
    let rules =
        parents.into_iter().rev().try_fold(Rules::default(), |rules, parent| rules_inside(rules, parent, cache))?;
    // Only a rule for every name matches this one.
    let ignores_all = || rules.verdict(&format!("{}\u{1}", as_prefix(dir)), false) == Verdict::Ignored;
    Ok(if scope.covers_ignored_root && ignores_all() { Rules::default() } else { rules })
}

/// The rules in a folder that is not listed, given those of its parent.
pub(super) fn rules_inside(outer: Rules, folder: &Path, cache: Option<&RuleCache>) -> Result<Rules> {
    let Ok(dir) = Dir::open(folder, false) else { return Ok(outer) };
    let read = |name: &str| rules::read_source(dir.open_file(name)).map(Into::into);
    outer.enter(&as_prefix(folder), &look_up(&dir, Vec::new(), &mut |_, _| ()), read, cache, &mut |_, _| ())
}

fn as_prefix(dir: &Path) -> String {
    format!("{}/", with_slashes(dir).trim_end_matches('/'))
}
