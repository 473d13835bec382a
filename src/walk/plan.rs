//! Turns a scope into the directories to start from and the patterns to follow below each.

use std::path::{Component, Path, PathBuf};

use ignore::types::{Types, TypesBuilder};

use super::{
    Scope,
    cache::View,
    globs::{self, Glob},
    rules::Memo,
};
use crate::{
    error::{Error, Result},
    task::CancelToken,
};

const MOST_GLOBS: usize = 10_000;

pub struct Pattern {
    /// The names that the glob spells out, from its root down.
    pub literal: Vec<String>,
    /// Matches the path below `literal`. `None` selects the literal path itself.
    pub rest: Option<Glob>,
    /// The deepest level below the root at which it can match.
    pub max_depth: usize,
    pub dirs_only: bool,
}

pub struct Root {
    pub path: PathBuf,
    /// Indexes into `Plan::patterns`.
    pub patterns: Vec<usize>,
}

pub struct Plan<'a> {
    pub scope: &'a Scope,
    /// The real directory that result paths are relative to.
    pub base: PathBuf,
    /// In path order, and none inside another.
    pub roots: Vec<Root>,
    pub patterns: Vec<Pattern>,
    pub is_one_file: bool,
    pub cache: Option<View>,
    /// Each with whether it applies to directories only.
    excludes: Vec<(Glob, bool)>,
    types: Option<Types>,
}

/// A glob whose literal leading part has been resolved.
struct Located {
    start: PathBuf,
    rest: String,
    dirs_only: bool,
}

impl<'a> Plan<'a> {
    pub fn new(scope: &'a Scope, token: &CancelToken) -> Result<Self> {
        if scope.include.len() + scope.exclude.len() > MOST_GLOBS {
            return Err(Error::limit(format!("Too many globs: the limit is {MOST_GLOBS}")));
        }
        let failed = |cause| Error::io(format_args!("search {}", scope.path.display()), cause);
        let mut plan = Self {
            scope,
            base: dunce::canonicalize(&scope.path).map_err(failed)?,
            roots: Vec::new(),
            patterns: Vec::new(),
            is_one_file: false,
            cache: None,
            excludes: Vec::new(),
            types: file_types(&scope.types)?,
        };
        if plan.base.is_dir() {
            plan.add_includes(token)?;
            plan.add_excludes(token)?;
        } else if let (true, Some(parent), Some(name)) = (scope.files_only, scope.path.parent(), scope.path.file_name())
        {
            // A file that is named is searched, whatever the filters say.
            plan.base = dunce::canonicalize(parent).map_err(failed)?;
            (plan.is_one_file, plan.types) = (true, None);
            let literal = vec![name.to_string_lossy().into_owned()];
            plan.patterns.push(Pattern { literal, rest: None, max_depth: 1, dirs_only: false });
            plan.roots.push(Root { path: plan.base.clone(), patterns: vec![0] });
        } else {
            return Err(failed(std::io::ErrorKind::NotADirectory.into()));
        }
        Ok(plan)
    }

    /// `path` is relative to the base.
    pub fn excludes(&self, path: &str, is_dir: bool) -> bool {
        self.excludes.iter().any(|(glob, dirs_only)| (is_dir || !dirs_only) && glob.is_match(path))
    }

    /// Whether every file is wanted, at any depth, unless it is hidden or ignored.
    pub fn selects_every_file(&self) -> bool {
        self.scope.include.is_empty()
            && self.excludes.is_empty()
            && self.types.is_none()
            && self.scope.max_depth == usize::MAX
    }

    pub fn memo(&self) -> Option<&Memo> {
        self.cache.as_ref().map(|view| &view.store.memo)
    }

    pub fn has_wanted_type(&self, name: &str) -> bool {
        self.types.as_ref().is_none_or(|types| types.matched(name, false).is_whitelist())
    }

    pub fn spells(&self, literal: &str, name: &str) -> bool {
        let lower = |text| str::chars(text).flat_map(char::to_lowercase);
        literal == name || (self.scope.ignore_case && lower(literal).eq(lower(name)))
    }

    fn locate(&self, glob: &str) -> Result<Located> {
        let trimmed = glob.strip_suffix('/').filter(|trimmed| !trimmed.is_empty());
        let (literal, rest) = globs::split_literal(trimmed.unwrap_or(glob))?;
        let literal = Path::new(&literal);
        // An absolute glob may reach the base through the same symbolic links as `path`.
        let literal = literal.strip_prefix(&self.scope.path).unwrap_or(literal);
        let mut start = PathBuf::new();
        for component in self.base.join(literal).components() {
            match component {
                Component::ParentDir => drop(start.pop()),
                other => start.push(other),
            }
        }
        Ok(Located { start, rest: rest.to_owned(), dirs_only: trimmed.is_some() })
    }

    fn add_includes(&mut self, token: &CancelToken) -> Result<()> {
        let mut located = Vec::new();
        for glob in &self.scope.include {
            token.heartbeat()?;
            let glob = if self.scope.files_only && glob.ends_with('/') { format!("{glob}**") } else { glob.clone() };
            let exact = self.locate(&glob)?;
            let floats = !self.scope.anchored && is_bare_name(&glob);
            if floats {
                located.push(self.locate(&format!("**/{glob}"))?);
            }
            // A plain name also spells out the entry directly in the base.
            if !floats || exact.rest.is_empty() {
                located.push(exact);
            }
        }
        if located.is_empty() {
            located.push(self.locate("**")?);
        }

        let mut located: Vec<_> = located.into_iter().map(|glob| (self.home_of(&glob), glob)).collect();
        located.sort_by(|(a, _), (b, _)| a.cmp(b));
        for (home, glob) in located {
            token.heartbeat()?;
            if !self.roots.last().is_some_and(|root| home.starts_with(&root.path)) {
                self.roots.push(Root { path: home.clone(), patterns: Vec::new() });
            }
            let root = self.roots.last_mut().expect("a root was just added");
            let root_depth = root.path.iter().count();
            let literal: Vec<_> =
                glob.start.iter().skip(root_depth).map(|name| name.to_string_lossy().into()).collect();
            let reach = match glob.rest.as_str() {
                "" => literal.len(),
                rest if rest.contains("**") => usize::MAX,
                rest => literal.len() + rest.split('/').count(),
            };
            let allowed = self.scope.max_depth.saturating_add(home.iter().count() - root_depth);
            let rest = (!glob.rest.is_empty()).then(|| Glob::new(&glob.rest, self.scope.ignore_case)).transpose()?;
            root.patterns.push(self.patterns.len());
            self.patterns.push(Pattern { literal, rest, max_depth: reach.min(allowed), dirs_only: glob.dirs_only });
        }
        Ok(())
    }

    /// Where a glob's walk starts. Inside the base that is the base, so that the ignore files on the way are read.
    fn home_of(&self, glob: &Located) -> PathBuf {
        match glob.start.parent() {
            _ if glob.start.starts_with(&self.base) => self.base.clone(),
            Some(parent) if glob.rest.is_empty() => parent.to_owned(),
            _ => glob.start.clone(),
        }
    }

    fn add_excludes(&mut self, token: &CancelToken) -> Result<()> {
        for glob in self.scope.exclude.iter().filter(|glob| !glob.is_empty()) {
            token.heartbeat()?;
            let floating = format!("**/{glob}");
            let Located { start, rest, dirs_only } = self.locate(if is_bare_name(glob) { &floating } else { glob })?;
            let parts = [globs::escape(&self.relative(&start)), rest];
            let whole = parts.iter().filter(|part| !part.is_empty()).cloned().collect::<Vec<_>>().join("/");
            self.excludes.push((Glob::new(&whole, self.scope.ignore_case)?, dirs_only));
        }
        Ok(())
    }

    /// What result paths inside `dir` start with.
    pub fn prefix_of(&self, dir: &Path) -> String {
        if dir == self.base { String::new() } else { format!("{}/", self.relative(dir)) }
    }

    /// `path` as results show it.
    pub fn relative(&self, path: &Path) -> String {
        with_slashes(&pathdiff::diff_paths(path, &self.base).unwrap_or_else(|| path.to_owned()))
    }
}

pub fn with_slashes(path: &Path) -> String {
    path.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/")
}

fn is_bare_name(glob: &str) -> bool {
    !glob.trim_end_matches('/').contains('/') && !matches!(glob, "" | "." | ".." | "/")
}

fn file_types(names: &[String]) -> Result<Option<Types>> {
    if names.is_empty() {
        return Ok(None);
    }
    let mut builder = TypesBuilder::new();
    builder.add_defaults();
    for name in names {
        builder.select(name);
    }
    builder.build().map(Some).map_err(|cause| Error::invalid(format!("Invalid type: {cause}")))
}
